// Package rig drives the moorage binary as a user would. A package that uses it needs:
//
//	func TestMain(m *testing.M) { rig.Main(m) }
package rig

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/testkit"
)

// commandTimeout bounds only a failing test.
const commandTimeout = 6 * time.Minute

var binDir string

// install is a plain `go install`, so every test also shows that such a binary is complete. Symbols only slow the link.
var install = sync.OnceValue(func() error {
	cmd := exec.CommandContext(context.Background(), "go", "install", "-ldflags=-s", "moorage.dev/moorage/cmd/moorage")
	cmd.Env = append(os.Environ(), "GOBIN="+binDir)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go install: %w\n%s", err, output)
	}
	return nil
})

// Main runs a package's tests, and removes the binary after them.
func Main(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "moorage-bin"); err != nil {
		panic(err)
	}
	code := m.Run()
	_ = os.RemoveAll(binDir)
	os.Exit(code)
}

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

// Job is a command in the background.
type Job struct {
	t      *testing.T
	cmd    *exec.Cmd
	output string
	done   chan struct{}
	err    error
}

// Start runs one command until the test ends, when it must stop cleanly.
func (s *Shell) Start(command string) *Job {
	s.T.Helper()
	output, err := os.CreateTemp(s.Dir, "job")
	require.NoError(s.T, err)
	defer func() { _ = output.Close() }()
	j := &Job{t: s.T, cmd: s.command(context.Background(), "exec "+command), output: output.Name(), done: make(chan struct{})}
	j.cmd.Stdout, j.cmd.Stderr = output, output
	require.NoError(s.T, j.cmd.Start())
	go func() { j.err = j.cmd.Wait(); close(j.done) }()
	s.T.Cleanup(func() {
		if j.running() {
			j.Stop()
		}
	})
	return j
}

func (j *Job) running() bool {
	select {
	case <-j.done:
		return false
	default:
		return true
	}
}

// Output returns what the job has printed so far.
func (j *Job) Output() string {
	text, _ := os.ReadFile(j.output)
	return string(text)
}

// Says waits until the job has printed text.
func (j *Job) Says(text string) *Job {
	j.t.Helper()
	testkit.Eventually(j.t, func() error {
		running, output := j.running(), j.Output()
		if strings.Contains(output, text) {
			return nil
		}
		require.True(j.t, running, "%s ended without %q:\n%s", j.cmd.Args[2], text, output)
		return fmt.Errorf("no %q in:\n%s", text, output)
	})
	return j
}

// Stop is Ctrl-C, which must end the job without an error.
func (j *Job) Stop() {
	j.t.Helper()
	assert.NoError(j.t, j.Signal(syscall.SIGINT), j.Output())
}

// Signal sends a signal and returns how the job ended.
func (j *Job) Signal(signal syscall.Signal) error {
	_ = j.cmd.Process.Signal(signal) // If it has ended, j.err says how.
	<-j.done
	return j.err
}

// ProcessesIn lists the running programs whose working directory is under dir, where the system tells.
func ProcessesIn(dir string) []string {
	var found []string
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if cwd, err := os.Readlink(link); err == nil && strings.HasPrefix(cwd, dir+"/") {
			found = append(found, link+" -> "+cwd)
		}
	}
	return found
}
