package machine

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// follow watches a machine whose VM has started. While the inventory agrees with it, that costs no call.
func (p *pass) follow(ctx context.Context) error {
	if p.machine.Spec.Placement == nil {
		return condition.Blocked("NoPlacement", "spec.providerID is set but spec.placement is not, and Moorage adopts no VM by itself; create the machine without a providerID")
	}
	// A restore may have dropped the finalizer.
	if err := condition.Hold(ctx, p.Client, p.machine); err != nil {
		return err
	}
	if err := p.openGrant(ctx); err != nil {
		return err
	}
	if len(p.machine.Status.Addresses) == 0 {
		if err := p.recallLeases(ctx); err != nil {
			return err
		}
	}
	var infra *v1alpha1.ProxmoxCluster
	if p.cluster != nil {
		infra, _ = p.infraCluster(ctx) // Without it the failure domain stays as it was.
	}
	p.refilter(ctx, infra)
	defer p.publish(infra)
	seen := p.watch(ctx)
	p.maintain(ctx, seen)
	return seen
}

// watch says why the VM is not known to run.
func (p *pass) watch(ctx context.Context) error {
	inventory, err := p.grant.Site.Inventory(ctx)
	if err == nil && p.agreesWith(inventory) {
		return nil
	}
	if err == nil {
		err = p.look(ctx, inventory)
	}
	// An outage of Proxmox's API says nothing about the VM. The site reports it.
	if proxmox.Is(err, proxmox.Unreachable) && condition.Of(p.before) == nil {
		p.lookAgain = site.PollInterval
		return nil
	}
	return err
}

func (p *pass) agreesWith(inventory *site.Inventory) bool {
	placement, id := p.machine.Spec.Placement, p.machine.Spec.ID
	listed := inventory.Guests[int(placement.VMID)]
	inPlace := inventory.InPlace(int(placement.VMID), placement.Host, p.grant.Tenant.Spec.Pool)
	switch {
	case condition.Of(p.before) != nil && p.sightings.Last(id).IsZero():
		return false // Only the stamp can clear a doubt, or vouch for a restored machine.
	case inPlace && listed.Running && listed.Name == p.machine.Name:
		return true
	case p.sightings.Outranks(inventory, id, inPlace):
		p.lookAgain = site.PollInterval
		return true
	}
	return false
}

// look asks Proxmox about the VM itself.
func (p *pass) look(ctx context.Context, inventory *site.Inventory) error {
	p.sightings.Forget(p.machine.Spec.ID)
	g := p.guest()
	if problem := hostOffline(inventory, g.Stamp.VMID); problem != nil {
		return problem
	}
	state, err := g.Observe(ctx)
	if err != nil {
		return err
	}
	if state != guest.Ours {
		return condition.Blocked(v1alpha1.GuestGoneReason, "VM %d no longer exists; delete Machine %s to have it replaced, unless a health check does so", g.Stamp.VMID, p.machine.Name)
	}
	if err := p.save(ctx, func() { p.machine.Spec.Placement.Host = g.Host }); err != nil {
		return err
	}
	running, err := g.Running(ctx)
	if err != nil {
		return err
	}
	// If the VM changes back before the inventory catches up, the inventory never reports a change.
	if running != inventory.Guests[g.Stamp.VMID].Running {
		p.lookAgain = site.PollInterval
	}
	if !running {
		if err := p.restart(ctx, g); err != nil {
			return err
		}
		p.lookAgain = site.PollInterval
	}
	p.sightings.Note(p.machine.Spec.ID)
	return nil
}

// hostOffline is nil unless the inventory has a VM on a host that is offline.
func hostOffline(inventory *site.Inventory, vmid int) *condition.Problem {
	if host := inventory.OfflineHostOf(vmid); host != "" {
		return condition.Blocked("HostUnreachable", "host %s of VM %d is offline; bring it back", host, vmid)
	}
	return nil
}

// restart starts a stopped VM, unless it is meant to be stopped.
func (p *pass) restart(ctx context.Context, g *guest.Guest) error {
	leaving := p.owner != nil && !p.owner.DeletionTimestamp.IsZero()
	wanted := ptr.Deref(p.machine.Spec.AutoStart, true) && !leaving
	if wanted && !p.grant.Site.Object.Closed(g.Host) {
		err := g.Restart(ctx)
		if err == nil {
			ctrl.LoggerFrom(ctx).Info("Started a stopped VM", "vmid", g.Stamp.VMID, "host", g.Host)
		}
		return err
	}
	if err := g.ReadyForStart(ctx); err != nil {
		return err
	}
	if wanted {
		return condition.Blocked("HostDrained", "VM %d is stopped, and host %s is under maintenance; it starts on another host, or after `moorage host undrain %[2]s`", g.Stamp.VMID, g.Host).Polled()
	}
	// The inventory does not show a rollback of a stopped VM.
	return condition.Blocked("Stopped", "VM %d is stopped; start it with `qm start %[1]d` on %s", g.Stamp.VMID, g.Host).Polled()
}

// publish fills in the status of a machine whose VM has started. infra is nil if it cannot be read.
func (p *pass) publish(infra *v1alpha1.ProxmoxCluster) {
	spec, status := &p.machine.Spec, &p.machine.Status
	status.Initialization.Provisioned = new(true)
	if infra != nil {
		status.FailureDomain = domainOf(infra.Spec.FailureDomains, spec.Placement.Host)
	}
	status.Region, status.Zone = p.grant.Site.Region(), cmp.Or(status.FailureDomain, spec.Placement.Host)
	size := reservedBy(&spec.MachineConfig, spec.Placement)
	status.InstanceType = cmp.Or(spec.InstanceType, fmt.Sprintf("%dc-%dm", size.Cores, size.MemoryMiB))
}
