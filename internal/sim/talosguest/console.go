package talosguest

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	consoleLines = 64
	consoleWidth = 500
)

// console keeps the last lines that one boot printed.
type console struct {
	log logr.Logger

	mu    sync.Mutex
	lines []string
	// unfinished is the start of the line that Write is in. It has one caller at a time.
	unfinished []byte
}

// Write prints a program's output.
func (c *console) Write(output []byte) (int, error) {
	for piece := range bytes.Lines(output) {
		text, ended := bytes.CutSuffix(piece, []byte("\n"))
		c.unfinished = append(c.unfinished, text[:min(len(text), consoleWidth-len(c.unfinished))]...)
		if ended {
			c.printf("%s", c.unfinished)
			c.unfinished = c.unfinished[:0]
		}
	}
	return len(output), nil
}

func (c *console) printf(format string, args ...any) {
	line := fmt.Sprintf("%.*s", consoleWidth, fmt.Sprintf(format, args...))
	c.log.V(1).Info("Guest console", "line", line)
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.lines) == consoleLines {
		c.lines = slices.Delete(c.lines, 0, 1)
	}
	c.lines = append(c.lines, line)
}

func (c *console) snapshot() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.lines)
}

// retry repeats attempt until it works or ctx ends, and reports which. Each
// new error is printed once. The pause is a tenth of the time spent failing, so
// a short outage is over at once and a long one costs little.
func (c *console) retry(ctx context.Context, doing string, attempt func() error) bool {
	const shortest, longest = 100 * time.Millisecond, 10 * time.Second
	var failingSince time.Time
	var printed string
	for {
		err := attempt()
		if err == nil || ctx.Err() != nil {
			return ctx.Err() == nil
		}
		if failingSince.IsZero() {
			failingSince = time.Now()
		}
		if err.Error() != printed {
			printed = err.Error()
			c.printf("%s: %s", doing, printed)
		}
		if !sleep(ctx, wait.Jitter(min(max(time.Since(failingSince)/10, shortest), longest), 0.2)) {
			return false
		}
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
