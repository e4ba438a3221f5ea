//go:build !linux

package agent

import (
	"context"
	"errors"
)

func (*agent) route(context.Context) error { return errors.New("a gateway runs only on Linux") }
