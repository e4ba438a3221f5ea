package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"moorage.dev/moorage/internal/document"
)

func (a *app) read(ctx context.Context, files []string) ([]document.Document, error) {
	return interruptible(ctx, func() ([]document.Document, error) { return document.Read(files, a.in) })
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err == nil && int64(len(data)) > limit {
		err = fmt.Errorf("%s is larger than %d KiB", path, limit>>10)
	}
	return data, err
}

// interruptible lets a signal end a wait for stdin, which no context can interrupt.
func interruptible[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, zero T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		value, err = read()
	}()
	select {
	case <-done:
		return value, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}
