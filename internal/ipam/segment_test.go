package ipam

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// newPool covers 192.0.2.first to 192.0.2.last.
func newPool(namespace, name, segment, parent string, first, last int) *v1alpha1.AddressPool {
	return &v1alpha1.AddressPool{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: v1alpha1.AddressPoolSpec{
			Addressing: addressing(fmt.Sprintf("192.0.2.%d-192.0.2.%d", first, last), 24, "192.0.2.1"),
			Segment:    segment, Parent: parent,
		},
	}
}

func oldestFirst(pools ...*v1alpha1.AddressPool) poolSet {
	set := poolSet{}
	for i, pool := range pools {
		pool.CreationTimestamp = metav1.Unix(int64(i+1), 0)
		set[client.ObjectKeyFromObject(pool)] = pool
	}
	return set
}

func TestTheLastPoolIsRefused(t *testing.T) {
	parent := newPool("a", "net", "s", "", 10, 99)
	otherGateway := newPool("a", "two", "s", "net", 20, 29)
	otherGateway.Spec.Gateway = "192.0.2.254"
	for want, pools := range map[string][]*v1alpha1.AddressPool{
		"it overlaps the older pool one in 192.0.2.40-192.0.2.50; take that out of spec.addresses of AddressPool two": {
			parent, newPool("a", "one", "s", "net", 10, 50), newPool("a", "two", "s", "net", 40, 80),
		},
		"192.0.2.100 is outside its parent net, which has 192.0.2.10-192.0.2.99": {parent, newPool("a", "two", "s", "net", 90, 100)},
		`differs from its parent net; give it segment "s"`:                       {parent, newPool("a", "two", "t", "net", 20, 29)},
		`prefix 24 and gateway "192.0.2.1"`:                                      {parent, otherGateway},
		"pool net, which it is carved from, does not exist":                      {parent, newPool("b", "two", "s", "net", 20, 29)},
		"pool two is carved from itself":                                         {newPool("a", "one", "s", "two", 20, 29), newPool("a", "two", "s", "one", 20, 29)},
		"runs backwards":                                                         {newPool("a", "two", "", "", 29, 20)},
		"it is carved from pool net, which is not Ready: it overlaps": {
			newPool("b", "old", "s", "", 10, 10), parent, newPool("a", "two", "s", "net", 20, 29),
		},
	} {
		place := oldestFirst(pools...).standing(pools[len(pools)-1])
		require.NotNil(t, place.refusal, want)
		assert.Contains(t, place.refusal.Message, want)
		assert.Zero(t, count(place.share), want)
	}
}

func TestARefusedPoolTakesNothingFromOthers(t *testing.T) {
	parent, greedy, modest := newPool("a", "net", "s", "", 10, 99), newPool("a", "greedy", "s", "net", 2, 200), newPool("a", "modest", "s", "net", 20, 29)
	pools := oldestFirst(parent, greedy, modest)
	assert.Equal(t, "192.0.2.10-192.0.2.19, 192.0.2.30-192.0.2.99", describe(pools.standing(parent).share))
	assert.Equal(t, "192.0.2.20-192.0.2.29", describe(pools.standing(modest).share))
}

func TestWithinOneSecondThePoolInServiceIsTheOlder(t *testing.T) {
	newcomer, serving := newPool("a", "net", "s", "", 10, 20), newPool("b", "net", "s", "", 10, 20)
	pools := oldestFirst(newcomer, serving)
	serving.CreationTimestamp = newcomer.CreationTimestamp
	condition.Set(serving, v1alpha1.ReadyCondition, nil)
	assert.Nil(t, pools.standing(serving).refusal)
	assert.NotNil(t, pools.standing(newcomer).refusal)
}

func TestNoTwoNeighboursShareAnAddress(t *testing.T) {
	anyPool := rapid.Custom(func(t *rapid.T) *v1alpha1.AddressPool {
		pick := func(from string) string { return rapid.SampledFrom(strings.Split(from, ",")).Draw(t, from) }
		first := rapid.IntRange(2, 8).Draw(t, "first")
		return newPool(pick("a,b"), pick("p,q,r,u"), pick("s,s,s,t,"), pick(",,p,p,q"), first, rapid.IntRange(first, 10).Draw(t, "last"))
	})
	rapid.Check(t, func(t *rapid.T) {
		pools := oldestFirst(rapid.SliceOfN(anyPool, 2, 12).Draw(t, "pools")...)
		for _, a := range pools {
			for _, b := range pools {
				related := a.Spec.Segment != "" && a.Spec.Segment == b.Spec.Segment || a.Namespace == b.Namespace && a.Spec.Parent == b.Name
				if a != b && related {
					require.False(t, pools.standing(a).share.Overlaps(pools.standing(b).share), "%v and %v", a, b)
				}
			}
		}
	})
}
