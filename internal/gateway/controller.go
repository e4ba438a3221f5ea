// Package gateway keeps the gateways of each VirtualPrivateCloud that has egress: it makes them as standalone
// ProxmoxMachines, serves them their program and their configuration, and tells from their reports how the VPC stands.
package gateway

import (
	"context"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

const (
	finalizer = "moorage.dev/gateways"
	workers   = 4
)

// Reconciler writes nothing of a VPC but its own finalizer and the condition EgressReady.
type Reconciler struct {
	// Client reads from the manager's cache, and APIReader from the API server.
	Client    client.Client
	APIReader client.Reader
	// SpoolDir holds the archive of the program, once a gateway has asked for it.
	SpoolDir string

	roster roster
	server server
	queue  atomic.Pointer[queue]
}

// Reconcile takes one VPC's gateways a step further.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	p := &pass{Reconciler: r, vpc: &appsv1.VirtualPrivateCloud{}}
	if err := r.Client.Get(ctx, req.NamespacedName, p.vpc); err != nil {
		if apierrors.IsNotFound(err) {
			r.roster.publish(req.NamespacedName, nil)
		}
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	err := p.reconcile(ctx)
	switch {
	case err == nil || ctx.Err() != nil || apierrors.IsNotFound(err):
		return ctrl.Result{}, nil //nolint:nilerr // The VPC is gone, or Moorage is stopping.
	case apierrors.IsConflict(err) || condition.From(err).Poll:
		return condition.Retry(), nil
	}
	return ctrl.Result{}, nil
}

func (p *pass) reconcile(ctx context.Context) error {
	vpc, deleted := p.vpc, !p.vpc.DeletionTimestamp.IsZero()
	if deleted && condition.Moving(vpc) {
		return p.release(ctx)
	}
	if err := p.read(ctx); err != nil {
		return err
	}
	// A subnet stays for as long as guests are on it, and they need their way out to be drained.
	unneeded := len(p.undeletedNetworks()) == 0 && (deleted || len(p.networks) > 0 && len(p.members) > 0)
	switch {
	case vpc.Spec.Egress.Enabled && !unneeded:
		h, obstacle := p.serve(ctx)
		if apierrors.IsConflict(obstacle) {
			return obstacle
		}
		if err := condition.EditStatus(ctx, p.Client, vpc, func() { report(vpc, h, obstacle) }); err != nil {
			return err
		}
		return obstacle
	case p.paused() || len(p.members) == 0 && !controllerutil.ContainsFinalizer(vpc, finalizer) && egressReady(vpc) == nil:
		return nil
	}
	if err := condition.EditStatus(ctx, p.Client, vpc, func() { meta.RemoveStatusCondition(&vpc.Status.Conditions, appsv1.EgressReadyCondition) }); err != nil {
		return err
	}
	if done, err := p.dismantle(ctx); !done {
		return err
	}
	return p.release(ctx)
}

func (p *pass) release(ctx context.Context) error {
	return condition.Save(ctx, p.Client, p.vpc, func() { controllerutil.RemoveFinalizer(p.vpc, finalizer) })
}
