package apps

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/talos"
	"moorage.dev/moorage/internal/testkit"
)

const (
	everyClusterField = `version: v1.34, talos: {version: v1.13.6, registryMirrors: {"*": {endpoints: ["https://all.example.com"]}}},
		proxmox: {dnsServers: [192.0.2.53], ipv4Config: {addresses: [198.51.100.0/25]}},
		controlPlane: {apiServer: {extraArgs: [--event-ttl=2h], admissionControllers: [AlwaysPullImages]}, kubelet: {preferredAddressTypes: [Hostname]}}`
	everyPoolField = `version: v1.33, minReplicas: 3, maxUnavailable: 1, instanceType: cx1.xlarge, diskSize: 40Gi, roles: [db],
		maxUnhealthy: "2", nodeStartupTimeout: 1h30m, readyUnknownTimeout: 90s, readyFalseTimeout: 1h,
		labels: {tier: db, node.cluster.x-k8s.io/rack: a}, taints: [{key: dedicated, value: db, effect: NoSchedule}],
		kernelModules: [{name: nvme_tcp, parameters: ["a=b: c"]}], osImage: {builtin: {schematicID: ` + talos.DefaultSchematic + `}},
		kubelet: {systemReservedMemory: 1Gi, kubeReservedMemory: 300Mi, systemReservedCpu: 100m, kubeReservedCpu: "1", evictionHardMemory: 200Mi, evictionSoftMemory: 400Mi},
		talos: {sysctls: {vm.max_map_count: "262144"}, registryMirrors: {registry.example.com: {endpoints: ["https://one.example.com"], skipFallback: true}}},
		proxmox: {full: true, storage: fast, network: {mtu: 1400}}`
)

// newJoining has a fixed identity, and new keys and tokens at each call.
func newJoining(t *testing.T, cluster *appsv1.Kubernetes, release string) joining {
	t.Helper()
	ca, _, err := talos.NewAuthority(time.Now())
	require.NoError(t, err)
	controlPlane := renderControlPlane(cluster, &v1alpha1.ProxmoxSiteSpec{ControlPlaneAddress: "192.0.2.10"})
	controlPlane.Spec.ID = "00000000-0000-4000-8000-000000000001"
	controlPlane.Spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{Host: "api.example.com", Port: 6443}
	controlPlane.Status.Version = release
	return joining{controlPlane: describeLocal(controlPlane), kubernetesCA: ca, talosSecret: map[string][]byte{
		v1alpha1.TalosCACertKey:         ca,
		v1alpha1.TalosTokenKey:          []byte(talos.NewToken()),
		v1alpha1.TalosBootstrapTokenKey: []byte(talos.NewToken()),
		v1alpha1.TalosClusterIDKey:      []byte("aWQ="),
		v1alpha1.TalosClusterSecretKey:  []byte("c2VjcmV0"),
	}}
}

type rendering struct {
	attached  attachment
	template  *v1alpha1.ProxmoxMachineTemplate
	bootstrap *corev1.Secret
}

func render(networks []v1alpha1.TenantNetwork, cluster *appsv1.Kubernetes, pool *appsv1.KubernetesNodes, join joining) (r rendering, err error) {
	if r.attached, err = attach(networks, cluster, pool.Spec.Proxmox); err != nil {
		return r, err
	}
	if r.template, err = renderTemplate(cluster, pool, r.attached); err != nil {
		return r, err
	}
	r.bootstrap, err = renderBootstrap(cluster, pool, join)
	return r, err
}

func (r rendering) revision() revision {
	return revision{r.template.Name, r.bootstrap.Name, r.bootstrap.Annotations[versionAnnotation]}
}

func (r rendering) deployment(t *testing.T, pool *appsv1.KubernetesNodes) *clusterv1.MachineDeployment {
	t.Helper()
	deployment, err := renderDeployment(pool, r.revision(), appsv1.SubstrateProxmox)
	require.NoError(t, err)
	return deployment
}

type example struct {
	cluster *appsv1.Kubernetes
	pool    *appsv1.KubernetesNodes
}

