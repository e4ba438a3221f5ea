package apps

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/kubebin"
)

var errNoKubeVirt = condition.Blocked("SubstrateUnavailable",
	"substrate is kubevirt, and no KubeVirt provider is installed; delete this object, and create it with substrate proxmox")

// ClusterReconciler keeps a Cluster, a ProxmoxCluster and a control plane for each Kubernetes.
// It needs a PoolReconciler beside it.
type ClusterReconciler struct {
	Client client.Client

	live client.Reader
}

// clusterState is a Kubernetes and what one reconcile found of it.
type clusterState struct {
	cluster  *appsv1.Kubernetes
	pools    []appsv1.KubernetesNodes
	machines *fleet
	// controlPlane is empty until there is one.
	controlPlane *v1alpha1.LocalControlPlane
	// addons is how the add-ons are doing, which is no part of Ready.
	addons error
}

// SetupWithManager adds the controller to a manager.
func (r *ClusterReconciler) SetupWithManager(mgr ctrl.Manager) error {
	r.live = mgr.GetAPIReader()
	return watch(ctrl.NewControllerManagedBy(mgr), r.Client, r.concerned).
		Named("kubernetes").WithOptions(condition.Options(workers)).Complete(r)
}

func (r *ClusterReconciler) concerned(ctx context.Context, namespace, cluster, _ string) []ctrl.Request {
	if cluster != "" {
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: namespace, Name: cluster}}}
	}
	return condition.Requests(ctx, r.Client, &appsv1.KubernetesList{}, func(*appsv1.Kubernetes) bool { return true }, client.InNamespace(namespace))
}

// Reconcile brings one Kubernetes a step closer to its spec.
func (r *ClusterReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	cluster := &appsv1.Kubernetes{}
	if err := r.Client.Get(ctx, req.NamespacedName, cluster); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	before := cluster.DeepCopy()
	s, err := r.read(ctx, cluster)
	if err != nil {
		return ctrl.Result{}, err
	}
	outcome := r.reconcile(ctx, s)
	s.machines.count(&cluster.Status)
	cluster.Status.Version = s.controlPlane.Status.Version
	reportUnhonoured(cluster, append(unhonoured(cluster, clusterGaps), refusedFlags(s.controlPlane)...))
	retry := reportAddons(cluster, s.addons)
	result, err := finish(ctx, r.Client, before, cluster, outcome)
	if retry && err == nil && result.IsZero() {
		result.RequeueAfter = addonRetryDelay
	}
	return result, err
}

func (r *ClusterReconciler) read(ctx context.Context, cluster *appsv1.Kubernetes) (*clusterState, error) {
	machines, err := readFleet(ctx, r.Client, clusterScope(cluster))
	if err != nil {
		return nil, err
	}
	s := &clusterState{cluster: cluster, machines: machines, controlPlane: &v1alpha1.LocalControlPlane{}, addons: errAddonsWait}
	var planes v1alpha1.LocalControlPlaneList
	if err := r.Client.List(ctx, &planes, clusterScope(cluster)...); err != nil {
		return nil, err
	}
	if len(planes.Items) > 0 {
		s.controlPlane = &planes.Items[0]
	}
	var pools appsv1.KubernetesNodesList
	if err := r.Client.List(ctx, &pools, client.InNamespace(cluster.Namespace)); err != nil {
		return nil, err
	}
	s.pools = slices.DeleteFunc(pools.Items, func(pool appsv1.KubernetesNodes) bool { return pool.Spec.Cluster != cluster.Name })
	slices.SortFunc(s.pools, func(a, b appsv1.KubernetesNodes) int { return cmp.Compare(a.Name, b.Name) })
	return s, nil
}

func (r *ClusterReconciler) reconcile(ctx context.Context, s *clusterState) error {
	if deleting(s.cluster) {
		return r.delete(ctx, s)
	}
	if err := r.pin(ctx, s); err != nil {
		return err
	}
	if s.cluster.Spec.Substrate == appsv1.SubstrateKubeVirt {
		return errNoKubeVirt
	}
	g, err := readGrant(ctx, r.Client, s.cluster.Namespace)
	if err != nil {
		return err
	}
	// A tenant or site that is not Ready is reported, and holds nothing up here: no step needs Proxmox.
	return worst(g.problem(), r.converge(ctx, s, g), s.poolsProblem())
}

// pin adds the finalizer and an absent version. A client that replaces the whole spec gets back the one it dropped.
func (r *ClusterReconciler) pin(ctx context.Context, s *clusterState) error {
	return condition.Save(ctx, r.Client, s.cluster, func() {
		controllerutil.AddFinalizer(s.cluster, v1alpha1.Finalizer)
		s.cluster.Spec.Version = cmp.Or(s.cluster.Spec.Version, s.controlPlane.Spec.Version, kubebin.DefaultVersion)
	})
}

