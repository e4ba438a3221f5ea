package apps

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/plane/planetest"
)

// serve plays the controllers of a cluster's control plane and ProxmoxCluster.
func (f *fixture) serve(cluster *appsv1.Kubernetes) *v1alpha1.LocalControlPlane {
	f.await(cluster, waiting, "waiting for LocalControlPlane")
	name, join := ClusterName(cluster.Name), newJoining(f.T, cluster, "")
	f.create(
		&corev1.Secret{ObjectMeta: f.meta(name + "-ca"), Data: map[string][]byte{corev1.TLSCertKey: join.kubernetesCA}},
		&corev1.Secret{ObjectMeta: f.meta(name + v1alpha1.TalosSecretSuffix), Data: join.talosSecret},
	)
	controlPlane := &v1alpha1.LocalControlPlane{ObjectMeta: f.meta(name)}
	f.edit(controlPlane, `controlPlaneEndpoint: {host: api.example.com, port: 6443}`)
	f.run(controlPlane, "v1.34.3")
	f.report(&v1alpha1.ProxmoxCluster{ObjectMeta: f.meta(name)}, nil)
	return controlPlane
}

func (f *fixture) run(controlPlane *v1alpha1.LocalControlPlane, release string) {
	require.NoError(f, f.refresh(controlPlane))
	before := controlPlane.DeepCopy()
	controlPlane.Status.Version = release
	_, err := condition.Finish(f.Context(), f.client, before, controlPlane, nil)
	require.NoError(f, err)
}

// TestWithoutClusterAPI covers what is decided before any machine is made.
func TestWithoutClusterAPI(t *testing.T) {
	t.Parallel()
	env := planetest.Shared(t)
	env.Manager(t, setupApps)
	for name, test := range map[string]func(*fixture){
		"the grant": testGrant, "refusals": testRefusals, "addresses": testAddresses, "taken names": testTakenNames,
		"taken Secrets and addresses": testTakenSecrets, "refused upgrades": testRefusedUpgrades,
		"versions": testVersions, "add-ons": testAddons, "drift, pause and move": testDriftPauseAndMove,
	} {
		t.Run(name, func(t *testing.T) { test(newFixture(t, env)) })
	}
}

func testGrant(f *fixture) {
	shop, pool := f.cluster("shop"), f.pool("shop-md0")
	f.apply(poolKind, pool.Name, ``)
	f.await(pool, blocked, "Kubernetes shop does not exist")
	f.apply(clusterKind, shop.Name, ``)
	f.await(shop, blocked, "TenantMissing")
	f.await(pool, blocked, "TenantMissing")
	f.create(f.tenant)
	f.await(shop, blocked, "SiteMissing")
	f.site.Spec.ControlPlaneAddress = ""
	f.create(f.site)
	f.await(shop, blocked, "has no spec.controlPlaneAddress")
	assert.Empty(f, f.made(ClusterLabel, shop.Name))

	f.edit(f.site, `controlPlaneAddress: 127.0.0.1`)
	f.report(f.site, nil)
	f.report(f.tenant, condition.Blocked("MissingPrivilege", "grant Pool.Allocate"))
	f.await(shop, blocked, "ProxmoxTenant "+f.namespace+": grant Pool.Allocate")
	f.report(f.tenant, nil)
	f.await(shop, waiting, "waiting for LocalControlPlane")

	f.report(&v1alpha1.LocalControlPlane{ObjectMeta: f.meta("kubernetes-shop")}, condition.Blocked("VersionUnavailable", "no such release"))
	f.await(shop, blocked, "VersionUnavailable: LocalControlPlane kubernetes-shop: no such release")
	f.await(pool, blocked, "no such release")
}

