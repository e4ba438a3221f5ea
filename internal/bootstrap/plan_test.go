package bootstrap

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/scheme"
	"moorage.dev/moorage/internal/talos"
	"moorage.dev/moorage/internal/testkit"
)

// offered is the address that the scene's pool gives to every claim.
const offered = "192.0.2.100"

var kinds = scheme.New()

// scene is a plane as `moorage setup` leaves it.
type scene struct {
	site   v1alpha1.ProxmoxSite
	tenant v1alpha1.ProxmoxTenant
	image  v1alpha1.ProxmoxImage
	others []client.Object
}

func newScene() *scene {
	s := &scene{}
	s.site.Name, s.site.Spec.MoorageImage = "lab", "registry.example.net/moorage:v1"
	s.site.Spec.Endpoints = []string{"192.0.2.11", "pve2.example.net"}
	s.site.Status.Hosts = []v1alpha1.SiteHost{{Name: "pve1", Online: true}, {Name: "pve2", Online: true}, {Name: "pve3", Online: true}}
	s.tenant.Name, s.tenant.Spec = "platform", v1alpha1.ProxmoxTenantSpec{Site: "lab", Storages: []string{"shared"}, Networks: []v1alpha1.TenantNetwork{{
		Name: "default", Addressing: v1alpha1.Addressing{Addresses: []string{"192.0.2.100-192.0.2.110"}, Prefix: 24}, LoadBalancerAddresses: []string{"192.0.2.200-192.0.2.220"},
	}}}
	condition.Set(&s.tenant, v1alpha1.ReadyCondition, nil)
	s.image.Name, s.image.Spec = "talos", v1alpha1.ProxmoxImageSpec{Site: "lab", URL: talos.ImageURL("http://127.0.0.1", talos.DefaultSchematic, talos.DefaultVersion)}
	return s
}

func (s *scene) options(t *testing.T) Options {
	testkit.Program(t, "talosctl")
	plane := fake.NewClientBuilder().WithScheme(kinds).WithObjects(append(s.others, &s.site, &s.tenant, &s.image)...).WithInterceptorFuncs(interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, object client.Object, options ...client.CreateOption) error {
			if claim, ok := object.(*ipamv1.IPAddressClaim); ok {
				claim.Status.AddressRef.Name = "given"
				_ = c.Create(ctx, &ipamv1.IPAddress{ObjectMeta: metav1.ObjectMeta{Namespace: claim.Namespace, Name: "given"}, Spec: ipamv1.IPAddressSpec{Address: offered}})
			}
			return c.Create(ctx, object, options...)
		},
	}).Build()
	return Options{Plane: plane, Dir: t.TempDir(), HandOver: true, Progress: io.Discard}
}

func plan(t *testing.T, options Options, fields string) *Plan {
	t.Helper()
	p, err := NewPlan(t.Context(), readSpec(t, fields), options)
	require.NoError(t, err)
	p.report = func(string) {}
	return p
}

