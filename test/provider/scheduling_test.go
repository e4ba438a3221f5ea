package provider

import (
	"fmt"
	"net/http"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/machine"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
)

var scheduling = []scenario{
	{name: "the operator picks scores and overcommit", run: pickPlugins},
	{name: "a thick storage counts disks in flight", sim: withStorage(sim.Storage{Name: "san", Type: "lvm", Shared: true, CapacityGiB: 5}), run: func(s *scene) {
		s.up("san")
		hold := make(chan struct{})
		s.Sim.Inject(sim.Fault{Path: "/clone$", HoldTask: hold})
		a, b := s.ask("a"), s.ask("b")
		s.awaitCalls("/clone", 2)
		s.Shows(s.ask("c"), "Unschedulable", "of 5 GiB promised", "no room for 2 GiB on storage san")
		close(hold)
		s.runs(a, b)
	}},
	{name: "failure domains and a template's VMIDs", run: failureDomains},
	{name: "a quota holds under concurrent requests", run: concurrentQuota},
	{name: "an edit after the clone is held to the quota", run: editAfterClone},
	{name: "more that lies outside the grant", run: outsideTheGrant},
}

func pickPlugins(s *scene) {
	site := s.Site()
	site.Spec.Scheduling.Scores = []string{"Pack"}
	s.Foreign(func() { s.RunVM("pve2", 200, "memory", "8192") })
	s.upWith(site, s.Tenant(shared), s.Image(shared))
	assert.Equal(s.T, []string{"pve2", "pve2"}, s.runs(s.ask("a"), s.ask("b")))

	large := s.askFor("large", func(m *v1alpha1.ProxmoxMachineSpec) { m.MemoryMiB, m.Hosts = 120<<10, []string{"pve2"} })
	s.Shows(large, "Unschedulable", "pve2 (112 GiB of 128 GiB left)", "overcommit")
	s.edit(site, func() { site.Spec.Scheduling.Overcommit.MemoryPercent = 150 })
	assert.Equal(s.T, []string{"pve2"}, s.runs(large))
}