func examples(t *testing.T) map[string]example {
	all := map[string]example{
		"minimal":    {clusterOf(t, `version: v1.34`), poolOf(t, `minReplicas: 1`)},
		"everything": {clusterOf(t, everyClusterField), poolOf(t, everyPoolField)},
	}
	for _, name := range []string{"cluster-raw-bridge", "cluster-named-network"} {
		objects := samples(t, name)
		all[name] = example{typed[appsv1.Kubernetes](t, objects[0]), typed[appsv1.KubernetesNodes](t, objects[1])}
	}
	return all
}

func (e example) render(t *testing.T) rendering {
	t.Helper()
	join := newJoining(t, e.cluster, e.cluster.Spec.Version+".3")
	r, err := render(granted, e.cluster, e.pool, join)
	require.NoError(t, err)
	return r
}

func TestRendering(t *testing.T) {
	for name, e := range examples(t) {
		t.Run(name, func(t *testing.T) {
			r := e.render(t)
			var config map[string]any
			data := regexp.MustCompile(`ca: \S+`).ReplaceAll(r.bootstrap.Data[bootstrapDataKey], []byte("ca: KUBERNETES_CA"))
			require.NoError(t, yaml.Unmarshal(data, &config))
			machine := config["machine"].(map[string]any)
			delete(machine, "ca")
			delete(machine, "token")
			r.bootstrap.Data, r.bootstrap.StringData = nil, map[string]string{"machine, without its secrets": toYAML(t, machine)}

			objects := []client.Object{
				platform{}.renderCluster(e.cluster), renderProxmoxCluster(e.cluster), renderControlPlane(e.cluster, &v1alpha1.ProxmoxSiteSpec{ControlPlaneAddress: "192.0.2.10"}),
				r.template, r.bootstrap, r.deployment(t, e.pool), renderHealthCheck(e.pool),
			}
			if network := r.attached.network; r.attached.addressPool != "" {
				parent := &v1alpha1.AddressPool{
					ObjectMeta: metav1.ObjectMeta{Name: network.Name},
					Spec:       v1alpha1.AddressPoolSpec{Addressing: network.Addressing, Segment: "lab/" + network.Bridge},
				}
				objects = append(objects, renderAddressPool(e.cluster, parent))
			}
			var text strings.Builder
			for _, obj := range objects {
				obj.SetOwnerReferences(nil)
				text.WriteString("--- # " + kindOf(obj) + "\n" + toYAML(t, obj))
			}
			golden(t, filepath.Join("testdata", name+".yaml"), text.String())
		})
	}
}

