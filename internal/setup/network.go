package setup

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"go4.org/netipx"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/proxmox"
)

func (r Request) describesNetwork() bool {
	return cmp.Or(r.Bridge, r.VLAN, r.Addresses, r.Prefix, r.Gateway, r.DNS, r.LoadBalancerAddresses) != ""
}

// network completes n, which is blank but for its name unless an earlier setup made it.
func (i *interview) network(n *v1alpha1.TenantNetwork, controlPlane string) error {
	earlier := Request{}
	if n.Bridge != "" {
		earlier = Request{
			Bridge: n.Bridge, VLAN: fmt.Sprint(n.VLAN), Addresses: strings.Join(n.Addresses, ","),
			Prefix: fmt.Sprint(n.Prefix), Gateway: cmp.Or(n.Gateway, none), DNS: cmp.Or(strings.Join(n.DNSServers, ","), none),
			LoadBalancerAddresses: cmp.Or(strings.Join(n.LoadBalancerAddresses, ","), none),
		}
	}
	r := i.request
	if err := i.link(n, cmp.Or(r.Bridge, earlier.Bridge), cmp.Or(r.VLAN, earlier.VLAN)); err != nil {
		return err
	}
	if err := i.addresses(n, cmp.Or(r.Addresses, earlier.Addresses), controlPlane); err != nil {
		return err
	}
	if err := i.subnet(n, cmp.Or(r.Prefix, earlier.Prefix), cmp.Or(r.Gateway, earlier.Gateway)); err != nil {
		return err
	}
	if err := i.dns(n, cmp.Or(r.DNS, earlier.DNS)); err != nil {
		return err
	}
	return i.loadBalancers(n, cmp.Or(r.LoadBalancerAddresses, earlier.LoadBalancerAddresses), controlPlane)
}

func (i *interview) link(n *v1alpha1.TenantNetwork, bridge, vlan string) error {
	names := i.survey.bridges.Names(i.survey.hosts)
	q := Question{Flag: "bridge", Text: "Bridge for the guests (" + condition.List(names) + ")"}
	if len(names) > 0 {
		q.Proposal = names[0]
	}
	err := i.settle(bridge, q, func(name string) error {
		if !slices.Contains(names, name) {
			return fmt.Errorf("no host has a bridge %q; use one of: %s", name, condition.List(names))
		}
		n.Bridge = name
		return nil
	})
	if err != nil {
		return err
	}
	bridges, _ := i.survey.bridges.Named(n.Bridge, i.survey.hosts)
	needsTag := slices.ContainsFunc(bridges, proxmox.Bridge.CarriesVLANs)
	q = Question{Flag: "vlan", Text: "VLAN (0 for untagged)", Proposal: "0"}
	if needsTag {
		q = Question{Flag: "vlan", Text: "VLAN on the VLAN-aware bridge " + n.Bridge}
	}
	return i.settle(vlan, q, func(text string) error {
		tag, err := strconv.ParseUint(text, 10, 16)
		switch {
		case err != nil || tag > 4094:
			return fmt.Errorf("%q is not a VLAN from 1 to 4094, or 0 for untagged", text)
		case tag == 0 && needsTag:
			return fmt.Errorf("%s is VLAN-aware, so an untagged guest would see every VLAN; give the guests a VLAN", n.Bridge)
		}
		n.VLAN = int32(tag)
		return nil
	})
}

// inUse says whose each address is that setup knows of.
func (i *interview) inUse(controlPlane string) map[string]string {
	inUse := map[string]string{controlPlane: "this machine"}
	for _, endpoint := range i.request.Endpoints {
		if u, err := proxmox.ParseEndpoint(endpoint); err == nil {
			inUse[u.Hostname()] = "Proxmox"
		}
	}
	for _, host := range i.survey.hosts {
		for _, bridge := range i.survey.bridges[host] {
			if address, _, ok := strings.Cut(bridge.CIDR, "/"); ok {
				inUse[address] = "host " + host
			}
		}
	}
	return inUse
}

func (i *interview) addresses(n *v1alpha1.TenantNetwork, given, controlPlane string) error {
	q := Question{Flag: "addresses", Text: "Addresses that nothing else uses, such as 192.0.2.100-192.0.2.199"}
	return i.settle(given, q, func(text string) error {
		n.Addresses = list(text)
		_, err := i.vacant(n, text, i.inUse(controlPlane))
		return err
	})
}

func (i *interview) loadBalancers(n *v1alpha1.TenantNetwork, given, controlPlane string) error {
	inUse := i.inUse(controlPlane)
	for _, server := range n.DNSServers {
		inUse[server] = "a DNS server"
	}
	q := Question{Flag: "load-balancer-addresses", Text: "Further addresses in that subnet, for Services of type LoadBalancer", Proposal: none}
	return i.settle(given, q, func(text string) error {
		if n.LoadBalancerAddresses = nil; text == none {
			return nil
		}
		set, err := i.vacant(n, text, inUse)
		if err != nil {
			return err
		}
		guests, subnet, _ := ipam.Usable(n.Addressing) // Checked when the subnet was settled.
		if guests.Overlaps(set) {
			return fmt.Errorf("%s overlaps the guests' addresses; choose others, or narrow --addresses", text)
		}
		n.LoadBalancerAddresses = list(text)
		if _, own, err := ipam.Usable(v1alpha1.Addressing{Addresses: n.LoadBalancerAddresses, Prefix: n.Prefix, Gateway: n.Gateway}); err != nil || own != subnet {
			return fmt.Errorf("%s is not a choice of usable addresses in the guests' subnet %s", text, subnet)
		}
		return nil
	})
}

