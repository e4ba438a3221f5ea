package volume

import (
	"cmp"
	"context"
	"hash/fnv"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// make takes an entry from nothing, or from wherever an earlier attempt stopped, to a holder at rest.
func (p *pass) make(ctx context.Context) error {
	state := guest.Absent
	if p.spec().Holder != nil {
		var err error
		if state, err = p.resume(ctx); err != nil || state == guest.Ours {
			return err
		}
	}
	if err := condition.Needs(tenant.Kind, p.grant.Tenant); err != nil {
		return err
	}
	if err := p.grant.Check(tenant.Use{Storage: p.spec().Storage}); err != nil {
		return err
	}
	if err := p.wiped(ctx); err != nil {
		return err
	}
	if p.spec().Source != nil {
		return p.copy(ctx, state == guest.Foreign)
	}
	if v, ok := p.entry.(*v1alpha1.ProxmoxVolume); ok && v.Spec.ImportFrom != "" {
		return p.importDisk(ctx, v.Spec.ImportFrom, state == guest.Foreign)
	}
	host, err := p.chooseHost(p.spec().Hosts)
	if err != nil {
		return err
	}
	// Without a quota to ask, the reservation is saved with the placement.
	if len(p.grant.Tenant.Spec.VolumeQuotas) > 0 {
		if err := p.reserve(ctx, RoundUp(p.spec().SizeBytes)); err != nil {
			return err
		}
	}
	h, err := p.place(ctx, host, state == guest.Foreign)
	if err != nil {
		return err
	}
	if err := h.Create(ctx, RoundUp(p.spec().SizeBytes)); err != nil {
		return err
	}
	return p.rest(ctx, h)
}

// wiped refuses space on a storage that hands one disk's data on to the next.
func (p *pass) wiped(ctx context.Context) error {
	if !slices.ContainsFunc(p.inventory.HostNames(), func(host string) bool { return p.storageOn(host).Thick() }) {
		return nil
	}
	if wipes, err := p.grant.Site.Wipes(ctx, p.storage()); err != nil || wipes {
		return err
	}
	return condition.Blocked("NotWiped", "storage %s is thick LVM without saferemove, so a disk would show what deleted ones held; use another class, or ask the operator to run `%s` and to zero the volume group's free space",
		p.storage(), site.Command("pvesm", "set", p.storage(), "--saferemove", "1")).Polled()
}

// resume finds out what an earlier attempt left under the saved VMID, and finishes it if it is ours.
func (p *pass) resume(ctx context.Context) (guest.State, error) {
	h, err := p.holder()
	if err != nil {
		return 0, err
	}
	if err := h.Settle(ctx); err != nil {
		return 0, err
	}
	state, holding, err := h.Look(ctx)
	switch {
	case err != nil || state != guest.Ours:
		return state, err
	case holding.Locked():
		return 0, condition.Waiting("Locked", "holder VM %d is locked, so its disk may be incomplete; if no task is running for it, unlock and destroy it", h.Stamp.VMID).Polled()
	case holding.Disk == "":
		return guest.Absent, h.Destroy(ctx)
	}
	return state, p.rest(ctx, h)
}

const noRoom = "has no room on it"

// chooseHost returns the first of the wanted hosts that can take the disk, and one under maintenance only if no other can.
func (p *pass) chooseHost(wanted []string) (string, error) {
	if len(wanted) == 0 {
		wanted = p.spread()
	}
	var unfit []string
	var closed string
	for _, host := range wanted {
		switch storage, why := p.storageOn(host), p.unfit(host); {
		case why != "":
			unfit = append(unfit, host+" "+why)
		case storage.Thick() && storage.FreeBytes < p.spec().SizeBytes:
			unfit = append(unfit, host+" "+noRoom)
		case p.grant.Site.Object.Closed(host):
			closed = cmp.Or(closed, host)
		default:
			return host, nil
		}
	}
	if closed != "" {
		return closed, nil
	}
	return "", condition.Blocked(NoStorageReason, "no disk can be made on storage %s: %s; enable the storage there, or use another class or node", p.spec().Storage, condition.List(unfit)).Polled()
}

// spread returns all hosts, in an order that differs from entry to entry.
func (p *pass) spread() []string {
	hosts := p.inventory.HostNames()
	if len(hosts) == 0 {
		return nil
	}
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(p.entry.GetName()))
	first := hash.Sum32() % uint32(len(hosts))
	return slices.Concat(hosts[first:], hosts[:first])
}

// unfit says why a host cannot have the holder, whatever room there is.
func (p *pass) unfit(host string) string {
	switch {
	case p.grant.Check(tenant.Use{Hosts: []string{host}}) != nil:
		return "is not granted"
	case !p.inventory.Hosts[host].Online:
		return "is offline"
	case !p.storageOn(host).Usable():
		return "does not have it"
	}
	return ""
}

