package provider

import (
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/sim"
)

var hardware = []scenario{
	{name: "all the hardware", run: allHardware},
	{name: "devices go to hosts that have one free", run: passDevices},
	{name: "a plain machine takes at most 12 calls", run: func(s *scene) {
		s.up(shared)
		s.running("first")
		s.Sim.ResetCalls()
		machine := s.running("second")
		calls := slices.DeleteFunc(s.Sim.Calls(), func(c sim.Call) bool {
			return c.TokenID != s.TenantToken() || strings.Contains(c.Path, "/tasks/") || c.Path == "/version" || c.Path == "/access/permissions"
		})
		assert.LessOrEqual(s.T, len(calls), 12)
		assert.Empty(s.T, s.Calls("/agent"), "the image may have no guest agent")
		assert.Empty(s.T, s.Calls("/cluster/ha"), "HA was not asked for")
		assert.Contains(s.T, s.vm(machine).Config["scsi0"], "base-9900-disk-0", "the clone is linked")
	}},
	{name: "a tag policy or a VMID picks a template", run: func(s *scene) {
		s.template("pve1", 9001, "ubuntu")
		s.template("pve1", 9002, "ubuntu;v1.34")
		s.template("pve1", 9003, "ubuntu;v1.34;gpu")
		s.upWith(s.Site(), s.Tenant(local))
		for name, c := range map[string]struct {
			selector v1alpha1.ImageSelector
			template int32
		}{
			"exact":   {v1alpha1.ImageSelector{Tags: []string{"Ubuntu"}, Match: "Exact"}, 9001},
			"closest": {v1alpha1.ImageSelector{Tags: []string{"v1.34"}, Match: "Closest"}, 9002},
			"vmid":    {v1alpha1.ImageSelector{VMID: 9003}, 9003},
		} {
			machine := s.askFor(name, func(m *v1alpha1.ProxmoxMachineSpec) { m.Image, m.FullClone = c.selector, true })
			s.runs(machine)
			assert.Equal(s.T, c.template, machine.Spec.Placement.Template.VMID, name)
		}
	}},
}

func allHardware(s *scene) {
	tenant := s.Tenant(shared, local)
	tenant.Spec.Networks = append(tenant.Spec.Networks, secondNetwork())
	s.upWith(s.Site(), tenant, s.Image(shared))
	machine := s.askFor("worker", func(m *v1alpha1.ProxmoxMachineSpec) {
		m.Cores, m.Sockets, m.NUMA, m.CPULimit, m.CPUType, m.BalloonMiB = 8, 2, true, 6, "host", new(int32(2048))
		m.Firmware, m.Chipset, m.StartOnBoot = v1alpha1.FirmwareSecureBoot, "q35", new(false)
		m.Tags, m.Description = []string{"Worker", "blog"}, "Call Ann, at ext=7"
		m.Options = v1alpha1.VMOptions{OSType: "l26", Tablet: new(false), LocalTime: new(true), MemoryShares: new(int32(0))}
		m.DiskOptions = v1alpha1.DiskOptions{Format: "raw", SSD: true, Cache: "writeback", Discard: new(false)}
		m.Disks = []v1alpha1.Disk{
			{Name: "etcd", Size: resource.MustParse("1500Mi"), Storage: local, DiskOptions: v1alpha1.DiskOptions{Format: "qcow2", IOThread: true, WriteIOPS: 500}},
			{Name: "logs", Size: resource.MustParse("1Gi"), DiskOptions: v1alpha1.DiskOptions{Format: "qcow2", Backup: new(false)}},
		}
		m.NICs = []v1alpha1.NIC{{Queues: 4, MTU: 1400, Firewall: true, Trunks: []string{"storage"}}, {Network: "storage", Model: "e1000", MTU: 1300, RateMBps: 50}}
	})
	s.runs(machine)
	config := s.vm(machine).Config
	assert.Subset(s.T, config, map[string]string{
		"sockets": "2", "cores": "4", "numa": "1", "cpulimit": "6", "cpu": "host", "balloon": "2048", "shares": "0", "bios": "ovmf", "machine": "q35",
		"onboot": "0", "tags": "blog;worker", "tablet": "0", "localtime": "1", "boot": "order=scsi0",
	})
	s.contains(config["description"], "Call Ann, at ext=7\n\n", "moorage/1 ")
	s.contains(config["efidisk0"], "shared:1000/", "pre-enrolled-keys=1")
	s.contains(config["scsi0"], "shared:1000/vm-1000-disk-0.raw", "ssd=1", "cache=writeback", "discard=ignore", "size=2G")
	s.contains(config["virtio1"], "local-lvm:vm-1000-", "serial=etcd", "size=1500M", "iothread=1", "iops_wr=500", "discard=on")
	s.contains(config["virtio2"], "shared:1000/", ".qcow2", "serial=logs", "backup=0")
	assert.Equal(s.T, "virtio="+guest.MAC(machine.Spec.ID, 0)+",bridge=vmbr1,firewall=1,mtu=1400,queues=4,tag=100,trunks=200", strings.ToLower(config["net0"]))
	assert.Equal(s.T, "e1000="+guest.MAC(machine.Spec.ID, 1)+",bridge=vmbr1,rate=50,tag=200", strings.ToLower(config["net1"]))
	assert.Equal(s.T, map[string]int64{shared: 3072, local: 1500}, machine.Spec.Placement.Reserved.DiskMiB)

	// The audit tells the machine's own disks from one that was added by hand.
	s.Admin("PUT", vmPath(machine)+"/config", "virtio5", shared+":1")
	s.Delete(machine)
	s.Shows(machine, guest.UnknownDiskReason, "destroyed: virtio5 (")
	s.Admin("PUT", vmPath(machine)+"/config", "delete", "virtio5", "force", "1")
}

func passDevices(s *scene) {
	device := func(host, slot string) string { return "node=" + host + ",id=10de:2236,path=0000:" + slot + ":00.0" }
	s.Admin("POST", "/cluster/mapping/pci", "id", "gpu", "map", device("pve2", "01")+"\x00"+device("pve3", "01")+"\x00"+device("pve3", "02"))
	s.RunVM("pve3", 200, "hostpci0", "mapping=gpu")
	tenant := s.Tenant(shared)
	tenant.Spec.Devices = []string{"gpu"}
	s.upWith(s.Site(), tenant, s.Image(shared))
	withGPU := func(m *v1alpha1.ProxmoxMachineSpec) { m.Devices = []v1alpha1.Device{{Mapping: "gpu", PCIe: true}} }
	a, b := s.askFor("a", withGPU), s.askFor("b", withGPU)
	assert.ElementsMatch(s.T, []string{"pve2", "pve3"}, s.runs(a, b))
	assert.Subset(s.T, s.vm(a).Config, map[string]string{"hostpci0": "mapping=gpu,pcie=1", "machine": "q35"})

	c := s.askFor("c", withGPU)
	s.Shows(c, "Unschedulable", "pve1 has no device in the mapping gpu", "pve2 (1 of 1 in use), pve3 (2 of 2 in use) has too few free devices")
	s.DestroyVM("pve3", 200)
	require.Equal(s.T, []string{"pve3"}, s.runs(c))
}
