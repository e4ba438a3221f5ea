package planetest

import (
	"log/slog"
	"sync"
	"testing"

	"github.com/go-logr/logr"
)

const keptLogBytes = 32 << 10

// Logger returns a logger whose last lines are shown if the test fails.
func Logger(t testing.TB) logr.Logger {
	logs := &logBuffer{}
	t.Cleanup(func() {
		if text := logs.String(); t.Failed() && text != "" {
			t.Logf("log:\n%s", text)
		}
	})
	return logs.logger()
}

// logBuffer keeps the end of a log. Unlike t.Log, it may be written to after the test.
type logBuffer struct {
	mu   sync.Mutex
	text []byte
}

func (b *logBuffer) logger() logr.Logger { return logr.FromSlogHandler(slog.NewTextHandler(b, nil)) }

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text = append(b.text, line...)
	b.text = b.text[max(0, len(b.text)-keptLogBytes):]
	return len(line), nil
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.text)
}
