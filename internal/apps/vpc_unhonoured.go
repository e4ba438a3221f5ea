package apps

import "strings"

var vpcGaps = []gap{
	{why: "nothing is routed between VPCs", fields: paths("peers")},
	{why: "gateways take their addresses from the subnets themselves", fields: paths("egress.internalCidr")},
}

// unserved is unhonoured for the items of lists, which depend on Kube-OVN. policies/vpc-subnets.yaml warns of the same.
func (s *vpcState) unserved() []string {
	var overlays, routes []string
	for _, subnet := range s.vpc.Spec.Subnets {
		if subnet.Proxmox == nil && (!s.kubeOVN || subnet.CIDR == "") {
			overlays = append(overlays, subnet.Name)
		}
	}
	for _, route := range s.vpc.Spec.Routes {
		hop := nextHop(s.vpc, route)
		if hop == nil || hop.Proxmox == nil && !s.kubeOVN || hop.Proxmox != nil && !s.vpc.Spec.Egress.Enabled {
			routes = append(routes, route.CIDR)
		}
	}
	var sentences []string
	if overlays != nil {
		sentences = append(sentences, "spec.subnets "+strings.Join(overlays, ", ")+" not honoured: a subnet without a proxmox key needs Kube-OVN and a cidr")
	}
	if routes != nil {
		sentences = append(sentences, "spec.routes to "+strings.Join(routes, ", ")+" not honoured: a next hop needs egress on a VLAN, or Kube-OVN on an overlay")
	}
	return sentences
}
