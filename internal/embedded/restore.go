package embedded

import (
	"context"
	"errors"
	"time"

	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/controlplane"
	"moorage.dev/moorage/internal/plane"
	"moorage.dev/moorage/internal/restore"
	"moorage.dev/moorage/internal/scheme"
	"moorage.dev/moorage/internal/site"
)

const (
	// comparisonTimeout keeps a Proxmox that hangs from holding up the API, through which its address is corrected.
	comparisonTimeout = 3 * time.Minute
	resumeInterval    = time.Second / 4
)

// startReadOnly starts the management API alone, and has it reserve what Proxmox has before anyone else uses it.
func startReadOnly(ctx context.Context, options Options, planeOptions plane.Options) (*Moorage, error) {
	planeOptions.ReadOnly = func(ctx context.Context, config *rest.Config) error {
		c, err := client.New(config, client.Options{Scheme: scheme.New()})
		if err != nil {
			return err
		}
		if err := restore.SetReadOnly(ctx, c, true); err != nil {
			return err
		}
		options.Progress("Comparing with Proxmox")
		comparing, cancel := context.WithTimeout(ctx, comparisonTimeout)
		defer cancel()
		if report, err := restore.Reserve(comparing, c); options.Restored != nil {
			options.Restored(report, err)
		}
		return ctx.Err()
	}
	running, err := plane.Start(ctx, planeOptions)
	if err != nil {
		return nil, err
	}
	return &Moorage{options: options, plane: running, readOnly: true}, nil
}

func (m *Moorage) awaitResume(ctx context.Context) {
	for m.options.State.ReadOnly() {
		select {
		case <-ctx.Done():
			return
		case <-m.plane.Done():
			return
		case <-time.After(resumeInterval):
		}
	}
}

// allowWrites completes a resume, which only changes the state directory so that it happens at one instant.
func allowWrites(ctx context.Context, config *rest.Config) error {
	c, err := client.New(config, client.Options{Scheme: scheme.New()})
	if err != nil {
		return err
	}
	return restore.SetReadOnly(ctx, c, false)
}

// watchForTakeover returns a context that ends when a site reports that it is superseded.
func watchForTakeover(ctx context.Context, mgr ctrl.Manager) (context.Context, error) {
	informer, err := mgr.GetCache().GetInformer(ctx, &v1alpha1.ProxmoxSite{})
	if err != nil {
		return nil, err
	}
	superseded, end := context.WithCancelCause(context.WithoutCancel(ctx))
	look := func(object any) {
		if problem := condition.Of(object.(*v1alpha1.ProxmoxSite)); problem != nil && problem.Reason == site.SupersededReason {
			end(problem)
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: look, UpdateFunc: func(_, object any) { look(object) }})
	return superseded, err
}

// stepDown stops the control planes of a superseded Moorage, whose controllers have ended, and marks its directory.
// The copy's control planes have the same addresses, and their workers must find only one.
func (m *Moorage) stepDown() error {
	if m.superseded == nil || m.superseded.Err() == nil {
		return nil
	}
	dir := m.options.State
	directories, err := controlplane.Directories(dir.Clusters())
	return errors.Join(err, controlplane.Stop(directories), dir.Supersede(context.Cause(m.superseded).Error()))
}
