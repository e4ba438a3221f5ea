package lab

import (
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
)

// Zone returns a zone on the VLAN-aware bridge, not yet created.
func (l *Lab) Zone(vlanRanges ...string) *v1alpha1.ProxmoxNetworkZone {
	return &v1alpha1.ProxmoxNetworkZone{ObjectMeta: l.clusterScoped(), Spec: v1alpha1.ProxmoxNetworkZoneSpec{Site: l.Name, Bridge: "vmbr1", VLANRanges: vlanRanges}}
}

// VPC returns one whose subnets are VLANs with 10.0.0.0/24, 10.0.1.0/24 and so on, not yet created.
func (l *Lab) VPC(name string, subnets ...string) *appsv1.VirtualPrivateCloud {
	vpc := &appsv1.VirtualPrivateCloud{ObjectMeta: l.Named(name)}
	for i, subnet := range subnets {
		vpc.Spec.Subnets = append(vpc.Spec.Subnets, appsv1.Subnet{Name: subnet, CIDR: fmt.Sprintf("10.0.%d.0/24", i), Proxmox: &appsv1.SubnetProxmox{}})
	}
	return vpc
}

// Network returns the ProxmoxNetwork of a subnet, not yet read.
func (l *Lab) Network(vpc, subnet string) *v1alpha1.ProxmoxNetwork {
	return &v1alpha1.ProxmoxNetwork{ObjectMeta: l.Named(v1alpha1.SubnetNetwork(vpc, subnet))}
}

// Filtered returns nil if a VM's firewall is on, blocks no port, and keeps net0 to just these addresses.
func (l *Lab) Filtered(vmPath string, want ...string) error {
	var entries []struct{ CIDR string }
	var options struct {
		Enable   int
		PolicyIn string `json:"policy_in"`
	}
	for path, into := range map[string]any{"/ipset/ipfilter-net0": &entries, "/options": &options} {
		answer, err := l.Sim.Do("GET", vmPath+"/firewall"+path, nil)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(answer, into); err != nil {
			return err
		}
	}
	var got []string
	for _, entry := range entries {
		got = append(got, entry.CIDR)
	}
	if slices.Sort(got); !slices.Equal(got, want) || options.Enable != 1 || options.PolicyIn != "ACCEPT" {
		return fmt.Errorf("the firewall has %+v and %q, not %q", options, got, want)
	}
	return nil
}
