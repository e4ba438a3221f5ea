// Package talos holds what Moorage needs of Talos Linux: a worker's machine
// configuration, its secrets, the certificate service that workers call, and
// the Image Factory's addresses.
package talos

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"net"
	"net/netip"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Worker describes the workers of one pool. It names no single machine: host
// name and addresses come from the seed.
type Worker struct {
	ClusterName string
	// ClusterID and ClusterSecret are opaque, and optional while discovery is off.
	ClusterID, ClusterSecret string

	// EndpointHost, a DNS name or an IP address, serves the Kubernetes API on
	// EndpointPort and the certificate service on TrustPort.
	EndpointHost string
	EndpointPort int
	// EndpointAddress, when set, is what EndpointHost resolves to on the worker.
	EndpointAddress netip.Addr
	// RegistryPort, when set, is where EndpointHost serves images, with a certificate from KubernetesCA.
	RegistryPort int

	// KubernetesCA and TalosCA are PEM certificates, without keys.
	KubernetesCA, TalosCA []byte
	// MachineToken is for the certificate service, BootstrapToken for the API server.
	MachineToken, BootstrapToken string

	// KubernetesVersion is exact, such as v1.34.3.
	KubernetesVersion          string
	PodSubnets, ServiceSubnets []netip.Prefix
	// DNSDomain is cluster.local when empty.
	DNSDomain string
	// NodeSubnets, when set, says which of several addresses is the Node's.
	NodeSubnets []netip.Prefix

	// NodeLabels must pass KubeletMaySet.
	NodeLabels map[string]string
	NodeTaints []Taint
	Kubelet    Kubelet
	// NoCloudProvider is for a cluster in which no cloud controller initialises Nodes.
	NoCloudProvider bool

	Sysctls       map[string]string
	KernelModules []KernelModule
	// RegistryMirrors is keyed by the registry's host, or "*" for all.
	RegistryMirrors map[string]RegistryMirror
	// TimeServers replace Talos's default NTP server.
	TimeServers []string
}

// Taint is a taint that the Node registers with.
type Taint struct {
	Key    string `yaml:"key"`
	Value  string `yaml:"value,omitempty"`
	Effect string `yaml:"effect"`
}

// Kubelet is what the kubelet keeps from pods. Empty fields keep Talos's defaults.
type Kubelet struct {
	SystemReserved, KubeReserved Reservation
	// EvictionHardMemory and EvictionSoftMemory are thresholds of available
	// memory: a quantity such as 200Mi, or a percentage.
	EvictionHardMemory, EvictionSoftMemory string
}

// Reservation holds Kubernetes quantities, such as 100m and 256Mi.
type Reservation struct {
	CPU, Memory string
}

// KernelModule is a module to load at boot.
type KernelModule struct {
	Name       string   `yaml:"name"`
	Parameters []string `yaml:"parameters,omitempty"`
}

// RegistryMirror lists the URLs to try in place of a registry.
type RegistryMirror struct {
	Endpoints []string `yaml:"endpoints"`
	// SkipFallback stops the registry itself from being tried last.
	SkipFallback bool `yaml:"skipFallback,omitempty"`
}

// ClusterDNS returns the name server that Talos's kubelets give to pods: the tenth address of the service range.
func ClusterDNS(services netip.Prefix) netip.Addr {
	address := services.Masked().Addr()
	for range 10 {
		address = address.Next()
	}
	return address
}

const kubeletImage = "ghcr.io/siderolabs/kubelet"

// Render returns the machine configuration, which holds secrets. Equal workers
// give equal bytes.
func (w Worker) Render() ([]byte, error) {
	if err := w.validate(); err != nil {
		return nil, fmt.Errorf("worker configuration for cluster %q: %w", w.ClusterName, err)
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(document{Version: "v1alpha1", Machine: w.machine(), Cluster: w.cluster()}); err != nil {
		return nil, err
	}
	if err := encoder.Close(); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

func (w Worker) machine() machineConfig {
	m := machineConfig{Type: "worker", Token: w.MachineToken, NodeLabels: w.NodeLabels, Sysctls: w.Sysctls}
	m.CA.Crt = base64.StdEncoding.EncodeToString(w.TalosCA)
	m.Kubelet = kubeletService{
		Image:              kubeletImage + ":" + withV(w.KubernetesVersion),
		ExtraArgs:          map[string]string{"cloud-provider": "external"},
		ExtraConfig:        w.kubeletConfig(),
		DefaultSeccomp:     true,
		DisableManifestDir: true,
	}
	if w.NoCloudProvider {
		m.Kubelet.ExtraArgs = nil
	}
	m.Kubelet.NodeIP.ValidSubnets = w.NodeSubnets
	if _, err := netip.ParseAddr(w.EndpointHost); err != nil && w.EndpointAddress.IsValid() {
		m.Network.ExtraHostEntries = []hostEntry{{IP: w.EndpointAddress, Aliases: []string{w.EndpointHost}}}
	}
	m.Time.Servers = w.TimeServers
	m.Kernel.Modules = w.KernelModules
	m.Registries.Mirrors = w.RegistryMirrors
	if w.RegistryPort != 0 {
		var own registryConfig
		own.TLS.CA = base64.StdEncoding.EncodeToString(w.KubernetesCA)
		m.Registries.Config = map[string]registryConfig{net.JoinHostPort(w.EndpointHost, strconv.Itoa(w.RegistryPort)): own}
	}
	m.Features.DiskQuotaSupport = true
	return m
}

func (w Worker) kubeletConfig() kubeletConfig {
	k := w.Kubelet
	c := kubeletConfig{
		ServerTLSBootstrap: true,
		// Not machine.nodeTaints: a worker may not change its taints once registered.
		RegisterWithTaints: w.NodeTaints,
		KubeReserved:       reserved{CPU: k.KubeReserved.CPU, Memory: k.KubeReserved.Memory},
	}
	// Setting one entry of these two maps drops the defaults of the others, so they are repeated.
	if k.SystemReserved != (Reservation{}) {
		c.SystemReserved = reserved{
			CPU: cmp.Or(k.SystemReserved.CPU, "50m"), Memory: cmp.Or(k.SystemReserved.Memory, "384Mi"),
			PID: "100", EphemeralStorage: "256Mi",
		}
	}
	if k.EvictionHardMemory != "" {
		c.EvictionHard = map[string]string{
			memoryAvailable:    k.EvictionHardMemory,
			"nodefs.available": "10%", "nodefs.inodesFree": "5%",
			"imagefs.available": "15%", "imagefs.inodesFree": "5%",
		}
	}
	if k.EvictionSoftMemory != "" {
		c.EvictionSoft = map[string]string{memoryAvailable: k.EvictionSoftMemory}
		c.EvictionSoftGracePeriod = map[string]string{memoryAvailable: "1m30s"}
	}
	return c
}

func (w Worker) cluster() clusterConfig {
	c := clusterConfig{ID: w.ClusterID, Secret: w.ClusterSecret, Name: w.ClusterName, Token: w.BootstrapToken}
	c.CA.Crt = base64.StdEncoding.EncodeToString(w.KubernetesCA)
	c.ControlPlane.Endpoint = "https://" + net.JoinHostPort(w.EndpointHost, strconv.Itoa(w.EndpointPort))
	c.Network = clusterNetwork{DNSDomain: cmp.Or(w.DNSDomain, "cluster.local"), PodSubnets: w.PodSubnets, ServiceSubnets: w.ServiceSubnets}
	return c
}
