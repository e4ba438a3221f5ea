package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"slices"
	"time"

	"github.com/mdlayher/arp"
	"github.com/vishvananda/netlink"
	"go4.org/netipx"
	"golang.org/x/sys/unix"

	"moorage.dev/moorage/internal/gateway/protocol"
)

const (
	// routeTable has the VPC's routes.
	routeTable = 177
	// leaseSeconds is how long floating addresses outlast a program that has hung or ended, if a peer may take them.
	leaseSeconds = 10
	// leaseAlone is all but for ever. Unlike for ever, it still tells the address from the seed's.
	leaseAlone = 1 << 30
)

var broadcast = net.HardwareAddr{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}

// kernel is the guest's network stack, as one Config sees it.
type kernel struct {
	config *protocol.Config
	// floating has the floating addresses of each interface index.
	floating map[int][]netip.Prefix
	uplink   int
}

// findLinks knows each NIC by its address, since the image chooses the names.
func findLinks(config *protocol.Config) (*kernel, error) {
	addresses, err := netlink.AddrList(nil, netlink.FAMILY_V4)
	if err != nil {
		return nil, err
	}
	k := &kernel{config: config, floating: map[int][]netip.Prefix{}}
	for n, link := range append([]protocol.Link{config.Uplink}, config.Subnets...) {
		i := slices.IndexFunc(addresses, func(a netlink.Addr) bool { return prefixOf(a.IPNet).Addr() == link.Own })
		if i < 0 {
			return nil, fmt.Errorf("no NIC has the address %s", link.Own)
		}
		// As an address alone, it is never the source of the gateway's own connections, and takes no route along.
		k.floating[addresses[i].LinkIndex] = []netip.Prefix{alone(link.Floating.Addr())}
		if n == 0 {
			k.uplink = addresses[i].LinkIndex
		}
	}
	for _, b := range config.Balancers {
		k.floating[k.uplink] = append(k.floating[k.uplink], alone(b.Address))
	}
	return k, nil
}

func alone(address netip.Addr) netip.Prefix { return netip.PrefixFrom(address, address.BitLen()) }

func prefixOf(network *net.IPNet) netip.Prefix {
	prefix, _ := netipx.FromStdIPNet(network)
	return prefix
}

func device(index int) netlink.Link {
	return &netlink.Device{LinkAttrs: netlink.LinkAttrs{Index: index}}
}

