package talosguest

import (
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/testkit"
)

func TestGuestCallsByAddressFromItsOwn(t *testing.T) {
	address, own := testkit.Loopback(t), testkit.Loopback(t)
	worker, domain := newWorker(t, address)
	domain.Names = []string{address.String()}
	serveTrust(t, address, domain, "", own)

	v := newVM(100, worker)
	v.seed.NICs[0].Addresses = []netip.Prefix{netip.PrefixFrom(own, 8)}
	g, err := bootGuest(v.machine(t), &state{}, &console{})
	require.NoError(t, err)
	assert.NoError(t, g.getTalosCertificate(t.Context()))
}

// The unspecified address is not a loopback one, yet would reach this test's listener if it were dialled.
func TestGuestDialsLoopbackOnly(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { require.NoError(t, listener.Close()) }()
	_, err = (&guest{network: &network{}}).dial(t.Context(), strings.Replace(listener.Addr().String(), "127.0.0.1", "0.0.0.0", 1))
	assert.ErrorContains(t, err, "loopback addresses only")
}
