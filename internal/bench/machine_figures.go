package bench

import (
	"net/http"
	"time"

	"moorage.dev/moorage/internal/sim"
)

// MachineFigures are those of one machine, and of 50 at once.
type MachineFigures struct {
	// MachineCalls is the mean for the 50. It leaves out task polls, and counts all else, even what machines share.
	MachineCalls     float64 `json:"machineCalls"`
	MachineTaskPolls float64 `json:"machineTaskPolls"`
	// MachineCallsAlone counts likewise for the one, which finds every cache cold and has the site's poll to itself.
	MachineCallsAlone int `json:"machineCallsAlone"`
	// MachineRetries is the total of calls that Proxmox refused.
	MachineRetries int `json:"machineRetries"`
	// The times run from when bootstrap data and addresses exist until the last VM runs.
	MachineSeconds1       float64 `json:"machineSeconds1"`
	MachineFloorSeconds1  float64 `json:"machineFloorSeconds1"`
	MachineRatio1         float64 `json:"machineRatio1"`
	MachineSeconds50      float64 `json:"machineSeconds50"`
	MachineFloorSeconds50 float64 `json:"machineFloorSeconds50"`
	MachineRatio50        float64 `json:"machineRatio50"`
	// These are the times on a Proxmox that takes none.
	MachineOverheadSeconds1  float64 `json:"machineOverheadSeconds1"`
	MachineOverheadSeconds50 float64 `json:"machineOverheadSeconds50"`
}

// MachineRun is one measurement of Moorage's machines.
type MachineRun struct {
	Machines int
	Took     time.Duration
	Calls    []sim.Call
}

// A Trial is one number of machines: under the typical latency, its floor, and under none.
type Trial struct {
	Typical, Instant MachineRun
	Floor            time.Duration
}

func (t Trial) times() (took, floor, ratio, overhead float64) {
	took, floor = t.Typical.Took.Seconds(), t.Floor.Seconds()
	return round(took), round(floor), round(took / floor), round(t.Instant.Took.Seconds())
}

func (r MachineRun) count() (calls, polls, refused int) {
	for _, call := range r.Calls {
		if call.Status != http.StatusOK {
			refused++
		}
		if isTaskPoll(call) {
			polls++
		}
	}
	return len(r.Calls) - polls, polls, refused
}

// SummariseMachines takes the trials of one machine and of many.
func SummariseMachines(one, many Trial) MachineFigures {
	alone, _, refusedAlone := one.Typical.count()
	calls, polls, refused := many.Typical.count()
	each := func(n int) float64 { return round(float64(n) / float64(many.Typical.Machines)) }
	f := MachineFigures{MachineCalls: each(calls), MachineTaskPolls: each(polls), MachineCallsAlone: alone, MachineRetries: refusedAlone + refused}
	f.MachineSeconds1, f.MachineFloorSeconds1, f.MachineRatio1, f.MachineOverheadSeconds1 = one.times()
	f.MachineSeconds50, f.MachineFloorSeconds50, f.MachineRatio50, f.MachineOverheadSeconds50 = many.times()
	return f
}
