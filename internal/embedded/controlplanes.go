package embedded

import (
	"runtime"

	"moorage.dev/moorage/internal/controlplane"
	"moorage.dev/moorage/internal/csinode"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/selfimage"
	"moorage.dev/moorage/internal/state"
)

// ImagePrograms are the programs of this machine that Moorage's image holds besides Moorage.
var ImagePrograms = csinode.Programs()

func (o Options) controlPlanes() *controlplane.Reconciler {
	planes := &controlplane.Reconciler{Dir: o.State.Clusters(), DieWithParent: o.Simulator != ""}
	if runtime.GOOS == "linux" { // as the workers are
		planes.Image = &selfimage.Options{Programs: ImagePrograms, SpoolDir: o.State.Spool()}
	}
	return planes
}

// RunningControlPlanes counts the tenants' control planes that run in a state directory.
func RunningControlPlanes(dir *state.Dir) (count int) {
	directories, _ := controlplane.Directories(dir.Clusters())
	for _, d := range directories {
		if kubeproc.Running(d.Path) {
			count++
		}
	}
	return count
}

// StopControlPlanes stops what a Moorage left running. It refuses while one runs, which would start them again.
func StopControlPlanes(dir *state.Dir) error {
	unlock, err := dir.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	return controlplane.StopAll(dir.Clusters())
}
