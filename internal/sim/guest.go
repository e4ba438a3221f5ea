package sim

import (
	"crypto/sha1"
	"fmt"
	"maps"
	"strconv"
	"time"
)

type guest struct {
	id   int
	host *host
	pool string
	// container makes it an LXC guest.
	container bool
	// devices are the PCI addresses that it has while it runs.
	devices []string
	// config is current; pending and deleting wait to be applied. deleting holds the force flag.
	config, pending values
	deleting        map[string]bool
	// pid is 0 while the guest is stopped.
	pid     int
	started time.Time
	// open holds the volumes that the running guest has, by slot. It need not agree with the config.
	open      map[string]*volume
	snapshots map[string]*guestSnapshot
}

// reserve takes a VMID with a config that holds only a lock.
func (c *call) reserve(id int, lock string) *guest {
	g := &guest{id: id, host: c.host, config: values{"lock": lock}, pending: values{}, deleting: map[string]bool{}, snapshots: map[string]*guestSnapshot{}}
	c.guests[id] = g
	return g
}

// findGuest loads the guest in the path. One on another host is as good as missing.
func (c *call) findGuest() (*guest, error) {
	if g := c.guests[c.vmid()]; g != nil && g.host == c.host && g.container == c.forContainers() {
		return g, nil
	}
	if c.forContainers() {
		return nil, failf("Configuration file 'nodes/%s/lxc/%d.conf' does not exist", c.host.Name, c.vmid())
	}
	return nil, failf("Configuration file 'nodes/%s/qemu-server/%d.conf' does not exist", c.host.Name, c.vmid())
}

// checkedGuest is findGuest with some checks, of which the first to fail decides.
func (c *call) checkedGuest(checks ...func(*guest) error) (*guest, error) {
	g, err := c.findGuest()
	for _, verify := range checks {
		if err == nil {
			err = verify(g)
		}
	}
	return g, err
}

// guestTask forks a task that works on the guest in the path under its file lock, once the checks pass.
func (c *call) guestTask(kind string, work func(*call, *guest) error, checks ...func(*guest) error) *task {
	return c.fork(kind, c.params["vmid"], func(t *call) error { return t.withGuest(work, checks...) })
}

func (c *call) withGuest(work func(*call, *guest) error, checks ...func(*guest) error) error {
	return c.exclusively(c.vmid(), func() error {
		g, err := c.checkedGuest(checks...)
		if err != nil {
			return err
		}
		return work(c, g)
	})
}

func unlockedConfig(g *guest) error {
	if lock := g.config["lock"]; lock != "" {
		return failf("%s is locked (%s)", g.noun(), lock)
	}
	return nil
}

// refuseRootOptions turns down parameters that no token may use.
func (c *call) refuseRootOptions() error {
	for _, name := range []string{"skiplock", "keepActive"} {
		if c.params.flag(name) {
			return badParam(name, "Only root may use this option.")
		}
	}
	return nil
}

func (g *guest) checkUnprotected(action string) error {
	if g.config.flag("protection") {
		return failf("%s - protection mode enabled", action)
	}
	return nil
}

func (g *guest) subject() string { return strconv.Itoa(g.id) }

func (g *guest) running() bool { return g.pid != 0 }

func (g *guest) isTemplate() bool { return g.config.flag("template") }

func (g *guest) digest() string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "%q %q %v %q", g.config, g.pending, g.deleting, sortedKeys(g.snapshots))))
}

// next is the config as it will be once the pending changes are applied.
func (g *guest) next() values {
	config := maps.Clone(g.config)
	maps.Copy(config, g.pending)
	for key := range g.deleting {
		delete(config, key)
	}
	return config
}

func (g *guest) cpus() int {
	const most = 1 << 20 // keeps the product from overflowing
	return min(g.config.integerOr("cores", 1), most) * min(g.config.integerOr("sockets", 1), most)
}

func memoryMiB(config values) int {
	return memoryFormat.parse(config["memory"]).integerOr("current", 512)
}

func (g *guest) hasAgent() bool { return agentFormat.parse(g.config["agent"]).flag("enabled") }

// workLocked is work with the guest's config lock set, so that other calls are refused at once.
func (c *call) workLocked(g *guest, lock string, d time.Duration) error {
	g.config["lock"] = lock
	defer delete(g.config, "lock")
	return c.work(d)
}

func (c *call) checkVMIDUnused(id int) error {
	if other := c.guests[id]; other != nil {
		return failf("%s %d already exists on node '%s'", other.noun(), id, other.host.Name)
	}
	return nil
}

func (g *guest) noun() string {
	if g.container {
		return "CT"
	}
	return "VM"
}

func (g *guest) kind() string {
	if g.container {
		return "lxc"
	}
	return "qemu"
}

// asRoot is a call that Proxmox itself makes about a guest.
func (s *Server) asRoot(g *guest) *call {
	return &call{Server: s, ctx: s.closing, host: g.host, request: request{caller: rootUser, params: values{"vmid": g.subject()}}}
}
