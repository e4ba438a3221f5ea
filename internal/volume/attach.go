package volume

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/proxmox"
)

// keepAttachment brings a volume to the machine that spec.node names, or to none.
func (p *pass) keepAttachment(ctx context.Context, v *v1alpha1.ProxmoxVolume) error {
	// This keeps a disk from two VMs: nothing is attached until the last attachment is proven over. hack/mutation.sh removes it.
	if stillHeld := p.letGo(ctx, v); stillHeld != nil {
		return stillHeld
	}
	var err error
	switch {
	case v.Spec.Node == "":
	case AttachedAsAsked(v):
		err = p.watchWorker(ctx, v)
	case p.deleting():
		err = p.save(ctx, func() { v.Spec.Node = "" })
	default:
		err = p.attach(ctx, v)
	}
	if err == nil && !AttachedAsAsked(v) {
		return condition.Waiting("Changing", "the volume was asked to go elsewhere meanwhile").Polled()
	}
	return err
}

// letGo ends an attachment that is no longer wanted. It returns nil only if the ledger has no such attachment left.
// A detach that has begun is always finished, since its call may yet take effect.
func (p *pass) letGo(ctx context.Context, v *v1alpha1.ProxmoxVolume) error {
	a := v.Spec.Attachment
	if a == nil || a.Node == v.Spec.Node && a.State != v1alpha1.Detaching {
		return nil
	}
	err := p.endAttachment(ctx, v)
	if hasReason(err, hostUnreachableReason) {
		return condition.Blocked(hostUnreachableReason, "machine %s may still be writing to the volume, so it stays attached: %v", a.Machine, err).Polled()
	}
	return err
}

func (p *pass) endAttachment(ctx context.Context, v *v1alpha1.ProxmoxVolume) error {
	err := p.withWorker(ctx, *v.Spec.Attachment, func(_ string, drives *guest.Drives) error {
		if drives == nil {
			return nil
		}
		return p.detach(ctx, v, drives)
	})
	if err != nil {
		return err
	}
	return p.record(ctx, func() { v.Spec.Attachment = nil })
}

func (p *pass) detach(ctx context.Context, v *v1alpha1.ProxmoxVolume, drives *guest.Drives) error {
	slot, err := drives.Slot(asDrive(v))
	if err != nil {
		return err
	}
	if a := v.Spec.Attachment; slot != "" && a.State == v1alpha1.Attached {
		// While a detach cannot begin, the pod may still come back to this machine.
		for _, err := range []error{drives.Unlocked(), drives.Unprotected()} {
			if err != nil {
				return err
			}
		}
		if err := p.save(ctx, func() { a.State = v1alpha1.Detaching }); err != nil {
			return err
		}
	}
	if err := drives.Detach(ctx, asDrive(v)); err != nil || v.Spec.Attachment.State != v1alpha1.Attaching {
		return err
	}
	return drives.Fence(ctx)
}

// withWorker reads a worker and acts on it, one volume at a time. drives is nil if the worker is proven gone.
func (p *pass) withWorker(ctx context.Context, a v1alpha1.Attachment, act func(host string, drives *guest.Drives) error) error {
	if listed, found := p.inventory.Guests[int(a.VMID)]; found {
		a.Host = listed.Host
	}
	g, err := p.guest(machineKind, a.Machine, a.Node, a.VMID, a.Host)
	if err != nil {
		return err
	}
	unlock, err := p.locks.take(ctx, "worker/"+a.Node)
	if err != nil {
		return err
	}
	defer unlock()
	drives, err := g.Drives(ctx)
	if err != nil {
		return err
	}
	return act(g.Host, drives)
}

// withLiveWorker is withWorker for work that has to wait if the worker is gone.
func (p *pass) withLiveWorker(ctx context.Context, a v1alpha1.Attachment, act func(*guest.Drives) error) error {
	return p.withWorker(ctx, a, func(_ string, drives *guest.Drives) error {
		if drives == nil {
			return condition.Waiting("Vanished", "machine %s is gone", a.Machine).Polled()
		}
		return act(drives)
	})
}

// watchWorker ends the attachment of a worker that is gone. It costs no call while the worker is listed and wanted.
func (p *pass) watchWorker(ctx context.Context, v *v1alpha1.ProxmoxVolume) error {
	a := *v.Spec.Attachment
	machine := &v1alpha1.ProxmoxMachine{}
	err := p.Client.Get(ctx, client.ObjectKey{Namespace: v.Namespace, Name: a.Machine}, machine)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if _, listed := p.inventory.Guests[int(a.VMID)]; listed && machine.Spec.ID == a.Node && p.met(v1alpha1.AttachmentCondition) {
		return nil
	}
	return p.withWorker(ctx, a, func(_ string, drives *guest.Drives) error {
		if drives == nil {
			return p.save(ctx, func() { v.Spec.Attachment, v.Spec.Node = nil, "" })
		}
		slot, err := drives.Slot(asDrive(v))
		if err != nil || slot != "" {
			return err
		}
		// Attaching it again would be wrong if this entry is out of date, and another machine has the disk.
		return condition.Blocked("DiskMissing", "machine %s no longer has the volume; if the ledger was restored from a backup, run `moorage volumes recover`, and otherwise delete the pod that uses it", a.Machine)
	})
}

