// Package bench compares Moorage, on the simulator, with the least that Proxmox allows. docs/performance.md has the method.
package bench

import (
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"moorage.dev/moorage/internal/sim"
)

// Figures is what `moorage bench -o json` prints. Fields may be added, and none changes its meaning.
type Figures struct {
	// Each is nil if it was not measured.
	*MachineFigures
	*VolumeFigures
	*ScaleFigures
	*ControlPlaneFigures
}

// VolumeFigures are those of 200 claims at once.
type VolumeFigures struct {
	// VolumeSeconds is from the first of 200 claims until all are bound and attached.
	VolumeSeconds      float64 `json:"volumeSeconds"`
	VolumeFloorSeconds float64 `json:"volumeFloorSeconds"`
	VolumeRatio200     float64 `json:"volumeRatio200"`
	// VolumeOverheadSeconds is VolumeSeconds on a Proxmox that takes no time.
	VolumeOverheadSeconds float64 `json:"volumeOverheadSeconds"`
	// These are means for one volume. Calls leave task polls out.
	VolumeCreateCalls float64 `json:"volumeCreateCalls"`
	VolumeAttachCalls float64 `json:"volumeAttachCalls"`
	VolumeTaskPolls   float64 `json:"volumeTaskPolls"`
	// These are totals: the calls that Proxmox refused, and the reads that all volumes share, such as the inventory.
	VolumeRetries     int `json:"volumeRetries"`
	VolumeSharedCalls int `json:"volumeSharedCalls"`
}

// Run is one measurement of Moorage's volumes.
type Run struct {
	Volumes int
	Took    time.Duration
	Calls   []sim.Call
	// Workers holds the VMIDs of the cluster's machines.
	Workers map[int]bool
}

// SummariseVolumes takes a run under the typical latency, its floor, and a run under none.
func SummariseVolumes(typical Run, floor time.Duration, instant Run) VolumeFigures {
	count := typical.count()
	each := func(n int) float64 { return round(float64(n) / float64(typical.Volumes)) }
	return VolumeFigures{
		VolumeSeconds: round(typical.Took.Seconds()), VolumeFloorSeconds: round(floor.Seconds()),
		VolumeRatio200:        round(typical.Took.Seconds() / floor.Seconds()),
		VolumeOverheadSeconds: round(instant.Took.Seconds()),
		VolumeCreateCalls:     each(count.create), VolumeAttachCalls: each(count.attach), VolumeTaskPolls: each(count.polls),
		VolumeRetries: count.refused, VolumeSharedCalls: count.shared,
	}
}

func round(x float64) float64 { return math.Round(x*100) / 100 }

func isTaskPoll(call sim.Call) bool { return strings.Contains(call.Path, "/tasks/") }

type callCount struct{ create, attach, polls, shared, refused int }

var guestPath = regexp.MustCompile(`/qemu/(\d+)/`)

// count gives a holder's calls to its creation up to its pin, and later ones to the attach.
func (r Run) count() (c callCount) {
	pinned := map[int]bool{}
	for _, call := range r.Calls {
		if call.Status != http.StatusOK {
			c.refused++
		}
		vmid, _ := strconv.Atoi(call.Params.Get("vmid"))
		if match := guestPath.FindStringSubmatch(call.Path); match != nil {
			vmid, _ = strconv.Atoi(match[1])
		}
		switch {
		case isTaskPoll(call):
			c.polls++
		case vmid == 0:
			c.shared++
		case r.Workers[vmid] || pinned[vmid]:
			c.attach++
		default:
			c.create++
			pinned[vmid] = call.Params.Get("protection") == "1" && call.Status == http.StatusOK
		}
	}
	return c
}
