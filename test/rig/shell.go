package rig

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/testkit"
)

// commandTimeout bounds only a failing test.
const commandTimeout = 6 * time.Minute

// Shell is a user's terminal, in an empty directory and with a state directory of its own.
type Shell struct {
	T *testing.T
	// Dir is the working directory, and State the state directory.
	Dir, State string
	// Env is added to the environment of every command.
	Env []string
}

// NewShell puts moorage on the PATH.
func NewShell(t *testing.T) *Shell {
	t.Helper()
	testkit.Program(t, "kubectl")
	// Otherwise the binary would fetch them.
	if _, err := (kubebin.Finder{Offline: true}).Find(t.Context(), kubebin.DefaultVersion); err != nil {
		testkit.Missing(t, "%v", err)
	}
	require.NoError(t, install())
	s := &Shell{T: t, Dir: t.TempDir(), State: t.TempDir()}
	s.Env = []string{"PATH=" + binDir + string(os.PathListSeparator) + os.Getenv("PATH"), "MOORAGE_STATE=" + s.State, "KUBECACHEDIR=" + t.TempDir()}
	t.Cleanup(func() {
		_, err := s.Try("moorage down") // Control planes outlive `moorage up`.
		assert.NoError(t, err)
		if log, err := os.ReadFile(filepath.Join(s.State, "logs", "moorage.log")); t.Failed() && err == nil {
			t.Logf("the end of moorage.log:\n%s", log[max(0, len(log)-12<<10):])
		}
	})
	return s
}

// In returns the same terminal for a subtest.
func (s *Shell) In(t *testing.T) *Shell {
	sub := *s
	sub.T = t
	return &sub
}

func (s *Shell) command(ctx context.Context, script string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-ec", script)
	cmd.Dir, cmd.Env = s.Dir, append(os.Environ(), s.Env...)
	cmd.WaitDelay = time.Second
	return cmd
}

// Try runs a script, and returns its stdout. An error holds its stderr.
func (s *Shell) Try(script string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	cmd := s.command(ctx, script)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", script, err, output, &stderr)
	}
	return string(output), err
}

// Run is Try for a script that must succeed.
func (s *Shell) Run(script string) string {
	s.T.Helper()
	output, err := s.Try(script)
	require.NoError(s.T, err)
	return output
}

// Await repeats a script until it succeeds and prints text.
func (s *Shell) Await(script, text string) {
	s.T.Helper()
	testkit.Eventually(s.T, func() error {
		output, err := s.Try(script)
		if err == nil && !strings.Contains(output, text) {
			err = fmt.Errorf("%s does not print %q:\n%s", script, text, output)
		}
		if err != nil {
			time.Sleep(time.Second / 2) // Each try starts a large program.
		}
		return err
	})
}

// Write saves a file in the working directory.
func (s *Shell) Write(name, content string) {
	s.T.Helper()
	path := filepath.Join(s.Dir, name)
	require.NoError(s.T, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(s.T, os.WriteFile(path, []byte(content), 0o600))
}
