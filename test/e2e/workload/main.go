// Command workload is what the pods of the end-to-end tests run. With no argument it is the pause container.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

func main() {
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	if len(os.Args) > 1 {
		go func() { log.Fatal(run(ctx, os.Args[1])) }()
	}
	<-ctx.Done()
}

func run(ctx context.Context, role string) error {
	switch role {
	case "cni":
		return runCNI(ctx)
	case "dns":
		return serveDNS(ctx)
	case "speaker":
		return announce(ctx)
	case "serve":
		return serve()
	}
	return fmt.Errorf("unknown role %q", role)
}

func command(ctx context.Context, name string, args ...string) error {
	if output, err := exec.CommandContext(ctx, name, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s %q: %w: %s", name, args, err, output)
	}
	return nil
}
