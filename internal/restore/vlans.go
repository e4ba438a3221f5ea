package restore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/network"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

func (s *survey) compareVLANs(ctx context.Context, f *found) error {
	var zones v1alpha1.ProxmoxNetworkZoneList
	if err := s.client.List(ctx, &zones); err != nil {
		return err
	}
	for i := range zones.Items {
		zone := &zones.Items[i]
		if zone.Spec.Site != f.site.Object.Name || !f.site.HasOperator() {
			continue
		}
		users, err := f.vlanUsers(ctx, zone.Spec.Bridge)
		if err != nil {
			s.noteGap("", fmt.Sprintf("the rights to the VLANs of zone %s cannot be read: %v", zone.Name, site.Explain(err)))
			continue
		}
		// Proxmox comes first, or a running plane would reserve a VLAN that it has just given out.
		var networks v1alpha1.ProxmoxNetworkList
		if err := s.client.List(ctx, &networks); err != nil {
			return err
		}
		s.compareZone(f, zone, networks.Items, users)
	}
	return nil
}

// vlanUsers names, for each VLAN of a bridge, the tenants that have a right to it or a guest on it.
func (f *found) vlanUsers(ctx context.Context, bridge string) (map[int32][]string, error) {
	var names []string
	for _, t := range f.tenants {
		names = append(names, t.Name)
	}
	users, err := tenant.VLANHolders(ctx, f.site, bridge, names)
	if err != nil {
		return nil, err
	}
	for _, g := range f.guests {
		for key, value := range g.config {
			nic := proxmox.ParseProperties(value)
			if g.stamp == nil || !strings.HasPrefix(key, "net") || nic["bridge"] != bridge {
				continue
			}
			for tag := range strings.SplitSeq(nic["tag"]+";"+nic["trunks"], ";") {
				if vlan, err := strconv.ParseInt(tag, 10, 32); err == nil {
					users[int32(vlan)] = append(users[int32(vlan)], g.stamp.Namespace)
				}
			}
		}
	}
	return users, nil
}

func (s *survey) compareZone(f *found, zone *v1alpha1.ProxmoxNetworkZone, networks []v1alpha1.ProxmoxNetwork, users map[int32][]string) {
	var reserve []int32
	for _, vlan := range slices.Sorted(maps.Keys(users)) {
		who := condition.List(slices.Compact(slices.Sorted(slices.Values(users[vlan]))))
		i := slices.IndexFunc(networks, func(n v1alpha1.ProxmoxNetwork) bool { return n.Spec.Zone == zone.Name && n.Spec.VLAN == vlan })
		switch {
		case i >= 0 && slices.Contains(users[vlan], networks[i].Namespace), f.grants(zone.Spec.Bridge, vlan):
			continue
		case i >= 0:
			outdated := &networks[i]
			s.note(Changed, "ProxmoxNetwork", client.ObjectKeyFromObject(outdated), "VLAN %d has since gone to %s, so this network loses it", vlan, who)
			s.reservations = append(s.reservations, func(ctx context.Context) error { return network.Unconfirm(ctx, s.client, outdated) })
		case network.Offers(zone, vlan) || slices.Contains(zone.Spec.ReservedVLANs, vlan):
			s.note(Extra, "ProxmoxNetworkZone", client.ObjectKey{Name: zone.Name}, "VLAN %d has since gone to %s; reserved in spec.reservedVLANs", vlan, who)
		}
		if network.Offers(zone, vlan) {
			reserve = append(reserve, vlan)
		}
	}
	s.reservations = append(s.reservations, func(ctx context.Context) error {
		return condition.Save(ctx, s.client, zone, func() { zone.Spec.ReservedVLANs = append(zone.Spec.ReservedVLANs, reserve...) })
	})
}

// grants reports whether a tenant has a VLAN by its own spec, which no zone then gives out.
func (f *found) grants(bridge string, vlan int32) bool {
	return slices.ContainsFunc(f.tenants, func(t v1alpha1.ProxmoxTenant) bool {
		return slices.ContainsFunc(t.Spec.Networks, func(n v1alpha1.TenantNetwork) bool { return n.Bridge == bridge && n.VLAN == vlan })
	})
}
