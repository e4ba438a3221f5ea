package proxmox

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// VM locates a virtual machine, or a container.
type VM struct {
	Host      string
	ID        int
	Container bool
}

func (vm VM) kind() string {
	if vm.Container {
		return "lxc"
	}
	return "qemu"
}

func (vm VM) path(more ...string) string {
	return pathOf(append([]string{"nodes", vm.Host, vm.kind(), strconv.Itoa(vm.ID)}, more...)...)
}

// Config is a VM's configuration by Proxmox's keys. Its digest, sent with a change, makes the change fail if anything
// else changed first.
type Config map[string]string

func (c Config) params() url.Values {
	params := url.Values{}
	for key, value := range c {
		params.Set(key, value)
	}
	return params
}

// Config reads a VM's configuration, with pending changes shown as applied.
func (c *Client) Config(ctx context.Context, vm VM) (Config, error) {
	values, err := get[map[string]Text](ctx, c, vm.path("config"), nil)
	if err != nil {
		return nil, err
	}
	config := make(Config, len(values))
	for key, value := range values {
		config[key] = string(value)
	}
	return config, nil
}

// Running reports whether a VM runs right now.
func (c *Client) Running(ctx context.Context, vm VM) (bool, error) {
	answer, err := get[struct {
		Status string `json:"status"`
	}](ctx, c, vm.path("status", "current"), nil)
	return answer.Status == "running", err
}

// Create makes a VM in a pool.
func (c *Client) Create(ctx context.Context, vm VM, pool string, config Config) error {
	params := config.params()
	params.Set("vmid", strconv.Itoa(vm.ID))
	params.Set("pool", pool)
	return c.run(ctx, request{method: http.MethodPost, path: pathOf("nodes", vm.Host, vm.kind()), params: params})
}

// Clone describes a copy of a template.
type Clone struct {
	Target                  VM
	Pool, Name, Description string
	// FullOn is the storage for a full copy. Empty makes a linked clone.
	FullOn string
	// Format is that of a full copy's disks, or empty for the storage's own.
	Format string
}

// Clone copies a template.
func (c *Client) Clone(ctx context.Context, template VM, clone Clone) error {
	params := url.Values{
		"newid": {strconv.Itoa(clone.Target.ID)}, "pool": {clone.Pool}, "name": {clone.Name}, "description": {clone.Description},
		"full": {flag(clone.FullOn != "")},
	}
	if template.Container {
		params["hostname"] = params["name"]
		params.Del("name")
	}
	if clone.FullOn != "" {
		params.Set("storage", clone.FullOn)
	}
	if clone.Format != "" {
		params.Set("format", clone.Format)
	}
	if clone.Target.Host != template.Host {
		params.Set("target", clone.Target.Host)
	}
	return c.run(ctx, request{method: http.MethodPost, path: template.path("clone"), params: params})
}

// Configure changes a VM's configuration.
func (c *Client) Configure(ctx context.Context, vm VM, changes Config) error {
	if vm.Container {
		return c.Set(ctx, vm, changes) // Proxmox has no task for it.
	}
	return c.run(ctx, request{method: http.MethodPost, path: vm.path("config"), params: changes.params()})
}

// Resize grows a disk to a size, which makes it safe to repeat.
func (c *Client) Resize(ctx context.Context, vm VM, disk string, mebibytes int64, digest string) error {
	params := url.Values{"disk": {disk}, "size": {strconv.FormatInt(mebibytes, 10) + "M"}, "digest": {digest}}
	return c.run(ctx, request{method: http.MethodPut, path: vm.path("resize"), params: params})
}

// MakeTemplate turns a stopped VM into a template.
func (c *Client) MakeTemplate(ctx context.Context, vm VM) error {
	return c.run(ctx, request{method: http.MethodPost, path: vm.path("template")})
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

// Slot is where a guest has a disk, or is to get one, by the configuration with this digest.
type Slot struct {
	VM
	Key, Digest string
}

// HandOver gives a stopped guest's disk to another guest of its kind on the same host. That renames it, and copies nothing.
func (c *Client) HandOver(ctx context.Context, from, to Slot) error {
	noun := "disk"
	if from.Container {
		noun = "volume"
	}
	return c.run(ctx, request{method: http.MethodPost, path: from.path("move_" + noun), params: url.Values{
		noun: {from.Key}, "digest": {from.Digest}, "target-vmid": {strconv.Itoa(to.ID)}, "target-" + noun: {to.Key}, "target-digest": {to.Digest},
	}})
}

// Destroy removes a stopped VM with the disks that its configuration names. A disk that merely bears its id stays,
// since nothing proves whose that is.
func (c *Client) Destroy(ctx context.Context, vm VM) error {
	return c.run(ctx, request{method: http.MethodDelete, path: vm.path(), params: url.Values{"purge": {"1"}}})
}
