package controlplane

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/netip"
	"syscall"

	"github.com/google/uuid"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/tcp"
)

// API servers and tunnels get their ports from ranges that are easy to open in a firewall, and below those that Linux
// gives to outgoing connections.
const (
	firstPort       = 17000
	firstTunnelPort = 18000
	portCount       = 1000
)

// allocate saves the finalizer, id and ports before anything is made that depends on them.
func (r *Reconciler) allocate(ctx context.Context, s *scope) (err error) {
	spec := &s.plane.Spec
	port, tunnelPort := spec.Port, spec.TunnelPort
	if port == 0 || tunnelPort == 0 {
		r.allocating.Lock()
		defer r.allocating.Unlock()
	}
	if port == 0 {
		port, err = r.freePort(ctx, spec.Address, firstPort, tunnelPort)
	}
	if tunnelPort == 0 && err == nil {
		tunnelPort, err = r.freePort(ctx, spec.Address, firstTunnelPort, port)
	}
	if err != nil {
		return err
	}
	return condition.Save(ctx, r.client, s.plane, func() {
		controllerutil.AddFinalizer(s.plane, v1alpha1.Finalizer)
		spec.Port, spec.TunnelPort = port, tunnelPort
		if spec.ID == "" {
			spec.ID = uuid.NewString()
		}
	})
}

func (r *Reconciler) freePort(ctx context.Context, address string, first, except int32) (int32, error) {
	_, listen, err := addresses(ctx, address)
	if err != nil {
		return 0, err
	}
	var planes v1alpha1.LocalControlPlaneList
	if err := r.live.List(ctx, &planes); err != nil {
		return 0, err
	}
	taken := map[int32]bool{except: true}
	for _, plane := range planes.Items {
		taken[plane.Spec.Port], taken[plane.Spec.TunnelPort] = true, true
	}
	// A random start keeps two installations on one machine from reaching for the same port.
	port, ok := pickPort(first, rand.Int32N(portCount), func(port int32) bool {
		return !taken[port] && tcp.TryListen(ctx, listen, uint16(port)) == nil
	})
	if !ok {
		return 0, condition.Blocked("NoFreePort", "ports %d to %d on %s are all in use; delete a cluster",
			first, first+portCount-1, listen).Polled()
	}
	return port, nil
}

// pickPort returns the first free port at or after the offset, going round the range once.
func pickPort(first, offset int32, free func(port int32) bool) (int32, bool) {
	for i := range int32(portCount) {
		if port := first + (offset+i)%portCount; free(port) {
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
	if err := tcp.TryListen(ctx, public, 0); errors.Is(err, syscall.EADDRNOTAVAIL) {
		return public, netip.IPv4Unspecified(), nil // Go listens for IPv6 there too
	} else if err != nil {
		return public, listen, err
	}
	return public, public, nil
}