func TestWhatCouldNotBeFinishedIsRefusedAtOnce(t *testing.T) {
	inPlatform := func(name string, labels map[string]string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: "platform", Name: name, Labels: labels}
	}
	for want, c := range map[string]struct {
		fields string
		change func(*scene)
	}{
		"there is no tenant platform": {change: func(s *scene) { s.tenant.Name = "other" }},
		"moorage image push":          {change: func(s *scene) { s.site.Spec.MoorageImage = "" }},
		"drop the floating address":   {change: func(s *scene) { s.tenant.Spec.Networks[0].AddressFilter = true }},
		"no IPv4 addresses":           {change: func(s *scene) { s.tenant.Spec.Networks[0].Addresses = nil }},
		"only over loopback":          {change: func(s *scene) { s.site.Spec.Endpoints = []string{"https://127.0.0.1:8006", "localhost", "::1"} }},
		"put Spread first":            {change: func(s *scene) { s.site.Spec.Scheduling.Scores = []string{"Pack", "Spread"} }},
		"which has: default":          {fields: "machines: {network: other}"},
		"choose one in 192.0.2.100":   {fields: "address: 192.0.2.7"},
		"overlaps the VMs' subnet":    {fields: "podSubnet: 192.0.0.0/16"},
		"has no host pve9":            {fields: "machines: {hosts: [pve1, pve9]}"},
		"has no storage local":        {fields: "machines: {storage: local}"},
		"may boot: talos":             {fields: "machines: {image: debian}"},
		"siderolabs/drbd":             {fields: linstor},
		"runs Kubernetes up to v1.36": {fields: "kubernetesVersion: v1.37.0"},
		"v1.12 or later": {change: func(s *scene) {
			s.image.Spec.URL = strings.Replace(s.image.Spec.URL, talos.DefaultVersion, "v1.11.2", 1)
		}},
		"this plane no longer manages":      {change: func(s *scene) { s.site.Annotations = map[string]string{v1alpha1.HandedOverAnnotation: ""} }},
		"behind: Kubernetes platform/shop;": {change: func(s *scene) { s.others = append(s.others, &appsv1.Kubernetes{ObjectMeta: inPlatform("shop", nil)}) }},
		"management-talos is not this": {change: func(s *scene) {
			s.others = append(s.others, &corev1.Secret{ObjectMeta: inPlatform("management-talos", nil)})
		}},
		"with their keys is gone": {change: func(s *scene) {
			s.others = append(s.others, &v1alpha1.ProxmoxMachine{ObjectMeta: inPlatform("management-1", map[string]string{clusterLabel: "management"})})
		}},
	} {
		s := newScene()
		if c.change != nil {
			c.change(s)
		}
		_, err := NewPlan(t.Context(), readSpec(t, c.fields), s.options(t))
		assert.ErrorContains(t, err, want)
	}
}

func TestAnotherClustersFilesAreNotOverwritten(t *testing.T) {
	for _, name := range []string{"kubeconfig", "talosconfig", "secrets.yaml"} {
		options := newScene().options(t)
		require.NoError(t, os.WriteFile(filepath.Join(options.Dir, name), []byte("theirs"), 0o600))
		_, err := NewPlan(t.Context(), readSpec(t, ""), options)
		assert.ErrorContains(t, err, name+" may be another cluster's")
	}
}

func TestWarningsSayWhatAHostsFailureCosts(t *testing.T) {
	warnings := func(hosts int, fields string) string {
		s := newScene()
		s.site.Status.Hosts = s.site.Status.Hosts[:hosts]
		return strings.Join(plan(t, s.options(t), fields).Warnings(), "\n")
	}
	assert.Empty(t, warnings(3, ""))
	assert.Regexp(t, `(?s)one runs two of the three VMs.*every tenant's Kubernetes API stop.*QDevice.*own disks`, warnings(2, ""))
	assert.NotContains(t, warnings(2, ceph), "own disks")
	assert.Regexp(t, `^with two hosts[^Q]*$`, warnings(3, "machines: {hosts: [pve1, pve3]}"))
	assert.Contains(t, warnings(1, ""), "all three VMs will be on pve1")
	assert.Contains(t, warnings(3, "replicas: 1"), "one VM")

	s := newScene()
	s.site.Status.Hosts[2].Closed, s.site.Spec.Endpoints[1] = true, "localhost"
	assert.Regexp(t, `(?s)^with two hosts.*at one endpoint`, strings.Join(plan(t, s.options(t), "").Warnings(), "\n"))

	p := &Plan{}
	for _, host := range []string{"pve1", "pve2", "pve2"} {
		assert.Empty(t, p.Crowding())
		p.machines = append(p.machines, v1alpha1.ProxmoxMachine{Spec: v1alpha1.ProxmoxMachineSpec{Placement: &v1alpha1.Placement{Host: host}}})
	}
	assert.Contains(t, p.Crowding(), "while host pve2 is down")
}

func TestSecretsAreMadeOnceAndFixWhatIsInThem(t *testing.T) {
	t.Parallel()
	options := newScene().options(t)
	first, rival := plan(t, options, ""), plan(t, options, "")
	require.NoError(t, first.ensureIdentity(t.Context()))
	require.NoError(t, rival.ensureIdentity(t.Context()))
	assert.Equal(t, first.identity.Data, rival.identity.Data, "of two runs at once, the second takes the first's secrets")

	plan(t, options, "address: "+offered+", machines: {cores: 8}, moorageImage: other")
	for fields, want := range map[string]string{
		"address: 192.0.2.101":          "spec.address cannot change from 192.0.2.100 to 192.0.2.101",
		"podSubnet: 10.200.0.0/16":      "spec.podSubnet cannot change",
		"talosPatches: [{machine: {}}]": "spec.talosPatches cannot change from none",
		ceph:                            "spec.volumes cannot change from local to ceph",
	} {
		_, err := NewPlan(t.Context(), readSpec(t, fields), options)
		assert.ErrorContains(t, err, want)
	}
}

