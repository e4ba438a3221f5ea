package network

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/kubeovn"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// read fills a zone's ledger from the API server. It asks Proxmox nothing.
func (r *Reconciler) read(ctx context.Context, zone *v1alpha1.ProxmoxNetworkZone) (*ledger, error) {
	var networks v1alpha1.ProxmoxNetworkList
	var tenants v1alpha1.ProxmoxTenantList
	var zones v1alpha1.ProxmoxNetworkZoneList
	for _, list := range []client.ObjectList{&networks, &tenants, &zones} {
		if err := r.APIReader.List(ctx, list); err != nil {
			return nil, err
		}
	}
	l := &ledger{
		zone: zone, tenants: map[string]*v1alpha1.ProxmoxTenant{}, labels: map[string]labels.Set{},
		elsewhere: map[string]int32{}, foreign: map[int32]bool{},
	}
	for i := range tenants.Items {
		t := &tenants.Items[i]
		l.tenants[t.Name] = t
		for _, network := range t.Spec.Networks {
			if t.Spec.Site == zone.Spec.Site && network.Bridge == zone.Spec.Bridge {
				l.foreign[network.VLAN] = true
			}
		}
	}
	rivals := l.noteRivals(zones.Items)
	for i := range networks.Items {
		network := &networks.Items[i]
		if network.Spec.Zone == zone.Name {
			l.claims = append(l.claims, &claim{ProxmoxNetwork: network})
			continue
		}
		if rivals[network.Spec.Zone] && (network.Spec.VPC != "" || network.Status.VLAN != 0) {
			l.foreign[network.Spec.VLAN] = true
		}
		if network.Spec.VPC != "" && network.Status.VLAN != 0 {
			l.elsewhere[network.Namespace]++
		}
	}
	return l, r.readNamespaces(ctx, l)
}

// noteRivals returns the other zones on the same bridge, and closes the ledger if one of them is older.
func (l *ledger) noteRivals(zones []v1alpha1.ProxmoxNetworkZone) map[string]bool {
	rivals := map[string]bool{}
	for _, other := range zones {
		if other.Name == l.zone.Name || other.Spec.Site != l.zone.Spec.Site || other.Spec.Bridge != l.zone.Spec.Bridge {
			continue
		}
		rivals[other.Name] = true
		if condition.OldestFirst(&other, l.zone) < 0 {
			l.closed = condition.Blocked("BridgeTaken", "bridge %s belongs to the older zone %s; the operator must delete zone %s", other.Spec.Bridge, other.Name, l.zone.Name).Polled()
		}
	}
	return rivals
}

// readNamespaces notes which networks have guests, and their namespaces' labels.
func (r *Reconciler) readNamespaces(ctx context.Context, l *ledger) error {
	for name, claims := range byNamespace(l.claims) {
		namespace := &corev1.Namespace{}
		if err := r.Client.Get(ctx, client.ObjectKey{Name: name}, namespace); client.IgnoreNotFound(err) != nil {
			return err
		}
		l.labels[name] = namespace.Labels
		var machines v1alpha1.ProxmoxMachineList
		if err := r.Client.List(ctx, &machines, client.InNamespace(name), client.UnsafeDisableDeepCopy); err != nil {
			return err
		}
		// A machine that only waits for a network is on no VLAN, and gives that network no right to one.
		placed := slices.DeleteFunc(machines.Items, func(m v1alpha1.ProxmoxMachine) bool { return m.Spec.Placement == nil })
		for _, c := range claims {
			c.hasGuests = len(Guests(placed, client.ObjectKeyFromObject(c))) > 0
		}
	}
	return nil
}

// survey checks the bridge, and for a network without a VLAN adds what Proxmox and Kube-OVN say.
func (r *Reconciler) survey(ctx context.Context, l *ledger) error {
	s, err := r.Sites.OpenReady(ctx, l.zone.Spec.Site)
	if err != nil {
		return err
	}
	if err := checkBridge(ctx, s, l.zone); err != nil {
		return err
	}
	if !slices.ContainsFunc(l.claims, func(c *claim) bool { return c.Status.VLAN == 0 && !c.deleting() }) {
		return nil
	}
	if l.rights, err = tenant.VLANHolders(ctx, s, l.zone.Spec.Bridge, slices.Collect(maps.Keys(l.tenants))); err != nil {
		return err
	}
	theirs, err := kubeovn.ForeignVLANs(ctx, r.APIReader, l.zone.Spec.ProviderNetwork)
	for _, vlan := range theirs {
		l.foreign[vlan] = true
	}
	return err
}

// checkBridge is content with one host, since machines are placed only where the bridge is.
func checkBridge(ctx context.Context, s *site.Site, zone *v1alpha1.ProxmoxNetworkZone) error {
	inventory, err := s.Inventory(ctx)
	if err != nil {
		return err
	}
	for _, host := range inventory.HostNames() {
		if !inventory.Hosts[host].Online {
			continue
		}
		bridge, found, err := s.Bridge(ctx, host, zone.Spec.Bridge, proxmox.Bridge.CarriesVLANs)
		if err != nil && !proxmox.Is(err, proxmox.HostDown) || found && bridge.CarriesVLANs() {
			return err
		}
	}
	return condition.Blocked("BridgeUnusable", "no host that is online has a VLAN-aware bridge %s, which zone %s needs; the operator must create it, or make it VLAN-aware",
		zone.Spec.Bridge, zone.Name).Polled()
}
