package site

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/schedule"
)

// VMIDsExhaustedReason says that a tenant's range is used up.
const VMIDsExhaustedReason = "VMIDsExhausted"

// VMIDs gives out the ids of machines and holders alike, one at a time.
type VMIDs struct {
	mu sync.Mutex
	// last is ahead of each tenant's status.
	last map[types.UID]int32
	// lastWithin holds the same for the ranges that machines narrow their tenant's to.
	lastWithin map[narrowed]int32
	// noting marks the tenants whose status is being written.
	noting map[types.UID]bool
	// promised holds, by the owner's identity, the ids that the cache does not show yet.
	promised map[string]promise
}

type narrowed struct {
	tenant types.UID
	vmids  v1alpha1.VMIDRange
}

type promise struct {
	tenant types.UID
	vmid   int32
}

// Next returns a tenant's next VMID that is neither taken, saved in an object, nor promised to another owner.
// The caller saves it, and calls Forget if that fails and when the owner goes.
func (a *VMIDs) Next(ctx context.Context, reader client.Reader, t *v1alpha1.ProxmoxTenant, owner string, taken map[int]bool) (int32, error) {
	return a.NextWithin(ctx, reader, t, t.Spec.VMIDs, owner, taken)
}

// NextWithin is Next for a part of the tenant's range.
func (a *VMIDs) NextWithin(ctx context.Context, reader client.Reader, t *v1alpha1.ProxmoxTenant, vmids v1alpha1.VMIDRange, owner string, taken map[int]bool) (int32, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.last == nil {
		a.last, a.noting, a.promised = map[types.UID]int32{}, map[types.UID]bool{}, map[string]promise{}
		a.lastWithin = map[narrowed]int32{}
	}
	delete(a.promised, owner)
	saved, err := HolderVMIDs(ctx, reader, client.InNamespace(t.Name))
	if err != nil {
		return 0, err
	}
	var machines v1alpha1.ProxmoxMachineList
	if err := reader.List(ctx, &machines, client.InNamespace(t.Name), client.UnsafeDisableDeepCopy); err != nil {
		return 0, err
	}
	for i := range machines.Items {
		if spec := &machines.Items[i].Spec; spec.Placement != nil {
			saved[spec.ID] = spec.Placement.VMID
		}
	}
	maps.DeleteFunc(a.promised, func(id string, p promise) bool { return saved[id] == p.vmid })
	delete(saved, owner)
	claimed := map[int]bool{}
	for _, vmid := range saved {
		claimed[int(vmid)] = true
	}
	for _, p := range a.promised {
		claimed[int(p.vmid)] = claimed[int(p.vmid)] || p.tenant == t.UID
	}
	whole, part := vmids == t.Spec.VMIDs, narrowed{t.UID, vmids}
	last, whose := cmp.Or(a.last[t.UID], t.Status.LastVMID), "ProxmoxTenant "+t.Name
	if !whole {
		last, whose = cmp.Or(a.lastWithin[part], highestWithin(vmids, saved)), "the machine's template"
	}
	vmid, ok := schedule.NextID(int(vmids.First), int(vmids.Last), int(last), func(id int) bool { return taken[id] || claimed[id] })
	if !ok {
		return 0, condition.Blocked(VMIDsExhaustedReason, "every VMID in %d-%d is taken by a guest or borne by a disk; widen spec.vmids of %s",
			vmids.First, vmids.Last, whose).Polled()
	}
	if whole {
		a.last[t.UID] = int32(vmid)
	} else {
		a.lastWithin[part] = int32(vmid)
	}
	a.promised[owner] = promise{tenant: t.UID, vmid: int32(vmid)}
	return int32(vmid), nil
}

func highestWithin(vmids v1alpha1.VMIDRange, saved map[string]int32) (highest int32) {
	for _, vmid := range saved {
		if vmids.Contains(vmid) {
			highest = max(highest, vmid)
		}
	}
	return highest
}

// Forget withdraws what was promised to an owner.
func (a *VMIDs) Forget(owner string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.promised, owner)
}

// Note keeps the id last given out in the tenant's status, for the next process. One caller writes for all, because
// the API server retries concurrent patches of one object until they time out.
func (a *VMIDs) Note(ctx context.Context, c client.Client, t *v1alpha1.ProxmoxTenant) (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.noting[t.UID] {
		return nil
	}
	var noted int32
	for err == nil && noted != a.last[t.UID] {
		noted, a.noting[t.UID] = a.last[t.UID], true
		a.mu.Unlock()
		err = c.Status().Patch(ctx, t.DeepCopy(), client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"lastVMID":%d}}`, noted)))
		a.mu.Lock()
	}
	delete(a.noting, t.UID)
	return err
}

// HolderVMIDs returns the VMIDs of the ledger's holders, by their identity.
func HolderVMIDs(ctx context.Context, reader client.Reader, opts ...client.ListOption) (map[string]int32, error) {
	var volumes v1alpha1.ProxmoxVolumeList
	var snapshots v1alpha1.ProxmoxSnapshotList
	for _, list := range []client.ObjectList{&volumes, &snapshots} {
		if err := reader.List(ctx, list, append(opts, client.UnsafeDisableDeepCopy)...); err != nil {
			return nil, err
		}
	}
	vmids := map[string]int32{}
	add := func(spec *v1alpha1.LedgerSpec) {
		if spec.Holder != nil {
			vmids[spec.ID] = spec.Holder.VMID
		}
	}
	for i := range volumes.Items {
		add(volumes.Items[i].Ledger())
	}
	for i := range snapshots.Items {
		add(snapshots.Items[i].Ledger())
	}
	return vmids, nil
}
