package apps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"go4.org/netipx"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/tenant"
)

// attachment is where a pool's machines get their NIC and their address.
type attachment struct {
	network v1alpha1.TenantNetwork
	// byDefault is set when nothing that the tenant wrote led to the network.
	byDefault bool
	// addressPool names the pool of the cluster's own addresses. Empty means the network's.
	addressPool string
	// further are the NICs after the first.
	further []v1alpha1.NIC
	// gateways is why the way to the control plane is not open. It holds nothing up, since fewer machines may be the cure.
	gateways error
}

// attach returns the networks of a pool's machines.
func (g *grant) attach(ctx context.Context, c client.Reader, cluster *appsv1.Kubernetes, pool *appsv1.KubernetesNodes) (attachment, error) {
	routed, err := g.checkNetworks(ctx, c, cluster, pool.Spec.Proxmox)
	if err != nil {
		return attachment{}, err
	}
	granted, err := tenant.Networks(ctx, c, &g.tenant)
	if err != nil {
		return attachment{}, err
	}
	attached, err := attach(granted, cluster, pool.Spec.Proxmox)
	if routed != nil && gatewayProblem(routed) != nil {
		// The VPC says more than its gateways do if it can have none.
		attached.gateways = blocking(needs(routed))
	}
	return attached, err
}

func (g *grant) carvedNetworks(ctx context.Context, c client.Reader, cluster *appsv1.Kubernetes, pools []appsv1.KubernetesNodes) ([]string, error) {
	if _, err := g.checkNetworks(ctx, c, cluster, appsv1.PoolProxmox{}); err != nil {
		return nil, err
	}
	granted, err := tenant.Networks(ctx, c, &g.tenant)
	if err != nil {
		return nil, err
	}
	return carvedNetworks(granted, cluster, pools)
}

// attach resolves what a cluster and one of its pools say about networks to those of the grant.
func attach(granted []v1alpha1.TenantNetwork, cluster *appsv1.Kubernetes, pool appsv1.PoolProxmox) (attachment, error) {
	attached, err := attachFirst(granted, cluster, pool)
	attached.further = furtherNICs(pool.AdditionalNetworks)
	return attached, err
}

func attachFirst(granted []v1alpha1.TenantNetwork, cluster *appsv1.Kubernetes, pool appsv1.PoolProxmox) (attachment, error) {
	first := firstNetwork(cluster, pool.Network)
	if first.VPC != "" {
		name := v1alpha1.SubnetNetwork(first.VPC, first.Subnet)
		if i := slices.IndexFunc(granted, func(n v1alpha1.TenantNetwork) bool { return n.Name == name }); i >= 0 {
			return attachment{network: granted[i]}, nil
		}
		return attachment{}, condition.Waiting("Pending", "waiting for ProxmoxNetwork %s", name)
	}
	// A subnet is reached only through its VPC, which says whether it has a way out.
	granted = slices.DeleteFunc(slices.Clone(granted), v1alpha1.TenantNetwork.IsSubnet)
	candidates, choice := choose(granted, first.Name, pool.Network)
	switch {
	case len(granted) == 0:
		return attachment{}, condition.Blocked("NotGranted", "this namespace is granted no network of its own; set proxmox.network.vpc and subnet, or ask the operator for one")
	case len(candidates) == 0:
		return attachment{}, condition.Blocked("NotGranted", "proxmox.network: %s is not granted to this namespace; use one of: %s", choice, describe(granted))
	}
	addresses := cluster.Spec.Proxmox.IPv4Config.Addresses
	if len(addresses) == 0 {
		return attachment{network: candidates[0], byDefault: choice == ""}, nil
	}
	if _, err := ipam.ParseRanges(addresses); err != nil {
		return attachment{}, condition.Blocked("Invalid", "proxmox.ipv4Config.addresses: %v", err)
	}
	if i := slices.IndexFunc(candidates, func(n v1alpha1.TenantNetwork) bool { return holds(n, addresses) }); i >= 0 {
		return attachment{network: candidates[i], addressPool: addressPoolName(cluster.Name, candidates[i].Name)}, nil
	}
	// As in Cozystack, a pool that names a network gets that network's addresses.
	if pool.Network.Name != "" {
		return attachment{network: candidates[0]}, nil
	}
	return attachment{}, condition.Blocked("NotGranted", "the cluster's proxmox.ipv4Config.addresses (%s) are not granted to this namespace on %s; keep them within one of: %s",
		strings.Join(addresses, ", "), cmp.Or(choice, "any network"), describe(granted))
}

// carvedNetworks names the networks on which the cluster needs an AddressPool of its own.
// It fails if the cluster's own settings are outside the grant; a pool's are for that pool to report.
func carvedNetworks(granted []v1alpha1.TenantNetwork, cluster *appsv1.Kubernetes, pools []appsv1.KubernetesNodes) ([]string, error) {
	chooses := cluster.Spec.Proxmox.Network != (appsv1.Network{}) || len(cluster.Spec.Proxmox.IPv4Config.Addresses) > 0
	if _, err := attach(granted, cluster, appsv1.PoolProxmox{}); err != nil && chooses {
		return nil, err
	}
	var networks []string
	for i := range pools {
		attached, err := attach(granted, cluster, pools[i].Spec.Proxmox)
		if err == nil && attached.addressPool != "" && !slices.Contains(networks, attached.network.Name) {
			networks = append(networks, attached.network.Name)
		}
	}
	return networks, nil
}

// choose returns the granted networks that fit the tenant's choice, and that choice in words. No choice fits all.
func choose(granted []v1alpha1.TenantNetwork, name string, pool appsv1.PoolNetwork) (fitting []v1alpha1.TenantNetwork, choice string) {
	var fits func(v1alpha1.TenantNetwork) bool
	switch {
	case pool.Bridge != "" || pool.VLAN != 0:
		choice = link(pool.Bridge, pool.VLAN)
		fits = func(n v1alpha1.TenantNetwork) bool {
			return n.VLAN == pool.VLAN && (pool.Bridge == "" || n.Bridge == pool.Bridge)
		}
	case name != "":
		choice = fmt.Sprintf("network %q", name)
		fits = func(n v1alpha1.TenantNetwork) bool { return n.Name == name }
	default:
		return granted, ""
	}
	return slices.DeleteFunc(slices.Clone(granted), func(n v1alpha1.TenantNetwork) bool { return !fits(n) }), choice
}

// holds reports whether the network's grant covers every one of the addresses that a guest could get.
func holds(network v1alpha1.TenantNetwork, addresses []string) bool {
	granted, err := ipam.ParseRanges(network.Addresses)
	if err != nil {
		return false
	}
	wanted, _, err := ipam.Usable(v1alpha1.Addressing{Addresses: addresses, Prefix: network.Prefix, Gateway: network.Gateway})
	return err == nil && !slices.ContainsFunc(wanted.Ranges(), func(r netipx.IPRange) bool { return !granted.ContainsRange(r) })
}

func describe(networks []v1alpha1.TenantNetwork) string {
	texts := make([]string, len(networks))
	for i, n := range networks {
		texts[i] = fmt.Sprintf("%s (%s, %s)", n.Name, link(n.Bridge, n.VLAN), strings.Join(n.Addresses, " "))
	}
	return strings.Join(texts, ", ")
}

func link(bridge string, vlan int32) string {
	switch {
	case bridge == "":
		return fmt.Sprintf("VLAN %d", vlan)
	case vlan == 0:
		return fmt.Sprintf("bridge %s untagged", bridge)
	}
	return fmt.Sprintf("bridge %s VLAN %d", bridge, vlan)
}
