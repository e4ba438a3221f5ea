package ledger

import (
	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/handover"
	"moorage.dev/moorage/test/lab"
)

var otherGuests = []scenario{
	{name: "a machine under HA is drained, and left to HA by a fence", run: maintenanceUnderHA},
	{name: "maintenance gives up a gateway, and no management VM", run: maintenanceOfStandalones},
	{name: "instances are drained with their disks, and wait out a fence", run: maintenanceOfInstances},
}

func maintenanceUnderHA(s *scene) {
	s.AllowHA()
	t := s.Tenant(shared)
	t.Spec.HighAvailability = true
	s.upWith(t)
	machine := s.Machine("guarded")
	machine.Spec.HighAvailability, machine.Spec.AutoStart = true, nil
	s.awaitWorker(s.CreateMachine(machine))
	first := machine.Spec.Placement.Host
	handle := s.filled("data", shared, first)
	s.must(s.publish(handle, machine))

	assert.Empty(s.T, s.maintain(0, "drain", first))
	s.undrain(first)
	dead, disk := s.vm(vmid(machine)).Host, s.holder(handle).Disk
	assert.NotEqual(s.T, first, dead)

	s.Sim.PowerOffHost(dead)
	assert.Equal(s.T, "HighAvailability", s.maintain(0, "fence", dead)["guarded"])
	assert.ErrorContains(s.T, s.unpublish(handle, machine), "may still be writing")
	s.Sim.FenceHost(dead)
	s.AwaitReady(machine)
	s.until(func() error { return s.unpublish(handle, machine) })
	assert.Equal(s.T, disk, s.holder(handle).Disk)
	assert.True(s.T, s.vm(vmid(machine)).Running)
}

// standalone starts a VM on pve3 that cannot migrate.
func (s *scene) standalone(name, label string) *v1alpha1.ProxmoxMachine {
	machine := s.Machine(name)
	machine.Labels, machine.Spec.Standalone = map[string]string{label: "main"}, &v1alpha1.Standalone{UserDataSecret: s.cluster}
	machine.Spec.Hosts, machine.Spec.CPUType = []string{"pve3"}, "host"
	s.Create(machine)
	s.awaitWorker(machine)
	s.Edit(machine, func() { machine.Spec.Hosts = nil })
	return machine
}

func (s *scene) awaitEvacuation(machine *v1alpha1.ProxmoxMachine, reason string) {
	s.T.Helper()
	s.AwaitCondition(machine, v1alpha1.EvacuatedCondition, func(c *metav1.Condition) bool {
		return c.Reason == reason && c.ObservedGeneration == machine.Generation
	})
}

func maintenanceOfStandalones(s *scene) {
	s.up()
	manager, gateway := s.standalone("manager", handover.ManagementLabel), s.standalone("gateway", v1alpha1.GatewayLabel)
	s.run(0, "host", "drain", "pve3", "--site", s.Name, "--wait=false")
	s.awaitEvacuation(manager, "CannotMigrate")
	s.awaitEvacuation(gateway, v1alpha1.ReplacingReason)
	// As when its successor has taken the last room.
	s.Edit(gateway, func() { gateway.Spec.Hosts = []string{"pve3"} })
	s.awaitEvacuation(gateway, v1alpha1.ReplacingReason)

	s.Sim.PowerOffHost("pve3")
	s.run(0, "host", "fence", "pve3", "--site", s.Name, "--wait=false")
	s.awaitEvacuation(manager, "NotReplaceable")
	s.Shows(gateway, v1alpha1.HostFencedReason)
	s.Delete(gateway) // Its VPC does so on that reason.
	s.AwaitGone(gateway)

	s.Sim.SetHostOnline("pve3", true)
	s.AwaitGone(&v1alpha1.ProxmoxMachine{ObjectMeta: s.Named("remains-" + gateway.Spec.ID)})
	s.awaitNoGuest(vmid(gateway))
	s.must(s.Read(manager))
	assert.Nil(s.T, manager.DeletionTimestamp)
	assert.Equal(s.T, "pve3", s.vm(vmid(manager)).Host)
}

func maintenanceOfInstances(s *scene) {
	s.AddArchive("pve3")
	t := s.Tenant(shared, local)
	t.Spec.ArchiveStorages = []string{"local"}
	s.upWith(t)
	var replicas []*v1alpha1.ProxmoxMachine
	for name, replica := range map[string]v1alpha1.Replica{"vm": {Runtime: v1alpha1.RuntimeVM}, "container": {Runtime: v1alpha1.RuntimeLXC, Archive: lab.Archive}} {
		machine := s.Machine(name)
		replica.Instance, replica.Disks = name, []v1alpha1.ReplicaDisk{{Name: "data", MountPath: "/data"}}
		machine.Labels, machine.Spec.Standalone = map[string]string{v1alpha1.InstanceLabel: name}, &v1alpha1.Standalone{Replica: &replica}
		machine.Spec.AutoStart, machine.Spec.MemoryMiB = nil, 512
		machine.Spec.Hosts, machine.Spec.Disks = []string{"pve3"}, []v1alpha1.Disk{{Name: "data", Storage: local, Size: resource.MustParse("1Gi")}}
		s.Create(machine)
		replicas = append(replicas, machine)
	}
	for _, machine := range replicas {
		s.awaitWorker(machine)
		s.Edit(machine, func() { machine.Spec.Hosts = []string{"pve2", "pve3"} })
	}

	assert.Empty(s.T, s.maintain(0, "drain", "pve3"))
	for _, machine := range replicas {
		vm := s.vm(vmid(machine))
		assert.Equal(s.T, "pve2", vm.Host)
		assert.True(s.T, vm.Running)
	}
	for _, disk := range s.Sim.Snapshot().Volumes {
		if disk.Owner == vmid(replicas[0]) || disk.Owner == vmid(replicas[1]) {
			assert.NotEqual(s.T, "pve3", disk.Host, disk.ID)
		}
	}
	s.Sim.PowerOffHost("pve2")
	assert.Equal(s.T, map[string]string{"vm": "NotReplaceable", "container": "NotReplaceable"}, s.maintain(0, "fence", "pve2"))
	s.undrain("pve2")
	s.Sim.SetHostOnline("pve2", true)
	for _, machine := range replicas {
		s.AwaitReady(machine)
	}
}
