package talos

import "net/netip"

// The part of Talos's v1alpha1 configuration that a worker needs.

type document struct {
	Version string        `yaml:"version"`
	Machine machineConfig `yaml:"machine"`
	Cluster clusterConfig `yaml:"cluster"`
}

type machineConfig struct {
	Type    string         `yaml:"type"`
	Token   string         `yaml:"token"`
	CA      certificate    `yaml:"ca"`
	Kubelet kubeletService `yaml:"kubelet"`
	Network struct {
		ExtraHostEntries []hostEntry `yaml:"extraHostEntries"`
	} `yaml:"network,omitempty"`
	NodeLabels map[string]string `yaml:"nodeLabels,omitempty"`
	Sysctls    map[string]string `yaml:"sysctls,omitempty"`
	Kernel     struct {
		Modules []KernelModule `yaml:"modules,omitempty"`
	} `yaml:"kernel,omitempty"`
	Time struct {
		Servers []string `yaml:"servers,omitempty"`
	} `yaml:"time,omitempty"`
	Registries struct {
		Mirrors map[string]RegistryMirror `yaml:"mirrors,omitempty"`
		Config  map[string]registryConfig `yaml:"config,omitempty"`
	} `yaml:"registries,omitempty"`
	Features struct {
		DiskQuotaSupport bool   `yaml:"diskQuotaSupport"`
		KubePrism        toggle `yaml:"kubePrism"`
	} `yaml:"features"`
}

type clusterConfig struct {
	ID           string `yaml:"id,omitempty"`
	Secret       string `yaml:"secret,omitempty"`
	Name         string `yaml:"clusterName"`
	ControlPlane struct {
		Endpoint string `yaml:"endpoint"`
	} `yaml:"controlPlane"`
	Token     string         `yaml:"token"`
	CA        certificate    `yaml:"ca"`
	Network   clusterNetwork `yaml:"network"`
	Discovery toggle         `yaml:"discovery"`
}

type clusterNetwork struct {
	DNSDomain      string         `yaml:"dnsDomain"`
	PodSubnets     []netip.Prefix `yaml:"podSubnets"`
	ServiceSubnets []netip.Prefix `yaml:"serviceSubnets"`
}

type kubeletService struct {
	Image              string            `yaml:"image"`
	ExtraArgs          map[string]string `yaml:"extraArgs,omitempty"`
	ExtraConfig        kubeletConfig     `yaml:"extraConfig"`
	DefaultSeccomp     bool              `yaml:"defaultRuntimeSeccompProfileEnabled"`
	DisableManifestDir bool              `yaml:"disableManifestsDirectory"`
	NodeIP             struct {
		ValidSubnets []netip.Prefix `yaml:"validSubnets,omitempty"`
	} `yaml:"nodeIP,omitempty"`
}

// kubeletConfig is part of a KubeletConfiguration. Talos checks it only at boot.
type kubeletConfig struct {
	ServerTLSBootstrap      bool              `yaml:"serverTLSBootstrap"`
	RegisterWithTaints      []Taint           `yaml:"registerWithTaints,omitempty"`
	SystemReserved          reserved          `yaml:"systemReserved,omitempty"`
	KubeReserved            reserved          `yaml:"kubeReserved,omitempty"`
	EvictionHard            map[string]string `yaml:"evictionHard,omitempty"`
	EvictionSoft            map[string]string `yaml:"evictionSoft,omitempty"`
	EvictionSoftGracePeriod map[string]string `yaml:"evictionSoftGracePeriod,omitempty"`
}

const memoryAvailable = "memory.available"

type reserved struct {
	CPU              string `yaml:"cpu,omitempty"`
	Memory           string `yaml:"memory,omitempty"`
	PID              string `yaml:"pid,omitempty"`
	EphemeralStorage string `yaml:"ephemeral-storage,omitempty"`
}

type certificate struct {
	// Crt is PEM, in base64.
	Crt string `yaml:"crt"`
}

type registryConfig struct {
	TLS struct {
		// CA is PEM, in base64.
		CA string `yaml:"ca"`
	} `yaml:"tls"`
}

type hostEntry struct {
	IP      netip.Addr `yaml:"ip"`
	Aliases []string   `yaml:"aliases"`
}

type toggle struct {
	Enabled bool `yaml:"enabled"`
}
