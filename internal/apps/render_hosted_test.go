package apps

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/testkit"
)

// kubeVirtExamples are specs of a cluster and of its pool.
var kubeVirtExamples = map[string][2]string{
	"kubevirt-minimal": {`version: v1.34`, ``},
	"kubevirt-everything": {
		`version: v1.34, host: shop.example.com, storageClass: replicated, oidc: {mode: CustomConfig, customConfig: {config: "` + someIssuer + `"}},
		controlPlane: {replicas: 3, scheduler: ` + someSize + `, controllerManager: {resourcesPreset: large}, kubelet: {preferredAddressTypes: [Hostname, Hostname]},
			apiServer: {extraArgs: [--event-ttl=2h, --audit-log-path=/a], admissionControllers: [AlwaysPullImages, ValidatingAdmissionPolicy]}}`,
		`minReplicas: 1, maxReplicas: 4, resources: {cpu: 4, memory: 16Gi}, diskSize: 40Gi, podCpuLimit: 4, podCpuRequest: 500m, logSerialConsole: true,
		gpus: [{name: nvidia.com/AD102GL_L40S}], roles: [gpu], talos: {` + someBuild + `}`,
	},
}

// onKubeVirtOf leaves out the add-ons, which are the same on either substrate.
func onKubeVirtOf(t *testing.T, on platform, cluster, pool string, join joining) []client.Object {
	t.Helper()
	made, refused := venue{on, onKubeVirt}.everything(t.Context(), clusterOf(t, cluster), poolOf(t, pool), join)
	require.Empty(t, refused)
	return slices.DeleteFunc(made, func(obj client.Object) bool { return kindOf(obj) == "ClusterAddon" })
}

func kamajiJoining(t *testing.T) joining {
	t.Helper()
	join := newJoining(t, clusterOf(t, ``), "v1.34.9")
	join.controlPlane.endpoint.Host, join.controlPlane.registryPort = kamajiHost("acme", "kubernetes-shop"), 0
	return join
}

func TestKubeVirtRendering(t *testing.T) {
	talosctl := testkit.Program(t, "talosctl")
	for name, e := range kubeVirtExamples {
		var text strings.Builder
		for _, obj := range onKubeVirtOf(t, withKamaji, e[0], e[1], kamajiJoining(t)) {
			if secret, ok := obj.(*corev1.Secret); ok && secret.Data[bootstrapDataKey] != nil {
				file := filepath.Join(t.TempDir(), "worker.yaml")
				require.NoError(t, os.WriteFile(file, secret.Data[bootstrapDataKey], 0o600))
				output, err := exec.CommandContext(t.Context(), talosctl, "validate", "-m", "cloud", "--strict", "-c", file).CombinedOutput()
				assert.NoError(t, err, "%s: %s", name, output)
				assert.NotContains(t, string(secret.Data[bootstrapDataKey]), "cloud-provider", "nothing would initialise the Node")
				assert.Equal(t, strings.Contains(e[1], "nvidia"), strings.Contains(string(secret.Data[bootstrapDataKey]), "nvidia_uvm"))
				secret.Data = nil
			} else if ok {
				secret.Data, secret.StringData = nil, map[string]string{authenticationKey: string(secret.Data[authenticationKey])}
			}
			text.WriteString("--- # " + kindOf(obj) + "\n" + toYAML(t, obj))
		}
		golden(t, filepath.Join("testdata", name+".yaml"), text.String())
	}
}

