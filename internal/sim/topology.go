package sim

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"

	yaml "go.yaml.in/yaml/v3"
)

const (
	maxTopologyBytes = 1 << 20
	maxHosts         = 256
	// maxGiB keeps sizes in bytes, and their sums, far from overflow.
	maxGiB             = 1 << 20
	defaultCapacityGiB = 1024
	defaultMTU         = 1500
)

// Topology is the cluster that a simulator starts with. The first host receives the requests.
type Topology struct {
	// Cluster names the cluster. A single host without it stands alone.
	Cluster string `yaml:"cluster"`
	// Version is that of Proxmox VE: 8, or by default 9.
	Version  int       `yaml:"version"`
	Hosts    []Host    `yaml:"hosts"`
	Storages []Storage `yaml:"storages"`
}

// Host is a Proxmox node.
type Host struct {
	Name      string   `yaml:"name"`
	CPUs      int      `yaml:"cpus"`
	MemoryGiB int      `yaml:"memoryGiB"`
	Bridges   []Bridge `yaml:"bridges"`
	DNS       []string `yaml:"dns"`
}

// Bridge is a Linux bridge on a host.
type Bridge struct {
	Name      string `yaml:"name"`
	VLANAware bool   `yaml:"vlanAware"`
	// Port is the physical interface in the bridge, if it has one.
	Port string `yaml:"port"`
	// Address is the host's own on this bridge, with its prefix length.
	Address string `yaml:"address"`
	Gateway string `yaml:"gateway"`
	// MTU defaults to 1500.
	MTU int `yaml:"mtu"`
}

// DefaultTopology is a stock three-host install, plus a shared storage and a VLAN-aware bridge.
func DefaultTopology() Topology {
	t := Topology{Cluster: "sim", Storages: []Storage{
		{Name: "local", Type: "dir", Path: "/var/lib/vz", Content: []string{"iso", "vztmpl", "backup"}},
		{Name: "local-lvm", Type: "lvmthin", VolumeGroup: "pve", ThinPool: "data", Content: []string{"images", "rootdir"}, CapacityGiB: 4096},
		{Name: "shared", Type: "dir", Path: "/mnt/shared", Content: []string{"images"}, Shared: true, CapacityGiB: 16384},
	}}
	for i := 1; i <= 3; i++ {
		t.Hosts = append(t.Hosts, Host{
			Name: fmt.Sprintf("pve%d", i), CPUs: 32, MemoryGiB: 128, DNS: []string{"192.0.2.53"},
			Bridges: []Bridge{
				{Name: "vmbr0", Port: "eth0", Address: fmt.Sprintf("192.0.2.%d/24", 10+i), Gateway: "192.0.2.1"},
				{Name: "vmbr1", Port: "eth1", VLANAware: true},
			},
		})
	}
	return t
}

// ParseTopology reads one YAML document. Unknown and repeated fields are errors.
func ParseTopology(data []byte) (Topology, error) {
	if len(data) > maxTopologyBytes {
		return Topology{}, errors.New("topology: the file is larger than the limit of 1 MiB")
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	var documents []Topology
	for {
		var t *Topology
		if err := decoder.Decode(&t); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return Topology{}, fmt.Errorf("topology: %w", err)
		}
		if t != nil {
			documents = append(documents, *t)
		}
	}
	if len(documents) != 1 {
		return Topology{}, fmt.Errorf("topology: found %d documents; write one, with hosts and storages", len(documents))
	}
	return documents[0], documents[0].validate()
}

func (t Topology) validate() error {
	if len(t.Hosts) == 0 || len(t.Hosts) > maxHosts {
		return fmt.Errorf("topology: found %d hosts; list 1 to %d under hosts", len(t.Hosts), maxHosts)
	}
	if t.Version != 0 && versions[t.Version] == "" {
		return fmt.Errorf("topology: version %d is not simulated; use one of %v", t.Version, sortedKeys(versions))
	}
	hostName := func(h Host) string { return h.Name }
	err := cmp.Or(
		validateEach("host", t.Hosts, hostName, Host.validate),
		validateEach("storage", t.Storages, func(s Storage) string { return s.Name }, func(s Storage) error {
			for _, name := range s.Hosts {
				if !slices.ContainsFunc(t.Hosts, func(h Host) bool { return h.Name == name }) {
					return fmt.Errorf("there is no host %q; add it under hosts", name)
				}
			}
			return s.withDefaults().validate()
		}))
	if err != nil {
		return fmt.Errorf("topology: %w", err)
	}
	return nil
}

func validateEach[T any](kind string, items []T, name func(T) string, validate func(T) error) error {
	seen := map[string]bool{}
	for _, item := range items {
		if seen[name(item)] {
			return fmt.Errorf("%s %q is listed twice; rename or remove one", kind, name(item))
		}
		seen[name(item)] = true
		if err := validate(item); err != nil {
			return fmt.Errorf("%s %q: %w", kind, name(item), err)
		}
	}
	return nil
}

func (h Host) validate() error {
	switch {
	case nodeName.format(h.Name) != "":
		return errors.New("name must be a DNS label, such as pve1")
	case h.CPUs < 1:
		return errors.New("cpus must be at least 1")
	case h.MemoryGiB < 1 || h.MemoryGiB > maxGiB:
		return fmt.Errorf("memoryGiB must be from 1 to %d", maxGiB)
	case len(h.DNS) > 3:
		return errors.New("dns takes at most 3 servers")
	}
	for _, server := range h.DNS {
		if _, err := netip.ParseAddr(server); err != nil {
			return fmt.Errorf("dns server %q must be an IP address", server)
		}
	}
	return validateEach("bridge", h.Bridges, func(b Bridge) string { return b.Name }, Bridge.validate)
}

func (b Bridge) validate() error {
	address, _ := netip.ParsePrefix(b.Address)
	gateway, _ := netip.ParseAddr(b.Gateway)
	switch {
	case bridgeID.format(b.Name) != "":
		return errors.New("name must be an interface name, such as vmbr0")
	case b.Address != "" && !address.Addr().Is4():
		return fmt.Errorf("address %q must be IPv4 with a prefix length, such as 192.0.2.11/24", b.Address)
	case b.Gateway != "" && !address.Contains(gateway):
		return fmt.Errorf("gateway %q must be an IP address in the network of the bridge's address", b.Gateway)
	case b.MTU != 0 && (b.MTU < 1280 || b.MTU > 65520):
		return errors.New("mtu must be from 1280 to 65520")
	}
	return nil
}
