package bench

import (
	"moorage.dev/moorage/internal/bench/scale"
)

// ScaleFigures are those of the manager with many clusters. Unless they say otherwise, they are of the largest run.
type ScaleFigures struct {
	IdleCallsPerMinute float64 `json:"idleCallsPerMinute"`
	// IdleKubernetesWrites are the manager's requests, and IdleChangedObjects anyone's changes. Both leave leases out.
	IdleKubernetesWrites int     `json:"idleKubernetesWrites"`
	IdleChangedObjects   int     `json:"idleChangedObjects"`
	ManagerPeakMiB       float64 `json:"managerPeakMiB"`
	// RestartProxmoxWrites is the total of all runs.
	RestartProxmoxWrites int `json:"restartProxmoxWrites"`
	// These compare the largest run with the smallest. Memory is measured only on Linux.
	ScaleTimeRatio   float64 `json:"scaleTimeRatio"`
	ScaleMemoryRatio float64 `json:"scaleMemoryRatio"`
	// Scale has the runs, smallest first.
	Scale []ScaleRun `json:"scale"`
}

// ScaleRun is one size. There are as many Nodes and volumes as machines.
type ScaleRun struct {
	Machines int `json:"machines"`
	Clusters int `json:"clusters"`
	Tenants  int `json:"tenants"`
	// Seconds is the sum of the next two: until all clusters are Ready, and then until all volumes are attached.
	Seconds        float64 `json:"seconds"`
	MachineSeconds float64 `json:"machineSeconds"`
	VolumeSeconds  float64 `json:"volumeSeconds"`
	// ManagerCPUSeconds leaves out the restart, and ManagerPeakMiB does not.
	ManagerCPUSeconds float64 `json:"managerCPUSeconds"`
	ManagerPeakMiB    float64 `json:"managerPeakMiB"`
	// These run from the signal to the manager until its successor is idle.
	RestartSeconds          float64 `json:"restartSeconds"`
	RestartProxmoxCalls     int     `json:"restartProxmoxCalls"`
	RestartProxmoxWrites    int     `json:"restartProxmoxWrites"`
	RestartKubernetesWrites int     `json:"restartKubernetesWrites"`
	RestartChangedObjects   int     `json:"restartChangedObjects"`
}

// SummariseScale takes runs, smallest first, of which the last was watched while idle.
func SummariseScale(results []scale.Result) (f ScaleFigures) {
	for _, r := range results {
		f.RestartProxmoxWrites += r.Restart.ProxmoxWrites
		f.Scale = append(f.Scale, ScaleRun{
			Machines: r.Size.Machines, Clusters: r.Size.Clusters(), Tenants: r.Size.Tenants(),
			Seconds: round((r.MachinesTook + r.VolumesTook).Seconds()), MachineSeconds: round(r.MachinesTook.Seconds()), VolumeSeconds: round(r.VolumesTook.Seconds()),
			ManagerCPUSeconds: round(r.Manager.CPU.Seconds()), ManagerPeakMiB: mebibytes(max(r.Manager.PeakBytes, r.Restarted.PeakBytes)),
			RestartSeconds: round(r.Restart.Took.Seconds()), RestartProxmoxCalls: r.Restart.ProxmoxCalls, RestartProxmoxWrites: r.Restart.ProxmoxWrites,
			RestartKubernetesWrites: r.Restart.KubernetesWrites, RestartChangedObjects: r.Restart.ChangedObjects,
		})
	}
	smallest, largest, idle := f.Scale[0], f.Scale[len(results)-1], results[len(results)-1].Idle
	f.IdleCallsPerMinute = round(float64(idle.ProxmoxCalls) / idle.Took.Minutes())
	f.IdleKubernetesWrites, f.IdleChangedObjects = idle.KubernetesWrites, idle.ChangedObjects
	f.ManagerPeakMiB, f.ScaleTimeRatio = largest.ManagerPeakMiB, round(largest.Seconds/smallest.Seconds)
	if smallest.ManagerPeakMiB > 0 {
		f.ScaleMemoryRatio = round(largest.ManagerPeakMiB / smallest.ManagerPeakMiB)
	}
	return f
}

func mebibytes(bytes int64) float64 { return round(float64(bytes) / (1 << 20)) }
