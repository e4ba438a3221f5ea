package apps

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	workloadv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/addon"
	"moorage.dev/moorage/internal/addon/addontest"
	"moorage.dev/moorage/internal/cloud"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/controlplane"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/testkit"
)

// awaitAddons is await for AddonsReady.
func (f *fixture) awaitAddons(cluster *appsv1.Kubernetes, status metav1.ConditionStatus, text string) {
	f.Helper()
	testkit.Eventually(f.T, func() error {
		if err := f.refresh(cluster); err != nil {
			return err
		}
		c := meta.FindStatusCondition(cluster.Status.Conditions, appsv1.AddonsReadyCondition)
		if c == nil || c.ObservedGeneration != cluster.Generation || c.Status != status || !strings.Contains(c.Reason+": "+c.Message, text) {
			return fmt.Errorf("AddonsReady is not %s with %q: %+v", status, text, c)
		}
		return nil
	})
}

// testAddons plays the add-ons' controller.
func testAddons(f *fixture) {
	f.site.Spec.MoorageImage = "registry.example.com/moorage"
	f.grant()
	shop := f.cluster("shop")
	f.apply(clusterKind, shop.Name, `host: shop.example.com,
		addons: {cilium: {valuesOverride: {MTU: 1400, hubble: null, operator: {replicas: 3}, cilium: {operator: {replicas: 2}}}}}`)
	controlPlane := f.serve(shop)
	assert.Equal(f, [2]string{"shop.example.com", f.site.Spec.MoorageImage}, [2]string{controlPlane.Spec.Host, controlPlane.Spec.Image})
	made := func() []string { return f.made(ClusterLabel, shop.Name, &v1alpha1.ClusterAddonList{}) }
	f.await(shop, ready, noMachinesReason)
	f.awaitAddons(shop, ready, "Skipped")
	assert.Empty(f, made())

	f.Log("The tenant's values lie over Moorage's, with or without Cozystack's wrapper.")
	f.edit(f.site, `addons: {skip: false, chartRepository: "oci://127.0.0.1:1/charts"}`)
	f.awaitAddons(shop, waiting, "waiting for ClusterAddon kubernetes-shop.cilium")
	addons := map[string]*v1alpha1.ClusterAddon{}
	for _, chart := range Charts()[:3] {
		addons[chart.Name] = &v1alpha1.ClusterAddon{ObjectMeta: f.meta(addonName(shop.Name, chart.Name))}
		f.report(addons[chart.Name], nil)
		assert.Equal(f, f.site.Spec.Addons.ChartRepository, addons[chart.Name].Spec.Chart.Repository)
	}
	var cilium values
	require.NoError(f, json.Unmarshal(addons["cilium"].Spec.Values.Raw, &cilium))
	assert.Subset(f, cilium, values{
		"MTU": 1400.0, "hubble": nil, "operator": values{"replicas": 2.0, "rollOutPods": true}, "k8sServiceHost": f.site.Spec.ControlPlaneAddress,
	})
	assert.NotContains(f, cilium, "cilium")

	f.Log("Cilium has the values without which it fails on Talos.")
	var forTalos values
	require.NoError(f, yaml.Unmarshal([]byte(`
ipam: {mode: kubernetes}
kubeProxyReplacement: true
cgroup: {autoMount: {enabled: false}, hostRoot: /sys/fs/cgroup}
securityContext:
  capabilities:
    ciliumAgent: [CHOWN, DAC_OVERRIDE, FOWNER, IPC_LOCK, KILL, NET_ADMIN, NET_RAW, SETGID, SETUID, SYS_ADMIN, SYS_RESOURCE]
    cleanCiliumState: [NET_ADMIN, SYS_ADMIN, SYS_RESOURCE]`), &forTalos))
	assert.Subset(f, cilium, forTalos)
	f.awaitAddons(shop, ready, "AddonsReady: ")

	f.Log("A broken add-on blocks nothing else.")
	f.report(addons["coredns"], condition.Blocked("HelmFailed", "no such value"))
	f.awaitAddons(shop, blocked, "HelmFailed: ClusterAddon kubernetes-shop.coredns: no such value")
	f.await(shop, ready, noMachinesReason)

	f.Log("The tenant's switch removes an add-on, and the site's does not.")
	f.edit(shop, `addons: {coredns: {enabled: false}}`)
	f.awaitAddons(shop, ready, "AddonsReady: ")
	f.edit(f.site, `addons: {skip: true}`)
	f.awaitAddons(shop, ready, "Skipped")
	assert.Equal(f, []string{"ClusterAddon kubernetes-shop.cilium", "ClusterAddon kubernetes-shop.metrics-server"}, made())

	f.Log("The optional ones come when asked for. Gateway API's kinds stay, since the tenant's routes would go with them.")
	f.edit(f.site, `addons: {skip: false}`)
	f.edit(shop, `addons: {certManager: {enabled: true}, ingressNginx: {enabled: true}, gatewayAPI: {enabled: true}}`)
	f.awaitAddons(shop, waiting, "")
	testkit.Eventually(f.T, func() error {
		if now := made(); len(now) != 5 {
			return fmt.Errorf("there are %s", now)
		}
		return nil
	})
	f.edit(shop, `addons: {certManager: null, ingressNginx: null, gatewayAPI: null}`)
	f.awaitGone(&v1alpha1.ClusterAddon{ObjectMeta: f.meta("kubernetes-shop.cert-manager")})
	f.awaitGone(&v1alpha1.ClusterAddon{ObjectMeta: f.meta("kubernetes-shop.ingress-nginx")})
	assert.Contains(f, made(), "ClusterAddon kubernetes-shop.gateway-api-crds")

	f.delete(shop)
	f.awaitGone(shop)
	assert.Empty(f, made())
}

