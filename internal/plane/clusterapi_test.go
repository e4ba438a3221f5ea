package plane_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/testkit"
)

func TestClusterAPI(t *testing.T) {
	t.Parallel()
	env := planetest.Start(t, planetest.Options{ClusterAPI: true})
	c, err := client.NewWithWatch(env.Config, client.Options{Scheme: env.Client.Scheme()})
	require.NoError(t, err)
	for name, test := range map[string]func(*testing.T, client.WithWatch, string){
		"webhooks":            testWebhooks,
		"conversion":          testConversion,
		"machine deployment":  testMachineDeployment,
		"cluster class":       testClusterClass,
		"kubernetes' cleanup": testCleanup,
		"aggregated roles":    testAggregatedRoles,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c, env.Namespace(t))
		})
	}
}

func object(t *testing.T, namespace, manifest string) *unstructured.Unstructured {
	t.Helper()
	parsed := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(manifest), parsed))
	parsed.SetNamespace(namespace)
	return parsed
}

func testWebhooks(t *testing.T, c client.WithWatch, namespace string) {
	names := metav1.ObjectMeta{Namespace: namespace, Name: "a"}
	spec := clusterv1.MachineSpec{ClusterName: "a", Version: "1.34.3", InfrastructureRef: reference("ProxmoxMachine", "a")}
	spec.Bootstrap.DataSecretName = new("a")
	machine := &clusterv1.Machine{ObjectMeta: names, Spec: spec}
	require.NoError(t, c.Create(t.Context(), machine, client.DryRunAll))
	assert.Equal(t, "v1.34.3", machine.Spec.Version)

	pool := &clusterv1.MachinePool{ObjectMeta: names}
	pool.Spec.ClusterName, pool.Spec.Template.Spec = "a", spec
	assert.ErrorContains(t, c.Create(t.Context(), pool), "MachinePool feature flag")

	address := &ipamv1.IPAddress{ObjectMeta: names, Spec: ipamv1.IPAddressSpec{
		Address: "192.0.2.300", Prefix: new(int32(24)), ClaimRef: ipamv1.IPAddressClaimReference{Name: "a"},
		PoolRef: ipamv1.IPPoolReference{APIGroup: "moorage.dev", Kind: "AddressPool", Name: "a"},
	}}
	assert.ErrorContains(t, c.Create(t.Context(), address), "not a valid IP address")
}

func testConversion(t *testing.T, c client.WithWatch, namespace string) {
	old := object(t, namespace, `{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {name: old},
spec: {infrastructureRef: {apiVersion: moorage.dev/v1alpha1, kind: ProxmoxCluster, name: old}}}`)
	require.NoError(t, c.Create(t.Context(), old))
	apiVersion, _, err := unstructured.NestedString(old.Object, "spec", "infrastructureRef", "apiVersion")
	require.NoError(t, err)
	assert.Equal(t, "moorage.dev/v1alpha1", apiVersion)

	cluster := &clusterv1.Cluster{}
	require.NoError(t, c.Get(t.Context(), client.ObjectKeyFromObject(old), cluster))
	assert.Equal(t, reference("ProxmoxCluster", "old"), cluster.Spec.InfrastructureRef)
}

// The test plays the providers' part, and the shared plane is the workload cluster.
func testMachineDeployment(t *testing.T, c client.WithWatch, namespace string) {
	const replicas = 5
	workload := planetest.Shared(t)
	history, err := c.Watch(t.Context(), &v1alpha1.ProxmoxMachineList{}, client.InNamespace(namespace))
	require.NoError(t, err)
	defer history.Stop()
	names := metav1.ObjectMeta{Namespace: namespace, Name: "a"}
	infrastructure := &v1alpha1.ProxmoxCluster{ObjectMeta: names}
	controlPlane := &v1alpha1.LocalControlPlane{ObjectMeta: names, Spec: v1alpha1.LocalControlPlaneSpec{Version: "v1.34.3", Address: "127.0.0.1"}}
	cluster := &clusterv1.Cluster{ObjectMeta: names}
	cluster.Spec.InfrastructureRef, cluster.Spec.ControlPlaneRef = reference("ProxmoxCluster", "a"), reference("LocalControlPlane", "a")
	deployment := &clusterv1.MachineDeployment{ObjectMeta: names, Spec: clusterv1.MachineDeploymentSpec{ClusterName: "a", Replicas: new(int32(replicas))}}
	deployment.Spec.Selector.MatchLabels = map[string]string{clusterv1.ClusterNameLabel: "a"}
	deployment.Spec.Template.Spec = clusterv1.MachineSpec{
		ClusterName: "a", Version: "v1.34.3",
		Bootstrap: clusterv1.Bootstrap{DataSecretName: new("a")}, InfrastructureRef: reference("ProxmoxMachineTemplate", "a"),
	}
	for _, object := range []client.Object{infrastructure, controlPlane, &v1alpha1.ProxmoxMachineTemplate{ObjectMeta: names}, cluster, deployment} {
		require.NoError(t, c.Create(t.Context(), object))
	}
	await(t, c, infrastructure, "owned", func() bool { return len(infrastructure.OwnerReferences) > 0 })

	kubeconfig, err := os.ReadFile(workload.State.Kubeconfig())
	require.NoError(t, err)
	require.NoError(t, c.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "a-kubeconfig"}, Data: map[string][]byte{"value": kubeconfig},
	}))
	changeStatus(t, c, controlPlane, func() {
		controlPlane.Status.Initialization.ControlPlaneInitialized, controlPlane.Status.ExternalManagedControlPlane = new(true), new(true)
		controlPlane.Status.Version = "v1.34.3"
	})
	changeStatus(t, c, infrastructure, func() { infrastructure.Status.Initialization.Provisioned = new(true) })

	var machines v1alpha1.ProxmoxMachineList
	testkit.Eventually(t, func() error {
		if err := c.List(t.Context(), &machines, client.InNamespace(namespace)); err != nil || len(machines.Items) >= replicas {
			return err
		}
		return fmt.Errorf("%d machines", len(machines.Items))
	})
	require.Len(t, machines.Items, replicas)
	var node *corev1.Node
	for _, machine := range machines.Items {
		change(t, c, &machine, func() { machine.Spec.ProviderID = "proxmox://" + string(machine.UID) })
		changeStatus(t, c, &machine, func() { machine.Status.Initialization.Provisioned = new(true) })
		node = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: machine.Name}, Spec: corev1.NodeSpec{ProviderID: machine.Spec.ProviderID}}
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		for _, pressure := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
			node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: pressure, Status: corev1.ConditionFalse})
		}
		require.NoError(t, workload.Client.Create(t.Context(), node))
	}
	await(t, c, deployment, "ready", func() bool {
		return deployment.Status.ReadyReplicas != nil && *deployment.Status.ReadyReplicas == replicas
	})

	require.NoError(t, c.Delete(t.Context(), deployment))
	awaitGone(t, workload.Client, node)
	awaitGone(t, c, deployment)
	require.NoError(t, c.Delete(t.Context(), cluster))
	for _, object := range []client.Object{cluster, infrastructure, controlPlane, &machines.Items[0]} {
		awaitGone(t, c, object)
	}

	seen := map[watch.EventType]int{}
	for seen[watch.Deleted] < replicas {
		event, open := <-history.ResultChan()
		require.True(t, open)
		seen[event.Type]++
	}
	assert.Equal(t, replicas, seen[watch.Added], "no machine was made too many")
}

