package sim

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// maxEndedTasks bounds the task history. Past it the oldest are forgotten, as log rotation would.
const maxEndedTasks = 20_000

type task struct {
	upid, host, kind, subject, caller string
	pid, pstart                       int
	started, ended                    time.Time
	log                               []string
	warnings                          int
	// exitStatus is empty while the task runs.
	exitStatus string
	err        error

	interrupt context.CancelFunc
	// detach lets the call that forked the task return.
	detach func()
	done   chan struct{}
}

// MarshalJSON writes the UPID, which is all that the caller gets.
func (t *task) MarshalJSON() ([]byte, error) { return json.Marshal(t.upid) }

type taskTable struct {
	byUPID map[string]*task
	// running and ended are oldest first.
	running, ended []*task
	lastPID        int
}

func (tasks *taskTable) nextPID() int {
	tasks.lastPID++
	return 1000 + tasks.lastPID
}

// fork runs work as a task on the call's host. It returns when the task ends or first has to wait.
func (c *call) fork(kind, subject string, work func(*call) error) *task {
	return c.forkOn(c.host, kind, subject, work)
}

func (c *call) forkOn(h *host, kind, subject string, work func(*call) error) *task {
	detached := make(chan struct{})
	t := &task{
		host: h.Name, kind: kind, subject: subject, caller: c.caller, started: time.Now(),
		pid: c.tasks.nextPID(), pstart: int(time.Since(c.started) / (10 * time.Millisecond)),
		detach: sync.OnceFunc(func() { close(detached) }), done: make(chan struct{}),
	}
	t.upid = fmt.Sprintf("UPID:%s:%08X:%08X:%08X:%s:%s:%s:", t.host, t.pid, t.pstart, t.started.Unix(), kind, subject, t.caller)
	c.tasks.byUPID[t.upid] = t
	c.tasks.running = append(c.tasks.running, t)

	worker := *c
	worker.task = t
	worker.ctx, t.interrupt = context.WithCancel(c.closing)
	go func() {
		worker.lock()
		defer worker.mu.Unlock()
		err := work(&worker)
		worker.deliver()
		worker.tasks.finish(t, err)
	}()
	c.unlocked(func() { <-detached })
	return t
}

func (tasks *taskTable) finish(t *task, err error) {
	t.ended, t.err = time.Now(), err
	switch {
	case err != nil:
		t.exitStatus = strings.ReplaceAll(err.Error(), "\n", " ")
		t.log = append(t.log, "TASK ERROR: "+t.exitStatus)
	case t.warnings > 0:
		t.exitStatus = fmt.Sprintf("WARNINGS: %d", t.warnings)
		t.log = append(t.log, "TASK "+t.exitStatus)
	default:
		t.exitStatus = "OK"
		t.log = append(t.log, "TASK OK")
	}
	tasks.running = slices.DeleteFunc(tasks.running, func(other *task) bool { return other == t })
	if tasks.ended = append(tasks.ended, t); len(tasks.ended) > maxEndedTasks {
		delete(tasks.byUPID, tasks.ended[0].upid)
		tasks.ended = tasks.ended[1:]
	}
	t.interrupt()
	t.detach()
	close(t.done)
}

// logf adds to the task's log, if there is a task.
func (c *call) logf(format string, args ...any) {
	if c.task != nil {
		c.task.log = append(c.task.log, fmt.Sprintf(format, args...))
	}
}

func (c *call) warnf(format string, args ...any) {
	c.logf("WARN: "+format, args...)
	if c.task != nil {
		c.task.warnings++
	}
}

// block runs something slow while the rest of the cluster carries on.
func (c *call) block(slow func()) error {
	if c.task != nil {
		c.task.detach()
	}
	c.unlocked(slow)
	if c.ctx.Err() != nil {
		return failf("received interrupt")
	}
	return nil
}

// await blocks until either channel delivers. A nil one never does.
func (c *call) await(event <-chan struct{}, timeout <-chan time.Time) error {
	return c.block(func() {
		select {
		case <-event:
		case <-timeout:
		case <-c.ctx.Done():
		}
	})
}

func (c *call) sleep(d time.Duration) error {
	if d <= 0 {
		return nil
	}
	return c.await(nil, time.After(d))
}

// work is where a task spends its time and meets injected faults. Every task calls it once, holding its
// locks, before it changes what it cannot undo.
func (c *call) work(d time.Duration) error {
	if err := c.sleep(d); err != nil || c.task == nil {
		return err
	}
	if c.fault.HoldTask != nil {
		if err := c.await(c.fault.HoldTask, nil); err != nil {
			return err
		}
	}
	if c.fault.TaskError != "" {
		return failf("%s", c.fault.TaskError)
	}
	return nil
}
