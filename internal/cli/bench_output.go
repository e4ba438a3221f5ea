package cli

import (
	"io"

	"moorage.dev/moorage/internal/bench"
)

func printFigures(w io.Writer, f bench.Figures) {
	if f.MachineFigures != nil {
		printMachineFigures(w, f.MachineFigures)
	}
	if f.VolumeFigures != nil {
		printVolumeFigures(w, f.VolumeFigures)
	}
	if f.ScaleFigures != nil {
		printScaleFigures(w, f.ScaleFigures)
	}
	if f.ControlPlaneFigures != nil {
		printControlPlaneFigures(w, f.ControlPlaneFigures)
	}
}

func printMachineFigures(w io.Writer, f *bench.MachineFigures) {
	printLine(w, "1 machine running in %.2f s: %.2f times the floor of %.2f s.", f.MachineSeconds1, f.MachineRatio1, f.MachineFloorSeconds1)
	printLine(w, "%d machines running in %.1f s: %.2f times the floor of %.1f s.", benchMachines, f.MachineSeconds50, f.MachineRatio50, f.MachineFloorSeconds50)
	printLine(w, "Each took %.2f calls and %.1f task polls; the one alone took %d calls. Proxmox refused %d.", f.MachineCalls, f.MachineTaskPolls, f.MachineCallsAlone, f.MachineRetries)
	printLine(w, "On a Proxmox that takes no time, they took %.2f s and %.1f s.", f.MachineOverheadSeconds1, f.MachineOverheadSeconds50)
}

func printVolumeFigures(w io.Writer, f *bench.VolumeFigures) {
	printLine(w, "%d volumes bound and attached in %.1f s: %.2f times the floor of %.1f s.", benchVolumes, f.VolumeSeconds, f.VolumeRatio200, f.VolumeFloorSeconds)
	printLine(w, "Each took %.2f calls to create, %.2f to attach, and %.1f task polls.", f.VolumeCreateCalls, f.VolumeAttachCalls, f.VolumeTaskPolls)
	printLine(w, "They shared %d more calls, and Proxmox refused %d.", f.VolumeSharedCalls, f.VolumeRetries)
	printLine(w, "On a Proxmox that takes no time, they took %.1f s.", f.VolumeOverheadSeconds)
}

func printScaleFigures(w io.Writer, f *bench.ScaleFigures) {
	for _, run := range f.Scale {
		printLine(w, "%d machines, Nodes and volumes in %d clusters in %.0f s; the manager took %.0f CPU-seconds and at most %.0f MiB.",
			run.Machines, run.Clusters, run.Seconds, run.ManagerCPUSeconds, run.ManagerPeakMiB)
		printLine(w, "Restarted, it was idle again after %.1f s and %d writes to Proxmox.", run.RestartSeconds, run.RestartProxmoxWrites)
	}
	if len(f.Scale) > 1 {
		printLine(w, "The largest took %.1f times the time of the smallest, and %.1f times the memory.", f.ScaleTimeRatio, f.ScaleMemoryRatio)
	}
	printLine(w, "Idle, it made %.0f Proxmox calls a minute and %d Kubernetes writes besides its lease, and %d objects changed.",
		f.IdleCallsPerMinute, f.IdleKubernetesWrites, f.IdleChangedObjects)
}

func printControlPlaneFigures(w io.Writer, f *bench.ControlPlaneFigures) {
	printLine(w, "%d clusters with real control planes Ready in %.0f s; each control plane took %.0f CPU-seconds and at most %.0f MiB.",
		f.ControlPlanes, f.ControlPlaneSeconds, f.ControlPlaneCPUSeconds, f.ControlPlanePeakMiB)
}
