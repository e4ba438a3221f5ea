// Package guest makes, changes and destroys one stamped VM. Every step is derived from what Proxmox shows, so the
// process may die after any call, and nothing is touched before its stamp has been read back.
package guest

import (
	"context"
	"slices"
	"strings"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/stamp"
)

// Guest is a VM that Moorage has made or means to make.
type Guest struct {
	Site *site.Site
	// API holds the token of the guest's owner. Every change is made with it.
	API   *proxmox.Client
	Stamp stamp.Stamp
	Pool  string
	// Container makes it an LXC container.
	Container bool
	// Host is where the VM was last seen. Observe follows a migration.
	Host string
	// Storage holds the disks, and UploadStorage the files that they are imported from.
	Storage, UploadStorage string
	// Audit is optional.
	Audit Audit
	// MayHaveHA says that EnterHA may have been called, so that Destroy has to undo it.
	MayHaveHA bool
}

// State is what bears a guest's VMID.
type State int

// The states. Absent and Foreign both prove that our guest does not exist.
const (
	Absent State = iota + 1
	Foreign
	Ours
)

func (g *Guest) vm() proxmox.VM {
	return proxmox.VM{Host: g.Host, ID: g.Stamp.VMID, Container: g.Container}
}

// Observe finds out what bears the VMID. Whatever is not proven is an error.
func (g *Guest) Observe(ctx context.Context) (State, error) {
	state, _, err := g.observe(ctx)
	return state, err
}

func (g *Guest) observe(ctx context.Context) (State, proxmox.Config, error) {
	config, readErr := g.API.Config(ctx, g.vm())
	if readErr == nil {
		state, err := g.judge(config)
		return state, config, err
	}
	// For a pool's token a missing VM, a foreign one and a lost privilege all look alike.
	if !proxmox.Is(readErr, proxmox.Forbidden, proxmox.NotFound, proxmox.HostDown, proxmox.Other) {
		return 0, nil, readErr
	}
	noQuorum := g.checkQuorum(ctx) // First, since the client may move to another endpoint once it finds none.
	free, err := g.API.VMIDFree(ctx, g.Stamp.VMID)
	if err != nil {
		return 0, nil, err
	}
	if !free {
		return g.identify(ctx, readErr)
	}
	if noQuorum != nil {
		return 0, nil, noQuorum
	}
	return Absent, nil, nil
}

// checkQuorum refuses the word of a host that is cut off from the others, and so has not heard of newer guests.
// While every host is online it costs no call.
func (g *Guest) checkQuorum(ctx context.Context) error {
	inventory, err := g.Site.Inventory(ctx)
	if err != nil || !slices.ContainsFunc(inventory.HostNames(), func(host string) bool { return !inventory.Hosts[host].Online }) {
		return err
	}
	if members, err := g.Site.Auditor.Membership(ctx); err != nil || members.Quorate {
		return err
	}
	return condition.Blocked("NoQuorum", "VM %d cannot be found, but the host that answers has no quorum; check `pvecm status`, or take that host out of the site's spec.endpoints",
		g.Stamp.VMID).Polled()
}

// identify has the site's read-only token look at a VMID that is taken, but that the owner's token could not read.
func (g *Guest) identify(ctx context.Context, readErr error) (State, proxmox.Config, error) {
	inventory, err := g.Site.InventoryWithin(ctx, 0)
	if err != nil {
		return 0, nil, err
	}
	listed, found := inventory.Guests[g.Stamp.VMID]
	switch {
	case !found, listed.Host == g.Host && proxmox.Is(readErr, proxmox.HostDown):
		return 0, nil, readErr
	case listed.Container != g.Container:
		return Foreign, nil, nil
	}
	vm := proxmox.VM{Host: listed.Host, ID: g.Stamp.VMID, Container: g.Container}
	config, err := g.Site.Auditor.Config(ctx, vm)
	if err != nil {
		return 0, nil, err
	}
	if state, err := g.judge(config); state != Ours {
		return state, nil, err
	}
	if listed.Pool != g.Pool {
		return 0, nil, condition.Blocked("LeftPool", "VM %d is not in pool %s, so Moorage may not touch it; put it back: %s",
			vm.ID, g.Pool, site.MoveToPoolCommand(g.Pool, vm.ID)).Polled()
	}
	if vm.Host == g.Host {
		return 0, nil, readErr
	}
	g.Host = vm.Host
	return Ours, config, nil
}

// judge is the ownership check.
func (g *Guest) judge(config proxmox.Config) (State, error) {
	switch lock := config["lock"]; {
	case g.Stamp.In(config["description"]):
		return Ours, nil
	case lock == "clone" || lock == "create":
		// The stamp is written when the task ends, so this may yet turn out to be ours.
		return 0, condition.Waiting("Locked", "VM %d is being made (lock: %s), and its owner cannot be told yet; if no task is running for it, remove the leftover by hand",
			g.Stamp.VMID, lock).Polled()
	case g.Stamp.ID != "" && g.bearsID(config):
		return 0, condition.Blocked("StampMissing", "VM %d has this machine's UUID but not its stamp, so Moorage leaves it alone; put this line back in its notes: %s",
			g.Stamp.VMID, g.Stamp).Polled()
	}
	return Foreign, nil
}

// bearsID reports whether a guest's hardware was made from the identity in the stamp.
func (g *Guest) bearsID(config proxmox.Config) bool {
	if g.Container {
		return strings.EqualFold(proxmox.ParseProperties(config["net0"])["hwaddr"], MAC(g.Stamp.ID, 0))
	}
	return strings.EqualFold(config.UUID(), g.Stamp.ID)
}

// own returns the configuration of a VM that must be ours.
func (g *Guest) own(ctx context.Context) (proxmox.Config, error) {
	state, config, err := g.observe(ctx)
	if err == nil && state != Ours {
		err = g.vanished()
	}
	return config, err
}

func (g *Guest) vanished() error {
	return condition.Waiting("Vanished", "VM %d vanished while Moorage worked on it", g.Stamp.VMID).Polled()
}