func testRefusals(f *fixture) {
	f.grant()
	f.apply(clusterKind, "virt", `substrate: kubevirt`)
	f.await(f.cluster("virt"), blocked, "no KubeVirt provider is installed")
	for _, obj := range samples(f.T, "cluster-on-vpc") {
		f.applyObject(obj)
	}
	f.await(f.cluster("orders"), blocked, "there is no VirtualPrivateCloud prod")
	f.await(f.pool("orders-db"), blocked, "there is no VirtualPrivateCloud prod")
	assert.Empty(f, append(f.made(ClusterLabel, "virt"), f.made(ClusterLabel, "orders")...))

	f.apply(clusterKind, "shop", ``)
	f.apply(poolKind, "shop-virt", `substrate: kubevirt`)
	f.await(f.pool("shop-virt"), blocked, "substrate is kubevirt, but that of Kubernetes shop is proxmox")
	f.apply(poolKind, "shop-with-gpus", `gpus: [{name: nvidia.com/a10}]`)
	f.await(f.pool("shop-with-gpus"), blocked, `NotGranted: gpus: "nvidia.com/a10" is not granted to this namespace; its devices are: none`)
	f.apply(poolKind, "shop-md0", `proxmox: {pool: other}`)
	f.await(f.cluster("shop"), blocked, `KubernetesNodes shop-md0: proxmox.pool "other" is not this namespace's Proxmox pool; set it to acme`)
}

func testAddresses(f *fixture) {
	f.grant()
	f.create(&v1alpha1.AddressPool{ObjectMeta: f.meta("earlier"), Spec: v1alpha1.AddressPoolSpec{
		Parent: "office", Segment: f.namespace + "/vmbr0",
		Addressing: v1alpha1.Addressing{Addresses: []string{"192.0.2.100-192.0.2.109"}, Prefix: 24, Gateway: "192.0.2.1"},
	}})
	shop, pool := f.cluster("shop"), f.pool("shop-md0")
	f.apply(clusterKind, shop.Name, `proxmox: {ipv4Config: {addresses: [192.0.2.109-192.0.2.119]}}`)
	f.serve(shop)
	f.apply(poolKind, pool.Name, `minReplicas: 1`)
	f.await(pool, blocked, "AddressPool kubernetes-shop.office: ")
	assert.Empty(f, f.made(PoolLabel, pool.Name))

	f.edit(shop, `proxmox: {ipv4Config: {addresses: [192.0.2.110-192.0.2.119]}}`)
	f.await(shop, waiting, "KubernetesNodes shop-md0: 0 of 1 nodes are Ready")
	assert.Len(f, f.made(PoolLabel, pool.Name), 4)

	f.Log("No garbage collector runs here, and nothing is left.")
	f.delete(shop)
	f.awaitGone(shop)
	assert.Empty(f, f.made(ClusterLabel, shop.Name))
}

// unseeing is a cache that has not caught up.
type unseeing struct{ client.Client }

func (unseeing) Get(_ context.Context, key client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
	return apierrors.NewNotFound(corev1.Resource("objects"), key.Name)
}

func testTakenNames(f *fixture) {
	f.grant()
	shop, pool := f.cluster("shop"), f.pool("shop-md0")
	foreign := &v1alpha1.ProxmoxCluster{ObjectMeta: f.meta("kubernetes-shop")}
	f.create(foreign)
	untouched := foreign.DeepCopy()
	f.apply(clusterKind, shop.Name, ``)
	f.await(shop, blocked, "NameTaken: ProxmoxCluster kubernetes-shop exists")
	assert.Empty(f, f.made(ClusterLabel, shop.Name))
	err := apply(f.Context(), unseeing{f.client}, renderProxmoxCluster(shop))
	assert.True(f, apierrors.IsConflict(err), err)
	f.delete(shop)
	f.awaitGone(shop)
	require.NoError(f, f.refresh(foreign))
	assert.Equal(f, untouched, foreign)

	f.apply(clusterKind, shop.Name, ``)
	f.await(shop, blocked, "NameTaken")
	f.delete(foreign)
	f.serve(shop)

	f.Log("What pool b of cluster shop-a left behind is not for pool a-b of cluster shop.")
	other := poolOf(f.T, ``)
	other.Namespace, other.Name, other.Spec.Cluster = f.namespace, "shop-a-b", "shop-a"
	leftover, err := renderDeployment(other, revision{"a", "a", "v1.34.3"}, appsv1.SubstrateProxmox)
	require.NoError(f, err)
	leftover.OwnerReferences = nil
	f.create(leftover)
	pool.Name = other.Name
	f.apply(poolKind, pool.Name, ``)
	f.await(pool, blocked, "NameTaken: MachineDeployment kubernetes-shop-a-b exists")
	f.delete(pool)
	f.awaitGone(pool)
	assert.NoError(f, f.refresh(leftover))
}

