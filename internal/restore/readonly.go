package restore

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
)

// SetReadOnly says on every site whether this plane, and any command that uses it, is kept from changing Proxmox.
func SetReadOnly(ctx context.Context, c client.Client, readOnly bool) error {
	var sites v1alpha1.ProxmoxSiteList
	if err := c.List(ctx, &sites); err != nil {
		return err
	}
	for i := range sites.Items {
		object := &sites.Items[i]
		if err := condition.Record(ctx, c, object, func() { annotate(object, site.ReadOnlyAnnotation, "", readOnly) }); client.IgnoreNotFound(err) != nil {
			return err
		}
		// The backup may be that of a superseded plane, and this one would stop as soon as it resumed.
		if problem := condition.Of(object); readOnly && problem != nil && problem.Reason == site.SupersededReason {
			before := object.DeepCopy()
			object.Status.Conditions = nil
			if err := c.Status().Patch(ctx, object, client.MergeFrom(before)); err != nil {
				return err
			}
		}
	}
	return nil
}

// writable shows the sites as they will be once the restore is resumed.
type writable struct{ client.Reader }

func (w writable) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	err := w.Reader.Get(ctx, key, object, options...)
	annotate(object, site.ReadOnlyAnnotation, "", false)
	return err
}
