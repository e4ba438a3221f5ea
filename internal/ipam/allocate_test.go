package ipam

import (
	"math"
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func addrs(texts ...string) []netip.Addr {
	parsed := make([]netip.Addr, len(texts))
	for i, text := range texts {
		parsed[i] = canonical(text)
	}
	return parsed
}

func stockOf(t *testing.T, ranges ...string) stock {
	t.Helper()
	share, err := ParseRanges(ranges)
	require.NoError(t, err)
	return stock{share: share}
}

func TestAllocateKeepsItsPromises(t *testing.T) {
	anyAddr := rapid.Map(rapid.ByteRange(240, 255), func(last byte) netip.Addr { return netip.AddrFrom4([4]byte{255, 255, 255, last}) })
	rapid.Check(t, func(t *rapid.T) {
		share := rapid.SliceOfDistinct(anyAddr, rapid.ID).Draw(t, "share")
		s := stock{share: setOf(share...), taken: rapid.SliceOf(anyAddr).Draw(t, "taken"), freed: rapid.SliceOf(anyAddr).Draw(t, "freed")}
		wishes := rapid.SliceOf(rapid.OneOf(rapid.Just(netip.Addr{}), anyAddr)).Draw(t, "wishes")
		free := slices.DeleteFunc(share, func(addr netip.Addr) bool { return slices.Contains(s.taken, addr) })

		given := s.allocate(wishes)
		require.Len(t, given, len(wishes))
		left := slices.DeleteFunc(slices.Clone(free), func(addr netip.Addr) bool { return slices.Contains(given, addr) })
		for i, addr := range given {
			if slices.Contains(free, wishes[i]) && slices.Index(wishes, wishes[i]) == i {
				require.Equal(t, wishes[i], addr, "a wish was not granted")
				continue
			}
			if !addr.IsValid() {
				require.Empty(t, left, "refused while addresses are free")
				continue
			}
			require.Contains(t, free, addr)
			require.Equal(t, i, slices.Index(given, addr), "given twice")
			if slices.Contains(s.freed, addr) {
				require.Subset(t, s.freed, left, "a freed address was given while others were free")
			}
		}
	})
}

func TestAllocateAdvancesWrapsAndThenReusesTheLongestFreed(t *testing.T) {
	s := stockOf(t, "192.0.2.1-192.0.2.6")
	s.taken, s.freed = addrs("192.0.2.3", "192.0.2.200"), addrs("192.0.2.4", "192.0.2.1")
	assert.Equal(t, addrs("192.0.2.5", "192.0.2.6", "192.0.2.2", "192.0.2.4", "192.0.2.1", ""), s.allocate(make([]netip.Addr, 6)))
}

func TestAHugePoolIsNeverEnumerated(t *testing.T) {
	s := stockOf(t, "2001:db8::/32")
	s.taken = addrs("2001:db8:ffff:ffff:ffff:ffff:ffff:fffe")
	assert.Equal(t, addrs("2001:db8:ffff:ffff:ffff:ffff:ffff:ffff", "2001:db8::"), s.allocate(make([]netip.Addr, 2)))
	assert.EqualValues(t, math.MaxInt64, count(s.free()))
	assert.EqualValues(t, 1<<62+1, count(stockOf(t, "2001:db8::/66", "192.0.2.1").share))
}

func TestRememberKeepsTheLatest(t *testing.T) {
	all := stockOf(t, "192.0.2.0/24").allocate(make([]netip.Addr, maxFreed+1))
	assert.Equal(t, all[1:], remember(all[:maxFreed], all[maxFreed]))
	assert.Equal(t, []netip.Addr{all[1], all[0]}, remember(all[:2], all[0]))
}