// place saves a host and a VMID for a holder that does not exist. It keeps the VMID if it can, so that a call
// that is still under way cannot make a second holder.
func (p *pass) place(ctx context.Context, host string, vmidLost bool) (*guest.Holder, error) {
	spec, t := p.spec(), p.grant.Tenant
	var vmid int32
	if spec.Holder != nil {
		vmid = spec.Holder.VMID
	}
	allocate := vmidLost || vmid < t.Spec.VMIDs.First || vmid > t.Spec.VMIDs.Last
	if allocate {
		taken, err := p.grant.Site.TakenVMIDs(ctx, p.inventory, t.Spec.Storages)
		if err != nil {
			return nil, err
		}
		taken[int(vmid)] = true
		if vmid, err = p.Sites.VMIDs.Next(ctx, p.Client, t, spec.ID, taken); err != nil {
			return nil, err
		}
	}
	err := p.save(ctx, func() {
		spec.Holder = &v1alpha1.Holder{Host: host, VMID: vmid, MadeAt: metav1.Now()}
		spec.ReservedBytes = max(spec.ReservedBytes, RoundUp(spec.SizeBytes))
		// Nobody applies an entry, so the API server is spared tracking who owns each field at every later write.
		p.entry.SetManagedFields([]metav1.ManagedFieldsEntry{{}})
	})
	if err != nil {
		p.Sites.VMIDs.Forget(spec.ID)
		return nil, err
	}
	if allocate {
		if err := p.Sites.VMIDs.Note(ctx, p.Client, t); err != nil {
			return nil, err
		}
	}
	return p.holder()
}

// copy makes the holder as a clone of the source's. It has the source's lock, so the source is neither attached,
// grown, moved nor deleted meanwhile.
func (p *pass) copy(ctx context.Context, vmidLost bool) error {
	// Looking before the lock keeps two unmade entries that name each other from waiting for ever.
	if _, err := p.source(ctx); err != nil {
		return err
	}
	from := p.spec().Source
	unlock, err := p.lockSource(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	source, err := p.source(ctx)
	if err != nil {
		return err
	}
	if err := p.reserve(ctx, max(RoundUp(p.spec().SizeBytes), source.spec().ReservedBytes)); err != nil {
		return err
	}
	attachment := AttachmentOf(source.entry)
	if attachment != nil && !source.storageOn(source.spec().Holder.Host).CopiesSnapshots() {
		return condition.Blocked(WaitingForDetachReason, "storage %s cannot copy an attached volume at one instant, and %s is attached to machine %s; the copy is made once it is detached, so stop the pod that uses it",
			source.storage(), from.Name, attachment.Machine)
	}
	if err := source.inspect(ctx); err != nil {
		return err
	}
	host, err := p.chooseHost([]string{source.spec().Holder.Host})
	if err != nil {
		return err
	}
	target, err := p.place(ctx, host, vmidLost)
	if err != nil {
		return err
	}
	if problem := condition.Of(p.entry); problem != nil && (problem.Reason == WaitingForDetachReason || problem.Reason == sourceBusyReason) {
		if err := condition.Report(ctx, p.Client, p.before, p.entry, condition.Waiting("Copying", "copying %s", from.Name)); err != nil {
			return err
		}
	}
	err = source.work(ctx, func(h *guest.Holder) error {
		if attachment != nil {
			return h.CopyInUse(ctx, target)
		}
		return h.Copy(ctx, target)
	})
	if err != nil {
		return err
	}
	return p.rest(ctx, target)
}

// lockSource lets one copy wait, so that it is not beaten to a detached source by the next attach. The others give
// their workers back.
func (p *pass) lockSource(ctx context.Context) (unlock func(), err error) {
	from := p.spec().Source
	name := entryLock(from.Kind, client.ObjectKey{Namespace: p.entry.GetNamespace(), Name: from.Name})
	leave, _ := p.locks.try("next/" + name)
	if leave == nil {
		return nil, condition.Waiting(sourceBusyReason, "waiting for other copies of %s", from.Name).Polled()
	}
	defer leave()
	return p.locks.take(ctx, name)
}

// source reads the entry that this one is to be a copy of.
func (p *pass) source(ctx context.Context) (*pass, error) {
	from := p.spec().Source
	source := &pass{Reconciler: p.Reconciler, entry: New(from.Kind), grant: p.grant, inventory: p.inventory}
	err := p.APIReader.Get(ctx, client.ObjectKey{Namespace: p.entry.GetNamespace(), Name: from.Name}, source.entry)
	switch {
	case apierrors.IsNotFound(err):
		return nil, condition.Blocked(NoSourceReason, "%s %s does not exist; delete this copy", from.Kind, from.Name)
	case err != nil:
		return nil, err
	case !source.spec().Made():
		return nil, condition.Waiting("WaitingForSource", "waiting for %s %s to be made", from.Kind, from.Name)
	}
	return source, nil
}