func TestSiteMirrors(t *testing.T) {
	cluster := clusterOf(t, `version: v1.34, talos: {registryMirrors: {a.example: {endpoints: ["https://tenant.example"]}}}`)
	bootstrap := func(hosts ...string) *corev1.Secret {
		join := newJoining(t, cluster, "v1.34.3")
		join.siteMirrors = map[string]v1alpha1.RegistryMirror{}
		for _, host := range hosts {
			join.siteMirrors[host] = v1alpha1.RegistryMirror{Endpoints: []string{"https://site.example"}}
		}
		secret, err := renderBootstrap(cluster, poolOf(t, ``), join)
		require.NoError(t, err)
		return secret
	}
	assert.Equal(t, bootstrap().Name, bootstrap("a.example").Name, "the tenant's mirror wins")
	assert.NotEqual(t, bootstrap().Name, bootstrap("b.example").Name)
	assert.Regexp(t, `(?s)a\.example:.*tenant\.example.*b\.example:.*site\.example`, string(bootstrap("a.example", "b.example").Data[bootstrapDataKey]))
}

func TestTheManualNamesEachChart(t *testing.T) {
	manual, err := os.ReadFile("../../docs/addons.md")
	require.NoError(t, err)
	for _, chart := range Charts() {
		assert.Contains(t, string(manual), fmt.Sprintf("| `%s` | %s | `%s` |", chart.Name, chart.Version, chart.Repository))
	}
}

