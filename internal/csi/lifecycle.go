package csi

import (
	"context"
	"slices"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/tenant"
	"moorage.dev/moorage/internal/volume"
)

// livingCluster returns the Cluster, unless it is being deleted.
func (c *Controller) livingCluster(ctx context.Context, reader client.Reader) (*clusterv1.Cluster, error) {
	cluster := &clusterv1.Cluster{}
	if err := reader.Get(ctx, c.cluster, cluster); client.IgnoreNotFound(err) != nil {
		return nil, asStatus(err)
	} else if err != nil || !cluster.DeletionTimestamp.IsZero() {
		return nil, status.Errorf(codes.FailedPrecondition, "cluster %s does not exist, or is being deleted", c.cluster.Name)
	}
	return cluster, nil
}

func (c *Controller) holdCluster(ctx context.Context) error {
	if cached, err := c.livingCluster(ctx, c.service.Client); err == nil && slices.Contains(cached.Finalizers, volume.ClusterFinalizer) {
		return nil
	}
	_, err, _ := c.service.holds.Do(c.cluster.String(), func() (any, error) { return nil, c.addFinalizer(ctx) })
	return err
}

func (c *Controller) addFinalizer(ctx context.Context) error {
	for {
		cluster, err := c.livingCluster(ctx, c.service.APIReader)
		if err != nil {
			return err
		}
		if err := volume.HoldCluster(ctx, c.service.Client, cluster); !apierrors.IsConflict(err) {
			return asStatus(err)
		}
	}
}

// enter writes a new entry, which the cluster's teardown cannot miss.
func (c *Controller) enter(ctx context.Context, e volume.Entry) error {
	t, err := tenant.Of(ctx, c.service.Client, c.cluster.Namespace)
	if err == nil {
		err = volume.Admit(ctx, c.service.Client, t, e)
	}
	if err != nil {
		return asStatus(err)
	}
	if err := c.holdCluster(ctx); err != nil {
		return err
	}
	e.SetNamespace(c.cluster.Namespace)
	e.SetFinalizers([]string{v1alpha1.Finalizer})
	e.Ledger().Cluster, e.Ledger().ID = c.cluster.Name, uuid.NewString()
	switch err := c.service.Client.Create(ctx, e); {
	case apierrors.IsAlreadyExists(err):
		return status.Errorf(codes.Aborted, "%s is being made or deleted by another call, or was given up to the tenant", e.GetName())
	case apierrors.IsInvalid(err):
		return invalid("%v", err)
	case err != nil:
		return asStatus(err)
	}
	_, err = c.livingCluster(ctx, c.service.APIReader)
	if status.Code(err) == codes.FailedPrecondition {
		_ = c.service.Client.Delete(ctx, e) // The teardown may have had its last look.
	}
	return err
}

// create finds the entry that an earlier call wrote, or writes the one that build returns, and waits for its disk.
func (c *Controller) create(ctx context.Context, kind, handle string, same func(volume.Entry) bool, build func() (volume.Entry, error)) (volume.Entry, error) {
	e, err := c.find(ctx, kind, handle, reach{})
	switch {
	case err == nil && !same(e):
		return nil, status.Errorf(codes.AlreadyExists, "this name is taken by %s, which has another size, source or parameters", handle)
	case status.Code(err) == codes.NotFound:
		if e, err = build(); err == nil {
			e.SetName(handle)
			err = c.enter(ctx, e)
		}
	}
	if err != nil {
		return nil, err
	}
	made := func(e volume.Entry) bool {
		return e.Ledger().Made() && e.Seen().SizeBytes > 0 && (kind == volume.SnapshotKind || e.Seen().SizeBytes >= e.Ledger().SizeBytes)
	}
	e, err = c.awaitExisting(ctx, request{Entry: e}, made, v1alpha1.ReadyCondition, v1alpha1.SizeCondition)
	if !slices.Contains([]codes.Code{codes.InvalidArgument, codes.ResourceExhausted, codes.NotFound}, status.Code(err)) {
		return e, err
	}
	// The caller takes these codes to mean that nothing was made.
	if e.Ledger().Made() || c.service.Client.Delete(ctx, e, client.Preconditions{ResourceVersion: new(e.GetResourceVersion())}) != nil {
		return nil, status.Error(codes.Unavailable, status.Convert(err).Message())
	}
	if _, gone := c.await(ctx, request{Entry: e}, never); gone != nil {
		return nil, gone
	}
	return nil, err
}

// remove deletes an entry, retained or not, and waits until its disk is gone.
func (c *Controller) remove(ctx context.Context, kind, handle string) error {
	for {
		r, err := c.edit(ctx, kind, handle, reach{deleting: true}, func(e volume.Entry) error {
			if err := unattached(e); err != nil {
				return err
			}
			e.Ledger().Retain = false
			return nil
		})
		if status.Code(err) == codes.NotFound {
			return nil
		} else if err != nil {
			return err
		}
		if r.GetDeletionTimestamp().IsZero() {
			err = c.service.Client.Delete(ctx, r.Entry, client.Preconditions{ResourceVersion: new(r.GetResourceVersion())})
			r.asked = r.GetGeneration() + 1
		}
		if apierrors.IsConflict(err) {
			continue
		} else if client.IgnoreNotFound(err) != nil {
			return asStatus(err)
		}
		_, err = c.await(ctx, r, never, v1alpha1.ReadyCondition)
		return err
	}
}

func unattached(e volume.Entry) error {
	if a := volume.AttachmentOf(e); a != nil {
		return status.Errorf(codes.FailedPrecondition, "%s is attached to machine %s; detach it first", e.GetName(), a.Machine)
	}
	return nil
}
