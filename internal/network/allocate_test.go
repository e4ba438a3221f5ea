package network

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

const quota = 3

// newLedger offers 10, 12, 14, 15 and 16, and 13 to the subnet pinned of a. Tenant b has a quota.
func newLedger() *ledger {
	return &ledger{
		zone: &v1alpha1.ProxmoxNetworkZone{Spec: v1alpha1.ProxmoxNetworkZoneSpec{
			VLANRanges: []string{"14-17", "10-14"}, ReservedVLANs: []int32{11},
			StaticAssignments: []v1alpha1.StaticAssignment{{Namespace: "a", VPC: "v", Subnet: "pinned", VLAN: 13}},
		}},
		tenants: map[string]*v1alpha1.ProxmoxTenant{"a": {}, "b": {Spec: v1alpha1.ProxmoxTenantSpec{Quota: v1alpha1.TenantQuota{Subnets: new(int32(quota))}}}},
		foreign: map[int32]bool{17: true},
	}
}

func (l *ledger) ask(namespace, subnet string, vlan int32) *claim {
	c := &claim{ProxmoxNetwork: &v1alpha1.ProxmoxNetwork{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "v." + subnet, CreationTimestamp: metav1.NewTime(time.Unix(int64(len(l.claims)), 0))},
		Spec:       v1alpha1.ProxmoxNetworkSpec{VPC: "v", Subnet: subnet, VLAN: vlan},
	}}
	l.claims = append(l.claims, c)
	return c
}

// pass decides, and makes the writes that survive.
func (l *ledger) pass(survives func() bool) {
	l.decide()
	for _, c := range l.claims {
		switch {
		case !survives():
		case c.Spec.VLAN != c.vlan:
			c.Spec.VLAN = c.vlan
		case c.confirmed:
			c.Status.VLAN = c.vlan
		default:
			c.Status.VLAN = 0
		}
	}
}

func (l *ledger) settle() {
	for range 4 {
		l.pass(func() bool { return true })
	}
}

func TestNoVLANIsEverGivenTwice(t *testing.T) {
	offered := []int32{10, 12, 14, 15, 16}
	rapid.Check(t, func(t *rapid.T) {
		l, made := newLedger(), 0
		// had is the VLAN of each network with guests.
		had := map[*claim]int32{}
		ask := func(t *rapid.T, vlan int32) {
			made++
			l.ask(rapid.SampledFrom([]string{"a", "b"}).Draw(t, "tenant"), fmt.Sprint("s", made), vlan)
		}
		some := func(t *rapid.T) *claim {
			if len(l.claims) == 0 {
				t.Skip()
			}
			return l.claims[rapid.IntRange(0, len(l.claims)-1).Draw(t, "network")]
		}
		t.Repeat(map[string]func(*rapid.T){
			"ask":             func(t *rapid.T) { ask(t, 0) },
			"restore one":     func(t *rapid.T) { ask(t, rapid.Int32Range(8, 18).Draw(t, "saved VLAN")) },
			"pass":            func(*rapid.T) { l.pass(func() bool { return true }) },
			"pass, cut short": func(t *rapid.T) { l.pass(func() bool { return rapid.Bool().Draw(t, "written") }) },
			"start a guest": func(t *rapid.T) {
				if c := some(t); c.Status.VLAN != 0 {
					c.hasGuests, had[c] = true, c.Status.VLAN
				}
			},
			"release": func(t *rapid.T) {
				gone := some(t)
				l.claims = slices.DeleteFunc(l.claims, func(c *claim) bool { return c == gone })
			},
			"restore all": func(t *rapid.T) {
				for _, c := range l.claims {
					c.Status.VLAN, c.CreationTimestamp = 0, metav1.NewTime(time.Unix(rapid.Int64Range(0, 3).Draw(t, "restored at"), 0))
				}
			},
			"": func(t *rapid.T) {
				seen := map[int32]bool{}
				for _, c := range l.claims {
					if c.hasGuests {
						require.Equal(t, had[c], c.Spec.VLAN, "a network with guests lost its VLAN")
					}
					if c.Status.VLAN != 0 {
						require.Contains(t, offered, c.Status.VLAN)
						require.False(t, seen[c.Status.VLAN], "given twice")
						seen[c.Status.VLAN] = true
					}
				}
			},
		})
		l.settle()
		_, free := l.decide()
		confirmed := map[string]int{}
		for _, c := range l.claims {
			if c.confirmed {
				confirmed[c.Namespace]++
			} else if reason := condition.From(c.problem).Reason; reason != "QuotaExceeded" {
				require.False(t, c.hasGuests, "a network with guests was not confirmed again")
				require.Equal(t, exhaustedReason, reason)
				require.Zero(t, free, "refused while VLANs are free")
			}
		}
		require.LessOrEqual(t, confirmed["b"], quota)
	})
}

func TestLowestFirstAndPinsApart(t *testing.T) {
	l := newLedger()
	l.rights = map[int32][]string{12: {"b"}, 14: {"a"}}
	claims := []*claim{l.ask("a", "one", 0), l.ask("a", "two", 0), l.ask("a", "pinned", 0), l.ask("b", "pinned", 0)}
	l.settle()
	for i, want := range []int32{10, 14, 13, 12} {
		assert.Equal(t, want, claims[i].Status.VLAN, "%s/%s", claims[i].Namespace, claims[i].Name)
	}
	allocated, free := l.decide()
	assert.Equal(t, []int32{4, 2}, []int32{allocated, free})
}

func TestARestoredNetworkDoesNotTakeAVLANBack(t *testing.T) {
	l := newLedger()
	restored, current := l.ask("a", "old", 10), l.ask("b", "new", 10)
	restored.hasGuests, current.Status.VLAN = true, 10
	l.settle()
	assert.True(t, current.confirmed)
	assert.Equal(t, takenReason, condition.From(restored.problem).Reason)

	restored.hasGuests = false
	l.settle()
	assert.EqualValues(t, 12, restored.Status.VLAN)
}

func TestAConfirmedVLANOutlastsTheZonesRangesAndAnEdit(t *testing.T) {
	l := newLedger()
	c := l.ask("b", "one", 0)
	l.settle()
	l.zone.Spec.VLANRanges, l.tenants["b"].Spec.Quota.Subnets, c.Spec.VLAN = nil, new(int32(0)), 5
	l.settle()
	assert.Equal(t, []int32{10, 10}, []int32{c.Spec.VLAN, c.Status.VLAN})
}
