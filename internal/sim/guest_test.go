package sim

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAGuestSeesItsHardware(t *testing.T) {
	seed, err := os.ReadFile(transcripts + "/files/seed.raw")
	require.NoError(t, err)
	for storage, want := range map[string]struct {
		root     string
		seedSize int64
	}{
		"shared":    {"shared:9000/base-9000-disk-0.qcow2/100/vm-100-disk-0.qcow2,size=10G", 128 * kib},
		"local-lvm": {"local-lvm:vm-100-disk-0,size=10G", 4 * mib},
	} {
		t.Run(storage, func(t *testing.T) {
			power := &powerLog{on: map[int]Machine{}}
			s := startSite(t, Options{Guests: power})
			s.addTemplate(storage)
			before := s.Snapshot()

			s.must("POST /nodes/pve1/qemu/9000/clone", "newid=100")
			require.NoError(t, s.Upload("pve1", "files", "seed.raw", bytes.NewReader(seed)))
			s.must("POST /nodes/pve1/qemu/100/config", "scsi10="+storage+":0,import-from=files:import/seed.raw", "cores=2", "sockets=2",
				"memory=2048", "cpu=x86-64-v2-AES", "agent=enabled=1", "net0=virtio=02:00:00:00:00:01,bridge=vmbr1,tag=7")
			s.must("DELETE /nodes/pve1/storage/files/content/files:import%2Fseed.raw")
			s.must("PUT /nodes/pve1/qemu/100/resize", "disk=scsi0", "size=10G")
			s.must("POST /nodes/pve1/qemu/100/status/start")

			config, machine := s.Snapshot().Guests[100].Config, power.on[100]
			assert.Equal(t, want.root, config["scsi0"])
			require.Len(t, machine.Disks, 2)
			root, seedDisk := machine.Disks[0].Content, machine.Disks[1].Content
			assert.Len(t, root, int(mib))
			assert.Equal(t, []byte{0x55, 0xAA}, root[510:512], "the boot sector, decoded from qcow2")
			assert.True(t, bytes.Equal(seedDisk, append(bytes.Clone(seed), make([]byte, want.seedSize-int64(len(seed)))...)))
			machine.Disks[0].Content, machine.Disks[1].Content = nil, nil
			machine.Disks[0].Data, machine.Disks[1].Data = "", ""
			assert.Equal(t, Machine{
				VMID: 100, Host: "pve1", UUID: strings.TrimPrefix(config["smbios1"], "uuid="), CPUType: "x86-64-v2-AES",
				Cores: 4, MemoryMiB: 2048, Agent: true, BootOrder: []string{"scsi0"},
				Disks: []Disk{{Slot: "scsi0", Size: 10 * gib}, {Slot: "scsi10", Size: want.seedSize}},
				NICs:  []NIC{{MAC: "02:00:00:00:00:01", Bridge: "vmbr1", VLAN: 7}},
			}, machine)

			assert.NotEqual(t, before, s.Snapshot())
			s.must("POST /nodes/pve1/qemu/100/status/stop")
			s.must("DELETE /nodes/pve1/qemu/100")
			assert.Empty(t, power.on)
			assert.Equal(t, before, s.Snapshot())
		})
	}
}

func TestWhatStopsAStart(t *testing.T) {
	for setting, want := range map[string]string{
		"cores=33":                          "MAX 32 vcpus allowed per VM on this node",
		"memory=200000":                     "QEMU exited with code 1",
		"net0=virtio,bridge=vmbr0,mtu=9000": "bigger than the bridge MTU '1500'",
		"net0=virtio,bridge=vmbr7":          "bridge 'vmbr7' does not exist",
	} {
		s := startSite(t, Options{})
		s.must("POST /nodes/pve1/qemu", "vmid=100", setting)
		s.fails(want, "POST /nodes/pve1/qemu/100/status/start")
		assert.False(t, s.Snapshot().Guests[100].Running)
	}
}

func TestChangesFromOutside(t *testing.T) {
	s := startSite(t, Options{})
	s.AddBridge("pve1", Bridge{Name: "vmbr7", MTU: 9000})
	s.must("POST /nodes/pve1/qemu", "vmid=100", "net0=virtio,bridge=vmbr7,mtu=9000", "bios=ovmf")
	upid := decode[string](t, s.must("POST /nodes/pve1/qemu/100/status/start"))
	assert.Equal(t, "WARNINGS: 1", lookUp(decode[any](t, s.must("GET /nodes/pve1/tasks/"+upid+"/status")), "exitstatus"))

	s.RemoveBridge("pve1", "vmbr7")
	s.fails("hotplug problem - bridge 'vmbr7' does not exist", "PUT /nodes/pve1/qemu/100/config", "net1=virtio,bridge=vmbr7")
	s.SetGuestLock(100, "backup")
	s.fails("VM is locked (backup)", "POST /nodes/pve1/qemu/100/status/stop")
	s.SetGuestLock(100, "")
	s.must("POST /nodes/pve1/qemu/100/status/stop")
}

