package apps

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/kubeovn"
)

// inKubeOVN returns what Kube-OVN is to have. A VLAN that is going stays there as long as guests keep it.
func (s *vpcState) inKubeOVN() kubeovn.VPC {
	v := kubeovn.VPC{Namespace: s.vpc.Namespace, Name: s.vpc.Name}
	if !s.kubeOVN {
		return v
	}
	for name, n := range s.networks {
		// After a restore the VLAN is unconfirmed for a moment, in which the pods must not lose their subnet.
		held := n.Status.VLAN != 0 || controllerutil.ContainsFinalizer(n, kubeovn.Finalizer)
		if zone := s.zone(n.Spec.Zone); zone != nil && zone.Spec.ProviderNetwork != "" && held && !deleting(n) {
			v.Subnets = append(v.Subnets, kubeovn.Subnet{
				Name: name, CIDR: n.Router(), Provider: zone.Spec.ProviderNetwork, VLAN: n.Status.VLAN, MTU: n.Status.MTU, Gateway: n.Spec.Gateway, Guests: n.Spec.Addresses,
			})
		}
	}
	for _, subnet := range s.vpc.Spec.Subnets {
		if subnet.Proxmox == nil && subnet.CIDR != "" && s.networks[subnet.Name] == nil && !deleting(s.vpc) {
			v.Subnets = append(v.Subnets, kubeovn.Subnet{Name: subnet.Name, CIDR: cidrOf(subnet), Allow: subnet.AllowSubnets})
		}
	}
	slices.SortFunc(v.Subnets, func(a, b kubeovn.Subnet) int { return cmp.Compare(a.Name, b.Name) })
	for _, route := range s.vpc.Spec.Routes {
		if hop := nextHop(s.vpc, route); hop != nil && hop.Proxmox == nil {
			v.Routes = append(v.Routes, kubeovn.Route{CIDR: route.CIDR, NextHop: route.NextHopIP})
		}
	}
	return v
}

// nextHop returns the subnet that a route leads into, or nil.
func nextHop(vpc *appsv1.VirtualPrivateCloud, route appsv1.Route) *appsv1.Subnet {
	hop, _ := netip.ParseAddr(route.NextHopIP) // The schema has checked it.
	if i := slices.IndexFunc(vpc.Spec.Subnets, func(subnet appsv1.Subnet) bool { return cidrOf(subnet).Contains(hop) }); i >= 0 {
		return &vpc.Spec.Subnets[i]
	}
	return nil
}

// mirror keeps the VPC's objects in Kube-OVN. A network is held from before its first such object until after its last.
func (r *VPCReconciler) mirror(ctx context.Context, s *vpcState) error {
	v := s.inKubeOVN()
	var left map[string]bool
	var leaving error
	if s.kubeOVN {
		var err error
		if left, leaving, err = kubeovn.Prune(ctx, r.Client, v); err != nil {
			return err
		}
	}
	for name, n := range s.networks {
		err := condition.Save(ctx, r.Client, n, func() {
			if slices.ContainsFunc(v.Subnets, func(subnet kubeovn.Subnet) bool { return subnet.Name == name }) {
				controllerutil.AddFinalizer(n, kubeovn.Finalizer)
			} else if !left[v.SubnetID(name)] {
				controllerutil.RemoveFinalizer(n, kubeovn.Finalizer)
			}
		})
		if err != nil {
			return err
		}
	}
	v.Subnets = slices.DeleteFunc(v.Subnets, func(subnet kubeovn.Subnet) bool { return subnet.Provider != "" && subnet.VLAN == 0 })
	return worst(leaving, kubeovn.Apply(ctx, r.Client, v))
}
