package ipam

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOverlapIsRefusedOnOneSegmentOnly(t *testing.T) {
	w := newWorld(t)
	w.run()
	older := w.pool("net", "", 10, 50)
	w.reaches(older, "Ready")

	elsewhere := newWorld(t)
	elsewhere.pool("net", "", 40, 80)
	assert.Equal(t, "192.0.2.40", elsewhere.take("one", "net"))

	next := w.neighbour()
	younger, claim := next.pool("net", "", 40, 80), next.claim("one", "net")
	assert.Equal(t, "it overlaps an older pool of another namespace on segment "+w.segment+
		" in 192.0.2.40-192.0.2.50; take that out of spec.addresses of AddressPool net", next.reaches(younger, "Overlap"))
	assert.Contains(t, next.reaches(claim, "PoolNotReady"), "192.0.2.40-192.0.2.50")
	assert.Empty(t, next.addresses())

	w.resize(older, 10, 39)
	assert.Equal(t, "192.0.2.40", next.served(claim).Spec.Address)
}

func TestAnOlderPoolEditedIntoOverlapSkipsWhatIsGiven(t *testing.T) {
	w := newWorld(t)
	w.run()
	next := w.neighbour()
	if next.namespace < w.namespace {
		w, next = next, w // Of two pools in service since the same second, the first by name counts as older.
	}
	older := w.pool("net", "", 10, 10)
	w.reaches(older, "Ready")
	younger, held := next.pool("net", "", 20, 21), next.claim("one", "net")
	assert.Equal(t, "192.0.2.20", next.served(held).Spec.Address)

	w.resize(older, 20, 21)
	next.reaches(younger, "Overlap")
	next.served(held)
	assert.Equal(t, "192.0.2.21", w.take("one", "net"))
	waiting := w.claim("two", "net")
	w.reaches(waiting, "PoolExhausted")
	next.delete(held)
	assert.Equal(t, "192.0.2.20", w.served(waiting).Spec.Address)
}

func TestAnAddressStaysTakenWhenItsPoolLeavesTheSegment(t *testing.T) {
	w := newWorld(t)
	w.run()
	pool := w.pool("net", "", 10, 11)
	assert.Equal(t, "192.0.2.10", w.take("one", "net"))
	w.patch(pool, `{"spec":{"segment":null}}`)
	next := w.neighbour()
	next.counts(next.pool("net", "", 10, 11), 2, 0, 1)
	assert.Equal(t, "192.0.2.11", next.take("one", "net"))
}

func TestAChildIsCarvedFromItsParent(t *testing.T) {
	w := newWorld(t)
	w.segment = ""
	w.run()
	parent := w.pool("net", "", 10, 13)
	assert.Equal(t, "192.0.2.10", w.take("early", "net"))
	child := w.pool("child", "net", 10, 12)
	w.counts(child, 3, 0, 2)
	w.counts(parent, 1, 1, 1)
	assert.Equal(t, "192.0.2.11", w.take("one", "child"))
	assert.Equal(t, "192.0.2.13", w.take("two", "net"))
	waiting := w.claim("three", "net")
	assert.Contains(t, w.reaches(waiting, "PoolExhausted"), "1 of 1 addresses are in use, and 3 more are carved out")

	w.resize(child, 10, 11)
	assert.Equal(t, "192.0.2.12", w.served(waiting).Spec.Address)
}

func TestADeletedPoolGivesNothingAndStaysWhileInUse(t *testing.T) {
	w := newWorld(t)
	w.run()
	parent, child := w.pool("net", "", 10, 20), w.pool("child", "net", 10, 12)
	own, carved := w.claim("own", "net"), w.claim("carved", "child")
	w.served(own)
	w.served(carved)

	w.delete(parent)
	assert.Contains(t, w.reaches(parent, "Deleting"), "IPAddress carved, own")
	assert.Contains(t, w.reaches(w.claim("late", "net"), "PoolNotReady"), "being deleted")
	assert.Contains(t, w.reaches(w.claim("later", "child"), "PoolNotReady"), "carved from pool net, which is being deleted")
	w.delete(own)
	w.counts(parent, 8, 0, 0)
	w.delete(carved)
	w.gone(parent)
	w.reaches(child, "InvalidParent")
	assert.Empty(t, w.addresses())
}

func TestAHugeIPv6Pool(t *testing.T) {
	w := newWorld(t)
	w.run()
	pool := newPool(w.namespace, "net", w.segment, "", 0, 0)
	pool.Spec.Addressing = addressing("2001:db8:1::/64", 64, "2001:DB8:1:0::1")
	w.create(pool)
	address := w.served(w.claim("one", "net")).Spec
	require.Equal(t, "2001:db8:1::2", address.Address)
	assert.Equal(t, "2001:db8:1::1", address.Gateway)
	w.counts(pool, math.MaxInt64, 1, math.MaxInt64)
}
