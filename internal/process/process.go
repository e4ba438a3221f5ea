// Package process keeps a program running, in exactly one copy, across restarts of the program and of its supervisor.
package process

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"moorage.dev/moorage/internal/safefile"
)

const (
	defaultGracePeriod = 15 * time.Second
	firstBackoff       = 250 * time.Millisecond
	maxBackoff         = 30 * time.Second
	// stableAfter is how long a program must have run for its next failure to count as its first.
	stableAfter = time.Minute
	// recoveredAfter is how long a restarted program must have run to count as healthy again.
	recoveredAfter = 5 * time.Second
)

// Spec says what to run.
type Spec struct {
	// Dir is the program's working directory. It also holds logs/NAME.log and the record run/NAME.json.
	Dir  string
	Name string
	// Path is the absolute path of the program.
	Path string
	// AnyPath adopts a running copy even if that was started from another path.
	AnyPath bool
	Args    []string
	// Env is the program's whole environment: nothing is inherited.
	Env []string
	// Revision stands for whatever else the program reads only when it starts. A running copy with another
	// revision is replaced.
	Revision string
	// Prepare, if set, adds to the attributes with which the process is made.
	Prepare func(*syscall.SysProcAttr) `json:"-"`
	// GracePeriod is the time between SIGTERM and SIGKILL. The default is 15 seconds.
	GracePeriod time.Duration
	// DieWithParent has Linux kill the program when this process ends, however it ends. It is meant for tests.
	DieWithParent bool
}

// fingerprint identifies the command, so that a running copy can be told from an outdated one.
func (s Spec) fingerprint() string {
	if s.AnyPath {
		s.Path = ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", s.Path, s.Args, s.Env, s.Revision)))
}

func (s Spec) file(folder, extension string) string {
	return filepath.Join(s.Dir, folder, s.Name+extension)
}

// Process is a supervised program.
type Process struct {
	spec   Spec
	unlock func()
	cancel context.CancelFunc
	// released is closed once supervision has ended.
	released chan struct{}

	mu       sync.Mutex
	current  *instance
	lastExit error
	// restarted is when the latest copy replaced one that had exited.
	restarted time.Time
}

// Start runs the program and restarts it whenever it exits. A copy left by an earlier supervisor is adopted if its
// command is unchanged, and else stopped first.
func Start(spec Spec) (*Process, error) {
	for _, folder := range []string{"run", "logs"} {
		if err := os.MkdirAll(filepath.Join(spec.Dir, folder), 0o700); err != nil {
			return nil, err
		}
	}
	unlock, err := lock(spec)
	if err != nil {
		return nil, err
	}
	current, err := adoptOrLaunch(spec)
	if err != nil {
		unlock()
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	p := &Process{spec: spec, unlock: unlock, cancel: cancel, released: make(chan struct{}), current: current}
	go p.supervise(ctx)
	return p, nil
}

// StopOrphan stops the copy, if any, that an earlier supervisor left running in dir.
func StopOrphan(dir, name string) error {
	spec := Spec{Dir: dir, Name: name}
	unlock, err := lock(spec)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	orphan, err := find(spec)
	if orphan == nil {
		return err
	}
	return orphan.stop()
}

// RunsIn reports whether the program of that name runs in dir, supervised or not.
func RunsIn(dir, name string) bool {
	found, _ := find(Spec{Dir: dir, Name: name})
	return found != nil
}

// Stop ends the program, politely at first, and returns once it is gone.
func (p *Process) Stop() error {
	p.cancel()
	<-p.released
	defer p.unlock()
	return p.instance().stop()
}

// Detach ends supervision and leaves the program running for a later Start to adopt. Do not call Stop afterwards.
func (p *Process) Detach() {
	p.cancel()
	<-p.released
	p.unlock()
}

// Adopted reports whether the program's latest process is one that an earlier supervisor launched.
func (p *Process) Adopted() bool { return p.instance().reaped == nil }

// Name returns the name in the program's Spec.
func (p *Process) Name() string { return p.spec.Name }

// PID returns the id of the program's latest process.
func (p *Process) PID() int { return p.instance().PID }

// Running reports whether the program is running at this moment.
func (p *Process) Running() bool { return p.instance().alive() }

// Err says how the program ended, with the last line of its log, from then until it has run again for a few
// seconds. A program that keeps failing therefore never looks healthy in between.
func (p *Process) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.restarted) > recoveredAfter && p.current.alive() {
		return nil
	}
	return p.lastExit
}

func (p *Process) instance() *instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.current
}

func (p *Process) supervise(ctx context.Context) {
	defer close(p.released)
	backoff := firstBackoff
	for {
		current, since := p.instance(), time.Now()
		if !p.awaitExit(ctx, current) {
			return
		}
		p.noteExit(current.exitError())
		if time.Since(since) > stableAfter {
			backoff = firstBackoff
		}
		for launched := false; !launched; backoff = min(2*backoff, maxBackoff) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(backoff):
			}
			launched = p.relaunch()
		}
	}
}

// awaitExit keeps the log in bounds until the program exits, or returns false when supervision ends first.
func (p *Process) awaitExit(ctx context.Context, current *instance) bool {
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		// A log that cannot be rotated is no reason to stop the program.
		_ = rotate(p.spec.file("logs", ".log"), maxLogSize)
		select {
		case <-ctx.Done():
			return false
		case <-current.reaped:
			return true
		case <-tick.C:
			if current.reaped == nil && !current.alive() {
				return true
			}
		}
	}
}

func (p *Process) relaunch() bool {
	next, err := launch(p.spec)
	if err != nil {
		p.noteExit(err)
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current, p.restarted = next, time.Now()
	return true
}

func (p *Process) noteExit(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastExit = err
}

// lock admits one supervisor at a time. The kernel releases it when that supervisor dies.
func lock(spec Spec) (unlock func(), err error) {
	file, err := safefile.TryLock(spec.file("run", ".lock"))
	if errors.Is(err, safefile.ErrHeld) {
		return nil, fmt.Errorf("%s in %s is already supervised; stop the other Moorage that uses this directory", spec.Name, spec.Dir)
	} else if err != nil {
		return nil, err
	}
	return sync.OnceFunc(func() { safefile.Release(file) }), nil
}
