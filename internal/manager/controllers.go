package manager

import (
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"

	"moorage.dev/moorage/internal/access"
	"moorage.dev/moorage/internal/addon"
	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/balancer"
	"moorage.dev/moorage/internal/broker"
	"moorage.dev/moorage/internal/cloud"
	"moorage.dev/moorage/internal/cluster"
	"moorage.dev/moorage/internal/csi"
	"moorage.dev/moorage/internal/csinode"
	"moorage.dev/moorage/internal/gateway"
	"moorage.dev/moorage/internal/image"
	"moorage.dev/moorage/internal/instance"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/machine"
	"moorage.dev/moorage/internal/network"
	"moorage.dev/moorage/internal/selfimage"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
	"moorage.dev/moorage/internal/volume"
)

func controllers(mgr ctrl.Manager, sites *site.Registry, clusters clustercache.ClusterCache, options Options) []Controller {
	c, live := mgr.GetClient(), mgr.GetAPIReader()
	volumes := &csi.Service{Client: c, APIReader: live, Sites: sites}
	var all []Controller
	hosting := &options.Hosting
	if options.ControlPlanes != nil {
		all, hosting = append(all, options.ControlPlanes), nil
	}
	return append(all,
		&network.Reconciler{Client: c, APIReader: live, Sites: sites},
		&apps.VPCReconciler{Client: c, APIReader: live},
		&gateway.Reconciler{Client: c, APIReader: live, SpoolDir: options.SpoolDir},
		&balancer.Reconciler{Client: c, APIReader: live, ClusterCache: clusters},
		&apps.AccessReconciler{Client: c, ClusterCache: clusters},
		&apps.ClusterReconciler{Client: c, Hosting: hosting},
		&apps.PoolReconciler{Client: c, Hosting: hosting},
		&site.Reconciler{Client: c, Sites: sites},
		&tenant.Reconciler{Client: c, APIReader: live, Sites: sites},
		&access.Reconciler{Client: c},
		&image.Reconciler{Client: c, APIReader: live, Sites: sites, SpoolDir: options.SpoolDir},
		&ipam.Reconciler{Client: c, APIReader: live},
		&cluster.Reconciler{Client: c, APIReader: live, Sites: sites},
		&machine.Reconciler{Client: c, APIReader: live, Sites: sites},
		&instance.Reconciler{Client: c, APIReader: live},
		&volume.Reconciler{Client: c, APIReader: live, Sites: sites, References: broker.References},
		volumes,
		&broker.Reconciler{Client: c, ClusterCache: clusters, Service: volumes, DefaultImage: options.Hosting.Image, ImageLacks: selfimage.Missing(csinode.Programs())},
		&cloud.Reconciler{Client: c, ClusterCache: clusters},
		&addon.Reconciler{Client: c, ClusterCache: clusters},
	)
}
