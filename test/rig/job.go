package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/testkit"
)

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
