package addon

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

const (
	// helmArgument, as the only argument, makes a copy of this program do the job on its standard input.
	helmArgument = "--run-helm"
	// maxMemory is what a child may take beyond what the program needs to start.
	maxMemory       = 768 << 20
	maxMessageBytes = 2 << 10
	maxOutputBytes  = 64 << 10
	jobTimeout      = 3 * time.Minute
)

// The reasons that the controller acts on.
const (
	reasonNeedsChart  = "NeedsChart"
	reasonUnreachable = "Unreachable"
	reasonTimeout     = "Timeout"
)

// childEnvironment is all of it. Few threads and one malloc arena leave the address space to the heap.
var childEnvironment = []string{"GOMAXPROCS=2", fmt.Sprint("GOMEMLIMIT=", maxMemory/2), "GOTRACEBACK=none", "MALLOC_ARENA_MAX=1"}

// executable is this program, set once RunChild has shown that a copy of it will run Helm.
var executable string

// job is all that a child knows.
type job struct {
	// Owner is the ClusterAddon's name.
	Owner  string
	Spec   v1alpha1.ClusterAddonSpec
	Server server
	// Archive is the chart. Without it, a release that has to change gives reasonNeedsChart.
	Archive []byte
	Remove  bool
	// Patient is for a cluster whose nodes run: hooks are waited for, and an install that was cut short is done again.
	Patient bool
}

// RunChild must be called first thing by main and TestMain. In a process that was launched to run Helm it does so and
// exits; in any other it returns at once.
func RunChild() {
	if len(os.Args) != 2 || os.Args[1] != helmArgument {
		executable = self()
		return
	}
	var work job
	if err := errors.Join(limitMemory(maxMemory), json.NewDecoder(os.Stdin).Decode(&work)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	// The input ends when the parent does. So no earlier Moorage is still at work on a release that a later one finds pending.
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	var problem *condition.Problem
	if err := work.run(); err != nil {
		problem = condition.From(err)
		problem.Message = condition.Shorten(problem.Message, maxMessageBytes)
	}
	if json.NewEncoder(os.Stdout).Encode(problem) != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

func (j *job) runInChild(ctx context.Context) error {
	if executable == "" {
		return errors.New("cannot run Helm: main or TestMain must call addon.RunChild first")
	}
	ctx, cancel := context.WithTimeout(ctx, jobTimeout-hookTimeout+j.hookTimeout())
	defer cancel()
	var stdout, stderr head
	cmd := exec.CommandContext(ctx, executable, helmArgument)
	cmd.Args[0], cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = "moorage", "/", childEnvironment, &stdout, &stderr
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("starting Helm: %w", err)
	}
	_ = json.NewEncoder(stdin).Encode(j) // This fails only if the child has ended, and Wait says why.
	switch err := cmd.Wait(); {
	case err == nil:
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return condition.Blocked(reasonTimeout, "Helm did not finish in time; check the cluster's admission webhooks, and any templates in the values").Polled()
	case bytes.Contains(stderr.text, []byte("out of memory")) || bytes.Contains(stderr.text, []byte("cannot allocate memory")):
		return condition.Blocked("TooLarge", "Helm needed more than %d MiB of memory; make the values, or what they render, smaller", maxMemory>>20).Polled()
	default:
		firstLine, _, _ := bytes.Cut(stderr.text, []byte("\n"))
		return fmt.Errorf("running Helm: %w: %.200s", err, firstLine)
	}
	var problem *condition.Problem
	if err := json.Unmarshal(stdout.text, &problem); err != nil {
		return fmt.Errorf("reading Helm's answer: %w", err)
	}
	if problem != nil {
		return problem
	}
	return nil
}

// head keeps the start of what is written to it.
type head struct{ text []byte }

func (h *head) Write(p []byte) (int, error) {
	h.text = append(h.text, p[:min(len(p), maxOutputBytes-len(h.text))]...)
	return len(p), nil
}

func hasReason(err error, reason string) bool {
	return err != nil && condition.From(err).Reason == reason
}
