package embedded

import (
	"context"
	"errors"

	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/controlplane"
	"moorage.dev/moorage/internal/site"
)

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
	return errors.Join(controlplane.StopAll(dir.Clusters()), dir.Supersede(context.Cause(m.superseded).Error()))
}
