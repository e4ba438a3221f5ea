package machine

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/proxmox"
)

// keepsDisks reports whether a machine stays on as the holder of a replica's data disks.
func keepsDisks(machine *v1alpha1.ProxmoxMachine) bool {
	return machine.Retired() && len(machine.Spec.Replica().Kept()) > 0
}

// stripped reports whether a retired machine's guest has once been seen with nothing but its kept disks.
func stripped(machine *v1alpha1.ProxmoxMachine) bool {
	placement := machine.Spec.Placement
	return placement != nil && placement.Reserved != nil && placement.Reserved.Cores == 0
}

// AtRest reports whether a retired machine holds its kept disks and nothing else, as its spec now asks.
func AtRest(machine *v1alpha1.ProxmoxMachine) bool {
	return keepsDisks(machine) && condition.Met(machine, v1alpha1.RetiredCondition)
}

func disksGone(machine *v1alpha1.ProxmoxMachine) error {
	return condition.Blocked(v1alpha1.GuestGoneReason, "VM %d, which has the kept disks %s, no longer exists; have it restored, or give them up: set keep to false and delete the instance",
		machine.Spec.Placement.VMID, condition.List(machine.Spec.Replica().Kept())).Polled()
}

// holdDisks makes a retired machine's guest the holder of its kept disks, and watches it. At rest that costs no call.
func (p *pass) holdDisks(ctx context.Context) error {
	if !p.mayHaveVM() {
		return p.save(ctx, func() { keepOnly(p.machine, nil) })
	}
	deleting := !p.machine.DeletionTimestamp.IsZero()
	if !deleting {
		// A restore may have dropped the finalizer.
		if err := condition.Hold(ctx, p.Client, p.machine); err != nil {
			return err
		}
	}
	if err := p.openGrant(ctx); err != nil {
		return err
	}
	inventory, err := p.grant.Site.Inventory(ctx)
	if err != nil {
		return err
	}
	placement := p.machine.Spec.Placement
	listed := inventory.Guests[int(placement.VMID)]
	if !AtRest(p.machine) || listed.Host != placement.Host || listed.Pool != p.grant.Tenant.Spec.Pool {
		meta.RemoveStatusCondition(&p.machine.Status.Conditions, v1alpha1.RetiredCondition)
		if problem := hostOffline(inventory, int(placement.VMID)); problem != nil {
			return problem.Polled()
		}
		if err := p.strip(ctx); err != nil || !keepsDisks(p.machine) {
			return err
		}
	}
	kept := condition.List(p.machine.Spec.Replica().Kept())
	p.machine.Status = v1alpha1.ProxmoxMachineStatus{Observed: p.machine.Status.Observed}
	for _, past := range []string{v1alpha1.SizeCondition, v1alpha1.AddressFilterCondition} {
		meta.RemoveStatusCondition(&p.machine.Status.Conditions, past)
	}
	meta.SetStatusCondition(&p.machine.Status.Conditions, metav1.Condition{
		Type: v1alpha1.RetiredCondition, Status: metav1.ConditionTrue, Reason: "DisksKept", ObservedGeneration: p.machine.Generation,
		Message: fmt.Sprintf("holds the disks %s for the next instance named %s", kept, p.machine.Spec.Replica().Instance),
	})
	if deleting {
		return condition.Blocked("Retained", "the disks %s are kept; to delete them, set keep to false in spec.standalone.replica.disks", kept)
	}
	return nil
}

func (p *pass) strip(ctx context.Context) error {
	g, spec := p.guest(), &p.machine.Spec
	if err := g.Settle(ctx); err != nil {
		return err
	}
	unfinished := spec.ProviderID == "" && !stripped(p.machine)
	if unfinished {
		if err := p.undoMaking(ctx, g); err != nil {
			return err
		}
	}
	switch state, held, err := g.Held(ctx, spec.Disks); {
	case err != nil:
		return err
	case state != guest.Ours && !unfinished:
		return disksGone(p.machine)
	case !slices.ContainsFunc(spec.Replica().Kept(), func(name string) bool { return held[name] != guest.DiskState{} }):
		return p.save(ctx, func() { keepOnly(p.machine, nil) })
	}
	held, err := g.Strip(ctx, spec.Disks, spec.Replica().Kept())
	if err != nil {
		return err
	}
	if err := p.eachClaim(ctx, p.releaseClaim); err != nil {
		return err
	}
	return p.reserve(ctx, func() {
		keepOnly(p.machine, held)
		// Neither a network nor an image is held up by it any more.
		spec.NICs, spec.Image, spec.Placement.Image, spec.Placement.Host = nil, v1alpha1.ImageSelector{}, "", g.Host
		spec.Replica().UserData, spec.Replica().SSHKeys = "", nil
		spec.Placement.Reserved = &v1alpha1.Reserved{DiskMiB: map[string]int64{}}
		for i := range spec.Disks {
			if disk, has := held[spec.Disks[i].Name]; has {
				spec.Disks[i].Storage, spec.Disks[i].Size = disk.Storage, *resource.NewQuantity(disk.Bytes, resource.BinarySI)
				spec.Placement.Reserved.DiskMiB[disk.Storage] += proxmox.Mebibytes(disk.Bytes)
			}
		}
	})
}

// undoMaking sees to what a guest that never ran may have left: an upload, and forebears that have lost disks to it.
func (p *pass) undoMaking(ctx context.Context, g *guest.Guest) error {
	if err := g.Tidy(ctx); err != nil {
		return err
	}
	kin, err := p.findRelatives(ctx)
	if err != nil {
		return err
	}
	return p.recount(ctx, kin)
}

// keepOnly stops keeping the disks that the guest does not have.
func keepOnly(machine *v1alpha1.ProxmoxMachine, held map[string]guest.DiskState) {
	disks := machine.Spec.Replica().Disks
	for i := range disks {
		_, has := held[disks[i].Name]
		disks[i].Keep = disks[i].Keep && has
	}
}
