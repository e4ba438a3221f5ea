package metrics

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/volume"
)

// orphans counts the guests in a tenant's pool that no object accounts for, and the objects whose guest is missing.
// The inventory lags, so a count proves nothing until it has lasted.
func orphans(ctx context.Context, reader client.Reader, tenant *v1alpha1.ProxmoxTenant, inventory *site.Inventory) (guests, objects int, err error) {
	var machines v1alpha1.ProxmoxMachineList
	if err := reader.List(ctx, &machines, client.InNamespace(tenant.Name), client.UnsafeDisableDeepCopy); err != nil {
		return 0, 0, err
	}
	entries, err := volume.List(ctx, reader, client.InNamespace(tenant.Name), client.UnsafeDisableDeepCopy)
	if err != nil {
		return 0, 0, err
	}
	known := map[int]bool{}
	note := func(vmid int32, object client.Object) {
		known[int(vmid)] = true
		if _, exists := inventory.Guests[int(vmid)]; !exists && provisioned(object) && object.GetDeletionTimestamp().IsZero() {
			objects++
		}
	}
	for i := range machines.Items {
		if machine := &machines.Items[i]; machine.Spec.Placement != nil {
			note(machine.Spec.Placement.VMID, machine)
		}
	}
	for _, e := range entries {
		if holder := e.Ledger().Holder; holder != nil {
			note(holder.VMID, e)
		}
	}
	for vmid, guest := range inventory.Guests {
		if guest.Pool != "" && guest.Pool == tenant.Spec.Pool && !known[vmid] {
			guests++
		}
	}
	return guests, objects, nil
}
