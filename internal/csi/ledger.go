package csi

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/volume"
)

// reach says which entries a call may see, besides the cluster's own that are not being deleted.
type reach struct{ released, deleting bool }

// find is the one way from a handle to an entry. Whatever is not the cluster's does not exist.
func (c *Controller) find(ctx context.Context, kind, handle string, r reach) (volume.Entry, error) {
	if handle == "" {
		return nil, invalid("the handle is missing")
	}
	missing := status.Errorf(codes.NotFound, "cluster %s has no %s %q", c.cluster.Name, kind, handle)
	if len(validation.IsDNS1123Label(handle)) > 0 {
		return nil, missing
	}
	e := volume.New(kind)
	err := c.service.APIReader.Get(ctx, client.ObjectKey{Namespace: c.cluster.Namespace, Name: handle}, e)
	if client.IgnoreNotFound(err) != nil {
		return nil, asStatus(err)
	}
	if err != nil || !c.sees(e, r) {
		return nil, missing
	}
	return e, nil
}

func (c *Controller) sees(e volume.Entry, r reach) bool {
	cluster := e.Ledger().Cluster
	return (cluster == "" && r.released || cluster != "" && cluster == c.cluster.Name) && (r.deleting || e.GetDeletionTimestamp().IsZero())
}

// request is an entry as a call has left it.
type request struct {
	volume.Entry
	// asked is the generation that the call wrote, or 0. A problem from before it is no answer.
	asked int64
}

// edit changes an entry, deciding anew if someone else wrote first.
func (c *Controller) edit(ctx context.Context, kind, handle string, r reach, change func(volume.Entry) error) (request, error) {
	for {
		e, err := c.find(ctx, kind, handle, r)
		if err != nil {
			return request{}, err
		}
		before, refusal := e.GetGeneration(), error(nil)
		err = condition.Save(ctx, c.service.Client, e, func() { refusal = change(e) })
		switch {
		case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		case err != nil:
			return request{}, asStatus(err)
		case e.GetGeneration() == before:
			return request{Entry: e}, refusal
		default:
			return request{Entry: e, asked: e.GetGeneration()}, refusal
		}
	}
}

// await returns the entry once done accepts it, or nil once it is gone. It gives up when one of the conditions
// reports a problem, and then returns the entry too.
func (c *Controller) await(ctx context.Context, r request, done func(volume.Entry) bool, conditions ...string) (volume.Entry, error) {
	key := client.ObjectKeyFromObject(r.Entry)
	changes, stop := c.service.listen(key)
	defer stop()
	e, progress := r.Entry, "still under way"
	for {
		cached := volume.New(volume.KindOf(r.Entry))
		err := c.service.Client.Get(ctx, key, cached)
		if apierrors.IsNotFound(err) || err == nil && cached.GetUID() != r.GetUID() {
			err = c.service.APIReader.Get(ctx, key, cached) // The cache may not have seen it yet.
		}
		switch {
		case apierrors.IsNotFound(err), err == nil && cached.GetUID() != r.GetUID():
			return nil, nil
		case err != nil:
			return e, asStatus(err)
		case cached.GetGeneration() >= r.GetGeneration():
			e = cached
		}
		if done(e) {
			return e, nil
		}
		for _, conditionType := range conditions {
			switch state := meta.FindStatusCondition(e.GetConditions(), conditionType); {
			case state == nil || state.ObservedGeneration < r.asked:
			case state.Status == metav1.ConditionFalse:
				return e, asStatus(condition.Blocked(state.Reason, "%s: %s", key.Name, state.Message))
			case state.Status == metav1.ConditionUnknown:
				progress = state.Message
			}
		}
		select {
		case <-changes:
		case <-ctx.Done():
			return e, status.Errorf(status.FromContextError(ctx.Err()).Code(), "%s: %s", key.Name, progress)
		}
	}
}

// awaitExisting is await for a call that needs the entry to stay.
func (c *Controller) awaitExisting(ctx context.Context, r request, done func(volume.Entry) bool, conditions ...string) (volume.Entry, error) {
	e, err := c.await(ctx, r, done, conditions...)
	if e == nil {
		return r.Entry, status.Errorf(codes.Aborted, "%s was deleted meanwhile", r.GetName())
	}
	return e, err
}

// SetRetain says whether a volume or snapshot is to outlive the cluster. It writes only if that changes.
func (c *Controller) SetRetain(ctx context.Context, handle string, retain bool) error {
	return c.editEither(ctx, handle, func(e volume.Entry) error {
		e.Ledger().Retain = retain
		return nil
	})
}

// Release retains a detached volume or a snapshot, and gives it up to the tenant's other clusters.
// A handle that is not the cluster's needs no release.
func (c *Controller) Release(ctx context.Context, handle string) error {
	err := c.editEither(ctx, handle, func(e volume.Entry) error {
		if err := unattached(e); err != nil {
			return err
		}
		e.Ledger().Retain, e.Ledger().Cluster = true, ""
		if v, ok := e.(*v1alpha1.ProxmoxVolume); ok {
			v.Spec.Node = ""
		}
		return nil
	})
	if status.Code(err) == codes.NotFound {
		return nil
	}
	return err
}

// editEither reaches an entry that is being deleted too, whose disk can be kept for as long as it exists.
func (c *Controller) editEither(ctx context.Context, handle string, change func(volume.Entry) error) error {
	_, err := c.edit(ctx, volume.Kind, handle, reach{deleting: true}, change)
	if status.Code(err) == codes.NotFound {
		_, err = c.edit(ctx, volume.SnapshotKind, handle, reach{deleting: true}, change)
	}
	if status.Code(err) == codes.NotFound {
		return status.Errorf(codes.NotFound, "cluster %s has no volume or snapshot %q", c.cluster.Name, handle)
	}
	return err
}

// sizeOf is the size that callers are told. It leaves out what a storage has rounded up, which no quota counts.
func sizeOf(e volume.Entry) int64 { return min(e.Seen().SizeBytes, e.Ledger().ReservedBytes) }
