package e2e

import (
	"fmt"
	"net/netip"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/fabric"
	"moorage.dev/moorage/internal/sim/nsguest"
	"moorage.dev/moorage/internal/sim/sandbox"
)

// This test is here because a fabric gives an address to the network that it is made in.
func TestFabricKeepsGuestsIn(t *testing.T) {
	needGuests(t, "namespaces", nsguest.Check)
	f, err := fabric.New(sim.DefaultTopology())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, f.Close()) })
	_, err = fabric.New(sim.DefaultTopology())
	require.ErrorContains(t, err, "only one simulator")

	guest := func(bridge string, vlan, host int) *sandbox.Network {
		network, err := sandbox.NewNetwork()
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, network.Close()) })
		_, err = f.PlugVeth(sim.NIC{MAC: fmt.Sprintf("02:01:00:00:00:%02d", host), Bridge: bridge, VLAN: vlan}, network, "eth0")
		require.NoError(t, err)
		require.NoError(t, network.IP("link set eth0 up", fmt.Sprintf("address add 192.0.2.%d/24 dev eth0", host), "route add default via 192.0.2.1"))
		return network
	}
	routed, tagged, _, _ := guest("vmbr0", 0, 20), guest("vmbr1", 42, 21), guest("vmbr1", 42, 22), guest("vmbr1", 43, 23)

	// Nothing listens, so a refusal shows that the address was reached.
	for _, test := range []struct {
		name string
		from *sandbox.Network
		to   string
		want error
	}{
		{"to this machine", routed, fabric.MachineAddress, syscall.ECONNREFUSED},
		{"past the router", routed, "203.0.113.1", syscall.ENETUNREACH},
		{"from this machine", nil, "192.0.2.20", syscall.ENETUNREACH},
		{"within a VLAN", tagged, "192.0.2.22", syscall.ECONNREFUSED},
		{"between VLANs", tagged, "192.0.2.23", syscall.EHOSTUNREACH},
		{"from a VLAN without a router", tagged, fabric.MachineAddress, syscall.EHOSTUNREACH},
	} {
		_, err := test.from.Dial(t.Context(), netip.AddrPortFrom(netip.MustParseAddr(test.to), 9))
		assert.ErrorIs(t, err, test.want, test.name)
	}
}
