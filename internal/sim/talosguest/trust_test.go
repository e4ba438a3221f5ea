package talosguest

import (
	"errors"
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/talos"
	"moorage.dev/moorage/internal/testkit"
)

// serveTrust runs the certificate service for callers that send the name or have the address.
func serveTrust(t *testing.T, address netip.Addr, domain *talos.TrustDomain, name string, caller netip.Addr) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", netip.AddrPortFrom(address, talos.TrustPort).String())
	require.NoError(t, err)
	done := make(chan error)
	go func() {
		done <- talos.ServeTrust(t.Context(), listener, func(serverName string, from netip.Addr) (*talos.TrustDomain, error) {
			if serverName != name || caller.IsValid() && from != caller {
				return nil, errors.New("unknown")
			}
			return domain, nil
		})
	}()
	t.Cleanup(func() { assert.NoError(t, <-done) })
}

func TestTalosCertificate(t *testing.T) {
	address := testkit.Loopback(t)
	worker, domain := newWorker(t, address)
	stranger, _ := newWorker(t, address)
	serveTrust(t, address, domain, "demo.example", netip.Addr{})

	for want, change := range map[string]func(*talos.Worker){
		"got the Talos certificate": func(w *talos.Worker) { w.EndpointPort = 1 },
		"invalid token":             func(w *talos.Worker) { w.MachineToken = stranger.MachineToken },
		"unknown authority":         func(w *talos.Worker) { w.TalosCA = stranger.TalosCA },
		"not in extraHostEntries":   func(w *talos.Worker) { w.EndpointHost, w.EndpointAddress = "localhost", netip.Addr{} },
	} {
		t.Run(want, func(t *testing.T) {
			v, guests := newVM(100, worker), newGuests(t)
			change(&v.worker)
			guests.PowerOn(v.machine(t))
			awaitConsole(t, guests, 100, want)
		})
	}
}