func TestKubeVirtIsUntouchedByProxmoxSettings(t *testing.T) {
	const (
		cluster = `, proxmox: {insecure: true, allowedNodes: [a], dnsServers: [192.0.2.53], ipv4Config: {addresses: [192.0.2.9], gateway: 192.0.2.1, prefix: 25},
			network: {name: a, vpc: a, subnet: b}, ccm: {credentialsSecretName: a}, csi: {enabled: false, credentialsSecretName: a, storageClasses: [{name: a, storage: ab}]}}`
		pool = `proxmox: {templateTags: [a], full: true, storage: ab, pool: a, dnsServers: [192.0.2.53],
			network: {name: a, vpc: a, subnet: b, bridge: a, vlan: 1, mtu: 1400}, additionalNetworks: [{name: net1, vpc: a, subnet: b}]}, `
	)
	join := kamajiJoining(t)
	for name, e := range kubeVirtExamples {
		assert.Equal(t, onKubeVirtOf(t, withKamaji, e[0], e[1], join), onKubeVirtOf(t, withKamaji, e[0]+cluster, pool+e[1], join), name)
	}
}

func TestWhatHostingRefuses(t *testing.T) {
	for _, c := range []struct{ cluster, pool, message string }{
		{``, `podCpuLimit: 2`, "beside an instanceType"},
		{``, `resources: {cpu: 1500m, memory: 4Gi}`, "whole cores"},
		{``, `resources: {cpu: 2, memory: 4Gi}, podCpuLimit: 1, podCpuRequest: 2`, "podCpuRequest is 2; set an amount of at most 1"},
		{`host: "shop.example.com:443"`, ``, "without a port"},
		{`controlPlane: {replicas: 6}`, ``, "set at most 5"},
		{`controlPlane: {scheduler: {resources: {cpu: 33}}}`, ``, "at most 32"},
		{`controlPlane: {scheduler: {resources: {memory: 0}}}`, ``, "above 0"},
	} {
		_, refused := venues["kubevirt"].everything(t.Context(), clusterOf(t, `version: v1.34, `+c.cluster), poolOf(t, c.pool), kamajiJoining(t))
		assert.Contains(t, strings.Join(refused, "; "), c.message)
	}
}

func TestPresets(t *testing.T) {
	for name, want := range map[string][2]int{
		"t1.nano": {250, 128}, "c1.medium": {2000, 2048}, "u1.medium": {2000, 8192}, "m1.4xlarge": {32000, 256 << 10},
		"micro": {500, 256}, "small": {1000, 512}, "medium": {1000, 1024}, "2xlarge": {8000, 8192},
	} {
		cpu, memory := preset(name)
		assert.Equal(t, want, [2]int{cpu, memory}, name)
	}
}

func TestKamajiKeepsItsPatchRelease(t *testing.T) {
	for current, want := range map[string]string{"": "v1.34.9", "v1.34.2": "v1.34.2", "v1.33.2": "v1.34.9"} {
		obj, err := withKamaji.renderKamaji(clusterOf(t, `version: v1.34`), &v1alpha1.ProxmoxSiteSpec{}, current, false)
		require.NoError(t, err)
		described, err := describeKamaji(obj)
		require.NoError(t, err)
		assert.Equal(t, want, described.wanted)
	}
}

func TestWhatKamajiReports(t *testing.T) {
	const address = `controlPlaneEndpoint: {host: 192.0.2.7, port: 6443}`
	for _, c := range []struct {
		spec, status, message string
		progress              bool
	}{
		{``, ``, "LoadBalancer Service to get an address", true},
		{``, `conditions: [{type: InfrastructureClusterPatched, status: "False", message: forbidden}]`, "KamajiControlPlane a: forbidden", false},
		{`controlPlaneEndpoint: {host: lb.example.com, port: 6443}`, ``, "need an IP address", false},
		{address, `ready: true, version: v1.33.1`, "to run v1.34.9", true},
	} {
		described, err := describeKamaji(parse(t, `{apiVersion: a/v1, kind: KamajiControlPlane, metadata: {name: a}, spec: {version: v1.34.9, `+c.spec+`}, status: {`+c.status+`}}`))
		require.NoError(t, err)
		require.ErrorContains(t, described.problem, c.message)
		assert.Equal(t, c.progress, condition.From(described.problem).Progress, c.message)
	}
}

