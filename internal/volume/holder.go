package volume

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// stampedGuest is a VM of the grant's tenant.
func stampedGuest(grant *tenant.Grant, kind, name, id string, vmid int32, host, storage string) guest.Guest {
	stamp := grant.Site.Stamp(kind, grant.Tenant.Name, name)
	stamp.ID, stamp.VMID = id, int(vmid)
	return guest.Guest{Site: grant.Site, API: grant.API, Stamp: stamp, Pool: grant.Tenant.Spec.Pool, Host: host, Storage: storage}
}

// HolderOf locates the holder of an entry that has one, for work outside the entry's reconcile. The entry must be paused.
func HolderOf(grant *tenant.Grant, e Entry) *guest.Holder {
	spec := e.Ledger()
	return &guest.Holder{Guest: stampedGuest(grant, KindOf(e), e.GetName(), spec.ID, spec.Holder.VMID, spec.Holder.Host, spec.Storage), Record: recordOf(e)}
}

// guest locates a stamped VM of the entry's tenant. It fails without a call if the VM is on a host that is offline.
func (p *pass) guest(kind, name, id string, vmid int32, host string) (guest.Guest, error) {
	g := stampedGuest(p.grant, kind, name, id, vmid, host, p.storage())
	if offline := p.inventory.OfflineHostOf(int(vmid)); offline != "" {
		return g, condition.Blocked(hostUnreachableReason, "host %s of VM %d is offline; bring it back, or, if it is off, run `moorage host fence %[1]s` or move /etc/pve/nodes/%[1]s/qemu-server/%[2]d.conf to another host's folder",
			offline, vmid)
	}
	if listed, found := p.inventory.Guests[int(vmid)]; found && !p.inventory.Hosts[host].Online {
		g.Host = listed.Host
	}
	return g, nil
}

func (p *pass) holder() (*guest.Holder, error) {
	return p.standIn(p.spec().Holder.VMID, p.spec().Holder.Host)
}

// standIn locates a VM that bears the entry's stamp.
func (p *pass) standIn(vmid int32, host string) (*guest.Holder, error) {
	g, err := p.guest(KindOf(p.entry), p.entry.GetName(), p.spec().ID, vmid, host)
	return &guest.Holder{Guest: g, Record: recordOf(p.entry)}, err
}

// storage is the one that the disk is on, which an operator may have changed.
func (p *pass) storage() string {
	if spec := p.spec(); spec.Made() {
		return proxmox.DiskStorage(spec.Holder.Disk)
	}
	return p.spec().Storage
}

func (p *pass) storageOn(host string) site.Storage {
	return p.inventory.Hosts[host].Storages[p.storage()]
}

// shared asks all hosts, since the holder's may have been removed from the cluster.
func (p *pass) shared() bool {
	return slices.ContainsFunc(p.inventory.HostNames(), func(host string) bool { return p.storageOn(host).Shared })
}

// listedInPlace reports whether the inventory has the holder's VMID in the tenant's pool, on the host where its stamp
// was last seen.
func (p *pass) listedInPlace() bool {
	holder := p.spec().Holder
	listed := p.inventory.Guests[int(holder.VMID)]
	return listed.Host == holder.Host && listed.Pool == p.grant.Tenant.Spec.Pool
}

// watchHolder costs no call while the inventory agrees with the entry.
func (p *pass) watchHolder(ctx context.Context) error {
	spec := p.spec()
	inPlace := p.inventory.InPlace(int(spec.Holder.VMID), spec.Holder.Host, p.grant.Tenant.Spec.Pool)
	known := p.met(v1alpha1.ReadyCondition) && !spec.Holder.Working && p.entry.Seen().Record == recordOf(p.entry)
	if known && (inPlace || p.sightings.Last(spec.ID).After(p.inventory.Taken)) {
		return nil
	}
	return p.inspect(ctx)
}

// inspect returns nil once the holder of a made disk has been seen, at rest and with no task running.
func (p *pass) inspect(ctx context.Context) error {
	if p.holding != nil {
		return nil
	}
	h, err := p.holder()
	if err != nil {
		return err
	}
	if p.spec().Holder.Working {
		if err := h.Settle(ctx); err != nil {
			return err
		}
	}
	return p.rest(ctx, h)
}

// rest reads a holder on which no task of ours runs, brings it to rest, and records what it has.
func (p *pass) rest(ctx context.Context, h *guest.Holder) error {
	h.Exposed = p.exposed()
	state, holding, err := h.Look(ctx)
	if err != nil {
		return err
	}
	was := *p.spec().Holder
	switch {
	case state != guest.Ours:
		return condition.Blocked("HolderGone", "holder VM %d no longer exists; if disk %s still does, make it again on %s with: %s", was.VMID, was.Disk, was.Host,
			site.Command("qm", "create", strconv.Itoa(h.Stamp.VMID), "--pool", h.Pool, "--scsi0", was.Disk+",media=cdrom", "--description", h.Stamp.String()))
	case holding.Disk == "":
		return condition.Blocked("DiskGone", "holder VM %d has no disk of its own as scsi0; put %s back there", was.VMID, cmp.Or(was.Disk, "it")).Polled()
	case h.Host != was.Host && AttachmentOf(p.entry) != nil && !p.storageOn(h.Host).Shared:
		return condition.Blocked(holderMovedReason, "holder VM %d was migrated from %s to %s while its disk was attached, so the copy there lacks the latest writes; save the data from the worker, then set spec.holder.host to %[3]s",
			was.VMID, was.Host, h.Host).Polled()
	}
	if err := h.Rest(ctx, holding); err != nil {
		return err
	}
	err = p.record(ctx, func() {
		holder := p.spec().Holder
		holder.Host, holder.Disk, holder.Working = h.Host, holding.Disk, false
	})
	if err != nil {
		*p.spec().Holder = was
		return err
	}
	p.sightings.Note(p.spec().ID)
	status := p.entry.Seen()
	if h.Exposed {
		status.BackupVMID = was.VMID
	} else if status.BackupVMID == was.VMID || AttachmentOf(p.entry) == nil {
		status.BackupVMID = 0
	}
	p.holding, status.Record, status.SizeBytes = holding, h.Record, max(status.SizeBytes, holding.SizeBytes)
	return nil
}

// work runs tasks that unpin the holder. If the process dies, the mark makes the next one wait for them and tidy up.
func (p *pass) work(ctx context.Context, tasks func(*guest.Holder) error) error {
	if err := p.inspect(ctx); err != nil {
		return err
	}
	h, err := p.holder()
	if err != nil {
		return err
	}
	if err := p.save(ctx, func() { p.spec().Holder.Working = true }); err != nil {
		return err
	}
	p.holding = nil
	if err := tasks(h); err != nil {
		_ = p.inspect(ctx) // The first failure is the one to report. The mark stays if this fails too.
		return err
	}
	return p.rest(ctx, h)
}
