// Package instance turns each ProxmoxInstance into standalone ProxmoxMachines and a Service. It never calls Proxmox:
// the machines bring the scheduler, the quotas, the stamp and the token.
//
// A machine has no owner reference, because one that keeps disks outlives its instance.
package instance

import (
	"context"

	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

const workers = 8

// Reconciler keeps ProxmoxInstances.
type Reconciler struct {
	Client    client.Client
	APIReader client.Reader
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	ofMachine := func(_ context.Context, machine client.Object) []ctrl.Request {
		if name := machine.GetLabels()[v1alpha1.InstanceLabel]; name != "" {
			return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: machine.GetNamespace(), Name: name}}}
		}
		return nil
	}
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.ProxmoxInstance{}, builder.WithPredicates(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))).
		Watches(&v1alpha1.ProxmoxMachine{}, handler.EnqueueRequestsFromMapFunc(ofMachine)).
		WithOptions(condition.Options(workers)).
		Complete(r)
}

// pass is one reconcile of one instance.
type pass struct {
	*Reconciler
	instance *v1alpha1.ProxmoxInstance
	// machines are all that bear the instance's name, those that an earlier instance left among them.
	machines []*v1alpha1.ProxmoxMachine
}

// Reconcile reads the API server itself: a stale copy could make a replica twice, or drop a disk that is to be kept.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	p := &pass{Reconciler: r, instance: &v1alpha1.ProxmoxInstance{}}
	if err := r.APIReader.Get(ctx, req.NamespacedName, p.instance); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	before, deleting := p.instance.DeepCopy(), !p.instance.DeletionTimestamp.IsZero()
	switch {
	case deleting && condition.Moving(p.instance):
		return ctrl.Result{}, condition.Release(ctx, r.Client, p.instance)
	case annotations.HasPaused(p.instance):
		return ctrl.Result{}, nil
	}
	if err := p.listMachines(ctx); err != nil {
		return ctrl.Result{}, err
	}
	var outcome error
	if !deleting {
		outcome = p.provide(ctx)
	} else if outcome = p.remove(ctx); outcome == nil {
		return ctrl.Result{}, condition.Release(ctx, r.Client, p.instance)
	}
	return condition.Finish(ctx, r.Client, before, p.instance, outcome)
}

func (p *pass) listMachines(ctx context.Context) error {
	var list v1alpha1.ProxmoxMachineList
	err := p.APIReader.List(ctx, &list, client.InNamespace(p.instance.Namespace), client.MatchingLabels{v1alpha1.InstanceLabel: p.instance.Name})
	for i := range list.Items {
		if replica := list.Items[i].Spec.Replica(); replica != nil && replica.Instance == p.instance.Name {
			p.machines = append(p.machines, &list.Items[i])
		}
	}
	return err
}

func (p *pass) provide(ctx context.Context) error {
	if err := condition.Hold(ctx, p.Client, p.instance); err != nil {
		return err
	}
	var problems []error
	for _, m := range p.machines {
		if !m.Retired() && m.Spec.Replica().Index >= p.instance.Spec.Replicas {
			if err := p.retire(ctx, m); err != nil {
				return err
			}
		}
	}
	for index := range p.instance.Spec.Replicas {
		problems = append(problems, about(p.replicaName(index), p.provideReplica(ctx, index)))
	}
	p.summarize()
	return mostUrgent(append(problems, p.publish(ctx), p.retiring())...)
}

// remove returns nil once nothing is left but the holders of kept disks.
func (p *pass) remove(ctx context.Context) error {
	if err := p.unpublish(ctx); err != nil {
		return err
	}
	p.instance.Status = v1alpha1.ProxmoxInstanceStatus{Observed: p.instance.Status.Observed}
	for _, m := range p.machines {
		if err := p.retire(ctx, m); err != nil {
			return err
		}
	}
	return p.retiring()
}
