package apps

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/controlplane"
	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/testkit"
)

const (
	ready   = metav1.ConditionTrue
	waiting = metav1.ConditionUnknown
	blocked = metav1.ConditionFalse
)

// TestLifecycle takes one cluster through its life, with Cluster API and a real control plane.
func TestLifecycle(t *testing.T) {
	t.Parallel()
	env := planetest.Start(t, planetest.Options{ClusterAPI: true})
	planes := &controlplane.Reconciler{Dir: t.TempDir(), Finder: planetest.Finder, DieWithParent: true}
	env.Manager(t, func(mgr ctrl.Manager) error {
		return errors.Join(setupApps(mgr), planes.SetupWithManager(mgr), guests{mgr.GetClient()}.setup(mgr))
	})
	f := newFixture(t, env).grant()
	shop, md0 := f.cluster("shop"), f.pool("shop-md0")
	file := samples(t, "cluster-raw-bridge")
	delete(file[0].Object["spec"].(map[string]any), "version")
	revisions := func() []string {
		return f.made(PoolLabel, md0.Name, &v1alpha1.ProxmoxMachineTemplateList{}, &corev1.SecretList{})
	}

	t.Log("A cluster alone is Ready, and says that it has no machines.")
	f.applyObject(file[0])
	f.await(shop, ready, "NoMachines: the control plane runs, and the cluster has no machines")
	assert.Equal(t, kubebin.DefaultVersion, shop.Spec.Version)

	t.Log("With its pool it is Ready when the nodes are.")
	f.applyObject(file[1])
	f.await(md0, ready, "Ready: ")
	f.await(shop, ready, "Ready: ")
	assert.Equal(t, [4]int32{2, 2, 2, 2}, [4]int32{md0.Status.Replicas, md0.Status.ReadyReplicas, shop.Status.Replicas, shop.Status.ReadyReplicas})
	assert.Equal(t, shop.Status.Version, md0.Status.Version)
	assert.Contains(t, meta.FindStatusCondition(md0.Status.Conditions, appsv1.HonouredCondition).Message, "spec.maxReplicas")
	first, firstRevisions := f.machines(md0.Name), revisions()

	t.Log("The same file again writes nothing.")
	f.applyObject(file[0])
	f.applyObject(file[1])
	assertIdle(t, env, shop, md0)

	t.Log("Roles reach the Nodes, and replicas rise, in place and while Proxmox is away.")
	f.report(f.site, condition.Blocked("Unreachable", "no endpoint answers"))
	f.edit(md0, `roles: [web], minReplicas: 3`)
	workload, err := connect(t.Context(), f.client, f.namespace, shop.Name)
	require.NoError(t, err)
	testkit.Eventually(t, func() error {
		var nodes corev1.NodeList
		if err := workload.List(t.Context(), &nodes, client.HasLabels{"node-role.kubernetes.io/web"}); err != nil || len(nodes.Items) == 3 {
			return err
		}
		return errors.New("fewer than three Nodes have the role")
	})
	f.await(shop, blocked, "Unreachable: ProxmoxSite "+f.site.Name+": no endpoint answers")
	f.report(f.site, nil)
	f.await(md0, ready, "")
	assert.Subset(t, names(f.machines(md0.Name)), names(first))
	assert.Equal(t, firstRevisions, revisions())

	t.Log("Replicas fall.")
	f.edit(md0, `minReplicas: 1`)
	f.await(md0, ready, "")
	survivor := names(f.machines(md0.Name))
	require.Len(t, survivor, 1)

	t.Log("What was asked through the scale subresource stays, until it is the minimum again.")
	deployment := &clusterv1.MachineDeployment{ObjectMeta: f.meta(DeploymentName(md0.Name))}
	for _, replicas := range []int32{2, 1} {
		patch := fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, replicas)
		require.NoError(t, f.client.SubResource("scale").Patch(t.Context(), deployment, client.RawPatch(types.MergePatchType, patch), client.WithSubResourceBody(&autoscalingv1.Scale{})))
		f.edit(md0, fmt.Sprintf(`readyFalseTimeout: %dh`, replicas))
		f.await(md0, ready, "Ready: ")
		testkit.Eventually(t, func() error {
			if err := f.refresh(md0); err != nil || md0.Status.ReadyReplicas == replicas && md0.Status.Replicas == replicas {
				return err
			}
			return fmt.Errorf("the pool has %d machines", md0.Status.Replicas)
		})
	}
	survivor = names(f.machines(md0.Name))

	t.Log("What blocks a machine reaches the cluster, and the old node stays.")
	f.edit(md0, `proxmox: {full: true, storage: elsewhere}`)
	f.await(md0, blocked, "storage elsewhere is not granted")
	f.await(shop, blocked, "NotGranted: KubernetesNodes shop-md0: ProxmoxMachine kubernetes-shop-md0-")
	assert.Subset(t, names(f.machines(md0.Name)), survivor)
	assert.Subset(t, revisions(), firstRevisions)

	t.Log("A correction rolls the pool, and the old templates and Secrets go.")
	f.edit(md0, `proxmox: {storage: null}, resources: {memory: 16Gi}`)
	assert.NotEqual(t, blocked, f.firstReport(md0).Status)
	f.await(md0, ready, "")
	rolled := names(f.machines(md0.Name))
	require.Len(t, rolled, 1)
	assert.NotEqual(t, survivor, rolled)
	testkit.Eventually(t, func() error {
		if now := revisions(); len(now) != 2 || slices.Contains(now, firstRevisions[0]) || slices.Contains(now, firstRevisions[1]) {
			return errors.New("old revisions are left")
		}
		return nil
	})

	t.Log("An edit of the cluster that rolls a pool is Ready only after the rollout.")
	f.edit(shop, `proxmox: {ipv4Config: null}, controlPlane: {apiServer: {extraArgs: [--audit-log-path=/tmp/a]}}`)
	f.await(shop, ready, "")
	assert.NotContains(t, names(f.machines(md0.Name)), rolled[0])
	assert.Contains(t, meta.FindStatusCondition(shop.Status.Conditions, appsv1.HonouredCondition).Message, "runs without --audit-log-path")
	f.awaitGone(&v1alpha1.AddressPool{ObjectMeta: f.meta("kubernetes-shop.office")})

	t.Log("The control plane does not move down, and a version that is dropped comes back.")
	f.edit(shop, `version: v1.33`)
	f.await(shop, blocked, "can only move up")
	f.edit(shop, `version: null, proxmox: {ipv4Config: {addresses: [192.0.2.112/28]}}`)
	f.await(shop, ready, "")
	assert.Equal(t, kubebin.DefaultVersion, shop.Spec.Version)

	testDeletion(f, shop, md0)
}

