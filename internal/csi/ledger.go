package csi

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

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

// sizeOf is the size that callers are told. It leaves out what a storage has rounded up, which no quota counts.
func sizeOf(e volume.Entry) int64 { return min(e.Seen().SizeBytes, e.Ledger().ReservedBytes) }