func (r *ClusterReconciler) converge(ctx context.Context, s *clusterState, g *grant) error {
	if g.site.Spec.ControlPlaneAddress == "" {
		return condition.Blocked("NoControlPlaneAddress",
			"ProxmoxSite %s has no spec.controlPlaneAddress; ask the operator to set it to the address at which guests reach Moorage", g.site.Name)
	}
	if err := checkUpgrade(s.controlPlane.Status.Version, s.cluster.Spec.Version); err != nil {
		return err
	}
	networks, err := g.carvedNetworks(ctx, r.Client, s.cluster, s.pools)
	if err != nil {
		return err
	}
	infrastructure, controlPlane, cluster := renderProxmoxCluster(s.cluster), renderControlPlane(s.cluster, &g.site.Spec), renderCluster(s.cluster)
	existing, err := find(ctx, r.Client, cluster)
	if err == nil && existing != nil {
		err = paused(existing.(*clusterv1.Cluster))
	}
	if err != nil {
		return err
	}
	// The Cluster comes last, because Cluster API adopts whatever has the names that it refers to.
	if err := apply(ctx, r.Client, infrastructure, controlPlane, cluster); err != nil {
		return err
	}
	s.controlPlane = controlPlane
	reportVolumes(s.cluster, infrastructure)
	s.addons = r.keepAddons(ctx, s, &g.site)
	return worst(needs(controlPlane), needs(infrastructure), r.carve(ctx, s.cluster, networks))
}

// carve keeps an AddressPool of the cluster's own on each of the networks, and elsewhere only while a template names it.
func (r *ClusterReconciler) carve(ctx context.Context, cluster *appsv1.Kubernetes, networks []string) error {
	var templates v1alpha1.ProxmoxMachineTemplateList
	var existing v1alpha1.AddressPoolList
	if _, err := listAll(ctx, r.Client, clusterScope(cluster), &templates, &existing); err != nil {
		return err
	}
	var problems []error
	for _, network := range networks {
		problems = append(problems, r.carveFrom(ctx, cluster, network))
	}
	for _, addresses := range existing.Items {
		inUse := slices.ContainsFunc(templates.Items, func(t v1alpha1.ProxmoxMachineTemplate) bool {
			return slices.ContainsFunc(t.Spec.Template.Spec.NICs, func(nic v1alpha1.NIC) bool { return nic.AddressPoolRef.Name == addresses.Name })
		})
		if !inUse && !slices.Contains(networks, addresses.Spec.Parent) {
			problems = append(problems, remove(ctx, r.Client, &addresses))
		}
	}
	return worst(problems...)
}

func (r *ClusterReconciler) carveFrom(ctx context.Context, cluster *appsv1.Kubernetes, network string) error {
	parent := &v1alpha1.AddressPool{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: network}}
	if err := r.Client.Get(ctx, client.ObjectKeyFromObject(parent), parent); err != nil {
		return cmp.Or(client.IgnoreNotFound(err), pending(parent))
	}
	addresses := renderAddressPool(cluster, parent)
	if err := apply(ctx, r.Client, addresses); err != nil {
		return err
	}
	return needs(addresses)
}

func (s *clusterState) poolsProblem() error {
	var problems []error
	var wanted int32
	for i := range s.pools {
		pool := &s.pools[i]
		wanted += pool.Spec.MinReplicas
		if s.seenBy(pool) {
			problems = append(problems, needs(pool))
		} else {
			problems = append(problems, pending(pool))
		}
	}
	if wanted == 0 {
		problems = append(problems, condition.Waiting(noMachinesReason,
			"the control plane runs, and the cluster has no machines; add a KubernetesNodes with minReplicas of 1 or more"))
	}
	return worst(problems...)
}

func (s *clusterState) seenBy(pool *appsv1.KubernetesNodes) bool {
	return pool.Status.ObservedClusterGeneration == s.cluster.Generation
}

func refusedFlags(controlPlane *v1alpha1.LocalControlPlane) []string {
	accepted := meta.FindStatusCondition(controlPlane.Status.Conditions, v1alpha1.FlagsAcceptedCondition)
	if accepted == nil || accepted.Status != metav1.ConditionFalse || accepted.ObservedGeneration != controlPlane.Generation {
		return nil
	}
	return []string{"spec.controlPlane.apiServer: " + accepted.Message}
}

// delete leaves the KubernetesNodes, which are the tenant's, and takes all that was made for them.
func (r *ClusterReconciler) delete(ctx context.Context, s *clusterState) error {
	if !condition.Moving(s.cluster) {
		// A pool that has seen the deletion makes nothing more, so what is found after that is all there is.
		var problems []error
		for i := range s.pools {
			if !s.seenBy(&s.pools[i]) {
				problems = append(problems, condition.Waiting("Deleting", "waiting for KubernetesNodes %s to stop", s.pools[i].Name))
			}
		}
		if err := worst(problems...); err != nil {
			return err
		}
		if err := teardown(ctx, r.Client, r.live, clusterScope(s.cluster), s.machines); err != nil {
			return err
		}
	}
	return release(ctx, r.Client, s.cluster)
}
