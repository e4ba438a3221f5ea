package kubeproc

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// executable is this program, set once RunChild has shown that a copy of it will act as a child.
var executable string

// RunChild must be called first thing by main and TestMain. In a process that Start launched it does that child's
// work and then exits; in any other it returns at once.
//
// A running Moorage launches whatever release is installed at its path, so these arguments must keep their meaning.
func RunChild() {
	executable, _ = os.Executable() // Start reports its absence
	var run func(context.Context) error
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == etcdArgument:
		run = runEtcd
	case len(args) == 2 && args[0] == tunnelArgument:
		run = func(ctx context.Context) error { return runTunnel(ctx, args[1]) }
	case len(args) == 2 && args[0] == launchArgument:
		exit(runConfined(args[1]))
	case len(args) == 2 && args[0] == probeArgument:
		exit(runProbe(args[1]))
	default:
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	err := run(ctx)
	stop()
	exit(err)
}

func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}