func (p *pass) attach(ctx context.Context, v *v1alpha1.ProxmoxVolume) error {
	wanted, err := p.wantedAttachment(ctx, v)
	if err != nil {
		return err
	}
	if v.Status.BackupVMID == v.Spec.Holder.VMID {
		p.holding = nil // It must be pinned, which also waits for its backup to end.
	}
	if err := p.inspect(ctx); err != nil && !p.reachableWithoutHolder(err, wanted.Host) {
		return err
	}
	// The first look at the worker may find it on another host than the disk. The disk then moves, outside the worker's lock.
	var elsewhere string
	plug := func(host string, drives *guest.Drives) error {
		if elsewhere = ""; drives == nil {
			return p.save(ctx, func() { v.Spec.Attachment, v.Spec.Node = nil, "" })
		}
		if err := p.mayAttach(v, wanted.Machine, host, drives); err != nil {
			return err
		}
		if host != v.Spec.Holder.Host && !p.storageOn(host).Shared {
			elsewhere = host
			return nil
		}
		wanted.Host = host
		if err := p.save(ctx, func() { v.Spec.Attachment = wanted.DeepCopy() }); err != nil {
			return err
		}
		if err := drives.Attach(ctx, asDrive(v)); err != nil {
			return err
		}
		v.Status.BackupVMID = 0
		return p.record(ctx, func() { v.Spec.Attachment.State = v1alpha1.Attached })
	}
	if err := p.withWorker(ctx, wanted, plug); err != nil || elsewhere == "" {
		return err
	}
	if v.Spec.Attachment != nil {
		// The worker has left the disk's host since an earlier attempt, which must be over before the disk may move.
		return p.endAttachment(ctx, v)
	}
	if err := p.work(ctx, func(h *guest.Holder) error { return h.Move(ctx, elsewhere) }); err != nil {
		return err
	}
	if v.Spec.Node != wanted.Node || p.deleting() {
		return nil
	}
	return p.withWorker(ctx, wanted, plug)
}

// wantedAttachment describes the machine that spec.node names, which must be one of the volume's cluster.
func (p *pass) wantedAttachment(ctx context.Context, v *v1alpha1.ProxmoxVolume) (v1alpha1.Attachment, error) {
	if a := v.Spec.Attachment; a != nil && a.Node == v.Spec.Node {
		return *a, nil
	}
	machine, err := Machine(ctx, p.Client, p.cluster(), v.Spec.Node)
	if err != nil {
		return v1alpha1.Attachment{}, err
	}
	if machine == nil || v.Spec.Cluster == "" || !machine.DeletionTimestamp.IsZero() {
		return v1alpha1.Attachment{}, condition.Blocked(NoMachineReason, "the volume's cluster has no running machine with the id %s; use another node", v.Spec.Node).Polled()
	}
	placement := machine.Spec.Placement
	return v1alpha1.Attachment{Machine: machine.Name, Node: machine.Spec.ID, VMID: placement.VMID, Host: placement.Host, State: v1alpha1.Attaching}, nil
}

// reachableWithoutHolder reports whether the ledger may vouch for a disk whose holder cannot be read.
func (p *pass) reachableWithoutHolder(cause error, from string) bool {
	return hasReason(cause, hostUnreachableReason) && p.storageOn(from).Shared && !p.spec().Holder.Working && p.listedInPlace()
}

// mayAttach refuses what is bound to fail, before the ledger ties the volume to the worker.
func (p *pass) mayAttach(v *v1alpha1.ProxmoxVolume, machine, host string, drives *guest.Drives) error {
	if !p.storageOn(host).Usable() {
		return condition.Blocked(NoStorageReason, "host %s of machine %s does not have storage %s; enable it there, or run the pod on another node", host, machine, p.storage()).Polled()
	}
	others := slices.DeleteFunc(drives.Disks(), func(drive string) bool { return !isVolume(drive) || proxmox.DiskOf(drive) == v.Spec.Holder.Disk })
	if len(others) >= AttachLimit {
		return condition.Blocked(AttachLimitReason, "machine %s has %d volumes, which is the most; run the pod on another node", machine, AttachLimit).Polled()
	}
	return drives.Unlocked()
}
