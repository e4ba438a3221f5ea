package adopt

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/stamp"
	"moorage.dev/moorage/internal/volume"
)

const (
	// carrierKind is in the stamp of a VM that exists while one disk is renamed: Proxmox renames only what a VM lists.
	carrierKind = "Carrier"
	diskSlot    = "scsi0"
)

func (p *volumePlanner) carrierStamp(t *transfer, vmid int) stamp.Stamp {
	s := p.grant.Site.Stamp(carrierKind, t.entry.Namespace, t.entry.Name)
	s.ID, s.VMID = t.entry.Spec.ID, vmid
	return s
}

// findCarrier returns the VMID of a transfer's carrier, or 0, and refuses if any other VM has its disk.
func (p *volumePlanner) findCarrier(t *transfer) (carrier int, err error) {
	shared := p.inventory.Hosts[t.host].Storages[proxmox.DiskStorage(t.disk)].Shared
	for _, vmid := range slices.Sorted(maps.Keys(p.configs)) {
		if t.entry != nil && p.carrierStamp(t, vmid).In(p.configs[vmid][0]["description"]) {
			carrier = vmid
			continue
		}
		for _, config := range p.configs[vmid] {
			for slot, drive := range config {
				if slot != "description" && proxmox.DiskOf(drive) == t.disk && (shared || p.inventory.Guests[vmid].Host == t.host) {
					return 0, fmt.Errorf("VM %d has its disk as %s; have proxmox-csi detach it", vmid, slot)
				}
			}
		}
	}
	return carrier, nil
}

// sizeOf finds a disk that still has its old name.
func (p *volumePlanner) sizeOf(ctx context.Context, t *transfer) (int64, error) {
	if owner := proxmox.DiskOwner(t.disk); p.inventory.Guests[owner].Host != "" && !strings.Contains(t.disk, "-pvc-") {
		return 0, fmt.Errorf("disk %s belongs to guest %d", t.disk, owner)
	}
	storage := proxmox.DiskStorage(t.disk)
	p.needRight("/storage/"+storage, "Datastore.Allocate")
	stored, err := p.grant.Site.Operator.Volumes(ctx, t.host, storage)
	if err != nil {
		return 0, err
	}
	i := slices.IndexFunc(stored, func(v proxmox.Volume) bool { return v.ID == t.disk })
	if i >= 0 {
		return int64(stored[i].Size), nil
	}
	// Proxmox renames first and enters the disk last, and its task may die in between.
	for _, v := range stored {
		if t.entry != nil && proxmox.DiskOwner(v.ID) == int(t.entry.Spec.Holder.VMID) {
			return 0, fmt.Errorf("disk %s is gone, and its holder does not list %s, which a rename that broke off would leave; on %s, run: qm set %d --%s %[2]s",
				t.disk, v.ID, t.host, t.entry.Spec.Holder.VMID, diskSlot)
		}
	}
	return 0, fmt.Errorf("host %s has no disk %s", t.host, t.disk)
}

// planDisk takes a disk from its old name to a holder at rest. At every moment it is under one of the two names, and
// no step frees a disk: the carrier is destroyed only once it lists none.
func (p *volumePlanner) planDisk(ctx context.Context, t *transfer, current *corev1.PersistentVolume) error {
	state, holding := guest.Absent, &guest.Holding{}
	if t.entry != nil {
		var err error
		if state, holding, err = volume.HolderOf(p.grant, t.entry).Look(ctx); err != nil {
			return err
		}
	}
	renamed := state == guest.Ours && holding.Disk != ""
	if !renamed {
		if err := p.users.none(t.old); err != nil {
			return err
		}
	}
	carrier, err := p.findCarrier(t)
	if err != nil {
		return err
	}
	if !renamed {
		if err := p.planHolder(ctx, t, current, state); err != nil {
			return err
		}
		if carrier, err = p.planRenaming(t, carrier); err != nil {
			return err
		}
	}
	if carrier != 0 {
		p.step(func(ctx context.Context) error { return p.destroyCarrier(ctx, t, carrier) }, "destroy the empty VM %d", carrier)
	}
	p.step(func(ctx context.Context) error { return p.secure(ctx, t) }, "protect the holder of %s, and enter its disk", t.entry.Name)
	return nil
}

