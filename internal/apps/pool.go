package apps

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/ipam"
)

// PoolReconciler keeps a MachineDeployment, its template and bootstrap data, and a health check for each KubernetesNodes.
type PoolReconciler struct {
	Client client.Client

	live client.Reader
}

// poolState is a KubernetesNodes and what one reconcile found of it.
type poolState struct {
	pool     *appsv1.KubernetesNodes
	machines *fleet
	// cluster is nil if there is none.
	cluster *appsv1.Kubernetes
}

// SetupWithManager adds the controller to a manager.
func (r *PoolReconciler) SetupWithManager(mgr ctrl.Manager) error {
	r.live = mgr.GetAPIReader()
	return watch(ctrl.NewControllerManagedBy(mgr), r.Client, r.concerned).
		Named("kubernetesnodes").WithOptions(condition.Options(workers)).Complete(r)
}

func (r *PoolReconciler) concerned(ctx context.Context, namespace, cluster, pool string) []ctrl.Request {
	if pool != "" {
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: namespace, Name: pool}}}
	}
	inCluster := func(pool *appsv1.KubernetesNodes) bool { return cluster == "" || pool.Spec.Cluster == cluster }
	return condition.Requests(ctx, r.Client, &appsv1.KubernetesNodesList{}, inCluster, client.InNamespace(namespace))
}

// Reconcile brings one KubernetesNodes a step closer to its spec.
func (r *PoolReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	pool := &appsv1.KubernetesNodes{}
	if err := r.Client.Get(ctx, req.NamespacedName, pool); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	before := pool.DeepCopy()
	s, err := r.read(ctx, pool)
	if err != nil {
		return ctrl.Result{}, err
	}
	outcome := r.reconcile(ctx, s)
	s.machines.count(&pool.Status.Status)
	pool.Status.ObservedClusterGeneration = 0
	if s.cluster != nil {
		pool.Status.ObservedClusterGeneration = s.cluster.Generation
	}
	reportUnhonoured(pool, unhonoured(pool, poolGaps))
	return finish(ctx, r.Client, before, pool, outcome)
}

func (r *PoolReconciler) read(ctx context.Context, pool *appsv1.KubernetesNodes) (*poolState, error) {
	machines, err := readFleet(ctx, r.Client, poolScope(pool))
	if err != nil {
		return nil, err
	}
	cluster := &appsv1.Kubernetes{}
	err = getFresh(ctx, r.Client, r.live, client.ObjectKey{Namespace: pool.Namespace, Name: pool.Spec.Cluster}, cluster)
	if err != nil {
		cluster = nil
	}
	return &poolState{pool: pool, machines: machines, cluster: cluster}, client.IgnoreNotFound(err)
}

func (r *PoolReconciler) reconcile(ctx context.Context, s *poolState) error {
	if deleting(s.pool) {
		return r.delete(ctx, s)
	}
	if err := condition.Hold(ctx, r.Client, s.pool); err != nil {
		return err
	}
	if err := s.checkCluster(); err != nil {
		return err
	}
	g, err := readGrant(ctx, r.Client, s.pool.Namespace)
	if err != nil {
		return err
	}
	return worst(g.problem(), r.converge(ctx, s, g))
}

// checkCluster only reports a missing cluster. It may be one that a restore has not reached, so the machines stay.
func (s *poolState) checkCluster() error {
	name := s.pool.Spec.Cluster
	switch {
	case s.cluster == nil:
		return condition.Blocked("ClusterMissing", "Kubernetes %s does not exist in this namespace; create it, or delete this pool", name)
	case deleting(s.cluster):
		return condition.Waiting("Deleting", "Kubernetes %s is being deleted, and this pool's machines with it", name)
	case s.pool.Spec.Substrate == appsv1.SubstrateProxmox && s.cluster.Spec.Substrate == appsv1.SubstrateKubeVirt:
		return condition.Blocked("SubstrateUnavailable", "substrate is proxmox, but that of Kubernetes %s is kubevirt; create the cluster again with substrate proxmox", name)
	case s.pool.Spec.Substrate == appsv1.SubstrateKubeVirt || s.cluster.Spec.Substrate == appsv1.SubstrateKubeVirt:
		return errNoKubeVirt
	case s.cluster.Spec.Version == "":
		return pending(s.cluster)
	}
	return nil
}

