package ipam

import (
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"strings"

	"go4.org/netipx"
)

// maxListed bounds the ranges or names that one message lists.
const maxListed = 4

func setOf(addrs ...netip.Addr) *netipx.IPSet {
	var set netipx.IPSetBuilder
	for _, addr := range addrs {
		set.Add(addr)
	}
	return build(&set)
}

func without(from *netipx.IPSet, removed ...*netipx.IPSet) *netipx.IPSet {
	var set netipx.IPSetBuilder
	set.AddSet(from)
	for _, other := range removed {
		set.RemoveSet(other)
	}
	return build(&set)
}

func intersection(a, b *netipx.IPSet) *netipx.IPSet { return without(a, without(a, b)) }

func isEmpty(set *netipx.IPSet) bool { return len(set.Ranges()) == 0 }

func build(builder *netipx.IPSetBuilder) *netipx.IPSet {
	set, _ := builder.IPSet() // The error only lists invalid inputs, which the set leaves out.
	return set
}

// count stops at the largest int64.
func count(set *netipx.IPSet) int64 {
	ranges := set.Ranges()
	total := big.NewInt(int64(len(ranges)))
	for _, r := range ranges {
		total.Add(total, new(big.Int).SetBytes(r.To().AsSlice()))
		total.Sub(total, new(big.Int).SetBytes(r.From().AsSlice()))
	}
	if !total.IsInt64() {
		return math.MaxInt64
	}
	return total.Int64()
}

func describe(set *netipx.IPSet) string {
	var texts []string
	for _, r := range set.Ranges() {
		if r.From() == r.To() {
			texts = append(texts, r.From().String())
		} else {
			texts = append(texts, r.String())
		}
	}
	return briefly(texts)
}

func briefly(items []string) string {
	if len(items) <= maxListed {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:maxListed], ", "), len(items)-maxListed)
}
