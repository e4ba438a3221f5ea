package scale

import (
	"fmt"

	"moorage.dev/moorage/internal/sim"
)

const (
	// MinMachines gives each of two clusters one.
	MinMachines = 2
	// MaxMachines is about what Topology's hosts have memory for.
	MaxMachines = 2000

	machinesPerCluster, clustersPerTenant = 20, 5
	hosts                                 = 20
)

// Size is how many machines a run has. Each has a Node and a volume.
type Size struct{ Machines int }

// Clusters is at least two, so that even a small run keeps them apart.
func (s Size) Clusters() int { return max(2, (s.Machines+machinesPerCluster-1)/machinesPerCluster) }

// Tenants is how many tenants the clusters belong to.
func (s Size) Tenants() int { return (s.Clusters() + clustersPerTenant - 1) / clustersPerTenant }

// Tenant is what `moorage setup` is to be told.
type Tenant struct {
	Name, Storage                            string
	Bridge, VLAN, Addresses, Prefix, Gateway string
}

func tenantName(i int) string { return fmt.Sprint("tenant", i) }

// tenants have addresses from the range that is set aside for benchmarks. Nothing dials them.
func (s Size) tenants() []Tenant {
	tenants := make([]Tenant, s.Tenants())
	for i := range tenants {
		tenants[i] = Tenant{
			Name: tenantName(i), Storage: "shared", Bridge: "vmbr1", VLAN: fmt.Sprint(100 + i),
			Addresses: fmt.Sprintf("198.18.%d.10-198.18.%[1]d.250", i), Prefix: "24", Gateway: fmt.Sprintf("198.18.%d.1", i),
		}
	}
	return tenants
}

type cluster struct {
	// name is unique among all tenants'.
	tenant, name string
	machines     int32
}

func (s Size) clusters() []cluster {
	clusters := make([]cluster, s.Clusters())
	for i := range clusters {
		clusters[i] = cluster{tenant: tenantName(i / clustersPerTenant), name: fmt.Sprint("c", i)}
	}
	for i := range s.Machines {
		clusters[i%len(clusters)].machines++
	}
	return clusters
}

// Topology is the same for every size.
func Topology() sim.Topology {
	t := sim.DefaultTopology()
	model := t.Hosts[0]
	t.Hosts = nil
	for i := 1; i <= hosts; i++ {
		management := model.Bridges[0]
		management.Address = fmt.Sprintf("192.0.2.%d/24", 10+i)
		t.Hosts = append(t.Hosts, sim.Host{
			Name: fmt.Sprint("pve", i), CPUs: 128, MemoryGiB: 512, DNS: model.DNS, Bridges: []sim.Bridge{management, model.Bridges[1]},
		})
	}
	for i := range t.Storages {
		if t.Storages[i].Shared {
			t.Storages[i].CapacityGiB = 256 << 10
		}
	}
	return t
}
