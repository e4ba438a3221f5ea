// Package gateway keeps the gateways of each VirtualPrivateCloud that has egress: it makes them as standalone
// ProxmoxMachines, serves them their program and their configuration, and tells from their reports how the VPC stands.
package gateway

import (
	"context"
	"net/http"
	"net/netip"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

const (
	finalizer = "moorage.dev/gateways"
	workers   = 4
)

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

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

// SetupWithManager adds the controller to mgr.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	// No gateway is on the roster before the first reconcile, and so before the queue is there.
	r.roster.wake = func(vpc client.ObjectKey) { (*r.queue.Load()).Add(ctrl.Request{NamespacedName: vpc}) }
	r.server = server{roster: &r.roster, spoolDir: r.SpoolDir, listeners: map[netip.AddrPort]*http.Server{}}
	if err := mgr.Add(&r.server); err != nil {
		return err
	}
	specChanged := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	all := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []ctrl.Request { return r.withEgress(ctx) })
	return ctrl.NewControllerManagedBy(mgr).
		Named("gateway").
		WithOptions(condition.Options(workers)).
		For(&appsv1.VirtualPrivateCloud{}).
		Watches(&v1alpha1.ProxmoxMachine{}, handler.EnqueueRequestsFromMapFunc(r.vpcsOfMachine)).
		Watches(&v1alpha1.ProxmoxNetwork{}, handler.EnqueueRequestsFromMapFunc(r.vpcsOfNetwork)).
		Watches(&ipamv1.IPAddressClaim{}, handler.EnqueueRequestsFromMapFunc(labelled)).
		Watches(&ipamv1.IPAddress{}, handler.EnqueueRequestsFromMapFunc(r.vpcOfAddress)).
		Watches(&v1alpha1.ProxmoxNetworkZone{}, all, specChanged).
		Watches(&v1alpha1.ProxmoxTenant{}, all, specChanged).
		Watches(&v1alpha1.ProxmoxSite{}, all, builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))).
		WatchesRawSource(source.Func(func(_ context.Context, q queue) error { r.queue.Store(&q); return nil })).
		Complete(r)
}

func (r *Reconciler) withEgress(ctx context.Context, opts ...client.ListOption) []ctrl.Request {
	enabled := func(vpc *appsv1.VirtualPrivateCloud) bool { return vpc.Spec.Egress.Enabled }
	return condition.Requests(ctx, r.Client, &appsv1.VirtualPrivateCloudList{}, enabled, opts...)
}

func requestFor(namespace, vpc string) []ctrl.Request {
	if vpc == "" {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: namespace, Name: vpc}}}
}

func labelled(_ context.Context, object client.Object) []ctrl.Request {
	return requestFor(object.GetNamespace(), object.GetLabels()[v1alpha1.GatewayLabel])
}

func (r *Reconciler) vpcsOfMachine(ctx context.Context, machine client.Object) []ctrl.Request {
	if own := labelled(ctx, machine); own != nil {
		return own
	}
	return r.withEgress(ctx, client.InNamespace(machine.GetNamespace()))
}

// vpcsOfNetwork has them all for a named network, which other tenants' gateways must keep out of.
func (r *Reconciler) vpcsOfNetwork(ctx context.Context, network client.Object) []ctrl.Request {
	if own := requestFor(network.GetNamespace(), network.(*v1alpha1.ProxmoxNetwork).Spec.VPC); own != nil {
		return own
	}
	return r.withEgress(ctx)
}

func (r *Reconciler) vpcOfAddress(ctx context.Context, address client.Object) []ctrl.Request {
	claim := &ipamv1.IPAddressClaim{}
	_ = r.Client.Get(ctx, client.ObjectKeyFromObject(address), claim) // A claim that comes later has its own event.
	return labelled(ctx, claim)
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
		return ctrl.Result{Requeue: true}, nil //nolint:staticcheck // RequeueAfter has no back-off.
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
		if err := p.saveStatus(ctx, func() { report(vpc, h, obstacle) }); err != nil {
			return err
		}
		return obstacle
	case p.paused() || len(p.members) == 0 && !controllerutil.ContainsFinalizer(vpc, finalizer) && egressReady(vpc) == nil:
		return nil
	}
	if err := p.saveStatus(ctx, func() { meta.RemoveStatusCondition(&vpc.Status.Conditions, appsv1.EgressReadyCondition) }); err != nil {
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

func egressReady(vpc *appsv1.VirtualPrivateCloud) *metav1.Condition {
	return meta.FindStatusCondition(vpc.Status.Conditions, appsv1.EgressReadyCondition)
}

// report makes EgressReady true while traffic flows, and then names any lesser problem in its reason and message.
func report(vpc *appsv1.VirtualPrivateCloud, h health, obstacle error) {
	problem := h.problem
	if obstacle != nil {
		problem = condition.From(obstacle)
	}
	was := egressReady(vpc)
	wasReady := was != nil && was.Status == metav1.ConditionTrue
	switch {
	case problem == nil:
		condition.Set(vpc, appsv1.EgressReadyCondition, nil)
	case h.unknown && wasReady && problem.Progress && was.ObservedGeneration == vpc.Generation:
		// Moorage has restarted, which is no news about the gateways.
	case h.served && (wasReady || !problem.Progress) && (obstacle == nil || !problem.Progress):
		meta.SetStatusCondition(&vpc.Status.Conditions, metav1.Condition{
			Type: appsv1.EgressReadyCondition, Status: metav1.ConditionTrue, Reason: problem.Reason, Message: problem.Message, ObservedGeneration: vpc.Generation,
		})
	default:
		condition.Set(vpc, appsv1.EgressReadyCondition, problem)
	}
}

// saveStatus takes a lock, because another controller writes the other conditions.
func (p *pass) saveStatus(ctx context.Context, change func()) error {
	before := p.vpc.DeepCopy()
	if change(); equality.Semantic.DeepEqual(before.Status, p.vpc.Status) {
		return nil
	}
	return p.Client.Status().Patch(ctx, p.vpc, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}
