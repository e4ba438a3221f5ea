package volume

import (
	"cmp"
	"context"
	"strconv"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// guest locates a stamped VM of the entry's tenant. It fails without a call if the VM is on a host that is offline.
func (p *pass) guest(kind, name, id string, vmid int32, host string) (guest.Guest, error) {
	stamp := p.grant.Site.Stamp(kind, p.entry.GetNamespace(), name)
	stamp.ID, stamp.VMID = id, int(vmid)
	g := guest.Guest{Site: p.grant.Site, API: p.grant.API, Stamp: stamp, Pool: p.grant.Tenant.Spec.Pool, Host: host, Storage: p.storage()}
	listed, found := p.inventory.Guests[stamp.VMID]
	switch {
	case found && !p.inventory.Hosts[listed.Host].Online:
		return g, condition.Blocked(hostUnreachableReason, "host %s of VM %d is offline; bring it back, or, if it is off, run `moorage host fence %[1]s` or move /etc/pve/nodes/%[1]s/qemu-server/%[2]d.conf to another host's folder",
			listed.Host, vmid)
	case found && !p.inventory.Hosts[host].Online:
		g.Host = listed.Host
	}
	return g, nil
}

func (p *pass) holder() (*guest.Holder, error) {
	spec := p.spec()
	g, err := p.guest(KindOf(p.entry), p.entry.GetName(), spec.ID, spec.Holder.VMID, spec.Holder.Host)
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

// watchHolder costs no call while the inventory agrees with the entry.
func (p *pass) watchHolder(ctx context.Context) error {
	spec := p.spec()
	listed := p.inventory.Guests[int(spec.Holder.VMID)]
	inPlace := listed.Host == spec.Holder.Host && listed.Pool == p.grant.Tenant.Spec.Pool && p.inventory.Hosts[listed.Host].Online
	known := p.met(v1alpha1.ReadyCondition) && !spec.Holder.Working && p.entry.Seen().Record == recordOf(p.entry)
	if known && (inPlace || p.sightings.since(spec.ID, p.inventory.Taken)) {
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
	p.sightings.note(p.spec().ID)
	status := p.entry.Seen()
	if h.Exposed {
		status.BackupVMID = was.VMID
	} else if status.BackupVMID == was.VMID {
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

// destroy returns nil once a deleted entry's holder is proven gone.
func (p *pass) destroy(ctx context.Context) error {
	spec := p.spec()
	if spec.Holder == nil {
		return nil
	}
	if err := p.unneeded(ctx); err != nil {
		return err
	}
	h, err := p.holder()
	if err != nil {
		return err
	}
	if !spec.Made() || spec.Holder.Working {
		if err := h.Settle(ctx); err != nil {
			return err
		}
	}
	return h.Destroy(ctx)
}

// unneeded says what still keeps a disk from being deleted.
func (p *pass) unneeded(ctx context.Context) error {
	if !p.spec().Made() {
		return nil
	}
	if a := AttachmentOf(p.entry); a != nil {
		return condition.Blocked("InUse", "the volume is attached to machine %s, and is deleted once it is detached or that machine is gone", a.Machine)
	}
	if p.spec().Retain {
		return condition.Blocked("Retained", "the disk is retained; to delete it, run `moorage volumes remove %s -n %s`", p.entry.GetName(), p.entry.GetNamespace())
	}
	entries, err := List(ctx, p.Client, client.InNamespace(p.entry.GetNamespace()), client.UnsafeDisableDeepCopy)
	if err != nil {
		return err
	}
	var copies []string
	for _, e := range entries {
		if awaits(e, p.entry) && e.GetDeletionTimestamp().IsZero() {
			copies = append(copies, e.GetName())
		}
	}
	if copies != nil {
		return condition.Waiting("BeingCopied", "the disk is deleted once these copies of it are made or deleted: %s", condition.List(copies))
	}
	return nil
}

// awaits reports whether e has yet to be copied from source.
func awaits(e, source Entry) bool {
	from := e.Ledger().Source
	return from != nil && !e.Ledger().Made() && *from == v1alpha1.LedgerSource{Kind: KindOf(source), Name: source.GetName()}
}
