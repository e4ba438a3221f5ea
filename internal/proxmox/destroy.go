package proxmox

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
)

// destroyLogLines is enough for many disks on Ceph, which logs each percent of each.
const destroyLogLines = "10000"

var leftDiskLine = regexp.MustCompile(`(?:Could not remove disk|failed to get path and owner of volume) '([^']+)'(?:, check manually)?: (.*)`)

// A LeftDisk is one that outlived its VM.
type LeftDisk struct{ ID, Cause string }

func destruction(vm VM) request {
	return request{method: http.MethodDelete, path: vm.path(), params: url.Values{"purge": {"1"}}}
}

// Destroy removes a stopped VM with the disks that its configuration names. A disk that merely bears its id stays,
// since nothing proves whose that is.
func (c *Client) Destroy(ctx context.Context, vm VM) error { return c.run(ctx, destruction(vm)) }

// DestroyAndCheck is Destroy, and returns the disks that their storage failed to remove. Only the task's log tells of
// those, and the task may even end OK. A log that cannot be read names none.
func (c *Client) DestroyAndCheck(ctx context.Context, vm VM) ([]LeftDisk, error) {
	task, err := c.runTask(ctx, destruction(vm))
	if err != nil {
		return nil, err
	}
	log, _ := get[[]logLine](ctx, c.readerOf(task), pathOf("nodes", task.Host, "tasks", task.UPID, "log"), url.Values{"limit": {destroyLogLines}})
	return leftDisks(log, vm.ID), nil
}

type logLine struct {
	Text Text `json:"t"`
}

// leftDisks passes over another guest's disk that was attached to the VM, since that one is meant to stay.
func leftDisks(log []logLine, vmid int) (left []LeftDisk) {
	for _, line := range log {
		if match := leftDiskLine.FindStringSubmatch(string(line.Text)); match != nil && DiskOwner(match[1]) == vmid {
			left = append(left, LeftDisk{ID: match[1], Cause: match[2]})
		}
	}
	return left
}
