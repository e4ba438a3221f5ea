package csi

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/volume"
)

// SetRetain says whether a volume or snapshot is to outlive the cluster. It writes only if that changes.
func (c *Controller) SetRetain(ctx context.Context, handle string, retain bool) error {
	// This is asked at every change of a PersistentVolume. The cache is believed only where a mistake would keep a disk.
	cached := &v1alpha1.ProxmoxVolume{}
	err := c.service.Client.Get(ctx, client.ObjectKey{Namespace: c.cluster.Namespace, Name: handle}, cached, client.UnsafeDisableDeepCopy)
	if err == nil && !retain && !cached.Spec.Retain && c.sees(cached, reach{}) {
		return nil
	}
	r, err := c.editEither(ctx, handle, func(e volume.Entry) error {
		e.Ledger().Retain = retain
		return nil
	})
	if err == nil && r.asked != 0 {
		// The next call must find this write in the cache.
		_, err = c.await(ctx, r, func(read volume.Entry) bool { return read != r.Entry })
	}
	return err
}

// Release retains a detached volume or a snapshot, and gives it up to the tenant's other clusters.
// A handle that is not the cluster's needs no release.
func (c *Controller) Release(ctx context.Context, handle string) error {
	_, err := c.editEither(ctx, handle, func(e volume.Entry) error {
		if err := unattached(e); err != nil {
			return err
		}
		e.Ledger().Retain = true
		volume.Disown(e)
		return nil
	})
	if status.Code(err) == codes.NotFound {
		return nil
	}
	return err
}

// editEither reaches an entry that is being deleted too, whose disk can be kept for as long as it exists.
func (c *Controller) editEither(ctx context.Context, handle string, change func(volume.Entry) error) (request, error) {
	for _, kind := range []string{volume.Kind, volume.SnapshotKind} {
		if r, err := c.edit(ctx, kind, handle, reach{deleting: true}, change); status.Code(err) != codes.NotFound {
			return r, err
		}
	}
	return request{}, status.Errorf(codes.NotFound, "cluster %s has no volume or snapshot %q", c.cluster.Name, handle)
}
