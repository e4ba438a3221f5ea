package turns

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// controller plays the workers, whose reconciles last until the test ends them.
type controller struct {
	*Lanes
	running []Lane
}

func newController(t *testing.T, workers, width int) *controller {
	c := &controller{Lanes: NewLanes(nil, workers, width, nil)}
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[ctrl.Request]())
	t.Cleanup(queue.ShutDown)
	require.NoError(t, c.Start(t.Context(), queue))
	return c
}

func request(tenant, name string) ctrl.Request {
	return ctrl.Request{NamespacedName: client.ObjectKey{Namespace: tenant, Name: name}}
}

func (c *controller) ask(req ctrl.Request, work string) bool {
	lane, admitted := c.enter(req, Lane{req.Namespace, work})
	if admitted {
		c.running = append(c.running, lane)
	}
	return admitted
}

func (c *controller) flood(tenant, work string, count int) (admitted int) {
	for i := range count {
		if c.ask(request(tenant, fmt.Sprint(work, i)), work) {
			admitted++
		}
	}
	return admitted
}

// end ends one reconcile, and returns those that begin.
func (c *controller) end(i int) (heirs []ctrl.Request) {
	c.leave(c.running[i])
	c.running = slices.Delete(c.running, i, i+1)
	for c.queue.Len() > 0 {
		req, _ := c.queue.Get()
		if c.ask(req, "") {
			heirs = append(heirs, req)
		}
		c.queue.Done(req)
	}
	return heirs
}

func TestFloodsLeaveAWorkerForEveryoneElse(t *testing.T) {
	c := newController(t, 256, 64)
	assert.Equal(t, 64, c.flood("a", "make", 500))
	assert.Equal(t, 64, c.flood("b", "make", 500))
	for i := range 20 {
		assert.Equal(t, 1, c.flood(fmt.Sprint("late", i), "make", 500))
	}
	assert.Equal(t, 1, c.flood("small", "make", 1))
	assert.Equal(t, 1, c.flood("a", "delete", 1))
}

func TestATenantWithManyHangingClustersLeavesTheReserve(t *testing.T) {
	c := newController(t, 64, 4)
	for i := range 100 {
		c.flood("a", fmt.Sprint("cluster", i), 10)
	}
	assert.Len(t, c.running, 32)
	assert.Equal(t, 1, c.flood("b", "cluster", 1))
}

func TestAFreedWorkerGoesToTheLaneWithFewest(t *testing.T) {
	c := newController(t, 16, 8)
	c.flood("a", "make", 100)
	c.flood("b", "make", 100)
	for range 20 {
		c.end(0)
	}
	assert.Equal(t, map[Lane]int{{"a", "make"}: 4, {"b", "make"}: 4}, c.busy)
}

func TestAWaitingRequestFollowsItsObjectToAnotherLane(t *testing.T) {
	c := newController(t, 16, 1)
	c.flood("a", "make", 3)
	c.flood("a", "delete", 1)
	assert.False(t, c.ask(request("a", "make2"), "delete"))
	assert.Equal(t, []ctrl.Request{request("a", "make2")}, c.end(1))
	assert.Equal(t, []ctrl.Request{request("a", "make1")}, c.end(0))
	assert.Empty(t, c.end(1))
}

func TestAFullLaneKeepsItsOrder(t *testing.T) {
	var ran []string
	c := newController(t, 16, 1)
	run := func(req ctrl.Request) {
		_, err := c.Reconcile(t.Context(), req)
		require.NoError(t, err)
	}
	c.laneOf = func(_ context.Context, req ctrl.Request) Lane { return Lane{Tenant: req.Namespace} }
	c.next = reconcile.Func(func(_ context.Context, req ctrl.Request) (ctrl.Result, error) {
		if ran = append(ran, req.String()); req.Name == "slow" {
			for _, name := range []string{"a/second", "a/third", "a/second", "b/other"} {
				tenant, name, _ := strings.Cut(name, "/")
				run(request(tenant, name))
			}
		}
		return ctrl.Result{}, nil
	})
	run(request("a", "slow"))
	run(request("a", "late"))
	for c.queue.Len() > 0 {
		req, _ := c.queue.Get()
		run(req)
		c.queue.Done(req)
	}
	assert.Equal(t, []string{"a/slow", "b/other", "a/second", "a/third", "a/late"}, ran)
}

func TestEveryRequestIsServedWithinTheBounds(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		c := newController(t, 2+random.IntN(30), 1+random.IntN(6))
		unserved := map[ctrl.Request]bool{}
		for step := 0; step < 300 || len(c.running) > 0; step++ {
			if step < 300 && (len(c.running) == 0 || random.IntN(3) > 0) {
				req := request(fmt.Sprint(random.IntN(4)), fmt.Sprint(random.IntN(30)))
				unserved[req] = !c.ask(req, fmt.Sprint(random.IntN(12)))
			} else {
				for _, heir := range c.end(random.IntN(len(c.running))) {
					unserved[heir] = false
				}
			}
			require.LessOrEqual(t, len(c.running), c.workers, "seed %d", seed)
			for _, busy := range c.busy {
				require.LessOrEqual(t, busy, c.width, "seed %d", seed)
			}
		}
		for req, waits := range unserved {
			require.False(t, waits, "seed %d: %s was never served", seed, req)
		}
		require.Zero(t, len(c.busy)+len(c.active)+len(c.lines)+len(c.waiting)+len(c.heirs), "seed %d", seed)
	}
}
