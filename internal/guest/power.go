package guest

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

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

// Running reports whether the VM runs right now.
func (g *Guest) Running(ctx context.Context) (bool, error) { return g.API.Running(ctx, g.vm()) }

// shutdownPatience is how long a guest has to write its data out before its power is cut.
const shutdownPatience = 2 * time.Minute

func (g *Guest) shutDown(ctx context.Context) error {
	return g.change(ctx, "", func(proxmox.Config) error { return g.API.Shutdown(ctx, g.vm(), shutdownPatience) })
}
