package volume

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
)

// CannotRenameReason says that a volume stays with a worker on a fenced host, because of its storage.
const CannotRenameReason = "CannotRename"

// renamingPlugins are those whose old name for a renamed disk leads nowhere. LINSTOR's still leads to the data.
var renamingPlugins = []string{"dir", "nfs", "cifs", "glusterfs", "btrfs", "lvm", "lvmthin", "zfspool", "rbd"}

// A VM on a dead host cannot be changed, and starts with its old drives when the host boots. So a volume is taken
// from it by renaming the disk for a new holder: the VM then names a disk that does not exist, and fails to start.

// takeFromFenced ends an attachment to a worker on a fenced host, once the cluster or the machine has let go of it.
// It finishes or undoes what an earlier pass began, whatever has become of the fence.
func (p *pass) takeFromFenced(ctx context.Context, v *v1alpha1.ProxmoxVolume) error {
	if v.Spec.Holder.Successor == nil {
		if due, err := p.dueFromFenced(ctx, v); err != nil || !due {
			return err
		}
		if err := p.planSuccessor(ctx); err != nil {
			return err
		}
	}
	next := *v.Spec.Holder.Successor
	successor, unreachable := p.standIn(next.VMID, next.Host)
	carrier, err := p.standIn(next.CarrierVMID, next.Host)
	if err := cmp.Or(unreachable, err); err != nil {
		return err
	}
	stillFenced := func() (bool, error) { return p.workerFenced(ctx, v) }
	fenced, err := stillFenced()
	if err == nil && fenced {
		err = successor.Succeed(ctx, carrier, v.Spec.Holder.Disk, stillFenced)
	}
	if err != nil {
		return err
	}
	// Without the carrier no rename can still be under way, so what the successor has now is final.
	if err := carrier.Discard(ctx); err != nil {
		return err
	}
	state, holding, err := successor.Look(ctx)
	if err != nil {
		return err
	}
	if state == guest.Ours && holding.Disk != "" {
		return p.succeed(ctx, v, &v1alpha1.Holder{Host: successor.Host, VMID: next.VMID, Disk: holding.Disk, MadeAt: v.Spec.Holder.MadeAt, Working: true})
	}
	if err := successor.Discard(ctx); err != nil {
		return err
	}
	p.forgetSuccessor()
	return cmp.Or[error](p.record(ctx, func() { v.Spec.Holder.Successor = nil }), condition.Waiting("Changing", "the disk stays with its holder for now").Polled())
}

// workerFenced asks Proxmox anew each time.
func (p *pass) workerFenced(ctx context.Context, v *v1alpha1.ProxmoxVolume) (bool, error) {
	if v.Spec.Attachment == nil {
		return false, nil
	}
	host, err := p.hostNow(ctx, v.Spec.Attachment.VMID)
	if err != nil {
		return false, err
	}
	return p.grant.Site.Fenced(ctx, host)
}

// hostNow lists the guests anew, since HA or the operator may have started a dead host's VM on another.
func (p *pass) hostNow(ctx context.Context, vmid int32) (string, error) {
	inventory, err := p.grant.Site.InventoryWithin(ctx, 0)
	if err != nil {
		return "", err
	}
	p.inventory = inventory
	return inventory.Guests[int(vmid)].Host, nil
}

func (p *pass) dueFromFenced(ctx context.Context, v *v1alpha1.ProxmoxVolume) (bool, error) {
	a := v.Spec.Attachment
	if a == nil || !p.grant.Site.Object.Fences(p.inventory.Guests[int(a.VMID)].Host) || !p.shared() {
		return false, nil
	}
	machine := &v1alpha1.ProxmoxMachine{}
	if err := p.APIReader.Get(ctx, client.ObjectKey{Namespace: v.Namespace, Name: a.Machine}, machine); client.IgnoreNotFound(err) != nil {
		return false, err
	}
	// HA is about to start its VM elsewhere, and needs the disk for that.
	if wanted := a.Node == v.Spec.Node && a.State != v1alpha1.Detaching; machine.Spec.ID == a.Node && (wanted || machine.Spec.HighAvailability) {
		return false, nil
	}
	if !slices.ContainsFunc(p.inventory.HostNames(), func(host string) bool { return slices.Contains(renamingPlugins, p.storageOn(host).Plugin) }) {
		return false, condition.Blocked(CannotRenameReason, "VM %d would open the disk when host %s boots, and storage %s cannot hide it under another name; remove /etc/pve/nodes/%[2]s/qemu-server/%[1]d.conf, or bring the host back",
			a.VMID, p.inventory.Guests[int(a.VMID)].Host, p.storage()).Polled()
	}
	// A holder that cannot be read vouches for its disk by being where its stamp was last seen, in the tenant's pool.
	if err := p.inspect(ctx); err != nil && (!hasReason(err, hostUnreachableReason) || !p.listedInPlace()) {
		return false, err
	}
	return p.workerFenced(ctx, v)
}

