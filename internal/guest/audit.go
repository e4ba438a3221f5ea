package guest

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

// Audit looks at a VM's disks at the two moments when a wrong one does harm. An error stops the step.
type Audit interface {
	BeforeStart(context.Context, proxmox.Config) error
	BeforeDestroy(context.Context, proxmox.Config) error
}

// Start audits a VM and starts it.
func (g *Guest) Start(ctx context.Context) error {
	return g.change(ctx, "", func(config proxmox.Config) error {
		if err := g.startable(ctx, config); err != nil {
			return err
		}
		return g.API.Start(ctx, g.vm())
	})
}

// Restart is Start for a VM that something else has stopped. It waits for as long as that may still be at work: a host
// that shuts down stops its guests while its API still answers.
func (g *Guest) Restart(ctx context.Context) error {
	tasks, err := g.Site.Auditor.AllActiveTasks(ctx, g.Host)
	if err != nil {
		return err
	}
	for _, task := range tasks {
		ofHost := slices.Contains([]string{"stopall", "migrateall", "suspendall"}, task.Type)
		ofGuest := task.Subject == strconv.Itoa(g.Stamp.VMID) && !strings.HasSuffix(task.Type, "proxy") // A proxy is an open console.
		if ofHost || ofGuest {
			return condition.Waiting("Locked", "VM %d is stopped, and is started once the task %s on %s has ended", g.Stamp.VMID, task.Type, g.Host).Polled()
		}
	}
	return g.Start(ctx)
}

// ReadyForStart audits a stopped VM that someone else may start.
func (g *Guest) ReadyForStart(ctx context.Context) error {
	return g.change(ctx, "", func(config proxmox.Config) error { return g.startable(ctx, config) })
}

// startable audits a configuration that has just been read. A locked VM may be about to get other drives.
func (g *Guest) startable(ctx context.Context, config proxmox.Config) error {
	if err := g.unlocked(config); err != nil || g.Audit == nil {
		return err
	}
	return g.Audit.BeforeStart(ctx, config)
}

// destroyable says why a VM whose configuration has just been read must stay.
func (g *Guest) destroyable(ctx context.Context, config proxmox.Config) error {
	if err := g.unguarded(config); err != nil || g.Audit == nil {
		return err
	}
	return g.Audit.BeforeDestroy(ctx, withoutStripping(config))
}