func (r *PoolReconciler) converge(ctx context.Context, s *poolState, g *grant) error {
	if err := g.checkPool(s.pool.Spec.Proxmox.Pool); err != nil {
		return err
	}
	attached, err := g.attach(ctx, r.Client, s.cluster, s.pool)
	if err != nil {
		return err
	}
	template, err := renderTemplate(s.cluster, s.pool, attached)
	if err != nil {
		return err
	}
	join, err := r.readControlPlane(ctx, s.cluster)
	if err := worst(err, r.checkAddresses(ctx, s.cluster, attached)); err != nil {
		return err
	}
	join.siteMirrors = g.site.Spec.RegistryMirrors
	bootstrap, err := renderBootstrap(s.cluster, s.pool, join)
	if err != nil {
		return worst(err, needs(join.controlPlane))
	}
	return worst(controlPlaneProblem(s.cluster, join.controlPlane), r.deploy(ctx, s, template, bootstrap))
}

func (r *PoolReconciler) deploy(ctx context.Context, s *poolState, template *v1alpha1.ProxmoxMachineTemplate, bootstrap *corev1.Secret) error {
	for _, immutable := range []client.Object{template, bootstrap} {
		if err := ensure(ctx, r.Client, immutable); err != nil {
			return err
		}
	}
	current := revision{template: template.Name, bootstrap: bootstrap.Name, version: bootstrap.Annotations[versionAnnotation]}
	deployment, healthCheck := renderDeployment(s.pool, current), renderHealthCheck(s.pool)
	if err := apply(ctx, r.Client, deployment, healthCheck); err != nil {
		return err
	}
	s.pool.Status.Version = current.version
	problem := s.machines.problem(deployment)
	switch {
	case problem != nil:
		problem = worst(problem, remediationProblem(s.pool, s.machines, healthCheck))
	case s.pool.Spec.MinReplicas == 0:
		problem = condition.Waiting(noMachinesReason, "the pool has no machines; raise minReplicas")
	}
	return worst(r.prune(ctx, s.pool, deployment), problem)
}

// readControlPlane succeeds once the control plane has served, whether or not it does just now.
func (r *PoolReconciler) readControlPlane(ctx context.Context, cluster *appsv1.Kubernetes) (joining, error) {
	capiCluster, controlPlane := renderCluster(cluster), &v1alpha1.LocalControlPlane{ObjectMeta: clusterMeta(cluster, ClusterName(cluster.Name))}
	if err := worst(load(ctx, r.Client, controlPlane), load(ctx, r.Client, capiCluster), paused(capiCluster)); err != nil {
		return joining{}, err
	}
	if !controlPlane.Spec.ControlPlaneEndpoint.IsValid() || controlPlane.Status.Version == "" {
		return joining{}, worst(needs(controlPlane), pending(controlPlane))
	}
	var ca, talosSecret corev1.Secret
	read := func(suffix string, into *corev1.Secret) error {
		return getFresh(ctx, r.Client, r.live, client.ObjectKey{Namespace: cluster.Namespace, Name: controlPlane.Name + suffix}, into)
	}
	if err := worst(read("-ca", &ca), read(v1alpha1.TalosSecretSuffix, &talosSecret)); err != nil {
		return joining{}, worst(needs(controlPlane), err)
	}
	return joining{controlPlane: controlPlane, kubernetesCA: ca.Data[corev1.TLSCertKey], talosSecret: talosSecret.Data}, nil
}

