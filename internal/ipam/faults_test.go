package ipam

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"

	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/testkit"
)

// gatedBody holds back what it has read while its gate is locked.
type gatedBody struct {
	io.ReadCloser
	gate *sync.RWMutex
}

func (b gatedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.gate.RLock()
	defer b.gate.RUnlock()
	return n, err
}

func TestAStaleCacheDoublesNothing(t *testing.T) {
	w := newWorld(t)
	var gate sync.RWMutex
	w.run(func(next http.RoundTripper, req *http.Request) (*http.Response, error) {
		resp, err := next.RoundTrip(req)
		if err == nil && req.URL.Query().Has("watch") && path.Base(req.URL.Path) != "ipaddressclaims" {
			resp.Body = gatedBody{resp.Body, &gate}
		}
		return resp, err
	})
	w.reaches(w.pool("net", "", 10, 12), "Ready")

	gate.Lock()
	defer gate.Unlock()
	assert.Equal(t, "192.0.2.10", w.take("one", "net"))
	assert.Equal(t, "192.0.2.11", w.take("two", "net"))
	w.pool("child", "net", 10, 12)
	assert.Equal(t, "192.0.2.12", w.take("three", "child"))
	w.reaches(w.claim("four", "net"), "PoolExhausted")
}

func TestStoppingAfterAnyWriteDoublesAndLeaksNothing(t *testing.T) {
	for limit, finished := int32(1), false; !finished && !t.Failed(); limit++ {
		t.Run(fmt.Sprint("write ", limit), func(t *testing.T) {
			w := newWorld(t)
			stop := w.run()
			pool, old := w.pool("net", "", 10, 11), w.claim("old", "net")
			w.served(old)
			stop()
			w.delete(old)
			one, two := w.claim("one", "net"), w.claim("two", "net")

			// The last write lands, but its reply is lost and nothing follows it.
			var writes atomic.Int32
			stop = w.run(func(next http.RoundTripper, req *http.Request) (*http.Response, error) {
				if !w.writes(req) {
					return next.RoundTrip(req)
				}
				n := writes.Add(1)
				if n < limit {
					return next.RoundTrip(req)
				}
				if n == limit {
					if resp, err := next.RoundTrip(req); err == nil {
						_ = resp.Body.Close()
					}
				}
				return nil, errors.New("stopped")
			})
			testkit.Eventually(t, func() error {
				finished = w.get(two) == nil && two.Status.AddressRef.Name != ""
				if !finished && writes.Load() <= limit {
					return errors.New("neither stopped nor finished")
				}
				return nil
			})
			stop()

			w.run()
			w.gone(old)
			given := []string{w.served(one).Spec.Address, w.served(two).Spec.Address}
			assert.ElementsMatch(t, []string{"192.0.2.10", "192.0.2.11"}, given)
			assert.Equal(t, given, w.addresses())
			w.counts(pool, 2, 2, 0)
		})
	}
}

func TestAThousandClaimsAtOnce(t *testing.T) {
	const claims = 1000
	w := worldIn(t, planetest.Start(t, planetest.Options{})) // Its own, so that other tests need not list all this.
	var reads, writes atomic.Int64
	counting := func(next http.RoundTripper, req *http.Request) (*http.Response, error) {
		if w.writes(req) {
			writes.Add(1)
		} else {
			reads.Add(1)
		}
		return next.RoundTrip(req)
	}
	stop := w.run(counting)
	pool := newPool(w.namespace, "net", w.segment, "", 0, 0)
	pool.Spec.Addressing = addressing("10.0.0.0/22", 22, "10.0.0.1")
	w.create(pool)

	var group errgroup.Group
	group.SetLimit(16)
	created := make([]*ipamv1.IPAddressClaim, claims)
	for i := range created {
		created[i] = newClaim(fmt.Sprint("claim-", i), "net")
		created[i].Namespace = w.namespace
		group.Go(func() error { return w.env.Client.Create(t.Context(), created[i]) })
	}
	require.NoError(t, group.Wait())
	w.counts(pool, 1021, claims, 21)
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(w.addresses()))), claims)
	t.Logf("%d writes and %d reads", writes.Load(), reads.Load())
	assert.Less(t, writes.Load()+reads.Load(), int64(5*claims))

	// A restart rewrites nothing: only the new claim, its IPAddress and the pool's counts are written.
	stop()
	writes.Store(0)
	last := w.claim("last", "net")
	w.run(counting)
	w.served(last)
	w.counts(pool, 1021, claims+1, 20)
	assert.LessOrEqual(t, writes.Load(), int64(5))
}
