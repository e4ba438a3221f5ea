// Package tcp tries ports, and shares one fairly between callers that do not trust each other.
package tcp

import (
	"context"
	"net"
	"net/netip"
	"time"
)

// TryListen returns why this machine could not listen at an address just now.
func TryListen(ctx context.Context, address netip.Addr, port uint16) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", netip.AddrPortFrom(address, port).String())
	if err != nil {
		return err
	}
	return listener.Close()
}

// TryDial returns why nothing answers at a host and port in time.
func TryDial(ctx context.Context, address string, timeout time.Duration) error {
	connection, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", address)
	if err == nil {
		_ = connection.Close()
	}
	return err
}