// checkAddresses holds machines back until the cluster's own addresses have been accepted.
func (r *PoolReconciler) checkAddresses(ctx context.Context, cluster *appsv1.Kubernetes, attached attachment) error {
	if attached.addressPool == "" {
		return nil
	}
	addresses := &v1alpha1.AddressPool{ObjectMeta: clusterMeta(cluster, attached.addressPool)}
	if err := load(ctx, r.Client, addresses); err != nil {
		return err
	}
	if !slices.Equal(addresses.Spec.Addresses, cluster.Spec.Proxmox.IPv4Config.Addresses) {
		return pending(addresses)
	}
	// Fewer replicas cure exhaustion, so it must not stop an edit. The machines that lack an address report it.
	if err := needs(addresses); err != nil && condition.From(err).Reason != ipam.ReasonExhausted {
		return err
	}
	return nil
}

func controlPlaneProblem(cluster *appsv1.Kubernetes, controlPlane *v1alpha1.LocalControlPlane) error {
	if minor(controlPlane.Status.Version) != minor(cluster.Spec.Version) {
		return worst(blocking(needs(controlPlane)), awaitUpgrade(cluster.Spec.Version))
	}
	return needs(controlPlane)
}

func remediationProblem(pool *appsv1.KubernetesNodes, machines *fleet, check *clusterv1.MachineHealthCheck) error {
	// Cluster API counts machines that are still starting as unhealthy, which matters only once one has failed.
	if !slices.ContainsFunc(machines.machines, func(m clusterv1.Machine) bool {
		return meta.IsStatusConditionFalse(m.Status.Conditions, clusterv1.MachineHealthCheckSucceededCondition)
	}) {
		return nil
	}
	allowed := meta.FindStatusCondition(check.Status.Conditions, clusterv1.MachineHealthCheckRemediationAllowedCondition)
	if allowed == nil || allowed.Reason != clusterv1.MachineHealthCheckTooManyUnhealthyReason || allowed.ObservedGeneration != check.Generation {
		return nil
	}
	return condition.Blocked("TooManyUnhealthy", "more machines of %s are unhealthy than maxUnhealthy (%s) allows, so none is replaced; fix what they have in common, or raise it",
		pool.Name, check.Spec.Remediation.TriggerIf.UnhealthyLessThanOrEqualTo)
}

// prune removes the templates and bootstrap Secrets that nothing uses any more.
func (r *PoolReconciler) prune(ctx context.Context, pool *appsv1.KubernetesNodes, deployment *clusterv1.MachineDeployment) error {
	// Until Cluster API has seen the deployment as it is, it may still make a MachineSet of the revision before.
	if deployment.Status.ObservedGeneration != deployment.Generation {
		return nil
	}
	unused, err := listAll(ctx, r.Client, poolScope(pool), &v1alpha1.ProxmoxMachineTemplateList{}, &corev1.SecretList{})
	if err != nil {
		return err
	}
	current := revisionOf(&deployment.Spec.Template.Spec)
	unused = slices.DeleteFunc(unused, func(obj client.Object) bool { return current.uses(obj.GetName()) })
	// The cache spares most reconciles a request, and the API server has the last word.
	for _, reader := range []client.Reader{r.Client, r.live} {
		if len(unused) == 0 {
			return nil
		}
		machines, err := readFleet(ctx, reader, poolScope(pool))
		if err != nil {
			return err
		}
		unused = slices.DeleteFunc(unused, func(obj client.Object) bool { return machines.uses(obj.GetName()) })
	}
	return blocking(removeAll(ctx, r.Client, unused))
}

func (r *PoolReconciler) delete(ctx context.Context, s *poolState) error {
	if !condition.Moving(s.pool) {
		if err := teardown(ctx, r.Client, r.live, poolScope(s.pool), s.machines); err != nil {
			return err
		}
	}
	return release(ctx, r.Client, s.pool)
}

// getFresh asks the API server before it believes that an object is missing: it may have been made a moment ago.
func getFresh(ctx context.Context, cache, live client.Reader, key client.ObjectKey, obj client.Object) error {
	if err := cache.Get(ctx, key, obj); !apierrors.IsNotFound(err) {
		return err
	}
	return live.Get(ctx, key, obj)
}
