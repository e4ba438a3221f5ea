package proxmox

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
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

// UUID returns a VM's SMBIOS UUID in lower case, or nothing.
func (c Config) UUID() string { return strings.ToLower(ParseProperties(c["smbios1"])["uuid"]) }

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

// Pending reads what a VM has now, and the changes that have not taken effect. A pending deletion has an empty value.
func (c *Client) Pending(ctx context.Context, vm VM) (current, pending Config, err error) {
	entries, err := get[[]struct {
		Key     string `json:"key"`
		Value   *Text  `json:"value"`
		Pending *Text  `json:"pending"`
		Delete  Int    `json:"delete"`
	}](ctx, c, vm.path("pending"), nil)
	if err != nil {
		return nil, nil, err
	}
	current, pending = Config{}, Config{}
	for _, entry := range entries {
		if entry.Value != nil {
			current[entry.Key] = string(*entry.Value)
		}
		if entry.Pending != nil {
			pending[entry.Key] = string(*entry.Pending)
		} else if entry.Delete != 0 {
			pending[entry.Key] = ""
		}
	}
	return current, pending, nil
}

// Create makes a VM in a pool.
func (c *Client) Create(ctx context.Context, vm VM, pool string, config Config) error {
	params := config.params()
	params.Set("vmid", strconv.Itoa(vm.ID))
	params.Set("pool", pool)
	return c.run(ctx, request{method: http.MethodPost, path: pathOf("nodes", vm.Host, vm.kind()), params: params})
}

// Configure changes a VM's configuration.
func (c *Client) Configure(ctx context.Context, vm VM, changes Config) error {
	if vm.Container {
		return c.Set(ctx, vm, changes) // Proxmox has no task for it.
	}
	return c.run(ctx, request{method: http.MethodPost, path: vm.path("config"), params: changes.params()})
}

// Set is Configure without a task, for changes that allocate nothing.
func (c *Client) Set(ctx context.Context, vm VM, changes Config) error {
	return c.write(ctx, http.MethodPut, vm.path("config"), changes.params())
}
