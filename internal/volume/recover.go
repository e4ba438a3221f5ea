package volume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

// rebuild returns the entry that a holder describes. It is retained, since Proxmox does not know the reclaim policy.
func (s *Survey) rebuild(h holderFound) Entry {
	e, r := New(h.stamp.Kind), parseRecord(h.Record)
	e.SetNamespace(h.stamp.Namespace)
	e.SetName(h.stamp.Name)
	e.SetFinalizers([]string{v1alpha1.Finalizer})
	if h.stamp.Kind == SnapshotKind && r.Source == nil {
		r.Source = &v1alpha1.LedgerSource{Kind: Kind, Name: "unknown"}
	}
	bytes := max(h.SizeBytes, int64(s.stored[h.Disk].Size), 1)
	*e.Ledger() = v1alpha1.LedgerSpec{
		Cluster: r.Cluster, Claim: r.Claim, Retain: true, Source: r.Source, ID: h.stamp.ID, SizeBytes: bytes, ReservedBytes: bytes,
		Storage: cmp.Or(proxmox.DiskStorage(h.Disk), s.grant.Tenant.Spec.Storages[0]),
		Holder:  &v1alpha1.Holder{Host: h.host, VMID: int32(h.stamp.VMID), Disk: h.Disk, MadeAt: metav1.Now(), Working: true},
	}
	if v, ok := e.(*v1alpha1.ProxmoxVolume); ok {
		v.Spec.Options = r.Options
	}
	return e
}

func (s *Survey) complete() error {
	if len(s.Gaps) > 0 {
		return fmt.Errorf("nothing was changed, since it is not known who has which disk: %s", strings.Join(s.Gaps, "; "))
	}
	return nil
}

// Recover writes an entry for each holder that has none, and corrects attachments that Proxmox contradicts.
// It returns the entries that it wrote, also beside an error.
func (s *Survey) Recover(ctx context.Context, c client.Client) ([]Entry, error) {
	if err := s.complete(); err != nil {
		return nil, err
	}
	var written []Entry
	var errs []error
	try := func(e Entry, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("%s/%s: %w", e.GetNamespace(), e.GetName(), err))
		} else {
			written = append(written, e)
		}
	}
	for _, h := range s.unknownHolders() {
		e := s.rebuild(h)
		if h.Disk == "" || h.Locked() {
			try(e, fmt.Errorf("holder VM %d is locked or has no disk; wait for its task, or remove it", h.stamp.VMID))
		} else {
			try(e, s.enter(ctx, c, e))
		}
	}
	for _, e := range s.entries {
		if len(s.strangers(e)) > 0 {
			user, err := s.onlyWorker(e)
			if err == nil {
				err = condition.Save(ctx, c, e, func() { attachAsFound(e, user) })
			}
			try(e, err)
		}
	}
	return written, errors.Join(errs...)
}

func (s *Survey) enter(ctx context.Context, c client.Client, e Entry) error {
	user, err := s.onlyWorker(e)
	if err != nil {
		return err
	}
	attachAsFound(e, user)
	if exists, err := clusterExists(ctx, c, e); err != nil {
		return err
	} else if !exists && user == nil {
		e.Ledger().Cluster = ""
	}
	return c.Create(ctx, e)
}

// onlyWorker returns the worker that has an entry's disk, or nil. The ledger cannot express any other use.
func (s *Survey) onlyWorker(e Entry) (*v1alpha1.Attachment, error) {
	disk := e.Ledger().Holder.Disk
	switch users := s.users[disk]; {
	case len(users) == 0:
		return nil, nil
	case len(users) == 1 && users[0].Node != "" && KindOf(e) == Kind:
		return &users[0], nil
	}
	return nil, fmt.Errorf("disk %s is attached to %s; detach it by hand from all but the one worker that uses it", disk, condition.List(s.usersOf(disk)))
}

func attachAsFound(e Entry, user *v1alpha1.Attachment) {
	if v, ok := e.(*v1alpha1.ProxmoxVolume); ok && user != nil {
		v.Spec.Attachment, v.Spec.Node = user, user.Node
	}
}

func clusterExists(ctx context.Context, reader client.Reader, e Entry) (bool, error) {
	if e.Ledger().Cluster == "" {
		return false, nil
	}
	err := reader.Get(ctx, client.ObjectKey{Namespace: e.GetNamespace(), Name: e.Ledger().Cluster}, &clusterv1.Cluster{})
	return err == nil, client.IgnoreNotFound(err)
}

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
		if e.Ledger().Cluster != cluster {
			return nil, fmt.Errorf("cluster %s took %s meanwhile, so it stays", e.Ledger().Cluster, name)
		}
	}
}

func (s *Survey) unretain(ctx context.Context, c client.Client, e Entry) error {
	if exists, err := clusterExists(ctx, c, e); err != nil {
		return err
	} else if exists && !s.holderGone(e) && e.GetDeletionTimestamp().IsZero() {
		return fmt.Errorf("%s belongs to cluster %s; delete its claim or its PersistentVolume there", e.GetName(), e.Ledger().Cluster)
	}
	return condition.Save(ctx, c, e, func() { e.Ledger().Retain = false })
}
