package manager

import "moorage.dev/moorage/internal/apps"

func (w wiring) apps() []Controller {
	controllers := []Controller{&apps.AccessReconciler{Client: w.client, ClusterCache: w.clusters}}
	hosting := &w.Hosting
	if w.ControlPlanes != nil {
		controllers, hosting = append(controllers, w.ControlPlanes), nil
	}
	return append(controllers, &apps.ClusterReconciler{Client: w.client, Hosting: hosting}, &apps.PoolReconciler{Client: w.client, Hosting: hosting})
}
