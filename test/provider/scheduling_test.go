package provider

import (
	"time"

	"github.com/stretchr/testify/assert"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/test/lab"
)

var scheduling = []scenario{
	{name: "the operator picks scores and overcommit", run: pickPlugins},
	{name: "a thick storage counts disks in flight", sim: sim.Options{Topology: lab.WithStorages(sim.Storage{Name: "san", Type: "lvm", Shared: true, CapacityGiB: 5})}, run: func(s *scene) {
		s.up("san")
		hold := make(chan struct{})
		s.Sim.Inject(sim.Fault{Path: "/clone$", HoldTask: hold})
		a, b := s.ask("a"), s.ask("b")
		s.AwaitCalls("/clone", 2)
		s.Shows(s.ask("c"), "Unschedulable", "of 5 GiB promised", "no room for 2 GiB on storage san")
		close(hold)
		s.runs(a, b)
	}},
	{name: "failure domains and a template's VMIDs", run: failureDomains},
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
	{name: "no host fits until a guest goes", sim: sim.Options{Topology: lab.WithStorages(sim.Storage{Name: "fast", Type: "lvmthin", Hosts: []string{"pve1"}})}, run: func(s *scene) {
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

func pickPlugins(s *scene) {
	site := s.Site()
	site.Spec.Scheduling.Scores = []string{"Pack"}
	s.Foreign(func() { s.RunVM("pve2", 200, "memory", "8192") })
	s.upWith(site, s.Tenant(shared), s.Image(shared))
	assert.Equal(s.T, []string{"pve2", "pve2"}, s.runs(s.ask("a"), s.ask("b")))

	large := s.askFor("large", func(m *v1alpha1.ProxmoxMachineSpec) { m.MemoryMiB, m.Hosts = 120<<10, []string{"pve2"} })
	s.Shows(large, "Unschedulable", "pve2 (112 GiB of 128 GiB left)", "overcommit")
	s.Edit(site, func() { site.Spec.Scheduling.Overcommit.MemoryPercent = 150 })
	assert.Equal(s.T, []string{"pve2"}, s.runs(large))
}

func failureDomains(s *scene) {
	s.up(shared)
	infra := &v1alpha1.ProxmoxCluster{ObjectMeta: s.Named("main")}
	s.Edit(infra, func() {
		infra.Spec.FailureDomains.Groups = []v1alpha1.HostGroup{{Name: "rack-a", Hosts: []string{"pve1"}}, {Name: "rack-b", Hosts: []string{"pve2", "pve3"}}}
	})
	in := func(name, domain string) *v1alpha1.ProxmoxMachine {
		m := s.Machine(name)
		m.Spec.VMIDs = &v1alpha1.VMIDRange{First: 1050, Last: 1051}
		return s.CreateMachine(m, func(owner *clusterv1.Machine) { owner.Spec.FailureDomain = domain })
	}
	s.Shows(in("lost", "rack-c"), "UnknownFailureDomain", "rack-c", "rack-a, rack-b")
	a, b := in("a", "rack-b"), in("b", "rack-b")
	assert.ElementsMatch(s.T, []string{"pve2", "pve3"}, s.runs(a, b))
	assert.ElementsMatch(s.T, []int32{1050, 1051}, []int32{a.Spec.Placement.VMID, b.Spec.Placement.VMID})
	assert.Equal(s.T, []string{"rack-b", "rack-b"}, []string{a.Status.FailureDomain, a.Status.Zone})
	s.Shows(in("c", "rack-a"), "VMIDsExhausted", "1050-1051", "the machine's template")
	assert.EqualValues(s.T, 1000, s.running("any").Spec.Placement.VMID)

	s.Admin("POST", vmPath(a)+"/migrate", "target", "pve1", "online", "1")
	s.awaitZone(a, "rack-a")
	assert.Equal(s.T, []string{"rack-a", "pve1"}, []string{a.Status.FailureDomain, a.Spec.Placement.Host})
}

// lagging is a site whose figures never catch up, and where one host has by far the most memory.
func lagging() sim.Options {
	topology := sim.DefaultTopology()
	topology.Hosts[1].MemoryGiB = 1024
	return sim.Options{Topology: topology, Latency: sim.Latency{Statistics: time.Hour}}
}
