package apps

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/kubeovn"
	"moorage.dev/moorage/internal/network"
)

// VPCReconciler keeps a ProxmoxNetwork for each VLAN-backed subnet of a VirtualPrivateCloud, and its objects in Kube-OVN.
type VPCReconciler struct {
	Client    client.Client
	APIReader client.Reader

	// counting makes a look at a quota and the network that follows one step. Only the leader runs.
	counting sync.Mutex
}

// vpcState is a VirtualPrivateCloud and what one reconcile found of it.
type vpcState struct {
	vpc *appsv1.VirtualPrivateCloud
	// networks are by subnet.
	networks map[string]*v1alpha1.ProxmoxNetwork
	zones    []v1alpha1.ProxmoxNetworkZone
	kubeOVN  bool
}

// SetupWithManager adds the controller to a manager.
func (r *VPCReconciler) SetupWithManager(mgr ctrl.Manager) error {
	within := func(namespace func(client.Object) string) handler.EventHandler {
		return condition.Wake(r.Client, &appsv1.VirtualPrivateCloudList{}, namespace, func(*appsv1.VirtualPrivateCloud) bool { return true })
	}
	vpcOf := func(n *v1alpha1.ProxmoxNetwork) client.ObjectKey {
		return client.ObjectKey{Namespace: n.Namespace, Name: n.Spec.VPC}
	}
	specs := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	return ctrl.NewControllerManagedBy(mgr).
		For(&appsv1.VirtualPrivateCloud{}).
		Watches(&v1alpha1.ProxmoxNetwork{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []ctrl.Request {
			if key := vpcOf(obj.(*v1alpha1.ProxmoxNetwork)); key.Name != "" {
				return []ctrl.Request{{NamespacedName: key}}
			}
			return nil
		})).
		Watches(&v1alpha1.ProxmoxMachine{}, network.Vacated(r.Client, vpcOf)).
		Watches(&v1alpha1.ProxmoxNetworkZone{}, within(client.Object.GetNamespace), specs).
		Watches(&v1alpha1.ProxmoxTenant{}, within(client.Object.GetName), specs).
		Watches(&corev1.Namespace{}, within(client.Object.GetName), builder.WithPredicates(predicate.LabelChangedPredicate{})).
		WithOptions(condition.Options(workers)).
		Complete(r)
}

// Reconcile brings one VirtualPrivateCloud a step closer to its spec.
func (r *VPCReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	// A stale spec would remove a subnet that was just put back.
	vpc := &appsv1.VirtualPrivateCloud{}
	if err := r.APIReader.Get(ctx, req.NamespacedName, vpc); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if deleting(vpc) && condition.Moving(vpc) {
		return ctrl.Result{}, condition.Release(ctx, r.Client, vpc)
	}
	s, err := r.read(ctx, vpc)
	if err != nil {
		return ctrl.Result{}, err
	}
	outcome := r.reconcile(ctx, s)
	if deleting(vpc) && outcome == nil {
		outcome = condition.Release(ctx, r.Client, vpc)
		if outcome == nil {
			return ctrl.Result{}, nil
		}
	}
	return r.finish(ctx, s, outcome)
}

func (r *VPCReconciler) read(ctx context.Context, vpc *appsv1.VirtualPrivateCloud) (*vpcState, error) {
	var reader client.Reader = r.Client
	if deleting(vpc) {
		reader = r.APIReader
	}
	networks, err := network.OfVPC(ctx, reader, client.ObjectKeyFromObject(vpc))
	if err != nil {
		return nil, err
	}
	var zones v1alpha1.ProxmoxNetworkZoneList
	if err := r.Client.List(ctx, &zones); err != nil {
		return nil, err
	}
	s := &vpcState{vpc: vpc, networks: map[string]*v1alpha1.ProxmoxNetwork{}, zones: zones.Items}
	for i := range networks {
		s.networks[networks[i].Spec.Subnet] = &networks[i]
	}
	s.kubeOVN, err = kubeovn.Installed(r.Client.RESTMapper())
	return s, err
}

