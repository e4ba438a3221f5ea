package apps

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// noMachinesReason is Ready's reason when all is as asked, and that is no machine. Ready is true then, because a
// script that makes a cluster waits for it before it makes the pools.
const noMachinesReason = "NoMachines"

// worst returns the first problem that needs someone to act, or else the first that is progress.
// It keeps a retry that any of them asks for.
func worst(problems ...error) error {
	var chosen *condition.Problem
	poll := false
	for _, err := range problems {
		if apierrors.IsConflict(err) {
			return err
		}
		if err == nil {
			continue
		}
		problem := condition.From(err)
		poll = poll || problem.Poll
		if chosen == nil || (chosen.Progress && !problem.Progress) {
			chosen = problem
		}
	}
	if chosen == nil {
		return nil
	}
	chosen.Poll = poll
	return chosen
}

// needs is condition.Needs, except that what was said of an older generation counts for nothing.
func needs(dependency condition.Object) error {
	ready := meta.FindStatusCondition(dependency.GetConditions(), v1alpha1.ReadyCondition)
	if ready == nil || ready.ObservedGeneration != dependency.GetGeneration() {
		return pending(dependency)
	}
	return condition.Needs(kindOf(dependency), dependency)
}

func pending(obj client.Object) error {
	return condition.Waiting("Pending", "waiting for %s %s", kindOf(obj), obj.GetName())
}

// paused keeps Moorage's hands off a cluster that Cluster API has been told to leave alone.
func paused(cluster *clusterv1.Cluster) error {
	if ptr.Deref(cluster.Spec.Paused, false) {
		return condition.Waiting(clusterv1.PausedReason, "Cluster %s is paused", cluster.Name)
	}
	return nil
}

// blocking returns the problem only if it needs someone to act.
func blocking(problem error) error {
	if problem != nil && !condition.From(problem).Progress {
		return problem
	}
	return nil
}

// finish is condition.Finish, with a way to be Ready and say that there are no machines.
func finish(ctx context.Context, c client.Client, before, obj condition.Object, outcome error) (ctrl.Result, error) {
	problem, ok := errors.AsType[*condition.Problem](outcome)
	if !ok || problem.Reason != noMachinesReason {
		return condition.Finish(ctx, c, before, obj, outcome)
	}
	condition.SetTrue(obj, v1alpha1.ReadyCondition, problem)
	return ctrl.Result{}, client.IgnoreNotFound(condition.SaveStatus(ctx, c, before, obj))
}
