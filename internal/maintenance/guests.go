package maintenance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/poll"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/volume"
)

// Guest is something that is still on a host under maintenance.
type Guest struct {
	// Kind is machine, gateway, instance, volume or snapshot, or else template, vm or container.
	Kind string `json:"kind"`
	// Tenant is empty for what Moorage does not move.
	Tenant  string `json:"tenant,omitempty"`
	Name    string `json:"name"`
	VMID    int    `json:"vmid"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Leaving is set while it is expected to go by itself.
	Leaving bool `json:"leaving"`
}

func (g Guest) because(problem *condition.Problem) Guest {
	g.Reason, g.Message, g.Leaving = problem.Reason, problem.Message, problem.Progress
	return g
}

// AwaitGuests shows Moorage's guests on the host until none is leaving, and returns all that is left there. It returns
// that beside poll.ErrTimedOut too.
func (h *Host) AwaitGuests(ctx context.Context, show func([]Guest)) ([]Guest, error) {
	s, err := h.open(ctx)
	if err != nil {
		return nil, err
	}
	inventory, err := s.Inventory(ctx)
	if err != nil {
		return nil, site.Explain(err)
	}
	var left []Guest
	waited := poll.Until(ctx, h.Timeout, func() (done bool, err error) {
		if left, err = h.ownGuests(ctx, inventory); err != nil {
			return false, err
		}
		show(left)
		return !slices.ContainsFunc(left, func(g Guest) bool { return g.Leaving }), nil
	})
	if errors.Is(waited, poll.ErrTimedOut) {
		waited = fmt.Errorf("%w; Moorage carries on, and the same command waits again", waited)
	} else if waited != nil {
		return nil, waited
	}
	if inventory, err = s.InventoryWithin(ctx, 0); err != nil {
		return nil, site.Explain(err)
	}
	return append(left, h.otherGuests(inventory, left)...), waited
}

// ownGuests reads the objects alone. The inventory is only for what storages are shared.
func (h *Host) ownGuests(ctx context.Context, inventory *site.Inventory) ([]Guest, error) {
	var tenants v1alpha1.ProxmoxTenantList
	var machines v1alpha1.ProxmoxMachineList
	var clusters clusterv1.ClusterList
	for _, list := range []client.ObjectList{&tenants, &machines, &clusters} {
		if err := h.client.List(ctx, list); err != nil {
			return nil, err
		}
	}
	entries, err := volume.List(ctx, h.client)
	if err != nil {
		return nil, err
	}
	onSite, paused := map[string]bool{}, map[client.ObjectKey]bool{}
	for i := range tenants.Items {
		onSite[tenants.Items[i].Name] = tenants.Items[i].Spec.Site == h.Site.Name
	}
	for i := range clusters.Items {
		paused[client.ObjectKeyFromObject(&clusters.Items[i])] = annotations.IsPaused(&clusters.Items[i], &clusters.Items[i])
	}
	guests, byID := []Guest{}, map[string]*v1alpha1.ProxmoxMachine{}
	for i := range machines.Items {
		if one := &machines.Items[i]; onSite[one.Namespace] && one.Spec.Placement != nil && one.Spec.Placement.Host == h.Name {
			if problem := h.whyMachineStays(one); problem != nil {
				byID[one.Spec.ID] = one
				name := cmp.Or(one.Annotations[v1alpha1.RemainsAnnotation], one.Name)
				guests = append(guests, Guest{Kind: machineRole(one), Tenant: one.Namespace, Name: name, VMID: int(one.Spec.Placement.VMID)}.because(problem))
			}
		}
	}
	for _, e := range entries {
		holder := e.Ledger().Holder
		if !onSite[e.GetNamespace()] || holder == nil {
			continue
		}
		var worker *v1alpha1.ProxmoxMachine
		if a := volume.AttachmentOf(e); a != nil {
			worker = byID[a.Node]
		}
		problem := h.whyDiskStays(e, worker, inventory)
		if problem == nil {
			continue
		}
		if annotations.HasPaused(e) || paused[client.ObjectKey{Namespace: e.GetNamespace(), Name: e.Ledger().Cluster}] {
			problem = pausedProblem
		}
		kind := map[string]string{volume.Kind: "volume", volume.SnapshotKind: "snapshot"}[volume.KindOf(e)]
		guests = append(guests, Guest{Kind: kind, Tenant: e.GetNamespace(), Name: e.GetName(), VMID: int(holder.VMID)}.because(problem))
	}
	return guests, nil
}

func machineRole(one *v1alpha1.ProxmoxMachine) string {
	switch {
	case one.Spec.Replica() != nil:
		return "instance"
	case one.Labels[v1alpha1.GatewayLabel] != "":
		return "gateway"
	}
	return "machine"
}

// otherGuests lists what Proxmox has on the host besides Moorage's own.
func (h *Host) otherGuests(inventory *site.Inventory, own []Guest) (others []Guest) {
	for _, vmid := range slices.Sorted(maps.Keys(inventory.Guests)) {
		listed := inventory.Guests[vmid]
		if listed.Host != h.Name || slices.ContainsFunc(own, func(g Guest) bool { return g.VMID == vmid }) {
			continue
		}
		g, problem := Guest{Kind: "vm", Name: listed.Name, VMID: vmid}, condition.Blocked("NotManaged", "no machine or volume names it, so Moorage does not move it")
		if listed.Template {
			g.Kind, problem = "template", condition.Blocked("Template", "a template does not run, and stays")
		} else if listed.Container {
			g.Kind = "container"
		}
		others = append(others, g.because(problem))
	}
	return others
}
