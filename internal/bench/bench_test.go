package bench

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
	assert.Equal(t, Figures{
		VolumeSeconds: 3, VolumeFloorSeconds: 2, VolumeRatio200: 1.5, VolumeOverheadSeconds: 1,
		VolumeCreateCalls: 3, VolumeAttachCalls: 2, VolumeTaskPolls: 1, VolumeRetries: 1, VolumeSharedCalls: 1,
	}, Summarise(run, 2*time.Second, Run{Took: time.Second}))
}

func TestTheFloorsCallsAreOnesThatProxmoxTakes(t *testing.T) {
	_, err := VolumeFloor(t.Context(), sim.Latency{}, 20, 2)
	require.NoError(t, err)
	_, err = VolumeFloor(t.Context(), sim.Latency{}, 40, 1)
	assert.ErrorContains(t, err, "property is not defined", "a worker has only 31 slots")
}
