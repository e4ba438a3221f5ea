package tenant

import (
	"context"
	"fmt"
	"slices"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/schedule"
	"moorage.dev/moorage/internal/site"
)

// checkResources makes sure that what the grant names exists on at least one of its hosts.
func checkResources(ctx context.Context, s *site.Site, t *v1alpha1.ProxmoxTenant) error {
	inventory, err := s.Inventory(ctx)
	if err != nil {
		return err
	}
	hosts := inventory.HostNames()
	for _, host := range t.Spec.Hosts {
		if !slices.Contains(hosts, host) {
			return condition.Blocked("HostNotFound", "the site has no host %s, only %s; correct spec.hosts", host, condition.List(hosts)).Polled()
		}
	}
	hosts = slices.DeleteFunc(hosts, func(host string) bool {
		return !inventory.Hosts[host].Online || !schedule.Allows(t.Spec.Hosts, host)
	})
	if len(hosts) == 0 {
		return condition.Blocked("HostUnreachable", "none of the tenant's hosts is online; bring one back, or widen spec.hosts").Polled()
	}
	for _, storage := range t.Spec.Storages {
		// A storage that only an offline host has is no reason to stop the tenant on the others.
		known := func(host string) bool {
			h := inventory.Hosts[host]
			_, listed := h.Storages[storage]
			return h.Storages[storage].Usable() || listed && !h.Online
		}
		if !slices.ContainsFunc(inventory.HostNames(), known) {
			return condition.Blocked("StorageNotFound", "no host has an active storage %s with the content type images; create it, or name one of these in spec.storages: %s",
				storage, condition.List(inventory.DiskStorages())).Polled()
		}
	}
	for _, network := range t.Spec.Networks {
		if err := checkNetwork(ctx, s, hosts, network); err != nil {
			return fmt.Errorf("network %s: %w", network.Name, err)
		}
	}
	return nil
}

func checkNetwork(ctx context.Context, s *site.Site, hosts []string, network v1alpha1.TenantNetwork) error {
	if err := CheckAddresses(network); err != nil {
		return err
	}
	var unfit []string
	for _, host := range hosts {
		reason, err := NetworkUnfit(ctx, s, host, network)
		if err != nil || reason == "" {
			return err
		}
		unfit = append(unfit, host+" "+reason)
	}
	return condition.Blocked("BridgeUnusable", "%s; create the bridge, or correct bridge and vlan in spec.networks", condition.List(unfit)).Polled()
}

// CheckAddresses refuses a network whose addresses make no sense together.
func CheckAddresses(network v1alpha1.TenantNetwork) error {
	const invalid = "InvalidAddresses"
	if network.DHCP && len(network.Addresses) == 0 {
		return nil
	}
	guests, subnet, err := ipam.Usable(network.Addressing)
	if err != nil {
		return condition.Blocked(invalid, "%v", err)
	}
	if len(network.LoadBalancerAddresses) == 0 {
		return nil
	}
	balancers, theirs, err := ipam.Usable(v1alpha1.Addressing{Addresses: network.LoadBalancerAddresses, Prefix: network.Prefix, Gateway: network.Gateway})
	switch {
	case err != nil:
		return condition.Blocked(invalid, "loadBalancerAddresses: %v", err)
	case theirs != subnet:
		return condition.Blocked(invalid, "loadBalancerAddresses are in %s; keep them in the guests' subnet %s", theirs, subnet)
	case balancers.Overlaps(guests):
		return condition.Blocked(invalid, "loadBalancerAddresses (%s) overlap the guests' addresses (%s); keep the two apart",
			condition.List(network.LoadBalancerAddresses), condition.List(network.Addresses))
	}
	return nil
}

// NetworkUnfit says why a host cannot give a guest a NIC on a network, or nothing if it can.
func NetworkUnfit(ctx context.Context, s *site.Site, host string, network v1alpha1.TenantNetwork) (string, error) {
	confines := func(bridge proxmox.Bridge) bool { return network.VLAN != 0 || !bridge.CarriesVLANs() }
	bridge, found, err := s.Bridge(ctx, host, network.Bridge, confines)
	switch {
	case proxmox.Is(err, proxmox.HostDown):
		return "does not answer", nil
	case err != nil:
		return "", err
	case !found:
		return "has no bridge " + network.Bridge, nil
	case !confines(bridge):
		return "needs a vlan on the VLAN-aware bridge " + network.Bridge + " (an untagged NIC would see every VLAN)", nil
	}
	return "", nil
}
