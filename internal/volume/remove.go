package volume

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// Remove asks for the deletion of an orphan, or of a disk that no cluster has. The controller does the rest.
func (s *Survey) Remove(ctx context.Context, c client.Client, name string) (Entry, error) {
	if err := s.complete(); err != nil {
		return nil, err
	}
	e := cmp.Or(s.entries[v1alpha1.LedgerSource{Kind: Kind, Name: name}], s.entries[v1alpha1.LedgerSource{Kind: SnapshotKind, Name: name}])
	inLedger := e != nil
	for _, h := range s.unknownHolders() {
		if e == nil && h.stamp.Name == name {
			e = s.rebuild(h)
		}
	}
	if e == nil {
		return nil, fmt.Errorf("tenant %s has no volume or snapshot %s; `moorage volumes` lists them", s.grant.Tenant.Name, name)
	}
	if users := s.describe(e).AttachedTo; len(users) > 0 {
		return nil, fmt.Errorf("%s is attached to %s; detach it first", name, condition.List(users))
	}
	var err error
	if inLedger {
		err = s.unretain(ctx, c, e)
	} else {
		// Through an entry, the removal has the checks and the crash safety of any other.
		e.Ledger().Cluster, e.Ledger().Retain = "", false
		err = c.Create(ctx, e)
	}
	if err != nil {
		return nil, err
	}
	for {
		err := c.Delete(ctx, e, client.Preconditions{UID: new(e.GetUID()), ResourceVersion: new(e.GetResourceVersion())})
		if !apierrors.IsConflict(err) {
			return e, client.IgnoreNotFound(err)
		}
		cluster := e.Ledger().Cluster
		if err := c.Get(ctx, client.ObjectKeyFromObject(e), e); err != nil {
			return e, client.IgnoreNotFound(err)
		}
		if e.Ledger().Cluster != cluster || AttachmentOf(e) != nil {
			return nil, fmt.Errorf("cluster %s took %s meanwhile, so it stays", e.Ledger().Cluster, name)
		}
	}
}

func (s *Survey) unretain(ctx context.Context, c client.Client, e Entry) error {
	if exists, err := clusterExists(ctx, c, e.GetNamespace(), e.Ledger().Cluster); err != nil {
		return err
	} else if exists && !s.holderGone(e) && !s.unreferenced(e) && e.GetDeletionTimestamp().IsZero() {
		if err := s.answers[e.Ledger().Cluster].err; err != nil {
			return fmt.Errorf("%s belongs to cluster %s, which may still use it and cannot be asked: %w", e.GetName(), e.Ledger().Cluster, err)
		}
		return fmt.Errorf("%s belongs to cluster %s; delete its claim or its PersistentVolume there", e.GetName(), e.Ledger().Cluster)
	}
	return condition.Save(ctx, c, e, func() { e.Ledger().Retain = false })
}
