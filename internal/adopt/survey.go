package adopt

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"moorage.dev/moorage/internal/proxmox"
)

// parallelReads stays near the number of Proxmox's API workers.
const parallelReads = 4

// survey reads every VM, since Proxmox does not know who uses a disk and renames it regardless.
func (p *volumePlanner) survey(ctx context.Context) (err error) {
	if err := p.settle(ctx); err != nil {
		return err
	}
	if p.inventory, err = p.grant.Site.InventoryWithin(ctx, 0); err != nil {
		return err
	}
	if p.taken, err = p.grant.Site.TakenVMIDs(ctx, p.inventory, p.grant.Tenant.Spec.Storages); err != nil {
		return err
	}
	for _, e := range p.entries {
		if holder := e.Ledger().Holder; holder != nil {
			p.taken[int(holder.VMID)] = true
		}
	}
	p.configs = map[int][]proxmox.Config{}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for vmid, listed := range p.inventory.Guests {
		if listed.Container {
			continue
		}
		group.Go(func() error {
			current, pending, err := p.grant.Site.Auditor.Pending(ctx, proxmox.VM{Host: listed.Host, ID: vmid})
			if err != nil {
				return fmt.Errorf("VM %d on %s cannot be read, so no disk is proven to be detached: %w", vmid, listed.Host, err)
			}
			mu.Lock()
			defer mu.Unlock()
			p.configs[vmid] = []proxmox.Config{current, pending}
			return nil
		})
	}
	return group.Wait()
}

// settle waits for the tasks that an interrupted run may have left.
func (p *volumePlanner) settle(ctx context.Context) error {
	for _, host := range p.inventory.HostNames() {
		if !p.inventory.Hosts[host].Online {
			continue
		}
		for _, api := range []*proxmox.Client{p.admin, p.grant.API} {
			tasks, err := api.ActiveTasks(ctx, host)
			if err != nil {
				return err
			}
			for _, task := range tasks {
				if slices.Contains([]string{"qmcreate", "qmmove", "qmdestroy"}, task.Type) {
					if _, err := api.Wait(ctx, task); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

// freeVMID goes down from the top of the tenant's range, away from the ids that the controllers are giving out.
func (p *volumePlanner) freeVMID() (int, error) {
	vmids := p.grant.Tenant.Spec.VMIDs
	for vmid := int(vmids.Last); vmid >= int(vmids.First); vmid-- {
		if !p.taken[vmid] {
			p.taken[vmid] = true
			return vmid, nil
		}
	}
	return 0, fmt.Errorf("it needs two VMIDs, one of them for good; widen spec.vmids of ProxmoxTenant %s", p.grant.Tenant.Name)
}
