package apps

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/controlplane"
	"moorage.dev/moorage/internal/kubebin"
)

// sharedSecretInterval is how soon an edit of a tenant's own Secret is seen.
const sharedSecretInterval = time.Minute

// ClusterReconciler keeps a Cluster, its infrastructure and a control plane for each Kubernetes.
// It needs a PoolReconciler and an AccessReconciler beside it.
type ClusterReconciler struct {
	Client  client.Client
	Hosting *Hosting

	live      client.Reader
	providers *providers
}

// clusterState is a Kubernetes and what one reconcile found of it.
type clusterState struct {
	on           platform
	cluster      *appsv1.Kubernetes
	pools        []appsv1.KubernetesNodes
	machines     *fleet
	controlPlane controlPlane
	// tenant is nil on KubeVirt.
	tenant *v1alpha1.ProxmoxTenant
	// made is nil until there is a Cluster.
	made *clusterv1.Cluster
	// addons is how the add-ons are doing, which is no part of Ready.
	addons error
	// dropped names what is not honoured for a cause that the spec does not show.
	dropped []string
}

// SetupWithManager adds the controller to a manager.
func (r *ClusterReconciler) SetupWithManager(mgr ctrl.Manager) (err error) {
	r.live = mgr.GetAPIReader()
	r.providers, err = start(mgr, "kubernetes", r, r.Hosting != nil, r.concerned)
	return err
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
	cluster.Status.Version = s.controlPlane.running
	reportUnhonoured(cluster, slices.Concat(unhonoured(cluster, s.on.gaps(clusterGaps, cluster.Status.Substrate)), refusedFlags(cluster), s.dropped))
	retry := reportAddons(cluster, s.addons)
	result, err := finish(ctx, r.Client, before, cluster, outcome)
	switch {
	case err != nil || !result.IsZero():
	case retry:
		result.RequeueAfter = addonRetryDelay
	case watchesSecret(cluster):
		result.RequeueAfter = sharedSecretInterval
	}
	return result, err
}

func (r *ClusterReconciler) read(ctx context.Context, cluster *appsv1.Kubernetes) (*clusterState, error) {
	machines, err := readFleet(ctx, r.Client, clusterScope(cluster))
	if err != nil {
		return nil, err
	}
	s := &clusterState{cluster: cluster, machines: machines, addons: errAddonsWait}
	if s.on, err = r.providers.platform(r.Hosting); err != nil {
		return nil, err
	}
	if s.controlPlane, err = s.on.readControlPlane(ctx, r.Client, cluster); err != nil {
		return nil, err
	}
	var made clusterv1.ClusterList
	if err := r.Client.List(ctx, &made, clusterScope(cluster)...); err != nil {
		return nil, err
	}
	if len(made.Items) > 0 {
		s.made = &made.Items[0]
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
		if err := s.on.needKubeVirt(); err != nil {
			return err
		}
		return worst(r.convergeOnKubeVirt(ctx, s), s.poolsProblem())
	}
	g, err := readGrant(ctx, r.Client, s.cluster.Namespace)
	if err != nil {
		return err
	}
	s.tenant = &g.tenant
	// A tenant or site that is not Ready is reported, and holds nothing up here: no step needs Proxmox.
	return worst(g.problem(), r.convergeOnProxmox(ctx, s, g), s.poolsProblem())
}

// pin adds the finalizer, and an absent version and substrate. A client that replaces the whole spec gets back the ones
// that it dropped.
func (r *ClusterReconciler) pin(ctx context.Context, s *clusterState) error {
	spec, recorded := &s.cluster.Spec, s.cluster.Status.Substrate
	substrate := s.substrate()
	s.cluster.Status.Substrate = substrate
	switch {
	case spec.Substrate != "" && spec.Substrate != substrate:
		return condition.Blocked("SubstrateChanged", "substrate is %s, but Cluster %s runs on %s; make another cluster", spec.Substrate, s.made.Name, substrate)
	case spec.Substrate == "" && substrate != cmp.Or(recorded, appsv1.SubstrateProxmox):
		// The schema lets only the substrate in status be written into spec.
		return condition.Waiting("Pending", "choosing the substrate %s", substrate)
	}
	return condition.Save(ctx, r.Client, s.cluster, func() {
		controllerutil.AddFinalizer(s.cluster, v1alpha1.Finalizer)
		spec.Version, spec.Substrate = cmp.Or(spec.Version, minorVersion(s.controlPlane.wanted), kubebin.DefaultVersion), substrate
	})
}

// substrate is the one that the cluster has, or else the one that it is to have.
func (s *clusterState) substrate() appsv1.Substrate {
	kubeVirt := s.on.kubeVirt
	if s.made != nil {
		kubeVirt = s.made.Spec.InfrastructureRef.Kind == kubeVirtClusterKind.Kind
	} else if chosen := cmp.Or(s.cluster.Spec.Substrate, s.cluster.Status.Substrate); chosen != "" {
		return chosen
	}
	if kubeVirt {
		return appsv1.SubstrateKubeVirt
	}
	return appsv1.SubstrateProxmox
}

func (r *ClusterReconciler) convergeOnKubeVirt(ctx context.Context, s *clusterState) error {
	site := &v1alpha1.ProxmoxSite{}
	site.Spec.Addons.ChartRepository = r.Hosting.ChartRepository
	if err := r.converge(ctx, s, site, renderKubeVirtCluster(s.cluster)); err != nil {
		return err
	}
	return worst(s.controlPlane.problem, accessProblem(s.cluster, s.on))
}

