package plane

import (
	"context"
	"errors"
	"path/filepath"
	"sync"

	"k8s.io/client-go/rest"

	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/state"
)

// controllers are all that an API without nodes or pods needs.
var controllers = []string{
	"clusterrole-aggregation-controller",
	"garbage-collector-controller",
	"namespace-controller",
	"serviceaccount-controller",
	"serviceaccount-token-controller",
}

// APIDir is the directory of the management API's programs and data.
func APIDir(dir *state.Dir) string { return filepath.Join(dir.Plane(), "api") }

// startAPI starts Kubernetes' programs, and installs the kinds before the garbage collector looks for them.
func (p *Plane) startAPI(ctx context.Context, identity *identity) error {
	contents := sync.OnceValue(func() contents { return loadContents(p.providers(), p.webhooks) })
	go contents() // parsed while the API server starts

	binaries, err := p.options.Finder.Find(ctx, kubebin.DefaultVersion)
	if err != nil {
		return err
	}
	// A killed plane's programs may still be dying, so they are not worth adopting.
	if err := kubeproc.StopOrphans(APIDir(p.options.State)); err != nil {
		return err
	}
	config := kubeproc.Config{
		Dir:               APIDir(p.options.State),
		Binaries:          binaries,
		CA:                identity.ca,
		ServiceAccountKey: []byte(identity.ServiceAccountKey),
		Clock:             p.options.Clock,
		RequireData:       identity.HasData,
		Kubeconfig:        renewedKubeconfig(p.options.State),
		// Unlike a tenant's control plane, this one is of no use without the controllers and webhooks in this process.
		DieWithParent: true,
		BeforeControllers: func(ctx context.Context, config *rest.Config) error {
			identity.HasData = true
			if err := identity.save(); err != nil {
				return err
			}
			p.progress("Installing the kinds")
			return install(ctx, config, contents())
		},
	}
	if !p.options.APIOnly && p.options.ReadOnly == nil {
		config.Controllers = controllers
	}
	p.progress("Starting etcd and kube-apiserver " + binaries.Version)
	return p.startOnFreePort(ctx, config, identity)
}

// startOnFreePort keeps the last run's port unless another program has taken it.
func (p *Plane) startOnFreePort(ctx context.Context, config kubeproc.Config, identity *identity) (err error) {
	for attempt := 1; ; attempt++ {
		config.Port = identity.APIPort
		p.api, err = kubeproc.Start(ctx, config)
		if !errors.Is(err, kubeproc.ErrPortInUse) || attempt == portAttempts {
			break
		}
		identity.APIPort = randomPort()
		p.options.Log.Info("The management API's port is taken; moving to another", "from", config.Port, "to", identity.APIPort)
	}
	if err != nil {
		return err
	}
	p.undo = append(p.undo, p.api.Stop)
	return nil
}
