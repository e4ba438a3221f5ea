package lab

import (
	"maps"
	"net/netip"
	"slices"
	"testing"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
)

// WithStorages returns the default topology with more storages.
func WithStorages(storages ...sim.Storage) sim.Topology {
	topology := sim.DefaultTopology()
	topology.Storages = append(topology.Storages, storages...)
	return topology
}

// Guests lists a site's guests, in no order, and leaves out its templates.
func Guests(server *sim.Server) []sim.Guest {
	return slices.DeleteFunc(slices.Collect(maps.Values(server.Snapshot().Guests)), func(g sim.Guest) bool { return g.Template })
}

// LoopbackSubnet picks a /24 of the test's own, for guests that are really dialled. It returns the way to its addresses.
func LoopbackSubnet(t testing.TB) (address func(last byte) string) {
	octets := testkit.Loopback(t).As4()
	return func(last byte) string {
		return netip.AddrFrom4([4]byte{octets[0], octets[1], octets[2], last}).String()
	}
}