// forward turns forwarding on only once the firewall stands.
func (k *kernel) forward() error {
	if err := installFirewall(k.config, k.uplink); err != nil {
		return fmt.Errorf("writing the nftables rules: %w", err)
	}
	settings := [][2]string{
		// HAProxy listens on a standby too.
		{"ip_nonlocal_bind", "1"},
		// The uplink neither answers for the subnets' addresses nor names them.
		{"conf/all/arp_ignore", "1"}, {"conf/all/arp_announce", "2"},
		{"conf/all/accept_redirects", "0"}, {"ip_forward", "1"},
	}
	for _, setting := range settings {
		if err := os.WriteFile("/proc/sys/net/ipv4/"+setting[0], []byte(setting[1]), 0o644); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// route makes the VPC's routes those of the Config.
func (k *kernel) route() error {
	if len(k.config.Routes) > 0 {
		if err := consultRouteTable(); err != nil {
			return fmt.Errorf("adding routing rules: %w", err)
		}
	}
	present, err := netlink.RouteListFiltered(netlink.FAMILY_V4, &netlink.Route{Table: routeTable}, netlink.RT_FILTER_TABLE)
	if err != nil {
		return err
	}
	missing := slices.Clone(k.config.Routes)
	for _, route := range present {
		via, _ := netipx.FromStdIP(route.Gw)
		if i := slices.Index(missing, protocol.Route{To: prefixOf(route.Dst), Via: via}); i >= 0 {
			missing = slices.Delete(missing, i, i+1)
		} else if err := netlink.RouteDel(&route); err != nil {
			return fmt.Errorf("removing the route to %s: %w", route.Dst, err)
		}
	}
	for _, route := range missing {
		err := netlink.RouteReplace(&netlink.Route{Dst: netipx.PrefixIPNet(route.To), Gw: route.Via.AsSlice(), Table: routeTable})
		if err != nil {
			return fmt.Errorf("adding the route to %s through %s: %w", route.To, route.Via, err)
		}
	}
	return nil
}

// consultRouteTable puts the VPC's routes ahead of the default route, for forwarded packets alone: no route that a
// tenant writes may cut the gateway off from the management plane.
func consultRouteTable() error {
	own, attached, vpc := netlink.NewRule(), netlink.NewRule(), netlink.NewRule()
	own.Table, own.IifName = unix.RT_TABLE_MAIN, "lo"
	attached.Table, attached.SuppressPrefixlen = unix.RT_TABLE_MAIN, 0
	vpc.Table = routeTable
	for i, rule := range []*netlink.Rule{own, attached, vpc} {
		// systemd-networkd removes foreign rules when it restarts, but not the kernel's.
		rule.Priority, rule.Family, rule.Protocol = 100+i, netlink.FAMILY_V4, unix.RTPROT_KERNEL
		if err := netlink.RuleAdd(rule); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// carrier fails if a NIC is down or unplugged.
func (k *kernel) carrier() error {
	for index := range k.floating {
		link, err := net.InterfaceByIndex(index)
		if err != nil {
			return err
		}
		if link.Flags&net.FlagRunning == 0 {
			return fmt.Errorf("NIC %s has no link", link.Name)
		}
	}
	return nil
}

// held lists the floating addresses that the guest has, those of earlier Configs included.
func (k *kernel) held() ([]netlink.Addr, error) {
	addresses, err := netlink.AddrList(nil, netlink.FAMILY_V4)
	return slices.DeleteFunc(addresses, func(a netlink.Addr) bool {
		return k.floating[a.LinkIndex] == nil || a.Flags&unix.IFA_F_PERMANENT != 0 || !prefixOf(a.IPNet).IsSingleIP()
	}), err
}

func (k *kernel) holding() bool {
	held, _ := k.held()
	return len(held) > 0
}

// hold takes or renews the floating addresses, or gives them up. It reports whether it took a new one.
func (k *kernel) hold(hold bool) (gained bool, _ error) {
	held, err := k.held()
	if err != nil {
		return false, err
	}
	lease := leaseAlone
	if len(k.config.Peers) > 0 {
		lease = leaseSeconds
	}
	left := map[netip.Prefix]int{}
	for _, address := range held {
		if prefix := prefixOf(address.IPNet); hold && slices.Contains(k.floating[address.LinkIndex], prefix) {
			left[prefix] = address.ValidLft
		} else if err := netlink.AddrDel(device(address.LinkIndex), &address); err != nil {
			return false, fmt.Errorf("giving up %s: %w", address.IP, err)
		}
	}
	if !hold {
		return false, nil
	}
	for index, prefixes := range k.floating {
		for _, prefix := range prefixes {
			seconds, had := left[prefix]
			if had && seconds <= lease && seconds > lease-3 {
				continue
			}
			gained = gained || !had
			if err := netlink.AddrReplace(device(index), &netlink.Addr{IPNet: netipx.PrefixIPNet(prefix), ValidLft: lease, PreferedLft: lease}); err != nil {
				return gained, fmt.Errorf("taking %s: %w", prefix.Addr(), err)
			}
		}
	}
	return gained, nil
}

// announce tells the neighbours, by gratuitous ARP, that the floating addresses are here.
func (k *kernel) announce() (err error) {
	for index, prefixes := range k.floating {
		err = errors.Join(err, announceOn(index, prefixes))
	}
	return err
}

func announceOn(index int, prefixes []netip.Prefix) error {
	link, err := net.InterfaceByIndex(index)
	if err != nil {
		return err
	}
	client, err := arp.Dial(link)
	if err != nil {
		return err
	}
	// Closing a packet socket waits for the kernel, which would delay the next beat.
	defer func() { go func() { _ = client.Close() }() }()
	if err := client.SetWriteDeadline(time.Now().Add(beatInterval)); err != nil {
		return err
	}
	for _, prefix := range prefixes {
		packet, err := arp.NewPacket(arp.OperationRequest, link.HardwareAddr, prefix.Addr(), broadcast, prefix.Addr())
		if err != nil {
			return err
		}
		if err := client.WriteTo(packet, broadcast); err != nil {
			return err
		}
	}
	return nil
}
