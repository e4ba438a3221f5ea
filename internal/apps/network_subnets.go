package apps

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// firstNetwork is what a pool's first NIC names. Any choice of the pool's own replaces the cluster's.
func firstNetwork(cluster *appsv1.Kubernetes, pool appsv1.PoolNetwork) appsv1.Network {
	if pool.Network != (appsv1.Network{}) || pool.Bridge != "" || pool.VLAN != 0 {
		return pool.Network
	}
	return cluster.Spec.Proxmox.Network
}

// furtherNICs are in the order of their numbers.
func furtherNICs(additional []appsv1.AdditionalNetwork) []v1alpha1.NIC {
	var nics []v1alpha1.NIC
	for _, nic := range slices.SortedFunc(slices.Values(additional), func(a, b appsv1.AdditionalNetwork) int {
		return cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	}) {
		nics = append(nics, v1alpha1.NIC{Network: v1alpha1.SubnetNetwork(nic.VPC, nic.Subnet), MTU: nic.MTU})
	}
	return nics
}

// checkNetworks says why machines cannot be made on what a cluster and a pool name. It returns the first NIC's VPC if
// that NIC depends on its gateways.
func (g *grant) checkNetworks(ctx context.Context, c client.Reader, cluster *appsv1.Kubernetes, pool appsv1.PoolProxmox) (*appsv1.VirtualPrivateCloud, error) {
	routed, err := g.checkFirst(ctx, c, firstNetwork(cluster, pool.Network))
	var problems []error
	if err != nil {
		problems = append(problems, fmt.Errorf("proxmox.network: %w", err))
	}
	for _, nic := range pool.AdditionalNetworks {
		vpc, _, err := readSubnet(ctx, c, g.tenant.Name, nic.VPC, nic.Subnet)
		if err == nil {
			err = subnetProblem(ctx, c, vpc, nic.Subnet)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("proxmox.additionalNetworks %s: %w", nic.Name, err))
		}
	}
	return routed, worst(problems...)
}

func (g *grant) checkFirst(ctx context.Context, c client.Reader, first appsv1.Network) (*appsv1.VirtualPrivateCloud, error) {
	if first.VPC == "" {
		return nil, namedProblem(ctx, c, client.ObjectKey{Namespace: g.tenant.Name, Name: first.Name})
	}
	vpc, subnet, err := readSubnet(ctx, c, g.tenant.Name, first.VPC, first.Subnet)
	if err != nil {
		return nil, err
	}
	if address, err := netip.ParseAddr(g.site.Spec.ControlPlaneAddress); err == nil && cidrOf(*subnet).Contains(address) {
		return nil, condition.Blocked("NoRoute", "subnet %s of VPC %s contains the control plane's address %s, which workers there would look for on their own VLAN; use a subnet with another cidr",
			first.Subnet, first.VPC, address)
	}
	if !vpc.Spec.Egress.Enabled {
		return nil, condition.Blocked("NoRoute", "workers on subnet %s would have no way to their control plane; set egress.enabled on VPC %s, or use the subnet in additionalNetworks only",
			first.Subnet, first.VPC)
	}
	return vpc, subnetProblem(ctx, c, vpc, first.Subnet)
}

// namedProblem has none with a name that no zone gives: that must be one of the tenant's own, which attach checks.
func namedProblem(ctx context.Context, c client.Reader, key client.ObjectKey) error {
	if key.Name == "" {
		return nil
	}
	named := &v1alpha1.ProxmoxNetwork{}
	if err := c.Get(ctx, key, named); err != nil {
		return client.IgnoreNotFound(err)
	}
	return condition.Needs("ProxmoxNetwork", named)
}

func readSubnet(ctx context.Context, c client.Reader, namespace, vpcName, subnetName string) (*appsv1.VirtualPrivateCloud, *appsv1.Subnet, error) {
	vpc := &appsv1.VirtualPrivateCloud{}
	if err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: vpcName}, vpc); apierrors.IsNotFound(err) {
		return nil, nil, condition.Blocked("SubnetNotFound", "there is no VirtualPrivateCloud %s in this namespace; create it, or correct vpc", vpcName)
	} else if err != nil {
		return nil, nil, err
	}
	subnet := subnetNamed(vpc, subnetName)
	switch {
	case deleting(vpc):
		return nil, nil, condition.Blocked("SubnetNotFound", "VPC %s is being deleted; choose another network", vpcName)
	case subnet == nil:
		names := make([]string, len(vpc.Spec.Subnets))
		for i, other := range vpc.Spec.Subnets {
			names[i] = other.Name
		}
		return nil, nil, condition.Blocked("SubnetNotFound", "VPC %s has no subnet %s; add it, or use one of: %s", vpcName, subnetName, condition.List(names))
	case subnet.Proxmox == nil:
		return nil, nil, condition.Blocked("NotVLANBacked", "subnet %s of VPC %s is an overlay, which guests cannot join; use one that has a proxmox key", subnetName, vpcName)
	}
	return vpc, subnet, nil
}

func subnetProblem(ctx context.Context, c client.Reader, vpc *appsv1.VirtualPrivateCloud, subnet string) error {
	n := &v1alpha1.ProxmoxNetwork{ObjectMeta: metav1.ObjectMeta{Namespace: vpc.Namespace, Name: v1alpha1.SubnetNetwork(vpc.Name, subnet)}}
	err := c.Get(ctx, client.ObjectKeyFromObject(n), n)
	if apierrors.IsNotFound(err) {
		return worst(blocking(needs(vpc)), pending(n))
	}
	return cmp.Or(err, condition.Needs("ProxmoxNetwork", n))
}
