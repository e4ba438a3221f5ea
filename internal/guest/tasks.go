package guest

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// run runs one task within the site's limits. storage is the one it allocates or frees on, if any.
func (g *Guest) run(ctx context.Context, storage string, task func() error) error {
	return g.Site.Run(ctx, site.Slot{Owner: g.Pool, Host: g.Host, Storage: storage}, task)
}

// change runs a task on the VM. The stamp is read after the wait for a slot, so that little can happen in between.
func (g *Guest) change(ctx context.Context, storage string, task func(proxmox.Config) error) error {
	return g.run(ctx, storage, func() error {
		config, err := g.own(ctx)
		if err != nil {
			return err
		}
		return task(config)
	})
}

// set makes changes that need no task. The digest ties them to the configuration that they were decided on, which had our stamp.
func (g *Guest) set(ctx context.Context, storage string, config, changes proxmox.Config) error {
	changes["digest"] = config["digest"]
	return g.run(ctx, storage, func() error { return g.API.Set(ctx, g.vm(), changes) })
}

// configure is set through a task. The digest also keeps a disk from being made or imported twice.
func (g *Guest) configure(ctx context.Context, storage string, config, changes proxmox.Config) error {
	changes["digest"] = config["digest"]
	return g.run(ctx, storage, func() error { return g.API.Configure(ctx, g.vm(), changes) })
}

// Settle waits for the tasks that an earlier attempt may have left running. Until they end, what Proxmox shows is no
// basis for a step. Every host is asked: a clone runs on its template's, and an upload on whichever took the request.
func (g *Guest) Settle(ctx context.Context) error {
	inventory, err := g.Site.Inventory(ctx)
	if err != nil {
		return err
	}
	for _, host := range inventory.HostNames() {
		// A host that is out of the cluster cannot write a configuration.
		if !inventory.Hosts[host].Online {
			continue
		}
		tasks, err := g.API.ActiveTasks(ctx, host)
		// A clone under way there still shows, as a VMID that is taken.
		if host != g.Host && proxmox.Is(err, proxmox.HostDown) {
			continue
		}
		if err != nil {
			return err
		}
		for _, task := range tasks {
			// Clones and uploads do not name the guest that they are for. A disk that changes hands has "FROM-SLOT>TO-SLOT".
			vmid := strconv.Itoa(g.Stamp.VMID)
			named := task.Subject == vmid || strings.HasPrefix(task.Subject, vmid+"-") || strings.Contains(task.Subject, ">"+vmid+"-")
			if named || slices.Contains([]string{"qmclone", "vzclone", "imgcopy", "imgdel"}, task.Type) {
				if _, err := g.API.Wait(ctx, task); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
