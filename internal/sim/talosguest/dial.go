package talosguest

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"
)

// resolve knows no DNS: only addresses, and the configuration's host entries.
func (g *guest) resolve(host string) (netip.Addr, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap(), nil
	}
	if address, ok := g.config.hostEntry(host); ok {
		return address.Unmap(), nil
	}
	return netip.Addr{}, fmt.Errorf("cannot resolve %s: it is not in extraHostEntries, and DNS is not simulated", host)
}

// dial is a guest's only way out.
func (g *guest) dial(ctx context.Context, hostPort string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	address, err := g.resolve(host)
	if err != nil {
		return nil, err
	}
	target, err := netip.ParseAddrPort(net.JoinHostPort(address.String(), port))
	if err != nil {
		return nil, err
	}
	if g.dialAddress != nil {
		return g.dialAddress(ctx, target)
	}
	return g.dialLoopback(ctx, target)
}

// dialLoopback calls from the guest's own address, if that is a loopback one.
func (g *guest) dialLoopback(ctx context.Context, target netip.AddrPort) (net.Conn, error) {
	if !target.Addr().IsLoopback() {
		return nil, fmt.Errorf("no route to %s: a simulated guest reaches loopback addresses only", target.Addr())
	}
	dialer := net.Dialer{Timeout: 10 * time.Second}
	if i := slices.IndexFunc(g.network.addresses, func(a netip.Addr) bool { return a.IsLoopback() && a.Is4() == target.Addr().Is4() }); i >= 0 {
		dialer.LocalAddr = &net.TCPAddr{IP: g.network.addresses[i].AsSlice()}
	}
	return dialer.DialContext(ctx, "tcp", target.String())
}