// TestRealCharts installs, changes and removes the real charts in a real control plane that has no nodes.
func TestRealCharts(t *testing.T) {
	folder := os.Getenv("MOORAGE_TEST_CHARTS")
	if folder == "" {
		t.Skip("MOORAGE_TEST_CHARTS does not name a folder with the unpacked charts")
	}
	var charts []addontest.Chart
	for _, entry := range catalog {
		files := addontest.Files(t, os.DirFS(filepath.Join(folder, entry.chart.Name)))
		charts = append(charts, addontest.Chart{Name: entry.chart.Name, Version: entry.chart.Version, Files: files})
		assertChartKnows(t, files, entry.values(&appsv1.Addons{GatewayAPI: appsv1.Switch{Enabled: true}}, controlPlane{}))
	}
	env := planetest.Start(t, planetest.Options{ClusterAPI: true})
	planes := &controlplane.Reconciler{Dir: t.TempDir(), Finder: planetest.Finder, DieWithParent: true}
	env.Manager(t, func(mgr ctrl.Manager) error {
		clusters, err := cloud.NewClusterCache(t.Context(), mgr)
		if err != nil {
			return err
		}
		addons := &addon.Reconciler{Client: mgr.GetClient(), ClusterCache: clusters}
		return errors.Join(setupApps(mgr), planes.SetupWithManager(mgr), guests{mgr.GetClient()}.setup(mgr), addons.SetupWithManager(mgr))
	})
	f := newFixture(t, env)
	f.site.Spec.Addons = v1alpha1.SiteAddons{ChartRepository: addontest.Serve(t, charts...).URL}
	shop := f.grant().cluster("shop")
	f.apply(clusterKind, shop.Name, ``)
	f.awaitAddons(shop, ready, "AddonsReady: ")

	workload, err := connect(t.Context(), f.client, f.namespace, shop.Name)
	require.NoError(t, err)
	get := func(name string, into client.Object) error {
		return workload.Get(t.Context(), client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: name}, into)
	}
	controlPlane := &v1alpha1.LocalControlPlane{ObjectMeta: f.meta(ClusterName(shop.Name))}
	agent, config, dns, coreDNS := &workloadv1.DaemonSet{}, &corev1.ConfigMap{}, &corev1.Service{}, &workloadv1.Deployment{}
	require.NoError(t, errors.Join(f.refresh(controlPlane), get("cilium", agent), get("cilium-config", config), get("kube-dns", dns), get("coredns", coreDNS)))
	assert.Subset(t, agent.Spec.Template.Spec.Containers[0].Env, []corev1.EnvVar{
		{Name: "KUBERNETES_SERVICE_HOST", Value: controlPlane.Spec.Address}, {Name: "KUBERNETES_SERVICE_PORT", Value: fmt.Sprint(controlPlane.Spec.Port)},
	})
	assert.NotContains(t, toYAML(t, agent.Spec), "SYS_MODULE")
	assert.NotContains(t, toYAML(t, agent.Spec), "mount-cgroup")
	assert.Subset(t, config.Data, map[string]string{"ipam": "kubernetes", "kube-proxy-replacement": "true", "cgroup-root": "/sys/fs/cgroup"})
	assert.Equal(t, "10.95.0.10", dns.Spec.ClusterIP)
	assert.Equal(t, "kube-dns", coreDNS.Spec.Template.Labels["k8s-app"])

	t.Log("Changes work while the metrics API is registered and has no pod.")
	f.edit(shop, `addons: {cilium: {valuesOverride: {MTU: 1400}}, coredns: {valuesOverride: {replicaCount: 3}}, metricsServer: {valuesOverride: {replicas: 2}}}`)
	f.awaitAddons(shop, ready, "AddonsReady: ")
	require.NoError(t, get("cilium-config", config))
	assert.Equal(t, "1400", config.Data["mtu"])

	t.Log("The optional charts install with no node.")
	f.edit(shop, `addons: {certManager: {enabled: true}, ingressNginx: {enabled: true}, gatewayAPI: {enabled: true}}`)
	f.awaitAddons(shop, ready, "AddonsReady: ")
	ingress, class := &corev1.Service{}, parse(t, `{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass}`)
	require.NoError(t, workload.Get(t.Context(), client.ObjectKey{Namespace: "ingress-nginx", Name: "ingress-nginx-controller"}, ingress))
	assert.Equal(t, corev1.ServiceTypeLoadBalancer, ingress.Spec.Type)
	require.NoError(t, workload.Get(t.Context(), client.ObjectKey{Name: "cilium"}, class))
	require.NoError(t, workload.List(t.Context(), foreignList(parse(t, `{apiVersion: cert-manager.io/v1, kind: Certificate}`).GroupVersionKind())))

	f.edit(shop, `addons: {cilium: {enabled: false}, coredns: {enabled: false}, metricsServer: {enabled: false}, certManager: null, ingressNginx: null}`)
	f.awaitAddons(shop, ready, "AddonsReady: ")
	var left workloadv1.DeploymentList
	require.NoError(t, workload.List(t.Context(), &left))
	assert.Empty(t, left.Items)
}

// assertChartKnows requires each key to have a default in the chart, or to be read by one of its templates.
func assertChartKnows(t *testing.T, files map[string]string, ours values, path ...string) {
	var defaults values
	require.NoError(t, yaml.Unmarshal([]byte(files["values.yaml"]), &defaults))
	for key, value := range ours {
		path := append(slices.Clone(path), key)
		if nested, ok := value.(values); ok && key != "config" { // which cert-manager takes whole
			assertChartKnows(t, files, nested, path...)
			continue
		}
		_, known, _ := unstructured.NestedFieldNoCopy(defaults, path...)
		reference := ".Values." + strings.Join(path, ".") + " "
		read := slices.ContainsFunc(slices.Collect(maps.Values(files)), func(text string) bool { return strings.Contains(text, reference) })
		assert.True(t, known || read, "the chart does not know %s", reference)
	}
}
