// Package poll waits for what no watch reports, on behalf of a command.
package poll

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	minPause = 250 * time.Millisecond
	maxPause = 5 * time.Second
)

// ErrTimedOut is in the error of a wait that has reached its timeout.
var ErrTimedOut = errors.New("timed out")

// Until repeats look until it is done, fails, or timeout has passed; 0 means forever. It looks at least once, and once
// more at the deadline. It rests four times as long as a look took, to go easy on a large or busy server.
func Until(ctx context.Context, timeout time.Duration, look func() (done bool, err error)) error {
	deadline := time.Now().Add(timeout)
	for {
		start := time.Now()
		if done, err := look(); done || err != nil {
			return err
		}
		pause := min(max(4*time.Since(start), minPause), maxPause)
		if timeout != 0 {
			if !start.Before(deadline) {
				return fmt.Errorf("%w after %s", ErrTimedOut, timeout)
			}
			pause = min(pause, time.Until(deadline))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
