//go:build !linux

package csinode

import (
	"context"
	"errors"
)

// Serve fails, since workers run Linux.
func Serve(context.Context, Options) error { return errors.New("the node plugin runs only on Linux") }