func TestAReplacedDiskBecomesUnused(t *testing.T) {
	s := startSite(t, Options{})
	const config = "PUT /nodes/pve1/qemu/100/config"
	s.must("POST /nodes/pve1/qemu", "vmid=100", "virtio0=local-lvm:1", "ide2=local-lvm:cloudinit")
	s.must(config, "virtio0=local-lvm:2")
	assert.Equal(t, "local-lvm:vm-100-disk-0", s.Snapshot().Guests[100].Config["unused0"])
	s.must(config, "scsi0=local-lvm:vm-100-disk-0")
	assert.NotContains(t, s.Snapshot().Guests[100].Config, "unused0")

	s.must(config, "protection=1")
	s.fails("can't remove drive 'scsi0' - protection mode enabled", config, "delete=scsi0")
	s.must(config, "protection=0")
	s.must(config, "delete=scsi0,ide2")
	s.must(config, "delete=virtio0", "force=1")
	require.Len(t, s.Snapshot().Volumes, 1)
	s.must(config, "delete=unused0")
	assert.Empty(t, s.Snapshot().Volumes)
}

func TestMigrationMovesLocalDisks(t *testing.T) {
	s := startSite(t, Options{})
	s.must("POST /nodes/pve1/qemu", "vmid=100", "scsi0=local-lvm:1", "start=1")
	s.fails("can't migrate running VM without --online", "POST /nodes/pve1/qemu/100/migrate", "target=pve2")
	s.fails("migration aborted", "POST /nodes/pve1/qemu/100/migrate", "target=pve2", "online=1")
	s.must("POST /nodes/pve1/qemu/100/migrate", "target=pve2", "online=1", "with-local-disks=1")
	after := s.Snapshot()
	require.Len(t, after.Volumes, 1)
	assert.Equal(t, []string{"pve2", "pve2"}, []string{after.Guests[100].Host, after.Volumes[0].Host})
}

func TestASnapshotSharesNothing(t *testing.T) {
	s := startSite(t, Options{})
	s.must("POST /nodes/pve1/qemu", "vmid=100", "name=a")
	first := s.Snapshot()
	first.Guests[100].Config["name"], first.Storages["local"].Content[0] = "b", "changed"
	second := s.Snapshot()
	assert.Equal(t, "a", second.Guests[100].Config["name"])
	assert.Equal(t, "iso", second.Storages["local"].Content[0])
}

func TestConcurrentGuests(t *testing.T) {
	power := &powerLog{on: map[int]Machine{}}
	const tick = time.Millisecond
	s := startSite(t, Options{Guests: power, Latency: Latency{LinkedClone: tick, Start: tick, Stop: tick, Statistics: tick, LockTimeout: time.Hour}})
	s.addTemplate("shared")
	before := s.Snapshot()
	var guests sync.WaitGroup
	for id := 100; id < 130; id++ {
		guests.Go(func() {
			path := fmt.Sprintf(" /nodes/pve1/qemu/%d", id)
			_, err := s.try("POST /nodes/pve1/qemu/9000/clone", fmt.Sprintf("newid=%d", id))
			assert.NoError(t, err)
			var racers sync.WaitGroup
			for _, action := range strings.Fields("start stop start reboot stop start") {
				racers.Go(func() { _, _ = s.try("POST" + path + "/status/" + action) })
			}
			racers.Wait()
			for _, endpoint := range []string{"GET /cluster/resources", "POST" + path + "/status/stop", "DELETE" + path} {
				_, err := s.try(endpoint)
				assert.NoError(t, err)
			}
		})
	}
	guests.Wait()
	assert.Zero(t, power.disorder)
	assert.Empty(t, power.on)
	assert.Equal(t, before, s.Snapshot())
}

// FuzzConfig checks that no config value crashes the simulator, is stored in a form that it would
// refuse, or leaks a disk.
func FuzzConfig(f *testing.F) {
	for _, seed := range []string{
		"net0=virtio=02:00:00:00:00:01,bridge=vmbr1,tag=1", "scsi0=shared:1.5,ssd=on,format=qcow2", "ide2=local-lvm:cloudinit",
		"ide0=none,media=cdrom", "boot=order=scsi1", "cpu=host,flags=+aes", "tags=b;A", "memory=current=64", "delete=scsi1",
		"unused0=shared:100/vm-100-disk-0.raw", "scsi2=shared:0,import-from=shared:100/vm-100-disk-0.raw", "revert=scsi1",
		"efidisk0=shared:1,efitype=4m", "hostpci0=mapping=gpu,pcie=1", "virtio0=shared:1,mbps=1,mbps_max=2", "machine=q35,viommu=intel",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, setting string) {
		server, err := newServer(Options{})
		require.NoError(t, err)
		defer server.cancel()
		s := site{Server: server, t: t}
		s.must("POST /nodes/pve1/qemu", "vmid=100", "scsi1=shared:1")
		_, _ = s.try("PUT /nodes/pve1/qemu/100/config", setting)
		for key, value := range s.Snapshot().Guests[100].Config {
			if o, settable := options[key]; settable {
				require.Empty(t, o.problem(key, value), key)
			}
		}
		_, _ = s.try("POST /nodes/pve1/qemu/100/status/start")
		s.must("POST /nodes/pve1/qemu/100/status/stop")
		s.must("PUT /nodes/pve1/qemu/100/config", "protection=0")
		s.must("DELETE /nodes/pve1/qemu/100", "destroy-unreferenced-disks=1")
		require.Empty(t, s.Snapshot().Volumes)
	})
}