// planSuccessor saves a host and two VMIDs.
func (p *pass) planSuccessor(ctx context.Context) error {
	spec, t := p.spec(), p.grant.Tenant
	host, err := p.refuge()
	if err != nil {
		return err
	}
	taken, err := p.grant.Site.TakenVMIDs(ctx, p.inventory, t.Spec.Storages)
	if err != nil {
		return err
	}
	next := &v1alpha1.Successor{Host: host}
	if next.VMID, err = p.Sites.VMIDs.Next(ctx, p.Client, t, spec.ID+"/successor", taken); err == nil {
		next.CarrierVMID, err = p.Sites.VMIDs.Next(ctx, p.Client, t, spec.ID+"/carrier", taken)
	}
	if err == nil {
		err = p.save(ctx, func() { spec.Holder.Successor = next })
	}
	if err != nil {
		p.forgetSuccessor()
		return err
	}
	return p.Sites.VMIDs.Note(ctx, p.Client, t)
}

func (p *pass) forgetSuccessor() {
	p.Sites.VMIDs.Forget(p.spec().ID + "/successor")
	p.Sites.VMIDs.Forget(p.spec().ID + "/carrier")
}

// succeed records the new holder. If the worker is on a live host by now, it may have opened the disk just before the
// rename, and the attachment stays until that VM is proven gone.
func (p *pass) succeed(ctx context.Context, v *v1alpha1.ProxmoxVolume, holder *v1alpha1.Holder) error {
	former, off := v1alpha1.FormerHolder{Host: v.Spec.Holder.Host, VMID: v.Spec.Holder.VMID, WorkerVMID: v.Spec.Holder.VMID}, false
	if a := v.Spec.Attachment; a != nil {
		host, err := p.hostNow(ctx, a.VMID)
		if err == nil {
			off, err = p.grant.Site.Off(ctx, cmp.Or(host, a.Host))
		}
		if err != nil {
			return err
		}
		former.WorkerVMID = a.VMID
	}
	err := p.save(ctx, func() {
		v.Spec.Holder, v.Spec.FormerHolders = holder, append(v.Spec.FormerHolders, former)
		if !off {
			return
		}
		if v.Spec.Node == v.Spec.Attachment.Node {
			v.Spec.Node = ""
		}
		v.Spec.Attachment = nil
	})
	if err == nil {
		p.holding = nil
		p.forgetSuccessor()
	}
	return err
}

// discardFormerHolders returns nil once there is none. It costs no call while they wait for a host.
func (p *pass) discardFormerHolders(ctx context.Context) error {
	var waiting error
	for _, former := range slices.Clone(p.spec().FormerHolders) {
		vmids := []int32{former.WorkerVMID, former.VMID}
		if i := slices.IndexFunc(vmids, p.onOfflineHost); i >= 0 {
			waiting = condition.Blocked(v1alpha1.HostFencedReason, "the former holder, VM %d, is destroyed once host %s is back; if it never comes back, remove /etc/pve/nodes/%[2]s/qemu-server/%d.conf",
				former.VMID, p.inventory.Guests[int(vmids[i])].Host, vmids[i])
			continue
		}
		h, err := p.standIn(former.VMID, former.Host)
		if err == nil {
			err = h.Discard(ctx)
		}
		if err == nil {
			err = p.record(ctx, func() {
				p.spec().FormerHolders = slices.DeleteFunc(p.spec().FormerHolders, func(other v1alpha1.FormerHolder) bool { return other == former })
			})
		}
		if err != nil {
			return err
		}
	}
	return waiting
}

func (p *pass) onOfflineHost(vmid int32) bool { return p.inventory.OfflineHostOf(int(vmid)) != "" }
