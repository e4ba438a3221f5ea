package proxmox

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"
)

const (
	minPollInterval = 20 * time.Millisecond
	maxPollInterval = 2 * time.Second
	// maxPollFailures is how many polls in a row may go unanswered.
	maxPollFailures = 4
)

// Task is work that goes on in Proxmox after the call that began it.
type Task struct {
	UPID string
	// Host runs the task. It is not always the host that the call named.
	Host string
	// Type is Proxmox's name for the work, such as qmclone.
	Type string
	// Subject is usually a VMID. For a clone it is the source's.
	Subject string
	// TokenID names the token that began it, or the user who did without one.
	TokenID string
}

// parseTask reads a UPID.
func parseTask(upid string) (Task, error) {
	fields := strings.Split(upid, ":")
	if len(fields) < 9 || fields[0] != "UPID" || fields[1] == "" {
		return Task{}, fmt.Errorf("%q is not a Proxmox task id", upid)
	}
	return Task{UPID: upid, Host: fields[1], Type: fields[5], Subject: fields[6], TokenID: fields[7]}, nil
}

// run makes a call that begins a task, and follows the task to its end.
func (c *Client) run(ctx context.Context, r request) error {
	_, err := c.runTask(ctx, r)
	return err
}

// runTask is run for a caller that has more to ask about the task.
func (c *Client) runTask(ctx context.Context, r request) (Task, error) {
	var upid string
	if err := c.call(ctx, r, &upid); err != nil {
		return Task{}, err
	}
	task, err := parseTask(upid)
	if err != nil {
		return Task{}, fmt.Errorf("%s: %w", r.operation(), err)
	}
	ended := c.connection.observeTask(task)
	exit, err := c.Wait(ctx, task)
	ended(exit, err)
	if err != nil || succeeded(exit) {
		return task, err
	}
	message := strings.Join(strings.Fields(exit), " ")
	return task, &Error{Kind: classify(0, message), Operation: r.operation(), Message: "the task failed: " + message, TokenID: task.TokenID}
}

func succeeded(exit string) bool { return exit == "OK" || strings.HasPrefix(exit, "WARNINGS:") }

// Wait returns a task's exit status. After an error the task may still be running.
func (c *Client) Wait(ctx context.Context, task Task) (string, error) {
	type taskStatus struct {
		Status string `json:"status"`
		Exit   string `json:"exitstatus"`
	}
	began, failures := time.Now(), 0
	remembered, _ := c.connection.lastRunning.Load(task.Type)
	expected, _ := remembered.(time.Duration)
	var running time.Duration
	for {
		pause := pauseAfter(time.Since(began), expected)
		if failures > 0 {
			pause = min(max(pause, minPollInterval<<(2*failures)), maxPollInterval)
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(pause):
		}
		asked := time.Since(began)
		status, err := get[taskStatus](ctx, c.readerOf(task), pathOf("nodes", task.Host, "tasks", task.UPID, "status"), nil)
		switch {
		case err == nil && status.Status == "stopped":
			c.connection.lastRunning.Store(task.Type, running)
			return status.Exit, nil
		case err == nil:
			failures, running = 0, asked
		case Is(err, Unreachable, HostDown, Other) && failures < maxPollFailures:
			failures++
		default:
			return "", err
		}
	}
}

// ActiveTasks lists this token's running tasks on a host. If a client from Outliving has a token that replaced another,
// it lists those of all its user's tokens.
func (c *Client) ActiveTasks(ctx context.Context, host string) ([]Task, error) {
	if c.watcher == nil || !c.keyring.replaced(c.token) {
		return c.activeTasks(ctx, host, func(t Task) bool { return t.TokenID == c.token.id })
	}
	return c.watcher.TasksOf(ctx, host, func(tokenID string) bool { return strings.HasPrefix(tokenID, UserOf(c.token.id)+"!") })
}

// TasksOf lists other tokens' running tasks on a host. It fails where Proxmox would leave them out in silence.
func (c *Client) TasksOf(ctx context.Context, host string, wanted func(tokenID string) bool) ([]Task, error) {
	own, path := c.current(), "/nodes/"+host
	held, err := own.PrivilegesOn(ctx, own.token.id, path)
	if err != nil {
		return nil, err
	}
	if _, sees := held["Sys.Audit"]; !sees {
		return nil, fmt.Errorf("token %s cannot see the tasks of a replaced token; give it Sys.Audit on %s", own.token.id, path)
	}
	return own.activeTasks(ctx, host, func(t Task) bool { return wanted(t.TokenID) })
}

// AllActiveTasks lists everyone's running tasks on a host. Without Sys.Audit there, Proxmox shows only the token's own.
func (c *Client) AllActiveTasks(ctx context.Context, host string) ([]Task, error) {
	return c.activeTasks(ctx, host, func(Task) bool { return true })
}

func (c *Client) activeTasks(ctx context.Context, host string, wanted func(Task) bool) ([]Task, error) {
	type entry struct {
		UPID    string `json:"upid"`
		EndTime Int    `json:"endtime"`
	}
	entries, err := get[[]entry](ctx, c, pathOf("nodes", host, "tasks"), url.Values{"source": {"active"}, "limit": {"1000"}})
	if err != nil {
		return nil, err
	}
	var tasks []Task
	for _, e := range entries {
		if e.EndTime != 0 {
			continue
		}
		task, err := parseTask(e.UPID)
		if err != nil {
			return nil, err
		}
		if wanted(task) {
			tasks = append(tasks, task)
		}
	}
	return tasks, nil
}