func (p *volumePlanner) planHolder(ctx context.Context, t *transfer, current *corev1.PersistentVolume, state guest.State) error {
	bytes, err := p.sizeOf(ctx, t)
	if err != nil {
		return err
	}
	switch {
	case t.entry == nil:
		if t.entry, err = p.newEntry(ctx, t, bytes); err != nil {
			return err
		}
		p.step(func(ctx context.Context) error { return p.management.Create(ctx, t.entry) }, "create ProxmoxVolume %s for %s, paused", t.entry.Name, t.old.Name)
	case state == guest.Foreign:
		vmid, err := p.freeVMID()
		if err != nil {
			return err
		}
		p.step(func(ctx context.Context) error {
			return edit(ctx, p.management, t.entry, func() error { t.entry.Spec.Holder.VMID = int32(vmid); return nil })
		}, "give %s the VMID %d, since another guest took its own", t.entry.Name, vmid)
	}
	if retain := corev1.PersistentVolumeReclaimRetain; current != nil && current.Spec.PersistentVolumeReclaimPolicy != retain {
		p.step(func(ctx context.Context) error {
			return edit(ctx, p.workload, current, func() error { current.Spec.PersistentVolumeReclaimPolicy = retain; return nil })
		}, "retain the old PersistentVolume %s", current.Name)
	}
	if state != guest.Ours {
		p.step(func(ctx context.Context) error {
			h := volume.HolderOf(p.grant, t.entry)
			config := proxmox.Config{"name": t.entry.Name, "description": h.Stamp.Description(), "memory": "16"}
			return h.API.Create(ctx, proxmox.VM{Host: h.Host, ID: h.Stamp.VMID}, h.Pool, config)
		}, "create the holder of %s on %s", t.entry.Name, t.host)
	}
	return nil
}

// planRenaming returns the carrier's VMID. It is in the tenant's pool, where a survey of the ledger finds a leftover.
func (p *volumePlanner) planRenaming(t *transfer, carrier int) (_ int, err error) {
	if carrier == 0 {
		if p.spare == 0 {
			if p.spare, err = p.freeVMID(); err != nil {
				return 0, err
			}
		}
		carrier = p.spare
		p.step(func(ctx context.Context) error {
			config := proxmox.Config{"name": t.entry.Name, "description": p.carrierStamp(t, carrier).Description(), "memory": "16", diskSlot: t.disk}
			return p.admin.Create(ctx, proxmox.VM{Host: t.host, ID: carrier}, p.grant.Tenant.Spec.Pool, config)
		}, "create VM %d, stopped, to carry %s", carrier, t.disk)
	}
	p.step(func(ctx context.Context) error { return p.rename(ctx, t, carrier) }, "rename %s for the holder of %s", t.disk, t.entry.Name)
	return carrier, nil
}

func (p *volumePlanner) readCarrier(ctx context.Context, t *transfer, vmid int) (proxmox.Config, error) {
	config, err := p.admin.Config(ctx, proxmox.VM{Host: t.host, ID: vmid})
	if err == nil && !p.carrierStamp(t, vmid).In(config["description"]) {
		err = fmt.Errorf("VM %d is not the one that was made for it", vmid)
	}
	return config, err
}

func (p *volumePlanner) rename(ctx context.Context, t *transfer, carrier int) error {
	// The plan may be minutes old by now.
	now, err := p.readUsers(ctx)
	if err != nil {
		return err
	}
	if err := now.none(t.old); err != nil {
		return err
	}
	from, err := p.readCarrier(ctx, t, carrier)
	if err != nil {
		return err
	}
	h := volume.HolderOf(p.grant, t.entry)
	to, err := h.API.Config(ctx, proxmox.VM{Host: h.Host, ID: h.Stamp.VMID})
	if err != nil {
		return err
	}
	if proxmox.DiskOf(from[diskSlot]) != t.disk || !h.Stamp.In(to["description"]) {
		return fmt.Errorf("VM %d no longer has the disk as %s, or VM %d is not its holder", carrier, diskSlot, h.Stamp.VMID)
	}
	return p.admin.HandOver(ctx,
		proxmox.Slot{VM: proxmox.VM{Host: t.host, ID: carrier}, Key: diskSlot, Digest: from["digest"]},
		proxmox.Slot{VM: proxmox.VM{Host: h.Host, ID: h.Stamp.VMID}, Key: diskSlot, Digest: to["digest"]})
}

func (p *volumePlanner) destroyCarrier(ctx context.Context, t *transfer, vmid int) error {
	config, err := p.readCarrier(ctx, t, vmid)
	if err != nil {
		return err
	}
	if len(guest.Disks(config)) > 0 {
		return fmt.Errorf("VM %d still has a disk; take that from it by hand", vmid)
	}
	return p.admin.Destroy(ctx, proxmox.VM{Host: t.host, ID: vmid})
}

func (p *volumePlanner) secure(ctx context.Context, t *transfer) error {
	h := volume.HolderOf(p.grant, t.entry)
	state, holding, err := h.Look(ctx)
	if err != nil {
		return err
	}
	if state != guest.Ours || holding.Disk == "" {
		return fmt.Errorf("VM %d is not its holder, or does not have the disk", h.Stamp.VMID)
	}
	if err := h.Rest(ctx, holding); err != nil {
		return err
	}
	return edit(ctx, p.management, t.entry, func() error { t.entry.Spec.Holder.Disk = holding.Disk; return nil })
}
