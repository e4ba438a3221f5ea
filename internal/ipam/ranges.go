// Package ipam gives out addresses: it makes AddressPool a Cluster API IPAM provider.
package ipam

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"go4.org/netipx"

	"moorage.dev/moorage/api/v1alpha1"
)

// ParseRanges returns the union of addresses, first-last ranges and CIDRs, of either family.
func ParseRanges(ranges []string) (*netipx.IPSet, error) {
	var set netipx.IPSetBuilder
	for _, text := range ranges {
		parsed, err := parseRange(text)
		if err != nil {
			return nil, err
		}
		set.AddRange(parsed)
	}
	return set.IPSet()
}

func parseRange(text string) (netipx.IPRange, error) {
	if strings.Contains(text, "/") {
		return parseCIDR(text)
	}
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, firstOK := parseAddr(from)
	last, lastOK := parseAddr(to)
	switch {
	case !firstOK || !lastOK:
		return netipx.IPRange{}, malformed(text)
	case first.Is4() != last.Is4():
		return netipx.IPRange{}, fmt.Errorf("range %s-%s mixes IPv4 and IPv6; use one family", first, last)
	case last.Less(first):
		return netipx.IPRange{}, fmt.Errorf("range %s-%s runs backwards; write %[2]s-%[1]s", first, last)
	}
	return netipx.IPRangeFrom(first, last), nil
}

func parseCIDR(text string) (netipx.IPRange, error) {
	prefix, err := netip.ParsePrefix(strings.TrimSpace(text))
	if err != nil || prefix.Addr().Is4In6() {
		return netipx.IPRange{}, malformed(text)
	}
	// 192.0.2.10/24 often means one address, and reading it as the subnet would give away its neighbours.
	if prefix != prefix.Masked() {
		return netipx.IPRange{}, fmt.Errorf("%s is not the start of its block; write %s for the whole block or %s for one address",
			prefix, prefix.Masked(), prefix.Addr())
	}
	return netipx.RangeOfPrefix(prefix), nil
}

// parseAddr refuses zones and IPv4-mapped forms, which would be second names for one address.
func parseAddr(text string) (netip.Addr, bool) {
	addr, err := netip.ParseAddr(strings.TrimSpace(text))
	return addr, err == nil && addr.Zone() == "" && !addr.Is4In6()
}

func malformed(text string) error {
	return fmt.Errorf("cannot read %.100q; write an address, a range such as 192.0.2.10-192.0.2.50, or a CIDR", text)
}

// Usable returns the addresses that guests may have, and their subnet. It leaves out the gateway and the subnet's
// network and broadcast addresses, and fails if that leaves none.
func Usable(a v1alpha1.Addressing) (*netipx.IPSet, netip.Prefix, error) {
	listed, err := ParseRanges(a.Addresses)
	if err != nil {
		return nil, netip.Prefix{}, err
	}
	subnet, err := subnetOf(listed.Ranges(), int(a.Prefix))
	if err != nil {
		return nil, netip.Prefix{}, err
	}
	reserved, err := reservedIn(subnet, a.Gateway)
	if err != nil {
		return nil, netip.Prefix{}, err
	}
	usable := without(listed, setOf(reserved...))
	if isEmpty(usable) {
		return nil, netip.Prefix{}, fmt.Errorf("addresses hold only the gateway or the network or broadcast address of %s; add others", subnet)
	}
	return usable, subnet, nil
}

func subnetOf(sorted []netipx.IPRange, bits int) (netip.Prefix, error) {
	if len(sorted) == 0 {
		return netip.Prefix{}, errors.New("addresses are empty; add a range such as 192.0.2.10-192.0.2.50")
	}
	first, last := sorted[0].From(), sorted[len(sorted)-1].To()
	subnet := netip.PrefixFrom(first, bits).Masked()
	switch {
	case first.Is4() != last.Is4():
		return netip.Prefix{}, errors.New("addresses mix IPv4 and IPv6; use one pool or network for each family")
	case bits < 1 || !subnet.IsValid():
		return netip.Prefix{}, fmt.Errorf("prefix %d does not suit %s; use one from 1 to %d", bits, first, first.BitLen())
	case !subnet.Contains(last):
		return netip.Prefix{}, fmt.Errorf("%s is outside %s, the subnet of %s; correct the prefix or keep the addresses within one subnet",
			last, subnet, first)
	}
	return subnet, nil
}

func reservedIn(subnet netip.Prefix, gateway string) ([]netip.Addr, error) {
	var reserved []netip.Addr
	// A subnet of one or two addresses has neither (RFC 3021, RFC 6164), and IPv6 has no broadcast.
	if network := subnet.Addr(); network.BitLen()-subnet.Bits() > 1 {
		reserved = append(reserved, network)
		if network.Is4() {
			reserved = append(reserved, netipx.PrefixLastIP(subnet))
		}
	}
	if gateway == "" {
		return reserved, nil
	}
	router, ok := parseAddr(gateway)
	switch {
	case !ok:
		return nil, fmt.Errorf("cannot read gateway %.100q; write one address in %s", gateway, subnet)
	case !subnet.Contains(router):
		return nil, fmt.Errorf("gateway %s is outside the addresses' subnet %s; correct the gateway or the prefix", router, subnet)
	}
	return append(reserved, router), nil
}
