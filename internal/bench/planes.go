package bench

import (
	"errors"
	"time"

	"moorage.dev/moorage/internal/controlplane"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/process"
)

// ControlPlaneFigures are those of clusters whose control planes `moorage up` runs, asked for at once.
type ControlPlaneFigures struct {
	ControlPlanes int `json:"controlPlanes"`
	// ControlPlaneSeconds is until all clusters and their Nodes are Ready.
	ControlPlaneSeconds float64 `json:"controlPlaneSeconds"`
	// These are means for one control plane until then, summed over its programs.
	ControlPlanePeakMiB    float64 `json:"controlPlanePeakMiB"`
	ControlPlaneCPUSeconds float64 `json:"controlPlaneCPUSeconds"`
}

// SummariseControlPlanes measures those that run in a state directory's folder of clusters.
func SummariseControlPlanes(dir string, took time.Duration) (ControlPlaneFigures, error) {
	planes, err := controlplane.Directories(dir)
	if err != nil || len(planes) == 0 {
		return ControlPlaneFigures{}, errors.Join(errors.New("found no control plane to measure"), err)
	}
	var sum process.Usage
	for _, plane := range planes {
		for _, program := range kubeproc.Programs {
			if !process.RunsIn(plane.Path, program) {
				continue
			}
			usage, err := process.UsageOf(plane.Path, program)
			if err != nil {
				return ControlPlaneFigures{}, err
			}
			sum.PeakBytes, sum.CPU = sum.PeakBytes+usage.PeakBytes, sum.CPU+usage.CPU
		}
	}
	return ControlPlaneFigures{
		ControlPlanes: len(planes), ControlPlaneSeconds: round(took.Seconds()),
		ControlPlanePeakMiB: mebibytes(sum.PeakBytes / int64(len(planes))), ControlPlaneCPUSeconds: round(sum.CPU.Seconds() / float64(len(planes))),
	}, nil
}