func TestReplicasAreLeftToWhoeverScales(t *testing.T) {
	for _, c := range []struct {
		pool, floor string
		has         int32
		autoscaled  bool
		want        int32
	}{
		{`minReplicas: 1`, "1", 7, true, 7},
		{`minReplicas: 1`, "1", 7, false, 7},
		{`minReplicas: 1`, "3", 3, true, 3},
		{`minReplicas: 1`, "3", 3, false, 1},
		{`minReplicas: 1`, "", 3, false, 1},
		{`minReplicas: 9`, "1", 7, true, 9},
		{`minReplicas: 1, maxReplicas: 4`, "1", 7, true, 4},
		{`minReplicas: 2, maxReplicas: 2`, "", 7, true, 2},
	} {
		pool := poolOf(t, c.pool)
		wanted, err := renderDeployment(pool, revision{}, appsv1.SubstrateProxmox)
		require.NoError(t, err)
		existing := &clusterv1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "5"}, Spec: clusterv1.MachineDeploymentSpec{Replicas: &c.has}}
		if c.floor != "" {
			existing.Annotations = map[string]string{clusterv1.AutoscalerMinSizeAnnotation: c.floor}
		}
		keepScale(wanted, existing, &pool.Spec, c.autoscaled)
		assert.Equal(t, c.want, *wanted.Spec.Replicas, c)
		assert.Equal(t, "5", wanted.ResourceVersion, "a stale count must not be written")
	}
}

// TestRealSchemas has a real API server check the objects of other providers against those providers' own CRDs.
func TestRealSchemas(t *testing.T) {
	folder := os.Getenv("MOORAGE_TEST_CRDS")
	if folder == "" {
		t.Skip("MOORAGE_TEST_CRDS does not name a folder with Kamaji's and KubeVirt's providers' CRDs, one to a file")
	}
	on := withKamaji
	on.hosting = &Hosting{Image: "a", DataStore: "a", KubernetesRegistry: "a", KonnectivityServerImage: "a", KonnectivityAgentImage: "a"}
	var objects []client.Object
	for _, e := range kubeVirtExamples {
		objects = append(objects, onKubeVirtOf(t, on, e[0], e[1], kamajiJoining(t))...)
	}
	files, err := filepath.Glob(filepath.Join(folder, "*.yaml"))
	require.NoError(t, err)
	env := planetest.Shared(t)
	namespace, checked := env.Namespace(t), map[string]bool{}
	for i, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		crd := &apiextensionsv1.CustomResourceDefinition{}
		require.NoError(t, yaml.Unmarshal(text, crd))
		// A group of its own lets several releases of one kind stand side by side.
		crd.Spec.Group, crd.Spec.Conversion = fmt.Sprintf("release%d.example.com", i), nil
		crd.ObjectMeta = metav1.ObjectMeta{Name: crd.Spec.Names.Plural + "." + crd.Spec.Group}
		require.NoError(t, env.Client.Create(t.Context(), crd))
		kind := schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Kind: crd.Spec.Names.Kind}
		testkit.Eventually(t, func() error { return env.Client.List(t.Context(), foreignList(kind)) })
		for _, obj := range objects {
			if kindOf(obj) == kind.Kind {
				obj := obj.(*unstructured.Unstructured).DeepCopy()
				obj.SetGroupVersionKind(kind)
				obj.SetNamespace(namespace)
				obj.SetOwnerReferences(nil)
				wanted := obj.DeepCopy()
				require.NoError(t, env.Client.Create(t.Context(), obj, strict, client.DryRunAll), file)
				assert.True(t, upToDate(wanted, obj), "%s: its defaults would have Moorage write for ever", file)
				checked[kind.Kind] = true
				t.Logf("%s takes %s", filepath.Base(file), kind.Version)
			}
		}
	}
	assert.Len(t, checked, 3)
}
