package apps

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// PoolReconciler keeps a MachineDeployment, its template and bootstrap data, and a health check for each KubernetesNodes.
type PoolReconciler struct {
	Client  client.Client
	Hosting *Hosting

	live      client.Reader
	providers *providers
}

// poolState is a KubernetesNodes and what one reconcile found of it.
type poolState struct {
	on       platform
	pool     *appsv1.KubernetesNodes
	machines *fleet
	// cluster is nil if there is none.
	cluster *appsv1.Kubernetes
	// tenant is nil on KubeVirt.
	tenant *v1alpha1.ProxmoxTenant
}

// SetupWithManager adds the controller to a manager.
func (r *PoolReconciler) SetupWithManager(mgr ctrl.Manager) (err error) {
	r.live = mgr.GetAPIReader()
	r.providers, err = start(mgr, "kubernetesnodes", r, r.Hosting != nil, r.concerned)
	return err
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
		pool.Status.Substrate = cmp.Or(pool.Spec.Substrate, s.cluster.Spec.Substrate, pool.Status.Substrate)
		pool.Status.ObservedClusterGeneration = s.cluster.Generation
	}
	reportUnhonoured(pool, unhonoured(pool, s.on.gaps(poolGaps, pool.Status.Substrate)))
	return finish(ctx, r.Client, before, pool, outcome)
}

func (r *PoolReconciler) read(ctx context.Context, pool *appsv1.KubernetesNodes) (*poolState, error) {
	machines, err := readFleet(ctx, r.Client, poolScope(pool))
	if err != nil {
		return nil, err
	}
	on, err := r.providers.platform(r.Hosting)
	if err != nil {
		return nil, err
	}
	cluster := &appsv1.Kubernetes{}
	err = getFresh(ctx, r.Client, r.live, client.ObjectKey{Namespace: pool.Namespace, Name: pool.Spec.Cluster}, cluster)
	if err != nil {
		cluster = nil
	}
	return &poolState{on: on, pool: pool, machines: machines, cluster: cluster}, client.IgnoreNotFound(err)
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
	if s.cluster.Spec.Substrate == appsv1.SubstrateKubeVirt {
		return r.convergeOnKubeVirt(ctx, s)
	}
	g, err := readGrant(ctx, r.Client, s.pool.Namespace)
	if err != nil {
		return err
	}
	s.tenant = &g.tenant
	return worst(g.problem(), r.convergeOnProxmox(ctx, s, g))
}

// checkCluster only reports a missing cluster. It may be one that a restore has not reached, so the machines stay.
func (s *poolState) checkCluster() error {
	name := s.pool.Spec.Cluster
	switch {
	case s.cluster == nil:
		return condition.Blocked("ClusterMissing", "Kubernetes %s does not exist in this namespace; create it, or delete this pool", name)
	case deleting(s.cluster):
		return condition.Waiting("Deleting", "Kubernetes %s is being deleted, and this pool's machines with it", name)
	case s.cluster.Spec.Version == "" || s.cluster.Spec.Substrate == "":
		return pending(s.cluster)
	case s.pool.Spec.Substrate != "" && s.pool.Spec.Substrate != s.cluster.Spec.Substrate:
		return condition.Blocked("SubstrateUnavailable", "substrate is %s, but that of Kubernetes %s is %s; create this pool again without a substrate",
			s.pool.Spec.Substrate, name, s.cluster.Spec.Substrate)
	}
	return nil
}

func (r *PoolReconciler) convergeOnKubeVirt(ctx context.Context, s *poolState) error {
	if err := s.on.needKubeVirt(); err != nil {
		return err
	}
	template, err := renderKubeVirtTemplate(s.cluster, s.pool, r.Hosting.ImageFactory)
	if err != nil {
		return err
	}
	join, err := r.readJoining(ctx, s)
	if err != nil {
		return err
	}
	return r.converge(ctx, s, template, join)
}