func toYAML(t *testing.T, value any) string {
	t.Helper()
	text, err := yaml.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

func TestTalosctlAcceptsTheBootstrapData(t *testing.T) {
	talosctl := testkit.Program(t, "talosctl")
	for name, e := range examples(t) {
		r := e.render(t)
		file := filepath.Join(t.TempDir(), "worker.yaml")
		require.NoError(t, os.WriteFile(file, r.bootstrap.Data[bootstrapDataKey], 0o600))
		output, err := exec.CommandContext(t.Context(), talosctl, "validate", "-m", "cloud", "--strict", "-c", file).CombinedOutput()
		assert.NoError(t, err, "%s: %s", name, output)
	}
}

// These names are a stored format, which is why -update does not rewrite them: a release that changed one would
// replace every machine of every tenant.
func TestNamesNeverChange(t *testing.T) {
	want := map[string][2]string{
		"minimal":               {"kubernetes-shop-md0-44136fa355", "kubernetes-shop-md0-f7ac31afeb"},
		"everything":            {"kubernetes-shop-md0-966711543e", "kubernetes-shop-md0-3929c06bbd"},
		"cluster-raw-bridge":    {"kubernetes-shop-md0-1a6a18313c", "kubernetes-shop-md0-a7beaed236"},
		"cluster-named-network": {"kubernetes-staging-edge-822beb77aa", "kubernetes-staging-edge-0d697399fe"},
	}
	for name, e := range examples(t) {
		r := e.render(t)
		assert.Equal(t, want[name], [2]string{r.template.Name, r.bootstrap.Name}, name)
	}
}

func TestWhatReplacesMachines(t *testing.T) {
	names := func(networks []v1alpha1.TenantNetwork, cluster, pool string, change func(*controlPlane)) [2]string {
		c := clusterOf(t, `version: v1.34, `+cluster)
		join := newJoining(t, c, "v1.34.3")
		if change != nil {
			change(&join.controlPlane)
		}
		r, err := render(networks, c, poolOf(t, pool), join)
		require.NoError(t, err)
		return [2]string{r.template.Name, r.bootstrap.Name}
	}
	base := names(granted, ``, ``, nil)

	assert.Equal(t, base, names(granted, ``, ``, nil), "renewed tokens and certificates")
	assert.Equal(t, base, names(granted, ``, ``, func(p *controlPlane) { p.running = "v1.34.9" }), "a patch release")
	assert.Equal(t, base, names([]v1alpha1.TenantNetwork{granted[1], granted[0]}, ``, ``, nil), "another default network")
	assert.Equal(t, base, names(granted, `host: a, proxmox: {allowedNodes: [pve1]}, controlPlane: {apiServer: {extraArgs: [--a=b]}}`,
		`version: v1.34, minReplicas: 7, maxReplicas: 9, maxUnavailable: 1, roles: [a], maxUnhealthy: "1", kernelModules: [], proxmox: {pool: acme, templateTags: []}`, nil))
	assert.Equal(t,
		names(granted, ``, `resources: {cpu: 2, memory: 8Gi}, proxmox: {templateTags: [a, b]}`, nil),
		names(granted, ``, `resources: {cpu: 1500m, memory: 8192Mi}, instanceType: m1.large, proxmox: {templateTags: [b, a]}`, nil))

	for _, pool := range []string{
		`instanceType: u1.large`, `resources: {cpu: 1, memory: 4Gi}`, `diskSize: 30Gi`, `version: v1.33`,
		`osImage: {builtin: {}}`, `talos: {version: v1.13.5}`, `proxmox: {templateTags: [a]}`,
		`proxmox: {full: true}`, `proxmox: {storage: fast}`, `proxmox: {dnsServers: [192.0.2.53]}`,
		`proxmox: {network: {name: office}}`, `proxmox: {network: {mtu: 1400}}`,
		`gpus: [{name: a10}]`, `labels: {a: b}`, `taints: [{key: a, effect: NoSchedule}]`, `kernelModules: [{name: a}]`, `kubelet: {kubeReservedCpu: 10m}`,
		`talos: {sysctls: {a.b: c}}`, `talos: {registryMirrors: {a: {endpoints: ["https://a.example"]}}}`,
	} {
		assert.NotEqual(t, base, names(granted, ``, pool, nil), pool)
	}
	for _, cluster := range []string{
		`proxmox: {dnsServers: [192.0.2.53]}`, `proxmox: {network: {name: office}}`, `talos: {version: v1.13.5}`,
		`proxmox: {ipv4Config: {addresses: [198.51.100.9]}}`,
	} {
		assert.NotEqual(t, base, names(granted, cluster, ``, nil), cluster)
	}
	assert.NotEqual(t, base, names(granted, ``, ``, func(p *controlPlane) { p.id = "another" }))
	assert.NotEqual(t, base, names(granted, ``, ``, func(p *controlPlane) { p.address = "192.0.2.11" }))
}

func TestNetworkResolution(t *testing.T) {
	const own = `proxmox: {ipv4Config: {addresses: [192.0.2.100-192.0.2.139]}}`
	for _, c := range []struct{ cluster, pool, network, addressPool string }{
		{``, ``, "workers", ""},
		{`proxmox: {network: {name: office}}`, ``, "office", ""},
		{`proxmox: {network: {name: office}}`, `name: workers`, "workers", ""},
		{`proxmox: {network: {name: workers}}`, `bridge: vmbr0, vlan: 42`, "office", ""},
		{``, `vlan: 42`, "office", ""},
		{own, ``, "office", "kubernetes-shop.office"},
		{own, `bridge: vmbr0, vlan: 42`, "office", "kubernetes-shop.office"},
		{own, `name: workers`, "workers", ""},
		{`proxmox: {ipv4Config: {addresses: [198.51.100.0/24]}}`, ``, "workers", "kubernetes-shop.workers"},
	} {
		attached, err := attach(granted, clusterOf(t, c.cluster), poolOf(t, `proxmox: {network: {`+c.pool+`}}`).Spec.Proxmox)
		require.NoError(t, err, c)
		assert.Equal(t, [2]string{c.network, c.addressPool}, [2]string{attached.network.Name, attached.addressPool}, c)
	}
}

func TestWhatCannotBeRenderedIsBlocked(t *testing.T) {
	const list = "workers (bridge vmbr1 VLAN 100, 198.51.100.2-198.51.100.254), office (bridge vmbr0 VLAN 42, 192.0.2.100-192.0.2.199)"
	for _, c := range []struct{ cluster, pool, message string }{
		{``, `proxmox: {network: {name: dmz}}`, `network "dmz" is not granted to this namespace; use one of: ` + list},
		{``, `proxmox: {network: {bridge: vmbr0}}`, "bridge vmbr0 untagged is not granted"},
		{``, `proxmox: {network: {bridge: vmbr0, vlan: 100}}`, "bridge vmbr0 VLAN 100 is not granted"},
		{`proxmox: {ipv4Config: {addresses: [192.0.2.90-192.0.2.110]}}`, ``, "on any network; keep them within one of: " + list},
		{`proxmox: {ipv4Config: {addresses: [192.0.2.100]}}`, `proxmox: {network: {vlan: 100}}`, "on VLAN 100"},
		{`proxmox: {ipv4Config: {addresses: [192.0.2.110-192.0.2.100]}}`, ``, "runs backwards"},
		{``, `instanceType: o1.2xmedium`, "o1 has 2xlarge, 4xlarge"},
		{``, `instanceType: huge`, "the series are cx1, d1"},
		{``, `instanceType: u1.nano`, "use up the machine's 512Mi"},
		{``, `kubelet: {systemReservedCpu: 950m}`, "use up the machine's 1 cores"},
		{``, `resources: {cpu: 2, memory: 999999999999999Ti}`, "at most 16Ti"},
		{``, `diskSize: 65Ti`, "at most 64Ti"},
		{``, `version: v1.35`, "ahead of the cluster's v1.34"},
	} {
		cluster := clusterOf(t, `version: v1.34, `+c.cluster)
		_, err := render(granted, cluster, poolOf(t, c.pool), newJoining(t, cluster, "v1.34.3"))
		assert.ErrorContains(t, blocking(err), c.message)
	}
}

func TestVersions(t *testing.T) {
	version, err := kubeletVersion("", "v1.35", "v1.34.3")
	require.NoError(t, err)
	assert.Equal(t, "v1.34.3", version, "a pool follows the control plane that runs")
	_, err = kubeletVersion("v1.35", "v1.35", "v1.34.3")
	assert.True(t, condition.From(err).Progress)
	_, err = kubeletVersion("v1.31", "v1.35", "v1.35.0")
	assert.ErrorContains(t, blocking(err), "more than 3 minors behind")

	for _, offered := range schemaOf(poolKind).Properties["spec"].Properties["version"].Enum[1:] {
		assert.Contains(t, patchReleases, minor(strings.Trim(string(offered.Raw), `"`)))
	}

	assert.NoError(t, checkUpgrade("", "v1.31"))
	assert.NoError(t, checkUpgrade("v1.33.1", "v1.34"))
	assert.ErrorContains(t, checkUpgrade("v1.33.1", "v1.35"), "set version to v1.33 or v1.34")
	assert.ErrorContains(t, checkUpgrade("v1.33.1", "v1.32"), "can only move up")
}

func TestInstanceTypes(t *testing.T) {
	for name, want := range map[string]size{
		"u1.nano": {1, 512}, "rt1.micro": {1, 1 << 10}, "o1.small": {1, 2 << 10}, "u1.medium": {1, 4 << 10}, "d1.2xmedium": {2, 4 << 10},
		"u1.8xlarge": {32, 128 << 10}, "gn1.xlarge": {4, 16 << 10}, "cx1.medium": {1, 2 << 10}, "cx1.8xlarge1gi": {32, 64 << 10},
		"m1.large": {2, 16 << 10}, "m1.8xlarge": {32, 256 << 10}, "n1.medium": {4, 4 << 10}, "n1.large": {4, 8 << 10}, "n1.8xlarge": {64, 128 << 10},
	} {
		got, err := instanceType(name)
		require.NoError(t, err)
		assert.Equal(t, want, got, name)
	}
	for _, name := range []string{"rt1.nano", "gn1.large", "m1.medium", "u1.medium1gi"} {
		_, err := instanceType(name)
		assert.Error(t, err, name)
	}
}
