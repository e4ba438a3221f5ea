package manager

import (
	"moorage.dev/moorage/internal/balancer"
	"moorage.dev/moorage/internal/gateway"
)

func (w wiring) gateways() []Controller {
	return []Controller{
		&gateway.Reconciler{Client: w.client, APIReader: w.live, SpoolDir: w.SpoolDir},
		&balancer.Reconciler{Client: w.client, APIReader: w.live, ClusterCache: w.clusters},
	}
}