func (r *PoolReconciler) convergeOnProxmox(ctx context.Context, s *poolState, g *grant) error {
	if err := cmp.Or(g.checkPool(s.pool.Spec.Proxmox.Pool), g.checkGPUs(s.pool.Spec.GPUs)); err != nil {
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
	join, err := r.readJoining(ctx, s)
	if err := worst(err, r.checkAddresses(ctx, s.cluster, attached)); err != nil {
		return err
	}
	join.siteMirrors = g.site.Spec.RegistryMirrors
	return worst(attached.gateways, r.converge(ctx, s, template, join))
}

func (r *PoolReconciler) converge(ctx context.Context, s *poolState, template client.Object, join joining) error {
	bootstrap, err := renderBootstrap(s.cluster, s.pool, join)
	if err != nil {
		return worst(err, join.controlPlane.problem)
	}
	return worst(controlPlaneProblem(s.cluster, join.controlPlane), r.deploy(ctx, s, join.controlPlane, template, bootstrap))
}

func (r *PoolReconciler) deploy(ctx context.Context, s *poolState, plane controlPlane, template client.Object, bootstrap *corev1.Secret) error {
	existing, err := find(ctx, r.Client, &clusterv1.MachineDeployment{ObjectMeta: poolMeta(s.pool, DeploymentName(s.pool.Name))})
	if err != nil {
		return err
	}
	deployed, _ := existing.(*clusterv1.MachineDeployment)
	current, err := r.revise(ctx, s, plane, deployed, template, bootstrap)
	if err != nil {
		return err
	}
	deployment, err := renderDeployment(s.pool, current, s.cluster.Spec.Substrate)
	if err != nil {
		return err
	}
	if deployed != nil {
		keepScale(deployment, deployed, &s.pool.Spec, !s.on.local())
	}
	if err := r.rollWithinQuota(ctx, s, deployment); err != nil {
		return err
	}
	healthCheck := renderHealthCheck(s.pool)
	if err := applyOne(ctx, r.Client, deployment, existing); err != nil {
		return err
	}
	if err := apply(ctx, r.Client, healthCheck); err != nil {
		return err
	}
	s.pool.Status.Version = current.version
	problem := s.machines.problem(deployment)
	switch {
	case problem != nil:
		problem = worst(problem, remediationProblem(s.pool, s.machines, healthCheck))
	case *deployment.Spec.Replicas == 0:
		problem = condition.Waiting(noMachinesReason, "the pool has no machines; raise minReplicas")
	}
	if problem != nil && s.machines.rationed {
		problem = condition.From(problem).Polled()
	}
	return worst(r.prune(ctx, s, deployment), problem)
}

// revise returns the revision that the pool is to run, having made its template and bootstrap data. While the control
// plane's version is changing, or a change to it is refused, that is the one already deployed: an edit of both Kubernetes
// and Talos then replaces each machine once, or not at all. Only a new revision's Talos is checked, so that a stricter
// Moorage stops no pool that runs.
func (r *PoolReconciler) revise(ctx context.Context, s *poolState, plane controlPlane, deployed *clusterv1.MachineDeployment, template client.Object, bootstrap *corev1.Secret) (revision, error) {
	var last revision
	if deployed != nil {
		last = revisionOf(&deployed.Spec.Template.Spec)
	}
	if last.template != template.GetName() || last.bootstrap != bootstrap.Name {
		if deployed != nil && minor(plane.running) != minor(s.cluster.Spec.Version) {
			return last, nil
		}
		if err := checkImageRuns(ctx, r.Client, s.tenant, chooseImage(s.cluster, s.pool), bootstrap.Annotations[versionAnnotation]); err != nil {
			return last, err
		}
	}
	for _, immutable := range []client.Object{template, bootstrap} {
		if err := ensure(ctx, r.Client, immutable); err != nil {
			return last, err
		}
	}
	return revision{template: template.GetName(), bootstrap: bootstrap.Name, version: bootstrap.Annotations[versionAnnotation]}, nil
}

// readJoining succeeds once the control plane has served, whether or not it does just now.
func (r *PoolReconciler) readJoining(ctx context.Context, s *poolState) (joining, error) {
	plane, err := s.on.readControlPlane(ctx, r.Client, s.cluster)
	if err != nil {
		return joining{}, err
	}
	capiCluster := s.on.renderCluster(s.cluster)
	err = worst(load(ctx, r.Client, capiCluster), paused(capiCluster))
	if !plane.hasServed() {
		return joining{}, worst(blocking(plane.problem), err, plane.problem, pending(capiCluster))
	}
	if err != nil {
		return joining{}, err
	}
	var ca, talosSecret corev1.Secret
	read := func(suffix string, into *corev1.Secret) error {
		key := client.ObjectKey{Namespace: s.cluster.Namespace, Name: plane.name + suffix}
		err := getFresh(ctx, r.Client, r.live, key, into)
		if apierrors.IsNotFound(err) && plane.problem != nil {
			return plane.problem
		}
		return err
	}
	if err := worst(read("-ca", &ca), read(v1alpha1.TalosSecretSuffix, &talosSecret)); err != nil {
		return joining{}, worst(plane.problem, err)
	}
	return joining{controlPlane: plane, kubernetesCA: ca.Data[corev1.TLSCertKey], talosSecret: talosSecret.Data}, nil
}

func (r *PoolReconciler) delete(ctx context.Context, s *poolState) error {
	if !condition.Moving(s.pool) {
		if err := s.on.teardown(ctx, r.Client, r.live, poolScope(s.pool), s.machines); err != nil {
			return err
		}
	}
	return release(ctx, r.Client, s.pool)
}
