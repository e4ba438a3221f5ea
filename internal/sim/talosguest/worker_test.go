package talosguest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"moorage.dev/moorage/internal/nocloud"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/talos"
)

func TestRealProgramsGetWhatTheSeedSays(t *testing.T) {
	config, _ := newWorker(t, netip.MustParseAddr("198.51.100.1"))
	config.NodeLabels = map[string]string{"tier": "1", "gpu": "true"}
	config.Kubelet.EvictionSoftMemory = "10%"
	config.RegistryMirrors = map[string]talos.RegistryMirror{
		"*":       {Endpoints: []string{"https://mirror.example"}},
		"quay.io": {Endpoints: []string{"http://a.example", "http://b.example"}, SkipFallback: true},
	}
	v := newVM(100, config)
	// The seed's first NIC is the machine's second.
	v.NICs = append([]sim.NIC{{MAC: "BC:24:11:00:00:02"}}, v.NICs...)
	v.seed.NICs = []nocloud.NIC{{
		MAC: v.NICs[1].MAC, MTU: 1400, Addresses: v.seed.NICs[0].Addresses, Gateways: []netip.Addr{netip.MustParseAddr("203.0.113.1")},
	}}
	v.seed.DNSServers = []netip.Addr{netip.MustParseAddr("203.0.113.53")}

	workers, dialled := make(chan *Worker, 1), make(chan netip.AddrPort, 1)
	guests := New(Options{Run: func(ctx context.Context, w *Worker) error {
		workers <- w
		_, _ = fmt.Fprint(w.Console, "one\ntw")
		_, _ = fmt.Fprint(w.Console, "o\n")
		w.GetCertificate(ctx, func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
			select {
			case dialled <- address:
			default:
			}
			return nil, errors.New("unplugged")
		})
		return nil
	}})
	t.Cleanup(guests.Close)
	guests.PowerOn(v.machine(t))
	awaitConsole(t, guests, 100, "one\ntwo\ngetting the Talos certificate")
	assert.Equal(t, "198.51.100.1:50001", (<-dialled).String())

	w := <-workers
	assert.Equal(t, "worker-100", w.Hostname)
	assert.EqualValues(t, 20<<30, w.DiskSize)
	assert.Equal(t, []Link{{NIC: 1, MTU: 1400, Addresses: v.seed.NICs[0].Addresses, Routes: []Route{
		{To: netip.MustParsePrefix("0.0.0.0/0"), Via: v.seed.NICs[0].Gateways[0], Metric: 100, OnLink: true},
	}}}, w.Links)
	assert.Subset(t, w.KubeletArgs, []string{"--cloud-provider=external", "--node-ip=192.0.2.10", "--node-labels=gpu=true,tier=1"})
	const pull = "capabilities = [\"pull\", \"resolve\"]\noverride_path = false\n"
	for path, want := range map[string]string{
		"/etc/hosts":                      "198.51.100.1 demo.example\n",
		"/etc/resolv.conf":                "nameserver 203.0.113.53\n",
		bootstrapKubeconfigPath:           config.BootstrapToken,
		clusterCAPath:                     string(config.KubernetesCA),
		kubeletConfigPath:                 "evictionSoft:\n  memory.available: 10%\n",
		hostsDir + "/_default/hosts.toml": "[host]\n[host.\"https://mirror.example\"]\n" + pull,
		hostsDir + "/quay.io/hosts.toml":  "server = \"http://b.example\"\n" + pull + "[host]\n[host.\"http://a.example\"]\n" + pull,
	} {
		assert.Contains(t, w.Files[path], want, path)
	}
	assert.Contains(t, w.Files[kubeletConfigPath], "clusterDNS:\n- 10.96.0.10\n")
}

// A registry's name becomes a path on the simulator's machine.
func TestRegistryNamesAreHosts(t *testing.T) {
	for _, name := range []string{"..", "../etc", "a/b", ""} {
		var r registries
		require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, "config: {%q: {}}", name), &r))
		_, err := r.hostFiles()
		assert.ErrorContains(t, err, "is not a registry's host", name)
	}
}
