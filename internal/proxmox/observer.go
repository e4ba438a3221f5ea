package proxmox

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Observer is told of a connection's work. It is never given a name, a parameter or a token.
type Observer interface {
	// Called reports one request, to a route such as /nodes/{}/qemu/{}/config. Status 0 means that no answer came.
	Called(method, route string, status int, took time.Duration)
	// TaskBegan reports a task, and returns what to call when the client stops following it.
	TaskBegan(taskType string) (ended func(TaskResult))
}

// TaskResult is how a task ended.
type TaskResult string

// The results.
const (
	TaskOK     TaskResult = "ok"
	TaskFailed TaskResult = "failed"
	// TaskLost may still be running.
	TaskLost TaskResult = "lost"
)

// Observe must come before the first call.
func (c *Connection) Observe(observer Observer) { c.observer = observer }

func (c *Connection) observeCall(r request, began time.Time, err error) {
	if c.observer == nil {
		return
	}
	status := http.StatusOK
	if failure, ok := errors.AsType[*Error](err); ok {
		status = failure.Status
	} else if err != nil {
		status = 0
	}
	c.observer.Called(r.method, routeOf(r.path), status, time.Since(began))
}

// observeTask returns a function that takes what Wait returns.
func (c *Connection) observeTask(task Task) func(exit string, err error) {
	if c.observer == nil {
		return func(string, error) {}
	}
	ended := c.observer.TaskBegan(task.Type)
	return func(exit string, err error) {
		switch {
		case err != nil:
			ended(TaskLost)
		case succeeded(exit):
			ended(TaskOK)
		default:
			ended(TaskFailed)
		}
	}
}

var (
	// collections are followed by a member's name.
	collections = []string{
		"content", "groups", "lxc", "network", "nodes", "pci", "pools", "qemu", "resources", "roles", "rules", "snapshot",
		"storage", "tasks", "token", "users", "vnets", "zones",
	}
	routeWord = regexp.MustCompile(`^[a-z_-]*$`)
)

// routeOf blanks the names in a path.
func routeOf(path string) string {
	segments := strings.Split(path, "/")
	for i := 1; i < len(segments); i++ {
		if slices.Contains(collections, segments[i-1]) || !routeWord.MatchString(segments[i]) {
			segments[i] = "{}"
		}
	}
	return strings.Join(segments, "/")
}
