package controlplane

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"syscall"

	"github.com/google/uuid"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// API servers get their ports from a range that is easy to open in a firewall, and below those that Linux gives to
// outgoing connections.
const (
	firstPort = 17000
	portCount = 1000
)

// allocate saves the finalizer, id and port before anything is made that depends on them.
func (r *Reconciler) allocate(ctx context.Context, s *scope) error {
	spec := &s.plane.Spec
	port := spec.Port
	if port == 0 {
		r.allocating.Lock()
		defer r.allocating.Unlock()
		var err error
		if port, err = r.freePort(ctx, spec.Address); err != nil {
			return err
		}
	}
	return condition.Save(ctx, r.client, s.plane, func() {
		controllerutil.AddFinalizer(s.plane, v1alpha1.Finalizer)
		spec.Port = port
		if spec.ID == "" {
			spec.ID = uuid.NewString()
		}
	})
}

func (r *Reconciler) freePort(ctx context.Context, address string) (int32, error) {
	_, listen, err := addresses(ctx, address)
	if err != nil {
		return 0, err
	}
	var planes v1alpha1.LocalControlPlaneList
	if err := r.live.List(ctx, &planes); err != nil {
		return 0, err
	}
	taken := map[int32]bool{}
	for _, plane := range planes.Items {
		taken[plane.Spec.Port] = true
	}
	// A random start keeps two installations on one machine from reaching for the same port.
	port, ok := pickPort(rand.Int32N(portCount), func(port int32) bool {
		return !taken[port] && tryListen(ctx, listen, uint16(port)) == nil
	})
	if !ok {
		return 0, condition.Blocked("NoFreePort", "ports %d to %d on %s are all in use; delete a cluster",
			firstPort, firstPort+portCount-1, listen).Polled()
	}
	return port, nil
}

// pickPort returns the first free port at or after the offset, going round the range once.
func pickPort(offset int32, free func(port int32) bool) (int32, bool) {
	for i := range int32(portCount) {
		if port := firstPort + (offset+i)%portCount; free(port) {
			return port, true
		}
	}
	return 0, false
}

// addresses returns spec.address and where to listen for it: there if it is this machine's, and else, as behind NAT,
// on every address.
func addresses(ctx context.Context, text string) (public, listen netip.Addr, err error) {
	public, err = netip.ParseAddr(text)
	if err != nil || !public.IsGlobalUnicast() && !public.IsLoopback() {
		return public, listen, condition.Blocked("InvalidAddress",
			"spec.address %q cannot be dialled; give the address at which workers reach this machine", text)
	}
	if err := tryListen(ctx, public, 0); errors.Is(err, syscall.EADDRNOTAVAIL) {
		return public, netip.IPv4Unspecified(), nil // Go listens for IPv6 there too
	} else if err != nil {
		return public, listen, err
	}
	return public, public, nil
}

func tryListen(ctx context.Context, address netip.Addr, port uint16) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", netip.AddrPortFrom(address, port).String())
	if err != nil {
		return err
	}
	return listener.Close()
}