// vacant parses ranges, and refuses them if anything else is known to have one of their addresses.
func (i *interview) vacant(n *v1alpha1.TenantNetwork, ranges string, inUse map[string]string) (*netipx.IPSet, error) {
	set, err := ipam.ParseRanges(list(ranges))
	if err != nil {
		return nil, err
	}
	if len(set.Ranges()) == 0 {
		return nil, fmt.Errorf("%q holds no address", ranges)
	}
	for text, owner := range inUse {
		if address, err := netip.ParseAddr(text); err == nil && set.Contains(address) {
			return nil, fmt.Errorf("%s is the address of %s; leave it out", address, owner)
		}
	}
	return set, i.unshared(n, set)
}

// unshared refuses addresses that another tenant has on the same bridge and VLAN.
func (i *interview) unshared(n *v1alpha1.TenantNetwork, wanted *netipx.IPSet) error {
	for _, other := range i.memory.tenants.Items {
		if other.Name == i.request.Tenant || other.Spec.Site != i.request.Site {
			continue
		}
		for _, theirs := range other.Spec.Networks {
			ranges := slices.Concat(theirs.Addresses, theirs.LoadBalancerAddresses)
			if taken, err := ipam.ParseRanges(ranges); err == nil && theirs.Bridge == n.Bridge && theirs.VLAN == n.VLAN && taken.Overlaps(wanted) {
				return fmt.Errorf("tenant %s has %s on this bridge and VLAN; choose other addresses, or another VLAN", other.Name, strings.Join(ranges, ", "))
			}
		}
	}
	return nil
}

func (i *interview) subnet(n *v1alpha1.TenantNetwork, prefix, gateway string) error {
	hostSubnet, hostGateway := i.hostSubnet(n)
	q := Question{Flag: "prefix", Text: "Length of the subnet's prefix, such as 24"}
	if hostSubnet.IsValid() {
		q.Proposal = strconv.Itoa(hostSubnet.Bits())
	}
	n.Gateway = ""
	err := i.settle(prefix, q, func(text string) error {
		bits, err := strconv.ParseUint(strings.TrimPrefix(text, "/"), 10, 8)
		if err != nil {
			return fmt.Errorf("%q is not a number of bits, such as 24", text)
		}
		n.Prefix = int32(bits)
		_, _, err = ipam.Usable(n.Addressing)
		return err
	})
	if err != nil {
		return err
	}
	return i.settle(gateway, Question{Flag: "gateway", Text: "Gateway", Proposal: hostGateway}, func(text string) error {
		if n.Gateway = text; text == none {
			n.Gateway = ""
		}
		_, _, err := ipam.Usable(n.Addressing)
		return err
	})
}

// hostSubnet returns the hosts' own subnet and gateway, if the guests' addresses are beside theirs.
func (i *interview) hostSubnet(n *v1alpha1.TenantNetwork) (netip.Prefix, string) {
	set, _ := ipam.ParseRanges(n.Addresses) // Checked when they were settled.
	bridges, _ := i.survey.bridges.Named(n.Bridge, i.survey.hosts)
	for _, bridge := range bridges {
		subnet, err := netip.ParsePrefix(bridge.CIDR)
		outside := func(r netipx.IPRange) bool { return !subnet.Contains(r.From()) || !subnet.Contains(r.To()) }
		if err == nil && n.VLAN == 0 && !slices.ContainsFunc(set.Ranges(), outside) {
			return subnet, bridge.Gateway
		}
	}
	return netip.Prefix{}, ""
}

func (i *interview) dns(n *v1alpha1.TenantNetwork, given string) error {
	// A host's own resolver is out of its guests' reach.
	reachable := slices.DeleteFunc(slices.Clone(i.survey.dns), func(text string) bool {
		address, err := netip.ParseAddr(text)
		return err != nil || address.IsLoopback() || address.Zone() != ""
	})
	return i.settle(given, Question{Flag: "dns", Text: "DNS servers", Proposal: strings.Join(reachable, ",")}, func(text string) error {
		if n.DNSServers = list(text); text == none {
			n.DNSServers = nil
		}
		usable, _, _ := ipam.Usable(n.Addressing) // Checked when the subnet was settled.
		for _, server := range n.DNSServers {
			address, err := netip.ParseAddr(server)
			if err != nil {
				return fmt.Errorf("%q is not an IP address", server)
			}
			if usable.Contains(address) {
				return fmt.Errorf("%s is among the guests' addresses; leave it out of --addresses", server)
			}
		}
		return nil
	})
}
