package csinode

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func run(ctx context.Context, program string, args ...string) error {
	output, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return status.Error(codes.FailedPrecondition, missing(program))
	case err != nil:
		return fmt.Errorf("%s: %w: %.1000s", program, err, strings.Join(strings.Fields(string(output)), " "))
	}
	return nil
}

func missing(program string) string {
	return fmt.Sprintf("Moorage's image has no %s; ask the operator to install %s where the image is built, and to restart Moorage or push the image again",
		program, PackageOf(program))
}
