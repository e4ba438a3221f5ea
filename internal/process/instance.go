package process

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// gate holds a new process back until its record is on disk. If the supervisor dies first, the read fails and the
// program never runs, so no copy can exist that the next supervisor does not know of.
const gate = `read -r recorded && exec "$@" </dev/null`

// killTimeout is how long a killed process may take to go, as when it waits for a disk.
const killTimeout = time.Minute

// record is what a later supervisor needs to recognize a process.
type record struct {
	PID int `json:"pid"`
	// Started tells the process from a later one with the same id.
	Started     string `json:"started"`
	Fingerprint string `json:"fingerprint"`
}

// instance is one run of a program.
type instance struct {
	record
	spec Spec
	// reaped is closed, and status set, when our own child has exited. It is nil for an adopted process.
	reaped chan struct{}
	status string
}

func adoptOrLaunch(spec Spec) (*instance, error) {
	orphan, err := find(spec)
	if err != nil {
		return nil, err
	}
	if orphan != nil {
		if orphan.Fingerprint == spec.fingerprint() {
			return orphan, nil
		}
		if err := orphan.stop(); err != nil {
			return nil, err
		}
	}
	return launch(spec)
}

// find returns the recorded process if it is still running.
func find(spec Spec) (*instance, error) {
	data, err := os.ReadFile(spec.file("run", ".json"))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// A torn record means that its process never passed the gate, or that the machine has restarted since.
	found := &instance{spec: spec}
	if whole := json.Unmarshal(data, &found.record) == nil; whole && found.PID > 1 && found.alive() {
		return found, nil
	}
	return nil, nil
}

func launch(spec Spec) (*instance, error) {
	if _, err := exec.LookPath(spec.Path); err != nil {
		return nil, fmt.Errorf("starting %s: %w", spec.Name, err)
	}
	// The program writes straight to the file: a pipe would break when the supervisor goes.
	log, err := os.OpenFile(spec.file("logs", ".log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", spec.Name, err)
	}
	defer func() { _ = log.Close() }()

	// The program outlives any one caller's context.
	cmd := exec.Command("/bin/sh", append([]string{"-c", gate, spec.Name, spec.Path}, spec.Args...)...) //nolint:noctx
	cmd.Dir, cmd.Env = spec.Dir, append([]string{}, spec.Env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = attributes(spec.DieWithParent)
	if spec.Prepare != nil {
		spec.Prepare(cmd.SysProcAttr)
	}
	opener, err := cmd.StdinPipe()
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", spec.Name, err)
	}
	defer func() { _ = opener.Close() }()

	child := &instance{spec: spec, reaped: make(chan struct{})}
	started := make(chan error)
	go child.run(cmd, started)
	if err = <-started; err == nil {
		err = child.save(cmd.Process.Pid)
	}
	if err == nil {
		_, err = opener.Write([]byte("\n"))
	}
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", spec.Name, err)
	}
	return child, nil
}

// run starts and reaps the child from one thread, because Linux sends the parent-death signal when that thread ends.
func (i *instance) run(cmd *exec.Cmd, started chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := cmd.Start()
	started <- err
	if err != nil {
		return
	}
	_ = cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // whatever it left in its group
	i.status = cmd.ProcessState.String()
	close(i.reaped)
}

func (i *instance) save(pid int) error {
	started, err := startTime(pid)
	if err != nil {
		return err
	}
	i.record = record{PID: pid, Started: started, Fingerprint: i.spec.fingerprint()}
	data, err := json.Marshal(i.record)
	if err != nil {
		return err
	}
	return os.WriteFile(i.spec.file("run", ".json"), data, 0o600)
}

// alive takes a process for gone only on proof, since a second copy is worse than a late restart.
func (i *instance) alive() bool {
	started, err := startTime(i.PID)
	if err != nil {
		return !errors.Is(err, os.ErrProcessDone)
	}
	return started == i.Started
}

func (i *instance) stop() error {
	if i.signal(syscall.SIGTERM, cmp.Or(i.spec.GracePeriod, defaultGracePeriod)) || i.signal(syscall.SIGKILL, killTimeout) {
		return nil
	}
	return fmt.Errorf("%s (process %d) does not end when killed; check the disk that holds %s", i.spec.Name, i.PID, i.spec.Dir)
}

// signal signals the process group and reports whether the process is gone within the timeout.
func (i *instance) signal(signal syscall.Signal, timeout time.Duration) bool {
	if started, err := startTime(i.PID); err == nil && started == i.Started {
		_ = syscall.Kill(-i.PID, signal)
	}
	for deadline := time.Now().Add(timeout); i.alive(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	if i.reaped != nil {
		<-i.reaped
	}
	return true
}

func (i *instance) exitError() error {
	path := i.spec.file("logs", ".log")
	return fmt.Errorf("%s ended (%s): %s; see %s", i.spec.Name, cmp.Or(i.status, "status unknown"), lastLine(path), path)
}