func (r *ClusterReconciler) convergeOnProxmox(ctx context.Context, s *clusterState, g *grant) error {
	if s.on.local() && g.site.Spec.ControlPlaneAddress == "" {
		return condition.Blocked("NoControlPlaneAddress",
			"ProxmoxSite %s has no spec.controlPlaneAddress; ask the operator to set it to the address at which guests reach Moorage", g.site.Name)
	}
	if usesOIDC(s.cluster) && s.cluster.Spec.OIDC.Mode == oidcSystem && g.site.Spec.OIDC.IssuerURL == "" {
		s.dropped = append(s.dropped, "spec.oidc.mode not honoured: ProxmoxSite "+g.site.Name+" has no spec.oidc")
	}
	networks, err := g.carvedNetworks(ctx, r.Client, s.cluster, s.pools)
	if err != nil {
		return err
	}
	infrastructure := renderProxmoxCluster(s.cluster)
	if err := r.converge(ctx, s, &g.site, infrastructure); err != nil {
		return err
	}
	reportVolumes(s.cluster, infrastructure)
	return worst(s.controlPlane.problem, needs(infrastructure), r.carve(ctx, s.cluster, networks), accessProblem(s.cluster, s.on))
}

// converge applies what a cluster has on either substrate.
func (r *ClusterReconciler) converge(ctx context.Context, s *clusterState, site *v1alpha1.ProxmoxSite, infrastructure client.Object) error {
	cluster := s.on.renderCluster(s.cluster)
	if err := s.checkChange(cluster); err != nil {
		return err
	}
	if err := s.checkPoolsFollow(ctx, r.Client); err != nil {
		return err
	}
	if err := s.checkSecretNames(ctx, r.live); err != nil {
		return err
	}
	authentication, err := authentication(ctx, r.live, s.cluster, site.Spec.OIDC)
	if err != nil {
		return err
	}
	hosted, err := s.on.renderHosted(s.cluster, &site.Spec, s.controlPlane, authentication)
	if err != nil {
		return err
	}
	if err := r.keepTalosSecret(ctx, s); err != nil {
		return err
	}
	// The Cluster comes last, because Cluster API adopts whatever has the names that it refers to.
	if err := apply(ctx, r.Client, slices.Concat([]client.Object{infrastructure}, hosted, []client.Object{cluster})...); err != nil {
		return err
	}
	if s.controlPlane, err = describeControlPlane(hosted[0]); err != nil {
		return err
	}
	s.addons = r.keepAddons(ctx, s, site)
	return r.keepAutoscaler(ctx, s)
}

// checkChange says why the cluster must be left as it is.
func (s *clusterState) checkChange(wanted *clusterv1.Cluster) error {
	switch {
	case !s.on.local() && s.on.kamaji.Empty():
		return errNoControlPlane
	case s.made == nil:
	case s.made.Spec.ControlPlaneRef != wanted.Spec.ControlPlaneRef:
		return condition.Blocked("ControlPlaneChanged", "Cluster %s has a %s, and this Moorage makes a %s, which would start empty; manage it where it was made",
			s.made.Name, s.made.Spec.ControlPlaneRef.Kind, wanted.Spec.ControlPlaneRef.Kind)
	case paused(s.made) != nil:
		return paused(s.made)
	}
	return cmp.Or(checkUpgrade(s.controlPlane.running, s.cluster.Spec.Version), s.checkNotMidway())
}

// keepTalosSecret makes for Kamaji what a LocalControlPlane makes for itself.
func (r *ClusterReconciler) keepTalosSecret(ctx context.Context, s *clusterState) error {
	if s.on.local() {
		return nil
	}
	secret := &corev1.Secret{ObjectMeta: clusterMeta(s.cluster, ClusterName(s.cluster.Name)+v1alpha1.TalosSecretSuffix), Type: clusterv1.ClusterSecretType}
	for _, reader := range []client.Reader{r.Client, r.live} {
		if existing, err := find(ctx, reader, secret); err != nil || existing != nil {
			return err
		}
	}
	// The endpoint is in spec, so a restore keeps it.
	if s.controlPlane.endpoint.IsValid() {
		return condition.Blocked("SecretLost", "Secret %s is missing, and a new one would lock the cluster's workers out; restore it from a backup", secret.Name)
	}
	var err error
	if secret.Data, err = controlplane.NewTalosSecret(); err != nil {
		return err
	}
	secret.Immutable = new(true)
	return ensure(ctx, r.Client, secret)
}

func (s *clusterState) poolsProblem() error {
	var problems []error
	var wanted int32
	for i := range s.pools {
		pool := &s.pools[i]
		wanted += max(pool.Spec.MinReplicas, pool.Status.Replicas)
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

func refusedFlags(cluster *appsv1.Kubernetes) []string {
	if _, refused := controlplane.AllowedFlags(apiServerOf(cluster)); refused != nil {
		return []string{"spec.controlPlane.apiServer: " + refused.Error()}
	}
	return nil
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
		if err := s.on.teardown(ctx, r.Client, r.live, clusterScope(s.cluster), s.machines); err != nil {
			return err
		}
	}
	return release(ctx, r.Client, s.cluster)
}
