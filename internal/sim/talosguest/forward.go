package talosguest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
)

// forward leads from an address of the guest's to the API server, until ctx ends.
func (p *controlPlane) forward(ctx context.Context, address netip.Addr) {
	p.retry(ctx, "serving the Kubernetes API", func() error {
		listener, err := listen(ctx, address, apiServerPort)
		if err != nil {
			return err
		}
		defer func() { _ = listener.Close() }()
		defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
		for {
			near, err := listener.Accept()
			if err != nil {
				return err
			}
			go p.relay(ctx, near)
		}
	})
}

func listen(ctx context.Context, address netip.Addr, port uint16) (net.Listener, error) {
	if !address.IsLoopback() {
		return nil, fmt.Errorf("%s is not a loopback address", address)
	}
	return new(net.ListenConfig).Listen(ctx, "tcp", netip.AddrPortFrom(address, port).String())
}

func (p *controlPlane) relay(ctx context.Context, near net.Conn) {
	defer func() { _ = near.Close() }()
	far, err := p.dialLoopback(ctx, cmp.Or(p.api(), &apiServer{}).address)
	if err != nil {
		return
	}
	defer context.AfterFunc(ctx, func() { _ = far.Close() })()
	go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
	_, _ = io.Copy(near, far)
}