func (r *VPCReconciler) reconcile(ctx context.Context, s *vpcState) error {
	if metav1.HasAnnotation(s.vpc.ObjectMeta, clusterv1.PausedAnnotation) {
		return condition.Waiting(clusterv1.PausedReason, "it has the annotation %s; remove that to go on", clusterv1.PausedAnnotation)
	}
	if deleting(s.vpc) {
		return worst(r.removeSubnets(ctx, s), r.mirror(ctx, s))
	}
	if err := condition.Hold(ctx, r.Client, s.vpc); err != nil {
		return err
	}
	return worst(r.keepSubnets(ctx, s), r.removeSubnets(ctx, s), r.noteVLANs(ctx, s), r.mirror(ctx, s), s.egressProblem())
}

func (s *vpcState) zone(name string) *v1alpha1.ProxmoxNetworkZone {
	if i := slices.IndexFunc(s.zones, func(zone v1alpha1.ProxmoxNetworkZone) bool { return zone.Name == name }); i >= 0 {
		return &s.zones[i]
	}
	return nil
}

func (s *vpcState) egressProblem() error {
	if !s.vpc.Spec.Egress.Enabled {
		return nil
	}
	var zones []string
	for _, n := range s.networks {
		if s.wants(n) && !slices.Contains(zones, n.Spec.Zone) {
			zones = append(zones, n.Spec.Zone)
		}
	}
	if len(zones) > 1 {
		return condition.Blocked("Invalid", "egress needs all subnets in one zone, and they are in %s; make a VPC for each", condition.List(zones))
	}
	for _, name := range zones {
		if zone := s.zone(name); zone != nil && zone.Spec.Egress == nil {
			return condition.Blocked("EgressUnavailable", "zone %s offers no gateways; turn egress off, or ask the operator to set the zone's spec.egress", name)
		}
	}
	return gatewayProblem(s.vpc)
}

// gatewayProblem is what the gateways' controller last said of the VPC as it is now.
func gatewayProblem(vpc *appsv1.VirtualPrivateCloud) error {
	egress := meta.FindStatusCondition(vpc.Status.Conditions, appsv1.EgressReadyCondition)
	switch {
	case egress == nil || egress.ObservedGeneration != vpc.Generation:
		return condition.Waiting("WaitingForGateways", "waiting for the gateways")
	case egress.Status == metav1.ConditionTrue:
		return nil
	}
	return fmt.Errorf("egress: %w", condition.Stated(egress))
}

// finish is condition.Finish under an optimistic lock, since the gateways' controller writes to the same conditions.
func (r *VPCReconciler) finish(ctx context.Context, s *vpcState, outcome error) (ctrl.Result, error) {
	if ctx.Err() != nil || apierrors.IsConflict(outcome) {
		return condition.Retry(), nil //nolint:nilerr // Neither says anything about the VPC.
	}
	err := condition.EditStatus(ctx, r.Client, s.vpc, func() {
		s.vpc.Status.Subnets = s.subnetStatus()
		reportUnhonoured(s.vpc, append(unhonoured(s.vpc, vpcGaps), s.unserved()...))
		condition.Set(s.vpc, v1alpha1.ReadyCondition, outcome)
	})
	if apierrors.IsConflict(err) || err == nil && outcome != nil && condition.From(outcome).Poll {
		return condition.Retry(), nil
	}
	return ctrl.Result{}, client.IgnoreNotFound(err)
}

func (s *vpcState) subnetStatus() []appsv1.SubnetStatus {
	var all []appsv1.SubnetStatus
	mirrored := s.inKubeOVN()
	for _, subnet := range s.vpc.Spec.Subnets {
		status := appsv1.SubnetStatus{Name: subnet.Name}
		if n := s.networks[subnet.Name]; n != nil && n.Status.VLAN != 0 {
			status.Zone, status.VLAN, status.Gateway, status.VMRange = n.Spec.Zone, n.Status.VLAN, n.Spec.Gateway, strings.Join(n.Spec.Addresses, ",")
		}
		if slices.ContainsFunc(mirrored.Subnets, func(m kubeovn.Subnet) bool { return m.Name == subnet.Name }) {
			status.KubeOVNSubnet = mirrored.SubnetID(subnet.Name)
		}
		all = append(all, status)
	}
	return all
}
