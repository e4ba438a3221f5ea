// Package nocloud builds the NoCloud seed from which Talos, cloud-init or Ignition
// learns a guest's name, addresses and configuration.
package nocloud

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// MaxUserData is the largest user data that a seed takes, in bytes.
const MaxUserData = 1 << 20

// Seed is everything a guest is told at its first boot.
type Seed struct {
	// InstanceID identifies the guest; cloud-init runs again when it changes.
	InstanceID string
	// Hostname is a DNS name. Talos names the Node after its first label.
	Hostname string
	// ProviderID, KubernetesVersion and NodeAddresses are optional, for user data that refers to them.
	ProviderID, KubernetesVersion string
	NodeAddresses                 []netip.Addr
	// UserData may hold secrets. It is passed on byte for byte, unless it is for Ignition.
	UserData []byte
	Ignition bool
	// PublicKeys may log in as cloud-init's default user, and Mounts are made at every boot. Both need cloud-init.
	PublicKeys []string
	Mounts     []Mount
	// NICs are in order of preference: the first with a gateway has the best default route.
	NICs          []NIC
	VRFs          []VRF
	DNSServers    []netip.Addr
	SearchDomains []string
}

type metaData struct {
	InstanceID        string `yaml:"instance-id"`
	LocalHostname     string `yaml:"local-hostname"`
	Hostname          string `yaml:"hostname"`
	ProviderID        string `yaml:"provider-id,omitempty"`
	KubernetesVersion string `yaml:"kubernetes-version,omitempty"`
	LocalIPv4         string `yaml:"local-ipv4,omitempty"`
	LocalIPv6         string `yaml:"local-ipv6,omitempty"`
	// NodeIP is the value for the kubelet's flag of that name: one address of each family.
	NodeIP     string   `yaml:"node-ip,omitempty"`
	PublicKeys []string `yaml:"public-keys,omitempty"`
}

func (s Seed) metaData() metaData {
	meta := metaData{InstanceID: s.InstanceID, LocalHostname: s.Hostname, Hostname: s.Hostname, ProviderID: s.ProviderID, KubernetesVersion: s.KubernetesVersion}
	meta.PublicKeys = s.PublicKeys
	for _, address := range s.NodeAddresses {
		local := &meta.LocalIPv4
		if address.Is6() {
			local = &meta.LocalIPv6
		}
		if *local == "" {
			*local = address.String()
			meta.NodeIP = strings.TrimPrefix(meta.NodeIP+","+*local, ",")
		}
	}
	return meta
}

var hostnamePattern = regexp.MustCompile(`^(?i)[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?(\.[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?)*$`)

// An InvalidError says that no guest could be told what the seed holds.
type InvalidError struct{ error }

// Image returns the seed as an ISO9660 file system labelled cidata, ready to
// be attached as a disk. The user data never touches the local disk.
func (s Seed) Image() ([]byte, error) {
	files, err := s.files()
	if err != nil {
		return nil, InvalidError{fmt.Errorf("seed for %q: %w", s.Hostname, err)}
	}
	return writeISO(files)
}

func (s Seed) files() (map[string][]byte, error) {
	switch {
	case s.InstanceID == "":
		return nil, errors.New("the instance id is empty")
	case len(s.Hostname) > 253 || !hostnamePattern.MatchString(s.Hostname):
		return nil, errors.New("the host name is not a DNS name; use letters, digits and hyphens, at most 63 between dots")
	case len(s.UserData) > MaxUserData:
		return nil, fmt.Errorf("the user data has %d bytes and the limit is 1 MiB; have the guest download large files", len(s.UserData))
	}
	meta, err := yaml.Marshal(s.metaData())
	if err != nil {
		return nil, err
	}
	network, err := s.networkConfig()
	if err == nil && s.forTalos() {
		err = s.checkTalos()
	}
	if err != nil {
		return nil, err
	}
	if s.Ignition {
		return s.ignitionSeed(meta, network)
	}
	// Talos ignores meta-data unless network-config is there too, so it always is.
	netplan, err := yaml.Marshal(network)
	files := map[string][]byte{"meta-data": meta, "network-config": netplan, "user-data": s.UserData}
	if err == nil && len(s.Mounts) > 0 {
		files["vendor-data"], err = vendorData(s.Mounts)
	}
	return files, err
}
