package proxmox

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// Running reports whether a VM runs right now.
func (c *Client) Running(ctx context.Context, vm VM) (bool, error) {
	answer, err := get[struct {
		Status string `json:"status"`
	}](ctx, c, vm.path("status", "current"), nil)
	return answer.Status == "running", err
}

// Start starts a VM, unless it runs.
func (c *Client) Start(ctx context.Context, vm VM) error {
	err := c.run(ctx, request{method: http.MethodPost, path: vm.path("status", "start")})
	if Is(err, AlreadyRunning) {
		return nil
	}
	return err
}

// Stop cuts a VM's power, also while a shutdown hangs. Under HA it only asks for that, and the VM stops a little later.
func (c *Client) Stop(ctx context.Context, vm VM) error {
	stop := request{method: http.MethodPost, path: vm.path("status", "stop"), params: url.Values{"overrule-shutdown": {"1"}}}
	err := c.run(ctx, stop)
	if Is(err, underHA) {
		stop.params = nil
		err = c.run(ctx, stop)
	}
	return ignoreStopped(err)
}

// Shutdown asks a guest to power off, and cuts its power if it has not done so in time.
func (c *Client) Shutdown(ctx context.Context, vm VM, patience time.Duration) error {
	params := url.Values{"forceStop": {"1"}, "timeout": {strconv.Itoa(int(patience.Seconds()))}}
	return ignoreStopped(c.run(ctx, request{method: http.MethodPost, path: vm.path("status", "shutdown"), params: params}))
}

// ignoreStopped makes a container answer as a VM does.
func ignoreStopped(err error) error {
	if Is(err, notRunning) {
		return nil
	}
	return err
}
