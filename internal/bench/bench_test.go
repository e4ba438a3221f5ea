package bench

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/bench/scale"
	"moorage.dev/moorage/internal/process"
	"moorage.dev/moorage/internal/sim"
)

func TestEveryCallIsCountedOnce(t *testing.T) {
	const holder, worker = "/nodes/pve1/qemu/1000/config", "/nodes/pve1/qemu/100/config"
	run := Run{Volumes: 1, Took: 3 * time.Second, Workers: map[int]bool{100: true}, Calls: []sim.Call{
		{Path: "/cluster/resources", Status: 200},
		{Path: "/nodes/pve1/qemu", Params: url.Values{"vmid": {"1000"}}, Status: 200},
		{Path: "/nodes/pve1/tasks/UPID:pve1/status", Status: 200},
		{Path: holder, Params: url.Values{"protection": {"1"}}, Status: 500},
		{Path: holder, Params: url.Values{"protection": {"1"}}, Status: 200},
		{Path: holder, Status: 200},
		{Path: worker, Status: 200},
	}}
	assert.Equal(t, VolumeFigures{
		VolumeSeconds: 3, VolumeFloorSeconds: 2, VolumeRatio200: 1.5, VolumeOverheadSeconds: 1,
		VolumeCreateCalls: 3, VolumeAttachCalls: 2, VolumeTaskPolls: 1, VolumeRetries: 1, VolumeSharedCalls: 1,
	}, SummariseVolumes(run, 2*time.Second, Run{Took: time.Second}))
}

func TestTheFloorsCallsAreOnesThatProxmoxTakes(t *testing.T) {
	_, err := VolumeFloor(t.Context(), sim.Latency{}, 20, 2)
	require.NoError(t, err)
	_, err = VolumeFloor(t.Context(), sim.Latency{}, 40, 1)
	assert.ErrorContains(t, err, "property is not defined", "a worker has only 31 slots")
}

func TestMachinesPayForEveryCallButTaskPolls(t *testing.T) {
	poll, inventory := sim.Call{Path: "/nodes/pve1/tasks/UPID:pve1/status", Status: 200}, sim.Call{Path: "/cluster/resources", Status: 200}
	clone, refused := sim.Call{Path: "/nodes/pve1/qemu/9900/clone", Status: 200}, sim.Call{Path: "/nodes/pve1/qemu/9900/clone", Status: 500}
	one := Trial{
		Typical: MachineRun{Machines: 1, Took: 6 * time.Second, Calls: []sim.Call{inventory, clone, poll}},
		Floor:   5 * time.Second, Instant: MachineRun{Took: time.Second},
	}
	many := Trial{
		Typical: MachineRun{Machines: 2, Took: 11 * time.Second, Calls: []sim.Call{inventory, refused, clone, clone, inventory, poll, poll, poll}},
		Floor:   10 * time.Second, Instant: MachineRun{Took: 2 * time.Second},
	}
	assert.Equal(t, MachineFigures{
		MachineSeconds1: 6, MachineFloorSeconds1: 5, MachineRatio1: 1.2, MachineOverheadSeconds1: 1,
		MachineSeconds50: 11, MachineFloorSeconds50: 10, MachineRatio50: 1.1, MachineOverheadSeconds50: 2,
		MachineCalls: 2.5, MachineTaskPolls: 1.5, MachineCallsAlone: 2, MachineRetries: 1,
	}, SummariseMachines(one, many))
}

func TestTheMachineFloorStartsSeededVMs(t *testing.T) {
	server, err := sim.Start(sim.Options{})
	require.NoError(t, err)
	defer server.Close()
	_, err = timeMachines(bareClient{server: server, hosts: sim.DefaultTopology().Hosts}, 6)
	require.NoError(t, err)
	state := server.Snapshot()
	for vmid := firstWorker; vmid < firstWorker+6; vmid++ {
		vm := state.Guests[vmid]
		assert.True(t, vm.Running)
		assert.Contains(t, vm.Config["scsi0"], "base-", "a linked clone")
		assert.Contains(t, vm.Config["scsi0"], "size="+machineDisk)
		assert.Contains(t, vm.Config, "scsi1")
	}
	for _, volume := range state.Volumes {
		assert.Equal(t, "images", volume.Content, "no upload is left")
	}
}

func TestScaleIsToldOfTheLargestRunAndComparedWithTheSmallest(t *testing.T) {
	f := SummariseScale([]scale.Result{
		{
			Size: scale.Size{Machines: 100}, MachinesTook: 3 * time.Second, VolumesTook: time.Second,
			Manager: process.Usage{PeakBytes: 100 << 20}, Restart: scale.Period{ProxmoxWrites: 1},
		},
		{
			Size: scale.Size{Machines: 1000}, MachinesTook: 30 * time.Second, VolumesTook: 12 * time.Second,
			Manager: process.Usage{PeakBytes: 200 << 20}, Restarted: process.Usage{PeakBytes: 250 << 20}, Restart: scale.Period{ProxmoxWrites: 2},
			Idle: scale.Period{Took: 30 * time.Second, ProxmoxCalls: 9, KubernetesWrites: 4, ChangedObjects: 5},
		},
	})
	require.Len(t, f.Scale, 2)
	f.Scale = nil
	assert.Equal(t, ScaleFigures{
		IdleCallsPerMinute: 18, IdleKubernetesWrites: 4, IdleChangedObjects: 5, ManagerPeakMiB: 250, RestartProxmoxWrites: 3,
		ScaleTimeRatio: 10.5, ScaleMemoryRatio: 2.5,
	}, f)
}
