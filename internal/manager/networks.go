package manager

import (
	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/network"
)

func (w wiring) networks() []Controller {
	return []Controller{
		&network.Reconciler{Client: w.client, APIReader: w.live, Sites: w.sites},
		&apps.VPCReconciler{Client: w.client, APIReader: w.live},
	}
}
