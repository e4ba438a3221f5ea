package gateway

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/ipam"
)

const (
	defaultCores     = 1
	defaultMemoryMiB = 768
	// diskSize has room for Debian, and for two copies of the program beside the archive of one.
	diskSize = "4Gi"
)

// reach is where gateways find the management plane, and where that listens for them.
type reach struct {
	endpoint string
	listen   netip.AddrPort
}

func (p *pass) findReach(way Way) (reach, error) {
	if endpoint := way.Egress.ManagementEndpoint; endpoint != "" {
		return reach{endpoint, netip.AddrPortFrom(netip.IPv4Unspecified(), v1alpha1.GatewayPort)}, nil
	}
	address, err := netip.ParseAddr(p.site.Spec.ControlPlaneAddress)
	if err != nil || !address.Is4() {
		return reach{}, condition.Blocked("NoEndpoint", "gateways have no IPv4 address to reach Moorage at; ask the operator to set the site's spec.controlPlaneAddress or the zone's spec.egress.managementEndpoint")
	}
	at := netip.AddrPortFrom(address, v1alpha1.GatewayPort)
	return reach{at.String(), at}, nil
}

// plan is what a VPC's gateways should be made from.
type plan struct {
	Way
	reach
	subnets  []v1alpha1.ProxmoxNetwork
	replicas int
}

// chooseSubnets leaves out a subnet that is stuck, so that it holds up no other, unless gateways are on it already.
func (p *pass) chooseSubnets() (subnets []v1alpha1.ProxmoxNetwork, _ error) {
	for _, subnet := range p.vpc.Spec.Subnets {
		made := slices.ContainsFunc(p.networks, func(n v1alpha1.ProxmoxNetwork) bool { return n.Spec.Subnet == subnet.Name })
		if subnet.Proxmox != nil && !made && !condition.BlockedAsIs(p.vpc) {
			return nil, waitingForSubnet(subnet.Name)
		}
	}
	for _, n := range p.undeletedNetworks() {
		attached := slices.ContainsFunc(p.members, func(m *member) bool { return m.on(n.Name) })
		switch problem := condition.Of(&n); {
		case problem == nil, attached && n.Status.VLAN != 0:
			subnets = append(subnets, n)
		case problem.Progress, attached:
			return nil, waitingForSubnet(n.Spec.Subnet)
		}
	}
	if len(subnets) == 0 {
		return nil, condition.Waiting("WaitingForSubnets", "waiting for a subnet to get its VLAN")
	}
	return subnets, nil
}

func waitingForSubnet(name string) error {
	return condition.Waiting("WaitingForSubnets", "waiting for subnet %s to get its VLAN", name)
}

// checkOverlaps refuses what one routing table cannot tell apart.
func (pl plan) checkOverlaps(controlPlaneAddress string) error {
	type block struct {
		name   string
		prefix netip.Prefix
	}
	_, uplink, _ := ipam.Usable(pl.Uplink.Addressing) // WayOut has checked it.
	taken := []block{{fmt.Sprintf("network %s (%s), which the gateways lead to", pl.Uplink.Name, uplink), uplink}}
	endpoint, _ := netip.ParseAddrPort(pl.endpoint) // It may be a name.
	controlPlanes, _ := netip.ParseAddr(controlPlaneAddress)
	for _, address := range []netip.Addr{endpoint.Addr(), controlPlanes} {
		taken = append(taken, block{"Moorage's own address " + address.String(), netip.PrefixFrom(address, address.BitLen())})
	}
	for _, n := range pl.subnets {
		if n.Spec.Zone != pl.subnets[0].Spec.Zone {
			return condition.Blocked("SeveralZones", "subnets %s and %s are in different zones; make a VPC for each zone", pl.subnets[0].Spec.Subnet, n.Spec.Subnet)
		}
		own := block{fmt.Sprintf("subnet %s (%s)", n.Spec.Subnet, n.Router().Masked()), n.Router().Masked()}
		if i := slices.IndexFunc(taken, func(b block) bool { return b.prefix.Overlaps(own.prefix) }); i >= 0 {
			return condition.Blocked("SubnetOverlap", "%s overlaps %s; remove it, and add one with another cidr", own.name, taken[i].name)
		}
		taken = append(taken, own)
	}
	return nil
}

// revision changes with whatever a running gateway cannot take on. Changing how it is made would replace them all.
func (pl plan) revision(ca authority) string {
	sum := sha256.New()
	e, up := pl.Egress, pl.Uplink
	_, _ = fmt.Fprintln(sum, e.Image, e.Cores, e.MemoryMiB, pl.endpoint, string(ca.Cert), up.Name, up.Bridge, up.VLAN, up.MTU, up.Prefix, up.Gateway)
	for _, n := range pl.subnets {
		_, _ = fmt.Fprintln(sum, n.Name, n.Status.MTU)
	}
	return fmt.Sprintf("%.5x", sum.Sum(nil))
}

func (pl plan) machineConfig() v1alpha1.MachineConfig {
	config := v1alpha1.MachineConfig{
		Image: v1alpha1.ImageSelector{Name: pl.Egress.Image}, DiskSize: new(resource.MustParse(diskSize)),
		Cores: cmp.Or(pl.Egress.Cores, defaultCores), MemoryMiB: cmp.Or(pl.Egress.MemoryMiB, defaultMemoryMiB),
		NICs: []v1alpha1.NIC{{Network: pl.Uplink.Name, IPv6: "None"}},
	}
	for _, n := range pl.subnets {
		config.NICs = append(config.NICs, v1alpha1.NIC{Network: n.Name, NoDefaultRoute: true})
	}
	return config
}

func (p *pass) plan(ctx context.Context, ca authority) (pl plan, err error) {
	subnets, waiting := p.chooseSubnets()
	pl.subnets, pl.replicas = subnets, int(p.vpc.Spec.Egress.Gateways())
	if len(p.networks) == 0 {
		return pl, waiting
	}
	if pl.Way, err = WayOut(ctx, p.Client, p.tenant, slices.Concat(subnets, p.networks)[0].Spec.Zone); err != nil {
		return pl, err
	}
	if pl.reach, err = p.findReach(pl.Way); err != nil {
		return pl, err
	}
	if err := p.server.listen(ctx, pl.listen, ca); err != nil {
		return pl, condition.Blocked("CannotListen", "Moorage cannot wait for gateways (%v); the operator must free that port", err).Polled()
	}
	return pl, cmp.Or(waiting, pl.checkOverlaps(p.site.Spec.ControlPlaneAddress))
}