func TestAgainstTheClusterItselfNothingIsInstalledAgain(t *testing.T) {
	t.Parallel()
	options := newScene().options(t)
	p := plan(t, options, "")
	require.NoError(t, p.ensureIdentity(t.Context()))
	machine := p.machine(1)
	machine.Spec.ID = "0a1b2c3d-0000-4000-8000-000000000001"
	require.NoError(t, options.Plane.Create(t.Context(), machine))
	stepsWithNode := func(uuid string) []string {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{GenerateName: "node-", Labels: map[string]string{controlPlaneLabel: ""}}}
		node.Status.NodeInfo.SystemUUID = uuid
		require.NoError(t, options.Plane.Create(t.Context(), node))
		return plan(t, options, "").Steps()
	}
	assert.Contains(t, stepsWithNode("0a1b2c3d-0000-4000-8000-000000000002"), "Installing Moorage", "the plane is another cluster")
	assert.Equal(t, []string{"Writing the credentials"}, stepsWithNode(strings.ToUpper(machine.Spec.ID)))
}

func TestAnAddressThatIsTakenLeavesNothing(t *testing.T) {
	options := newScene().options(t)
	assert.ErrorContains(t, plan(t, options, "address: 192.0.2.105").ensureIdentity(t.Context()), "192.0.2.105 is in use")
	var claims ipamv1.IPAddressClaimList
	require.NoError(t, options.Plane.List(t.Context(), &claims))
	assert.Empty(t, claims.Items)
}

func TestOnlyAMachineWithoutAPlaceFollowsTheFile(t *testing.T) {
	options := newScene().options(t)
	p := plan(t, options, "machines: {memoryMiB: 999999}")
	placed := p.machine(1)
	placed.Spec.Placement = &v1alpha1.Placement{Host: "pve1", VMID: 100}
	require.NoError(t, options.Plane.Create(t.Context(), placed))
	require.NoError(t, options.Plane.Create(t.Context(), p.machine(2)))

	p.Spec.Machines.MemoryMiB = 4096
	for number, want := range map[int]int32{1: 999999, 2: 4096} {
		machine := p.machine(number)
		require.NoError(t, p.ensureMachine(t.Context(), machine))
		require.NoError(t, options.Plane.Get(t.Context(), client.ObjectKeyFromObject(machine), machine))
		assert.Equal(t, want, machine.Spec.MemoryMiB)
	}
}

func TestTalosctlAcceptsEachConfiguration(t *testing.T) {
	t.Parallel()
	s := newScene()
	s.image.Spec.URL, s.image.Spec.Tags = "http://127.0.0.1/drbd.raw", []string{"talos"}
	s.site.Spec.RegistryMirrors = map[string]v1alpha1.RegistryMirror{"*": {Endpoints: []string{"http://127.0.0.1:5000"}, SkipFallback: true}}
	options := s.options(t)
	secrets, err := plan(t, options, "").talosctl.newSecrets(t.Context())
	require.NoError(t, err)
	generate := func(fields string) (string, error) {
		p := plan(t, options, fields)
		config, err := p.talosctl.machineConfig(t.Context(), "management", offered, p.Spec.KubernetesVersion, secrets, p.patches(offered))
		return string(config), err
	}
	for fields, want := range map[string]string{
		"":      "kind: UserVolumeConfig",
		linstor: "usermode_helper=disabled",
		ceph + ", talosPatches: [{machine: {time: {servers: [192.0.2.123]}}}]": "192.0.2.123",
	} {
		config, err := generate(fields)
		require.NoError(t, err)
		for _, text := range []string{want, "ip: " + offered, "skipFallback: true", "kubelet:v1.34.9", "name: none"} {
			assert.Contains(t, config, text)
		}
		assert.NotContains(t, config, "exclude-from-external-load-balancers")
	}
	_, err = generate("talosPatches: [{machine: {tyme: {}}}]")
	assert.ErrorContains(t, err, "tyme")
	_, err = generate("talosPatches: [{cluster: {network: {cni: {name: other}}}}]")
	assert.ErrorContains(t, err, "talosctl validate")
}
