package manager

import "moorage.dev/moorage/internal/apps"

func (w wiring) apps() []Controller {
	return []Controller{&apps.ClusterReconciler{Client: w.client}, &apps.PoolReconciler{Client: w.client}, w.ControlPlanes}
}
