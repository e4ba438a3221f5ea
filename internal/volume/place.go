package volume

import (
	"cmp"
	"context"
	"hash/fnv"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
)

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
	case !p.grant.HasHost(host):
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
	allocate := vmidLost || !t.Spec.VMIDs.Contains(vmid)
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
