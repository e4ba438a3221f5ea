package volume

import (
	"context"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
)

// A backup is of one instant only if it reads a disk through the one QEMU that may write to it. So an attached volume
// is in its worker's backups, and any other in its holder's. Proxmox locks a VM for its backup, which keeps the
// volume from being detached from the one or pinned in the other, and so from changing hands meanwhile.

const maxLabel = 200

// exposed reports whether the holder is to show its disk to backups.
func (p *pass) exposed() bool {
	v, isVolume := p.entry.(*v1alpha1.ProxmoxVolume)
	return isVolume && p.grant.Tenant.Spec.BackUpVolumes && v.Spec.Attachment == nil && v.Spec.Node == ""
}

// keepBackup costs no call while status has the VM that is wanted.
func (p *pass) keepBackup(ctx context.Context, v *v1alpha1.ProxmoxVolume) error {
	a, on := v.Spec.Attachment, p.grant.Tenant.Spec.BackUpVolumes
	// A pass that died, or made a copy, may have pinned the holder or attached the disk anew without saying so.
	current := on && condition.Met(v, v1alpha1.BackupCondition)
	switch {
	case !on && v.Status.BackupVMID == 0:
		return nil
	case !AttachedAsAsked(v):
		return condition.Waiting("Changing", "the volume is being attached or detached")
	case a == nil && current && v.Status.BackupVMID == v.Spec.Holder.VMID, a != nil && current && v.Status.BackupVMID == a.VMID:
		return nil
	case a == nil:
		p.holding = nil
		return p.inspect(ctx)
	}
	return p.withLiveWorker(ctx, *a, func(drives *guest.Drives) error {
		// A worker's notes have room for all its volumes' labels only if each is short.
		label := strings.Join(strings.Fields(v.Name+" "+v.Spec.Claim), " ")
		if err := drives.SetBackup(ctx, asDrive(v), on, strings.ToValidUTF8(label[:min(len(label), maxLabel)], "")); err != nil {
			return err
		}
		if v.Status.BackupVMID = 0; on {
			v.Status.BackupVMID = a.VMID
		}
		return nil
	})
}
