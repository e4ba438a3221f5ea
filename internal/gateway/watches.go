package gateway

import (
	"context"
	"net/http"
	"net/netip"

	"k8s.io/client-go/util/workqueue"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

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
