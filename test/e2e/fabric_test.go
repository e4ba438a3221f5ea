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
	"moorage.dev/moorage/test/rig"
)

// The other tests have the simulator inside them, to look into it.
func TestSimStartsWithRealGuests(t *testing.T) {
	needGuests(t, "namespaces", nsguest.Check)
	sh := rig.NewShell(t)
	sh.Start("moorage sim --guests namespaces --state sim").Says("Simulated Proxmox VE is at")
	assert.Contains(t, sh.Run("ip -4 address"), fabric.MachineAddress)
}

// This test is here because a fabric gives an address to the network that it is made in.
func TestFabricKeepsGuestsIn(t *testing.T) {
	needGuests(t, "namespaces", nsguest.Check)
	f, err := fabric.New(sim.DefaultTopology())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, f.Close()) })
	_, err = fabric.New(sim.DefaultTopology())
	require.ErrorContains(t, err, "only one simulator")

	guest := func(bridge string, vlan, host int) *sandbox.Network {
		return plugHost(t, f, sim.NIC{Bridge: bridge, VLAN: vlan}, "192.0.2", host)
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

// plugHost adds a host to a /24 whose router is at .1.
func plugHost(t *testing.T, f *fabric.Fabric, nic sim.NIC, subnet string, host int) *sandbox.Network {
	t.Helper()
	network, err := sandbox.NewNetwork()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, network.Close()) })
	nic.MAC = fmt.Sprintf("02:01:00:00:00:%02x", host)
	_, err = f.PlugVeth(nic, network, "eth0")
	require.NoError(t, err)
	require.NoError(t, network.IP("link set eth0 up", fmt.Sprintf("address add %s.%d/24 dev eth0", subnet, host), "route add default via "+subnet+".1"))
	return network
}
