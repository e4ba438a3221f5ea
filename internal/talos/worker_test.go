package talos_test

import (
	"bytes"
	"encoding/base64"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/talos"
	"moorage.dev/moorage/internal/testkit"
)

func minimalWorker(t *testing.T) talos.Worker {
	t.Helper()
	return talos.Worker{
		ClusterName: "demo", EndpointHost: "2001:db8::1", EndpointPort: 6443,
		KubernetesCA: newDomain(t).CACert, TalosCA: newDomain(t).CACert,
		MachineToken: "aaaaaa.aaaaaaaaaaaaaaaa", BootstrapToken: "123456.1234567890123456",
		KubernetesVersion: "1.34.3",
		PodSubnets:        []netip.Prefix{netip.MustParsePrefix("10.243.0.0/16")},
		ServiceSubnets:    []netip.Prefix{netip.MustParsePrefix("10.95.0.0/16")},
	}
}

func fullWorker(t *testing.T) talos.Worker {
	t.Helper()
	w := minimalWorker(t)
	w.ClusterID, w.ClusterSecret = "aWQ=", "c2VjcmV0"
	w.EndpointHost, w.EndpointAddress = "demo.example", netip.MustParseAddr("192.0.2.1")
	w.RegistryPort = 16999
	w.TimeServers = []string{"ntp.example", "192.0.2.123"}
	w.DNSDomain = "cozy.local"
	w.NodeSubnets = []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}
	w.NodeLabels = map[string]string{"example.com/gpu": "true", "tier": "1"}
	w.NodeTaints = []talos.Taint{{Key: "gpu", Value: "true", Effect: "NoSchedule"}}
	w.Kubelet = talos.Kubelet{
		SystemReserved: talos.Reservation{Memory: "256Mi"}, KubeReserved: talos.Reservation{CPU: "1", Memory: "300Mi"},
		EvictionHardMemory: "7%", EvictionSoftMemory: "10%",
	}
	w.Sysctls = map[string]string{"vm.max_map_count": "262144", "kernel.core_pattern": "x\n---\nmachine: {type: controlplane}"}
	w.KernelModules = []talos.KernelModule{{Name: "drbd", Parameters: []string{"usermode_helper=disabled"}}}
	w.RegistryMirrors = map[string]talos.RegistryMirror{"*": {Endpoints: []string{"https://mirror.example"}, SkipFallback: true}}
	return w
}

func render(t *testing.T, w talos.Worker) []byte {
	t.Helper()
	config, err := w.Render()
	require.NoError(t, err)
	return config
}

// talosctl runs the real program in dir.
func talosctl(t *testing.T, dir string, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testkit.Program(t, "talosctl"), args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "HOME="+dir)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestTalosctlAcceptsTheConfiguration(t *testing.T) {
	validate := func(config []byte) (string, error) {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "worker.yaml"), config, 0o600))
		return talosctl(t, dir, "validate", "-m", "cloud", "--strict", "-c", "worker.yaml")
	}
	full := render(t, fullWorker(t))
	for _, config := range [][]byte{render(t, minimalWorker(t)), full} {
		out, err := validate(config)
		require.NoError(t, err, out)
	}
	for want, edit := range map[string][2]string{
		"extraHostEntrys":       {"extraHostEntries", "extraHostEntrys"},
		"controlplane endpoint": {"demo.example:6443", "demo.example:99999"},
		"can't be overridden":   {"serverTLSBootstrap", "rotateCertificates"},
	} {
		out, err := validate(bytes.Replace(full, []byte(edit[0]), []byte(edit[1]), 1))
		require.Error(t, err)
		assert.Contains(t, out, want)
	}
}

// A changed golden file changes what new workers boot with: review it as such.
func TestRenderIsStable(t *testing.T) {
	w := fullWorker(t)
	golden, err := os.ReadFile("testdata/worker.yaml")
	require.NoError(t, err)
	want := strings.NewReplacer(
		"TALOS_CA", base64.StdEncoding.EncodeToString(w.TalosCA),
		"KUBERNETES_CA", base64.StdEncoding.EncodeToString(w.KubernetesCA),
	).Replace(string(golden))
	for range 10 {
		require.Equal(t, want, string(render(t, w)))
	}
}

func TestRenderRefusals(t *testing.T) {
	ca, key, err := talos.NewAuthority(time.Now())
	require.NoError(t, err)
	for want, change := range map[string]func(*talos.Worker){
		"cluster name is empty":  func(w *talos.Worker) { w.ClusterName = "" },
		"endpoint host":          func(w *talos.Worker) { w.EndpointHost = "a b" },
		"endpoint port 0":        func(w *talos.Worker) { w.EndpointPort = 0 },
		"registry port -1":       func(w *talos.Worker) { w.RegistryPort = -1 },
		"cannot dial":            func(w *talos.Worker) { w.EndpointAddress = netip.IPv4Unspecified() },
		"Kubernetes CA":          func(w *talos.Worker) { w.KubernetesCA = nil },
		"Talos CA":               func(w *talos.Worker) { w.TalosCA = slices.Concat(ca, key) },
		"machine token":          func(w *talos.Worker) { w.MachineToken = "hunter2" },
		"bootstrap token":        func(w *talos.Worker) { w.BootstrapToken = "hunter2" },
		"not an exact one":       func(w *talos.Worker) { w.KubernetesVersion = "v1.34" },
		"DNS domain":             func(w *talos.Worker) { w.DNSDomain = "-" },
		"subnet are required":    func(w *talos.Worker) { w.PodSubnets = nil },
		"not a network address":  func(w *talos.Worker) { w.PodSubnets[0] = netip.MustParsePrefix("10.0.0.1/8") },
		"valid Kubernetes label": func(w *talos.Worker) { w.NodeLabels["a"] = "b c" },
		"set it on the Machine":  func(w *talos.Worker) { w.NodeLabels["node-role.kubernetes.io/worker"] = "" },
		"has effect":             func(w *talos.Worker) { w.NodeTaints[0].Effect = "Never" },
		"is repeated":            func(w *talos.Worker) { w.NodeTaints = append(w.NodeTaints, w.NodeTaints...) },
		"kubelet reservation":    func(w *talos.Worker) { w.Kubelet.KubeReserved.CPU = "-1" },
		"eviction threshold":     func(w *talos.Worker) { w.Kubelet.EvictionHardMemory = "110%" },
		"sysctl":                 func(w *talos.Worker) { w.Sysctls["../../etc"] = "1" },
		"kernel module":          func(w *talos.Worker) { w.KernelModules[0].Name = "" },
		"has no endpoints":       func(w *talos.Worker) { w.RegistryMirrors["*"] = talos.RegistryMirror{} },
		"http or https URL":      func(w *talos.Worker) { w.RegistryMirrors["*"].Endpoints[0] = "ftp://u:hunter2@mirror.example" },
	} {
		w := fullWorker(t)
		change(&w)
		_, err := w.Render()
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestKubeletMaySet(t *testing.T) {
	for label, want := range map[string]bool{
		"tier": true, "kubernetes.io": true, "notkubernetes.io/a": true, "node.kubernetes.io/pool": true, "topology.kubernetes.io/zone": true,
		"kubernetes.io/role": false, "node-restriction.kubernetes.io/a": false, "x.k8s.io/a": false,
	} {
		assert.Equal(t, want, talos.KubeletMaySet(label), label)
	}
}

func TestNewToken(t *testing.T) {
	assert.Regexp(t, `^[a-z0-9]{6}\.[a-z0-9]{16}$`, talos.NewToken())
	assert.NotEqual(t, talos.NewToken(), talos.NewToken())
}
