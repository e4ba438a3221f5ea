package provider

import (
	"time"

	"github.com/stretchr/testify/assert"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/sim"
)

var placements = []scenario{
	{name: "machines spread before Proxmox shows them", sim: lagging(), run: func(s *scene) {
		s.up(shared)
		assert.ElementsMatch(s.T, []string{"pve1", "pve2", "pve3"}, s.runs(s.ask("a"), s.ask("b"), s.ask("c")))
	}},
	{name: "containers hold memory and templates do not", run: func(s *scene) {
		s.template("pve1", 9001, "huge", "memory", "262144")
		s.Foreign(func() {
			s.RunVM("pve1", 200, "memory", "90112")
			s.Sim.AddContainer(sim.Container{VMID: 201, Host: "pve1", MemoryMiB: 16 << 10, Running: true})
		})
		s.up(shared)
		ask := func(name string, memoryGiB int32) *v1alpha1.ProxmoxMachine {
			return s.askFor(name, func(m *v1alpha1.ProxmoxMachineSpec) {
				m.Image.Name, m.Hosts, m.MemoryMiB = s.Name, []string{"pve1"}, memoryGiB<<10
			})
		}
		s.Shows(ask("large", 32), "Unschedulable", "pve1 (24 GiB of 128 GiB left) has no room for 32 GiB")
		s.runs(ask("small", 16))
	}},
	{name: "no host fits until a guest goes", sim: withStorage(sim.Storage{Name: "fast", Type: "lvmthin", Hosts: []string{"pve1"}}), run: func(s *scene) {
		s.Foreign(func() { s.RunVM("pve1", 200, "memory", "120832") })
		s.RunVM("pve1", 201, "memory", "6144")
		s.up("fast")
		machine := s.Machine("worker")
		machine.Spec.MemoryMiB = 8192
		s.Shows(s.CreateMachine(machine), "Unschedulable",
			"pve1 (4 GiB of 128 GiB left) has no room for 8 GiB of memory; remove or shrink a guest", "pve2, pve3 has no usable storage fast")
		s.DestroyVM("pve1", 201)
		assert.Equal(s.T, []string{"pve1"}, s.runs(machine))
	}},
}

// lagging is a site whose figures never catch up, and where one host has by far the most memory.
func lagging() sim.Options {
	topology := sim.DefaultTopology()
	topology.Hosts[1].MemoryGiB = 1024
	return sim.Options{Topology: topology, Latency: sim.Latency{Statistics: time.Hour}}
}
