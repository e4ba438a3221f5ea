package sim

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPCIMappings(t *testing.T) {
	s := startSite(t, Options{})
	_, err := s.Do("POST", "/cluster/mapping/pci", map[string][]string{"id": {"gpu"}, "map": {
		"node=pve1,path=0000:01:00.0,id=10de:2684", "node=pve2,path=0000:01:00.0,id=10de:2684", "node=pve2,path=0000:02:00.0,id=10de:2684",
	}})
	require.NoError(t, err)
	stranger, user := s.as("stranger@pve", "/vms=PVEVMAdmin"), s.as("user@pve", "/vms=PVEVMAdmin", "/mapping/pci/gpu=PVEMappingUser")
	assert.Empty(t, column(t, stranger.expect("200 OK", "GET /cluster/mapping/pci"), "id"))
	assert.Equal(t, []string{"gpu"}, column(t, user.expect("200 OK", "GET /cluster/mapping/pci"), "id"))
	user.expect("200 OK", "POST /nodes/pve1/qemu", "vmid=100", "hostpci0=mapping=gpu,pcie=1", "machine=q35", "start=1")
	stranger.expect("403 Permission check failed (/mapping/pci/gpu, Mapping.Use)", "POST /nodes/pve1/qemu/100/clone", "newid=101")
	s.must("POST /nodes/pve1/qemu/100/clone", "newid=101")

	s.fails("PCI device '0000:01:00.0' already in use by VMID '100'", "POST /nodes/pve1/qemu/101/status/start")
	s.fails("migration aborted", "POST /nodes/pve1/qemu/100/migrate", "target=pve2", "online=1")
	s.fails("migration aborted", "POST /nodes/pve1/qemu/101/migrate", "target=pve3")
	s.must("POST /nodes/pve1/qemu/101/migrate", "target=pve2")
	s.must("PUT /nodes/pve2/qemu/101/config", "hostpci1=mapping=gpu")
	s.must("POST /nodes/pve2/qemu/101/status/start")
	s.must("POST /nodes/pve2/qemu", "vmid=102", "hostpci0=mapping=gpu")
	s.fails("could not find a free device for 'hostpci0'", "POST /nodes/pve2/qemu/102/status/start")
	s.must("POST /nodes/pve2/qemu/101/status/stop")
	s.must("POST /nodes/pve2/qemu/102/status/start")
}

func TestFirmwareAndLimits(t *testing.T) {
	power := &powerLog{on: map[int]Machine{}}
	s := startSite(t, Options{Guests: power})
	const config = "PUT" + worker + "/config"
	s.must("POST /nodes/pve1/qemu", "vmid=100", "bios=ovmf", "efidisk0=shared:1,efitype=4m", "scsi0=shared:1,mbps_rd=10.5,iops=500", "start=1")
	assert.Equal(t, "shared:100/vm-100-disk-1.raw,efitype=4m,size=528K", s.Snapshot().Guests[100].Config["efidisk0"])
	assert.Len(t, power.on[100].Disks, 1)
	s.fails("unable to parse drive options", config, "scsi1=shared:1,iops=5,iops_rd=5")
	s.must(config, "scsi0=shared:100/vm-100-disk-0.raw,iops=100", "balloon=256")
	assert.Empty(t, s.Snapshot().Guests[100].Pending)
	s.must(config, "balloon=0")
	assert.Equal(t, map[string]string{"balloon": "0"}, s.Snapshot().Guests[100].Pending)
	s.must("POST" + worker + "/status/stop")
	s.must("DELETE" + worker)
	assert.Empty(t, s.Snapshot().Volumes)
}

func TestAContainerTakesItsIDAndMemory(t *testing.T) {
	s := startSite(t, Options{})
	s.AddContainer(Container{VMID: 100, Host: "pve1", MemoryMiB: 1024, Running: true})
	assert.Equal(t, []string{"lxc/100"}, column(t, s.must("GET /cluster/resources", "type=vm"), "id"))
	assert.Equal(t, gib, decode[[]struct{ Mem int64 }](t, s.must("GET /nodes"))[0].Mem)
	assert.Empty(t, column(t, s.must("GET /nodes/pve1/qemu"), "vmid"))
	s.fails("CT 100 already exists on node 'pve1'", "POST /nodes/pve2/qemu", "vmid=100")
	s.fails("does not exist", "DELETE"+worker)
}

type agents struct{ diskLog }

func (*agents) Interfaces(vmid int) []Interface {
	if vmid != 100 {
		return nil
	}
	return []Interface{{Name: "eth0", MAC: "BC:24:11:00:00:01", Addresses: []netip.Prefix{netip.MustParsePrefix("2001:db8::5/64")}}}
}

func TestTheAgentReportsAddresses(t *testing.T) {
	s := startSite(t, Options{Guests: &agents{}})
	s.must("POST /nodes/pve1/qemu", "vmid=100", "agent=1", "start=1")
	s.must("POST /nodes/pve1/qemu", "vmid=101", "agent=1", "start=1")
	assert.JSONEq(t, `{"result": [{"name": "eth0", "hardware-address": "bc:24:11:00:00:01",
		"ip-addresses": [{"ip-address": "2001:db8::5", "ip-address-type": "ipv6", "prefix": 64}]}]}`,
		string(s.must("GET"+worker+"/agent/network-get-interfaces")))
	s.fails("QEMU guest agent is not running", "POST /nodes/pve1/qemu/101/agent/ping")
}