// testDeletion deletes one pool before its cluster, one with it, one after it, and keeps one.
func testDeletion(f *fixture, shop *appsv1.Kubernetes, kept *appsv1.KubernetesNodes) {
	before, with, after := f.pool("shop-before"), f.pool("shop-with"), f.pool("shop-after-with-the-longest-of-names")
	for _, pool := range []*appsv1.KubernetesNodes{before, with, after} {
		f.apply(poolKind, pool.Name, `minReplicas: 1`)
	}
	for _, pool := range []*appsv1.KubernetesNodes{before, with, after} {
		f.await(pool, ready, "")
	}
	assert.Len(f, f.machines(after.Name)[0].Name, 59)

	f.Log("A pool goes once nothing of it is left.")
	f.delete(before)
	f.awaitGone(before)
	assert.Empty(f, f.made(PoolLabel, before.Name))

	f.Log("The control plane stays while a machine does.")
	stuck := &v1alpha1.ProxmoxMachine{ObjectMeta: f.meta(f.machines(kept.Name)[0].Spec.InfrastructureRef.Name)}
	annotate := func(value string) {
		patch := `{"metadata":{"annotations":{"` + stuckAnnotation + `":"` + value + `"}}}`
		require.NoError(f, f.client.Patch(f.Context(), stuck, client.RawPatch(types.MergePatchType, []byte(patch))))
	}
	annotate("yes")
	f.delete(with, shop)
	f.await(shop, blocked, "host pve1 does not answer")
	controlPlane := &v1alpha1.LocalControlPlane{ObjectMeta: f.meta(ClusterName(shop.Name))}
	require.NoError(f, f.refresh(controlPlane))
	assert.False(f, deleting(controlPlane))

	f.Log("The cluster goes once nothing of it is left.")
	annotate("")
	f.awaitGone(shop)
	assert.Empty(f, f.made(ClusterLabel, shop.Name))
	assert.Empty(f, f.made(clusterv1.ClusterNameLabel, ClusterName(shop.Name)))
	f.awaitGone(with)
	f.delete(after)
	f.awaitGone(after)
	f.await(kept, blocked, "ClusterMissing")

	f.Log("So does one that is deleted as soon as it is made, and its kept pool made nothing meanwhile.")
	f.apply(clusterKind, shop.Name, ``)
	f.await(shop, waiting, "")
	f.delete(shop)
	f.awaitGone(shop)
	assert.Empty(f, f.made(clusterv1.ClusterNameLabel, ClusterName(shop.Name)))
}

func names(machines []clusterv1.Machine) (all []string) {
	for _, machine := range machines {
		all = append(all, machine.Name)
	}
	return all
}

// firstReport returns Ready as soon as it is of the current generation.
func (f *fixture) firstReport(obj condition.Object) (report *metav1.Condition) {
	testkit.Eventually(f.T, func() error {
		if err := f.refresh(obj); err != nil {
			return err
		}
		if report = meta.FindStatusCondition(obj.GetConditions(), v1alpha1.ReadyCondition); report.ObservedGeneration != obj.GetGeneration() {
			return errors.New("not observed yet")
		}
		return nil
	})
	return report
}

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return r(req) }

// assertIdle runs both reconcilers once more, as after a restart, and counts their writes.
func assertIdle(t *testing.T, env *planetest.Env, cluster, pool client.Object) {
	t.Helper()
	var writes atomic.Int32
	config := rest.CopyConfig(env.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(req *http.Request) (*http.Response, error) {
			if req.Method != http.MethodGet {
				writes.Add(1)
				t.Logf("%s %s", req.Method, req.URL.Path)
			}
			return next.RoundTrip(req)
		})
	})
	c, err := client.New(config, client.Options{Scheme: env.Client.Scheme()})
	require.NoError(t, err)
	_, err = (&ClusterReconciler{Client: c, live: c}).Reconcile(t.Context(), ctrl.Request{NamespacedName: client.ObjectKeyFromObject(cluster)})
	require.NoError(t, err)
	_, err = (&PoolReconciler{Client: c, live: c}).Reconcile(t.Context(), ctrl.Request{NamespacedName: client.ObjectKeyFromObject(pool)})
	require.NoError(t, err)
	assert.Zero(t, writes.Load())
}