func testTakenSecrets(f *fixture) {
	f.grant()
	shop, foreign := f.cluster("shop"), &corev1.Secret{ObjectMeta: f.meta(KubeconfigSecretName("shop"))}
	f.create(foreign)
	f.apply(clusterKind, shop.Name, ``)
	f.await(shop, blocked, "NameTaken: Secret kubernetes-shop-admin-kubeconfig exists")
	assert.Empty(f, f.made(ClusterLabel, shop.Name), "a Cluster would open the Secret to the tenant")
	f.delete(foreign)
	f.await(shop, waiting, "waiting for LocalControlPlane")

	f.Log("Kamaji would take over an authority, which is right only after a restore.")
	hosted := &clusterState{on: withKamaji, cluster: f.cluster("hosted")}
	require.NoError(f, hosted.checkSecretNames(f.Context(), f.client))
	f.create(&corev1.Secret{ObjectMeta: f.meta("kubernetes-hosted-ca")})
	assert.ErrorContains(f, hosted.checkSecretNames(f.Context(), f.client), "Secret kubernetes-hosted-ca exists")
	restored := &corev1.Secret{ObjectMeta: clusterMeta(hosted.cluster, "kubernetes-hosted"+v1alpha1.TalosSecretSuffix)}
	restored.OwnerReferences = nil
	f.create(restored)
	assert.NoError(f, hosted.checkSecretNames(f.Context(), f.client))

	f.Log("A subnet cannot stand in for a cluster's own addresses.")
	check := func(vpc, subnet string) error {
		return checkSubnetName(f.Context(), f.client, &appsv1.VirtualPrivateCloud{ObjectMeta: f.meta(vpc)}, subnet)
	}
	assert.ErrorContains(f, check("kubernetes-shop", "workers"), addressPoolName("shop", "workers")+" is kept")
	assert.NoError(f, check("kubernetes-shop", "db"))
	assert.NoError(f, check("shop", "workers"))
}

func testVersions(f *fixture) {
	f.grant()
	shop, pool := f.cluster("shop"), f.pool("shop-md0")
	f.apply(clusterKind, shop.Name, ``)
	controlPlane := f.serve(shop)
	f.apply(poolKind, pool.Name, `minReplicas: 1`)
	deployment := &clusterv1.MachineDeployment{ObjectMeta: f.meta(DeploymentName(pool.Name))}
	deployed := func(text string) revision {
		f.await(pool, waiting, text)
		require.NoError(f, f.refresh(deployment))
		return revisionOf(&deployment.Spec.Template.Spec)
	}
	first := deployed("0 of 1 nodes")

	f.Log("A patch release of the control plane replaces no machine.")
	f.run(controlPlane, "v1.34.9")
	f.report(controlPlane, condition.Waiting("Starting", "starting v1.34.9"))
	assert.Equal(f, first, deployed("starting v1.34.9"))

	f.Log("A minor does, once the control plane runs it.")
	f.edit(shop, `version: v1.35`)
	f.await(shop, waiting, "waiting for LocalControlPlane")
	assert.Equal(f, first, deployed("waiting for the control plane to run v1.35"))
	f.run(controlPlane, "v1.35.1")
	second := deployed("0 of 1 nodes")
	assert.Equal(f, "v1.35.1", second.version)
	assert.NotEqual(f, first.bootstrap, second.bootstrap)
}

