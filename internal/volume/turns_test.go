package volume

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestAFullLaneHoldsUpOnlyItsTenant(t *testing.T) {
	var ran []string
	var subject *turns
	run := func(tenant, name string) {
		_, err := subject.Reconcile(t.Context(), ctrl.Request{NamespacedName: client.ObjectKey{Namespace: tenant, Name: name}})
		require.NoError(t, err)
	}
	subject = newTurns(reconcile.Func(func(_ context.Context, req ctrl.Request) (ctrl.Result, error) {
		if ran = append(ran, req.String()); req.Name == "slow" {
			run("a", "second")
			run("a", "third")
			run("a", "second")
			run("b", "other")
		}
		return ctrl.Result{}, nil
	}), 1, func(_ context.Context, req ctrl.Request) lane { return lane{tenant: req.Namespace} })
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[ctrl.Request]())
	defer queue.ShutDown()
	require.NoError(t, subject.Start(t.Context(), queue))

	run("a", "slow")
	run("a", "late")
	for queue.Len() > 0 {
		req, _ := queue.Get()
		run(req.Namespace, req.Name)
		queue.Done(req)
	}
	assert.Equal(t, []string{"a/slow", "b/other", "a/second", "a/third", "a/late"}, ran)
	assert.Empty(t, subject.busy)
}