func testClusterClass(t *testing.T, c client.WithWatch, namespace string) {
	for _, kind := range [][2]string{{"TestControlPlane", "testcontrolplanes"}, {"TestControlPlaneTemplate", "testcontrolplanetemplates"}} {
		crd := object(t, "", fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
metadata: {name: %[2]s.example.com, labels: {cluster.x-k8s.io/v1beta2: v1}},
spec: {group: example.com, scope: Namespaced, names: {kind: %[1]s, plural: %[2]s}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, kind[0], kind[1]))
		require.NoError(t, c.Create(t.Context(), crd))
	}
	for _, manifest := range []string{
		`{apiVersion: example.com/v1, kind: TestControlPlaneTemplate, metadata: {name: a}, spec: {template: {spec: {}}}}`,
		`{apiVersion: moorage.dev/v1alpha1, kind: ProxmoxClusterTemplate, metadata: {name: a}, spec: {template: {spec: {hosts: [pve1]}}}}`,
		`{apiVersion: cluster.x-k8s.io/v1beta2, kind: ClusterClass, metadata: {name: a}, spec: {
  infrastructure: {templateRef: {apiVersion: moorage.dev/v1alpha1, kind: ProxmoxClusterTemplate, name: a}},
  controlPlane: {templateRef: {apiVersion: example.com/v1, kind: TestControlPlaneTemplate, name: a}}}}`,
		`{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: a}, spec: {topology: {classRef: {name: a}, version: v1.34.3}}}`,
	} {
		testkit.Eventually(t, func() error { return c.Create(t.Context(), object(t, namespace, manifest)) })
	}
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "a"}}
	await(t, c, cluster, "made from its class", func() bool {
		return meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1.ClusterTopologyReconciledCondition)
	})
	var made v1alpha1.ProxmoxClusterList
	require.NoError(t, c.List(t.Context(), &made, client.InNamespace(namespace)))
	require.Len(t, made.Items, 1)
	assert.Equal(t, []string{"pve1"}, made.Items[0].Spec.Hosts)
}

func testCleanup(t *testing.T, c client.WithWatch, namespace string) {
	owner := &v1alpha1.ProxmoxCluster{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "owner"}}
	require.NoError(t, c.Create(t.Context(), owner))
	owned := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "owned"}}
	require.NoError(t, controllerutil.SetOwnerReference(owner, owned, c.Scheme()))
	require.NoError(t, c.Create(t.Context(), owned))
	require.NoError(t, c.Delete(t.Context(), owner))
	awaitGone(t, c, owned)

	await(t, c, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "default"}}, "there", func() bool { return true })
	whole := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}
	require.NoError(t, c.Delete(t.Context(), whole))
	awaitGone(t, c, whole)
}

func testAggregatedRoles(t *testing.T, c client.WithWatch, name string) {
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, AggregationRule: &rbacv1.AggregationRule{
		ClusterRoleSelectors: []metav1.LabelSelector{{MatchLabels: map[string]string{"cluster.x-k8s.io/aggregate-to-manager": "true"}}},
	}}
	require.NoError(t, c.Create(t.Context(), role))
	await(t, c, role, "filled", func() bool { return len(role.Rules) > 0 })
	assert.Contains(t, role.Rules[0].Resources, "proxmoxmachines")
}

func TestWithoutWebhooksOnlyTheStoredVersionIsServed(t *testing.T) {
	t.Parallel()
	crd := &apiextensionsv1.CustomResourceDefinition{}
	require.NoError(t, planetest.Shared(t).Client.Get(t.Context(), client.ObjectKey{Name: "clusters.cluster.x-k8s.io"}, crd))
	require.Len(t, crd.Spec.Versions, 1)
	assert.Equal(t, clusterv1.GroupVersion.Version, crd.Spec.Versions[0].Name)
}