func testDriftPauseAndMove(f *fixture) {
	f.grant()
	shop, pool := f.cluster("shop"), f.pool("shop-md0")
	f.apply(clusterKind, shop.Name, `proxmox: {allowedNodes: [pve1]}`)
	f.serve(shop)
	f.apply(poolKind, pool.Name, `minReplicas: 1`)
	f.await(pool, waiting, "0 of 1 nodes")

	infrastructure := &v1alpha1.ProxmoxCluster{ObjectMeta: f.meta("kubernetes-shop")}
	f.edit(infrastructure, `hosts: [pve9]`)
	f.await(shop, waiting, "waiting for ProxmoxCluster")
	require.NoError(f, f.refresh(infrastructure))
	assert.Equal(f, []string{"pve1"}, infrastructure.Spec.Hosts)
	f.apply(clusterKind, shop.Name, ``)
	f.await(shop, waiting, "waiting for ProxmoxCluster")
	require.NoError(f, f.refresh(infrastructure))
	assert.Empty(f, infrastructure.Spec.Hosts)

	f.edit(&clusterv1.Cluster{ObjectMeta: f.meta("kubernetes-shop")}, `paused: true`)
	f.await(pool, waiting, "is paused")
	made := f.made(ClusterLabel, shop.Name)
	f.edit(pool, `diskSize: 30Gi`)
	f.await(pool, waiting, "is paused")
	for _, obj := range []condition.Object{pool, shop} {
		require.NoError(f, f.refresh(obj))
		before := obj.DeepCopyObject().(client.Object)
		obj.SetAnnotations(map[string]string{"clusterctl.cluster.x-k8s.io/delete-for-move": ""})
		require.NoError(f, f.client.Patch(f.Context(), obj, client.MergeFrom(before)))
		f.delete(obj)
		f.awaitGone(obj)
	}
	assert.Equal(f, made, f.made(ClusterLabel, shop.Name))
}

func TestAClusterWaitsForItsPoolsToObserveEdits(t *testing.T) {
	s := clusterState{cluster: clusterOf(t, ``), pools: []appsv1.KubernetesNodes{*poolOf(t, `minReplicas: 1`)}}
	pool := &s.pools[0]
	condition.Set(pool, v1alpha1.ReadyCondition, nil)
	require.NoError(t, s.poolsProblem())

	pool.Generation++
	assert.Equal(t, pending(pool).Error(), s.poolsProblem().Error())
	condition.Set(pool, v1alpha1.ReadyCondition, nil)
	s.cluster.Generation++
	assert.Equal(t, pending(pool).Error(), s.poolsProblem().Error())
}

func TestAHealthCheckThatGaveUpBlocksThePool(t *testing.T) {
	pool := poolOf(t, ``)
	check := renderHealthCheck(pool)
	starting, failed := &fleet{machines: make([]clusterv1.Machine, 1)}, &fleet{machines: make([]clusterv1.Machine, 1)}
	failed.machines[0].Status.Conditions = []metav1.Condition{{Type: clusterv1.MachineHealthCheckSucceededCondition, Status: metav1.ConditionFalse}}
	require.NoError(t, remediationProblem(pool, failed, check))
	check.Status.Conditions = []metav1.Condition{{
		Type: clusterv1.MachineHealthCheckRemediationAllowedCondition, Status: metav1.ConditionFalse, Reason: clusterv1.MachineHealthCheckTooManyUnhealthyReason,
	}}
	require.NoError(t, remediationProblem(pool, starting, check))
	assert.ErrorContains(t, blocking(remediationProblem(pool, failed, check)), "than maxUnhealthy (50%) allows")
}
