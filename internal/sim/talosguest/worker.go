package talosguest

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/internal/sim"
)

// Where Talos keeps the kubelet's files.
const (
	clusterCAPath           = "/etc/kubernetes/pki/ca.crt"
	kubeletConfigPath       = "/etc/kubernetes/kubelet.yaml"
	bootstrapKubeconfigPath = "/etc/kubernetes/bootstrap-kubeconfig"
)

// Worker is what Talos makes of a VM's hardware and seed, for something that runs the real programs.
type Worker struct {
	// Machine has no disks. DiskSize is the boot disk's.
	Machine  sim.Machine
	DiskSize int64
	Hostname string
	Links    []Link
	// Files are by absolute path. They hold secrets. containerd's registry hosts are in /etc/cri/conf.d/hosts.
	Files          map[string]string
	KubeletVersion *version.Version
	KubeletArgs    []string
	Console        io.Writer

	guest *guest
}

// Dialer opens a TCP connection from a guest.
type Dialer func(context.Context, netip.AddrPort) (net.Conn, error)

// GetCertificate asks for the Talos certificate until it has one or ctx ends, and reports which.
func (w *Worker) GetCertificate(ctx context.Context, dial Dialer) bool {
	w.guest.dialAddress = dial
	return w.guest.awaitTalosCertificate(ctx)
}

func (g *guest) worker(machine sim.Machine) (*Worker, error) {
	kubeletConfig, err := yaml.Marshal(g.kubeletConfig())
	if err != nil {
		return nil, fmt.Errorf("machine.kubelet.extraConfig: %w", err)
	}
	files, err := g.config.Machine.Registries.hostFiles()
	if err != nil {
		return nil, fmt.Errorf("machine.registries: %w", err)
	}
	maps.Copy(files, map[string]string{
		"/etc/hosts": g.hosts(), "/etc/resolv.conf": g.resolvers(),
		clusterCAPath: g.config.Cluster.CA.Crt.pem, kubeletConfigPath: string(kubeletConfig), bootstrapKubeconfigPath: g.bootstrapKubeconfig(),
	})
	args, err := g.kubeletArgs()
	if err != nil {
		return nil, err
	}
	return &Worker{
		Machine: machine, DiskSize: g.node.Status.Capacity.StorageEphemeral().Value(), Hostname: g.network.hostname, Links: g.network.links,
		Files: files, KubeletVersion: version.MustParseSemantic(g.node.Status.NodeInfo.KubeletVersion), KubeletArgs: args,
		Console: g.console, guest: g,
	}, nil
}

func (g *guest) hosts() string {
	text := fmt.Sprintf("127.0.0.1 localhost\n::1 localhost\n%s %s\n", g.network.addresses[0], g.network.hostname)
	for _, entry := range g.config.Machine.Network.ExtraHostEntries {
		text += fmt.Sprintf("%s %s\n", entry.IP, strings.Join(entry.Aliases, " "))
	}
	return text
}

func (g *guest) resolvers() string {
	var text string
	for _, server := range g.network.resolvers {
		text += fmt.Sprintf("nameserver %s\n", server)
	}
	return text
}

func (g *guest) bootstrapKubeconfig() string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
clusters: [{name: local, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: kubelet, user: {token: %q}}]
contexts: [{name: local, context: {cluster: local, user: kubelet}}]
current-context: local
`, g.config.Cluster.ControlPlane.Endpoint.String(), clusterCAPath, g.config.Cluster.Token)
}

// kubeletConfig is extraConfig over Talos's defaults, and under what Talos does not let it change.
func (g *guest) kubeletConfig() map[string]any {
	type fields = map[string]any
	kubelet, cluster := g.config.Machine.Kubelet, g.config.Cluster.Network
	config := fields{
		"clusterDNS": clusterDNS(cluster.ServiceSubnets), "systemReserved": kubelet.ExtraConfig.SystemReserved,
		"serializeImagePulls": false, "failSwapOn": false, "tlsMinVersion": "VersionTLS13", "cgroupDriver": "cgroupfs",
		// These two are not Talos's: the root of a container may not lower the score, and /usr is the machine's.
		"oomScoreAdj": 0, "volumePluginDir": "/var/lib/kubelet/volumeplugins",
	}
	maps.Copy(config, kubelet.ExtraConfig.all)
	maps.Copy(config, fields{
		"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
		"authentication": fields{"x509": fields{"clientCAFile": clusterCAPath}, "webhook": fields{"enabled": true}, "anonymous": fields{"enabled": false}},
		"authorization":  fields{"mode": "Webhook"},
		"clusterDomain":  cluster.DNSDomain, "rotateCertificates": true, "protectKernelDefaults": true, "seccompDefault": kubelet.DefaultSeccomp,
	})
	return config
}

// clusterDNS is the tenth address of each service subnet.
func clusterDNS(subnets []netip.Prefix) []netip.Addr {
	var servers []netip.Addr
	for _, subnet := range subnets {
		address := subnet.Masked().Addr()
		for range 10 {
			address = address.Next()
		}
		servers = append(servers, address)
	}
	return servers
}

func (g *guest) kubeletArgs() ([]string, error) {
	ips, err := g.nodeIPs()
	if err != nil {
		return nil, err
	}
	flags := map[string]string{
		"config": kubeletConfigPath, "bootstrap-kubeconfig": bootstrapKubeconfigPath, "kubeconfig": "/etc/kubernetes/kubeconfig-kubelet",
		"cert-dir": "/var/lib/kubelet/pki", "hostname-override": g.network.hostname, "node-ip": strings.Join(ips, ","),
	}
	if g.config.Cluster.ExternalCloudProvider.Enabled {
		flags["cloud-provider"] = "external"
	}
	if labels := g.config.Machine.NodeLabels; len(labels) > 0 {
		flags["node-labels"] = strings.Join(assignments("", labels), ",")
	}
	maps.Copy(flags, g.config.Machine.Kubelet.ExtraArgs)
	return assignments("--", flags), nil
}

func assignments(prefix string, values map[string]string) []string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		all = append(all, prefix+name+"="+values[name])
	}
	return all
}
