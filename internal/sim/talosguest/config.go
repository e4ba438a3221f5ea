package talosguest

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
)

// machineConfig is the part of a v1alpha1 configuration that decides whether
// and how a node joins. The rest is for talosctl validate to judge.
type machineConfig struct {
	Version string `yaml:"version"`
	Machine struct {
		Type    string        `yaml:"type"`
		Token   string        `yaml:"token"`
		CA      authority     `yaml:"ca"`
		Kubelet kubeletConfig `yaml:"kubelet"`
		Network struct {
			ExtraHostEntries []struct {
				IP      netip.Addr `yaml:"ip"`
				Aliases []string   `yaml:"aliases"`
			} `yaml:"extraHostEntries"`
			Interfaces []device `yaml:"interfaces"`
		} `yaml:"network"`
		CertSANs   []string          `yaml:"certSANs"`
		NodeLabels map[string]string `yaml:"nodeLabels"`
		Registries registries        `yaml:"registries"`
	} `yaml:"machine"`
	Cluster struct {
		ControlPlane struct {
			Endpoint endpoint `yaml:"endpoint"`
		} `yaml:"controlPlane"`
		Token   string    `yaml:"token"`
		CA      authority `yaml:"ca"`
		Network struct {
			DNSDomain      string         `yaml:"dnsDomain"`
			PodSubnets     []netip.Prefix `yaml:"podSubnets"`
			ServiceSubnets []netip.Prefix `yaml:"serviceSubnets"`
		} `yaml:"network"`
		ExternalCloudProvider struct {
			Enabled bool `yaml:"enabled"`
		} `yaml:"externalCloudProvider"`
		controlPlaneConfig `yaml:",inline"`
	} `yaml:"cluster"`
}

type kubeletConfig struct {
	Image          string            `yaml:"image"`
	ExtraArgs      map[string]string `yaml:"extraArgs"`
	ExtraConfig    extraConfig       `yaml:"extraConfig"`
	DefaultSeccomp bool              `yaml:"defaultRuntimeSeccompProfileEnabled"`
	NodeIP         struct {
		ValidSubnets []netip.Prefix `yaml:"validSubnets"`
	} `yaml:"nodeIP"`
}

// extraConfig is part of a KubeletConfiguration: the fields that a simulated kubelet follows, and all for a real one.
type extraConfig struct {
	ServerTLSBootstrap bool              `yaml:"serverTLSBootstrap"`
	RegisterWithTaints []corev1.Taint    `yaml:"registerWithTaints"`
	SystemReserved     map[string]string `yaml:"systemReserved"`
	KubeReserved       map[string]string `yaml:"kubeReserved"`
	EvictionHard       map[string]string `yaml:"evictionHard"`

	all map[string]any
}

func (e *extraConfig) UnmarshalYAML(node *yaml.Node) error {
	type known extraConfig
	return errors.Join(node.Decode((*known)(e)), node.Decode(&e.all))
}

type endpoint struct{ url.URL }

func (e *endpoint) UnmarshalText(text []byte) error { return e.UnmarshalBinary(text) }

type authority struct {
	Crt certificates `yaml:"crt"`
	Key string       `yaml:"key"`
}

// certificates are written as PEM in base64.
type certificates struct {
	pem  string
	pool *x509.CertPool
}

func (c *certificates) UnmarshalText(text []byte) error {
	c.pool = x509.NewCertPool()
	decoded, err := base64.StdEncoding.DecodeString(string(text))
	if err != nil || !c.pool.AppendCertsFromPEM(decoded) {
		return errors.New("a CA's crt is not a PEM certificate in base64")
	}
	c.pem = string(decoded)
	return nil
}

func parseConfig(userData []byte) (*machineConfig, error) {
	if firstLine, _, _ := bytes.Cut(userData, []byte("\n")); string(bytes.TrimSpace(firstLine)) == "#cloud-config" {
		return nil, errors.New("the user data is a #cloud-config, which Talos ignores")
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(userData)); ; {
		var config machineConfig
		switch err := decoder.Decode(&config); {
		case errors.Is(err, io.EOF):
			return nil, errors.New("the user data holds no v1alpha1 machine configuration")
		case errors.As(err, new(*yaml.TypeError)):
			// The library's message would quote the value, which may be a secret.
			return nil, errors.New("the user data is not a machine configuration: a value has the wrong type")
		case err != nil:
			return nil, fmt.Errorf("the user data is not a machine configuration: %w", err)
		case config.Version == "v1alpha1":
			config.setDefaults()
			return &config, config.validate()
		}
	}
}

func (c *machineConfig) setDefaults() {
	network := &c.Cluster.Network
	network.DNSDomain = cmp.Or(network.DNSDomain, "cluster.local")
	if len(network.PodSubnets) == 0 {
		network.PodSubnets = []netip.Prefix{netip.MustParsePrefix("10.244.0.0/16")}
	}
	if len(network.ServiceSubnets) == 0 {
		network.ServiceSubnets = []netip.Prefix{netip.MustParsePrefix("10.96.0.0/12")}
	}
	kubelet := &c.Machine.Kubelet.ExtraConfig
	if len(kubelet.SystemReserved) == 0 {
		kubelet.SystemReserved = map[string]string{"cpu": "50m", "memory": "384Mi", "ephemeral-storage": "256Mi"}
	}
	if kubelet.EvictionHard == nil {
		kubelet.EvictionHard = map[string]string{"memory.available": "100Mi", "nodefs.available": "10%"}
	}
}

func (c *machineConfig) validate() error {
	switch server := c.Cluster.ControlPlane.Endpoint; {
	case c.Machine.Type != "worker" && !c.controls():
		return fmt.Errorf("machine.type is %q, and only workers and control planes are simulated", c.Machine.Type)
	case c.Machine.CA.Crt.pool == nil || c.Cluster.CA.Crt.pool == nil:
		return errors.New("machine.ca.crt and cluster.ca.crt are required")
	case !c.controls() && (c.Machine.CA.Key != "" || c.Cluster.CA.Key != ""):
		return errors.New("a CA's key is not allowed on a worker")
	case server.Scheme != "https" || server.Hostname() == "":
		return errors.New("cluster.controlPlane.endpoint is not an https URL")
	}
	return nil
}

func (c *machineConfig) controls() bool { return c.Machine.Type == "controlplane" }

func (c *machineConfig) hostEntry(host string) (netip.Addr, bool) {
	for _, entry := range c.Machine.Network.ExtraHostEntries {
		if slices.ContainsFunc(entry.Aliases, func(alias string) bool { return strings.EqualFold(alias, host) }) {
			return entry.IP, true
		}
	}
	return netip.Addr{}, false
}

func imageTag(reference string) string { return reference[strings.LastIndex(reference, ":")+1:] }
