package ipam

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go4.org/netipx"

	"moorage.dev/moorage/api/v1alpha1"
)

func rangesOf(set *netipx.IPSet) []string {
	var texts []string
	for _, r := range set.Ranges() {
		texts = append(texts, r.String())
	}
	return texts
}

func addressing(addresses string, prefix int32, gateway string) v1alpha1.Addressing {
	return v1alpha1.Addressing{Addresses: strings.Fields(addresses), Prefix: prefix, Gateway: gateway}
}

func TestParseRangesMergesEveryForm(t *testing.T) {
	set, err := ParseRanges([]string{"2001:DB8::/126", "192.0.2.9", " 192.0.2.10 - 192.0.2.20\r", "192.0.2.16/29", "2001:db8::3-2001:db8::9"})
	require.NoError(t, err)
	assert.Equal(t, []string{"192.0.2.9-192.0.2.23", "2001:db8::-2001:db8::9"}, rangesOf(set))
}

func TestParseRangesNamesTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"":                      `cannot read ""`,
		"192.0.2.10-50":         "a range such as 192.0.2.10-192.0.2.50",
		"192.0.2.0/33":          "cannot read",
		"fe80::1%eth0":          "cannot read",
		"::ffff:192.0.2.1":      "cannot read",
		"::ffff:192.0.2.0/120":  "cannot read",
		"192.0.2.9-192.0.2.1":   "write 192.0.2.1-192.0.2.9",
		"192.0.2.1-2001:db8::1": "use one family",
		"192.0.2.10/24":         "write 192.0.2.0/24 for the whole block or 192.0.2.10 for one address",
	} {
		_, err := ParseRanges([]string{"198.51.100.1", text})
		assert.ErrorContains(t, err, want, text)
	}
}

func FuzzParseRanges(f *testing.F) {
	for _, seed := range []string{"192.0.2.1", "192.0.2.1-192.0.2.9,192.0.2.8/30", "2001:db8::/64", "::-::1", "::/0", "-", "fe80::1%a-b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		set, err := ParseRanges(strings.Split(text, ","))
		if err != nil {
			require.Contains(t, err.Error(), "; ", "names no fix")
			return
		}
		require.False(t, isEmpty(set))
		for _, r := range set.Ranges() {
			if r.From().Is4In6() || r.To().Is4In6() {
				return // A CIDR can end on a form that is refused when written out.
			}
		}
		again, err := ParseRanges(rangesOf(set))
		require.NoError(t, err)
		require.True(t, set.Equal(again))
	})
}

func TestUsableLeavesOutWhatNoGuestMayHave(t *testing.T) {
	for _, test := range []struct {
		given        v1alpha1.Addressing
		want, subnet string
	}{
		{addressing("192.0.2.0/24", 24, "192.0.2.100"), "192.0.2.1-192.0.2.99 192.0.2.101-192.0.2.254", "192.0.2.0/24"},
		{addressing("10.0.1.0/24", 16, ""), "10.0.1.0-10.0.1.255", "10.0.0.0/16"},
		{addressing("192.0.2.0/31", 31, "192.0.2.0"), "192.0.2.1-192.0.2.1", "192.0.2.0/31"},
		{addressing("192.0.2.7", 32, ""), "192.0.2.7-192.0.2.7", "192.0.2.7/32"},
		{addressing("2001:db8::/64", 64, "2001:db8::1"), "2001:db8::2-2001:db8::ffff:ffff:ffff:ffff", "2001:db8::/64"},
	} {
		set, subnet, err := Usable(test.given)
		require.NoError(t, err)
		assert.Equal(t, strings.Fields(test.want), rangesOf(set))
		assert.Equal(t, test.subnet, subnet.String())
	}
}

func TestUsableNamesTheFix(t *testing.T) {
	for want, given := range map[string]v1alpha1.Addressing{
		"addresses are empty":                 addressing("", 24, ""),
		"one pool or network for each family": addressing("192.0.2.9 2001:db8::9", 24, ""),
		"prefix 64 does not suit 192.0.2.9":   addressing("192.0.2.9", 64, ""),
		"prefix 0 does not suit":              addressing("192.0.2.9", 0, ""),
		"192.0.3.9 is outside 192.0.2.0/24":   addressing("192.0.2.9-192.0.3.9", 24, ""),
		"gateway 192.0.3.1 is outside":        addressing("192.0.2.9", 24, "192.0.3.1"),
		"gateway 2001:db8::1 is outside":      addressing("192.0.2.9", 24, "2001:db8::1"),
		`cannot read gateway "router"`:        addressing("192.0.2.9", 24, "router"),
		"hold only the gateway":               addressing("192.0.2.0/31", 24, "192.0.2.1"),
	} {
		_, _, err := Usable(given)
		assert.ErrorContains(t, err, want)
	}
}