func failureDomains(s *scene) {
	s.up(shared)
	infra := &v1alpha1.ProxmoxCluster{ObjectMeta: s.Machine("main").ObjectMeta}
	s.edit(infra, func() {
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

func (s *scene) awaitZone(m *v1alpha1.ProxmoxMachine, zone string) {
	s.T.Helper()
	testkit.Eventually(s.T, func() error {
		if err := s.Ready(m); err != nil || m.Status.Zone == zone {
			return err
		}
		return fmt.Errorf("machine %s is in zone %s", m.Name, m.Status.Zone)
	})
}

func concurrentQuota(s *scene) {
	tenant := s.Tenant(shared)
	tenant.Spec.Quota.Cores = new(int32(7))
	s.upWith(s.Site(), tenant, s.Image(shared))
	// All wait for one event, and are then decided on at once.
	cluster := &clusterv1.Cluster{ObjectMeta: s.Machine("main").ObjectMeta}
	s.edit(cluster, func() { cluster.Spec.Paused = new(true) })
	var all []*v1alpha1.ProxmoxMachine
	for i := range 8 {
		all = append(all, s.ask(fmt.Sprint("m", i)))
	}
	s.edit(cluster, func() { cluster.Spec.Paused = new(false) })
	var admitted, refused []*v1alpha1.ProxmoxMachine
	testkit.Eventually(s.T, func() error {
		admitted, refused = nil, nil
		for _, m := range all {
			switch err := s.Ready(m); {
			case err == nil:
				admitted = append(admitted, m)
			case condition.Of(m).Reason == "QuotaExceeded":
				refused = append(refused, m)
			default:
				return err
			}
		}
		return nil
	})
	require.Len(s.T, admitted, 3)
	assert.Len(s.T, s.calls("/clone"), 3)
	for _, m := range refused[1:] {
		s.Delete(m)
		s.AwaitGone(m)
	}

	// An edit changes no VM, so it frees nothing.
	s.edit(admitted[0], func() { admitted[0].Spec.Cores = 1 })
	usage, err := machine.UsageOf(s.T.Context(), s.Env.Client, s.Name)
	require.NoError(s.T, err)
	assert.Equal(s.T, machine.Usage{Guests: 3, Cores: 6, MemoryBytes: 12 << 30, DiskBytes: 6 << 30}, usage)
	s.edit(tenant, func() {
		tenant.Spec.Quota = v1alpha1.TenantQuota{Guests: new(int32(3)), Cores: new(int32(7)), Memory: new(resource.MustParse("15Gi")), Disk: new(resource.MustParse("7Gi"))}
	})
	s.Shows(refused[0], "QuotaExceeded", "guests: 1 asked for, with 3 of 3 in use", "cores: 2 asked for, with 6 of 7 in use",
		"memory: 4Gi asked for, with 12Gi of 15Gi in use", "disk: 2Gi asked for, with 6Gi of 7Gi in use")
	s.Delete(admitted[0])
	s.runs(refused[0])
}

func editAfterClone(s *scene) {
	tenant := s.Tenant(shared)
	tenant.Spec.Quota.Cores, tenant.Spec.HighAvailability = new(int32(4)), true
	s.upWith(s.Site(), tenant, s.Image(shared))
	mend := s.Sim.Inject(sim.Fault{Path: "/upload$", Status: http.StatusInternalServerError})
	m := s.ask("worker")
	s.Shows(m, "ProxmoxError", "upload")
	s.edit(m, func() { m.Spec.HighAvailability, m.Spec.AutoStart = true, nil })
	s.Shows(m, "InvalidMachine", "highAvailability was set after")
	s.edit(m, func() { m.Spec.HighAvailability, m.Spec.Cores = false, 8 })
	s.Shows(m, "QuotaExceeded", "cores: 8 asked for")
	mend()
	s.edit(m, func() { m.Spec.Cores = 4 })
	s.runs(m)
	assert.Equal(s.T, "4", s.vm(m).Config["cores"])
	assert.EqualValues(s.T, 4, m.Spec.Placement.Reserved.Cores)
}

func outsideTheGrant(s *scene) {
	s.up(shared)
	s.Sim.ResetCalls()
	for name, c := range map[string]struct {
		config        v1alpha1.MachineConfig
		reason, words string
	}{
		"device": {v1alpha1.MachineConfig{Devices: []v1alpha1.Device{{Mapping: "gpu"}}}, "NotGranted", "device gpu"},
		"disk":   {v1alpha1.MachineConfig{Disks: []v1alpha1.Disk{{Name: "a", Size: resource.MustParse("1Gi"), Storage: local}}}, "NotGranted", "storage local-lvm"},
		"vmids":  {v1alpha1.MachineConfig{VMIDs: &v1alpha1.VMIDRange{First: 1090, Last: 1100}}, "NotGranted", "VMIDs 1090-1100"},
		"ha":     {v1alpha1.MachineConfig{HighAvailability: true}, "NotGranted", "Proxmox HA"},
		"trunk":  {v1alpha1.MachineConfig{NICs: []v1alpha1.NIC{{Trunks: []string{"other"}}}}, "NotGranted", "network other"},
		"ipv6":   {v1alpha1.MachineConfig{NICs: []v1alpha1.NIC{{IPv6: v1alpha1.AddressFromPool}}}, "NotGranted", "no IPv6 addresses"},
		"size":   {v1alpha1.MachineConfig{Disks: []v1alpha1.Disk{{Name: "a", Size: resource.MustParse("-1Gi")}}}, "InvalidMachine", "disk a"},
		"vrf":    {v1alpha1.MachineConfig{VRFs: []v1alpha1.VRF{{Name: "blue", Table: 10, NICs: []int32{1}}}}, "InvalidMachine", "NIC 1 does not exist"},
	} {
		s.Shows(s.askFor(name, func(m *v1alpha1.ProxmoxMachineSpec) { m.MachineConfig = c.config }), c.reason, c.words)
	}
	assert.Empty(s.T, s.Writes())

	for words, config := range map[string]v1alpha1.MachineConfig{
		"sockets must divide": {Cores: 3, Sockets: 2},
		"balloonMiB":          {BalloonMiB: new(int32(8192))},
		"stamps":              {Description: "moorage/1 installation=x"},
		"at most one NIC":     {NICs: []v1alpha1.NIC{{NodeIP: true}, {NodeIP: true}}},
	} {
		m := s.Machine("malformed")
		m.Spec.MachineConfig = config
		assert.ErrorContains(s.T, s.Env.Client.Create(s.T.Context(), m), words)
	}
}
