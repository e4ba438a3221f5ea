package volume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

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

// Recover writes an entry for each holder that has none, and corrects attachments and clusters that Proxmox contradicts.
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
		if noted := s.notedCluster(e); noted != e.Ledger().Cluster || len(s.strangers(e)) > 0 {
			correct, err := s.correction(ctx, c, e, noted)
			if err == nil {
				err = condition.Save(ctx, c, e, correct)
			}
			try(e, err)
		}
	}
	return written, errors.Join(errs...)
}

func (s *Survey) enter(ctx context.Context, c client.Client, e Entry) error {
	correct, err := s.correction(ctx, c, e, e.Ledger().Cluster)
	if err != nil {
		return err
	}
	correct()
	return c.Create(ctx, e)
}

// notedCluster returns the cluster in a holder's notes if they were written after the entry, and otherwise the entry's.
func (s *Survey) notedCluster(e Entry) string {
	for _, h := range s.holders {
		// A damaged line has lost its claim too.
		if s.entryOf(h) == e && s.unchanged[e] && e.Seen().Record == recordOf(e) && parseRecord(h.Record).Claim == e.Ledger().Claim {
			return parseRecord(h.Record).Cluster
		}
	}
	return e.Ledger().Cluster
}

// correction returns the change that gives an entry to the worker that has its disk and to that worker's cluster, or
// else to the cluster in its notes. It also retains the entry, whose policy may be as outdated as the rest.
func (s *Survey) correction(ctx context.Context, reader client.Reader, e Entry, cluster string) (func(), error) {
	user, err := s.onlyWorker(e)
	if err != nil {
		return nil, err
	}
	if user != nil {
		machine := &v1alpha1.ProxmoxMachine{}
		if err := reader.Get(ctx, client.ObjectKey{Namespace: e.GetNamespace(), Name: user.Machine}, machine); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if machine.Spec.ID == user.Node {
			cluster = cmp.Or(machine.Labels[clusterv1.ClusterNameLabel], cluster)
		}
	} else if exists, err := clusterExists(ctx, reader, e.GetNamespace(), cluster); err != nil {
		return nil, err
	} else if !exists {
		cluster = ""
	}
	return func() {
		e.Ledger().Cluster, e.Ledger().Retain = cluster, true
		if v, ok := e.(*v1alpha1.ProxmoxVolume); ok {
			if v.Spec.Node = ""; user != nil {
				v.Spec.Attachment, v.Spec.Node = user, user.Node
			}
		}
	}, nil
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

func clusterExists(ctx context.Context, reader client.Reader, namespace, name string) (bool, error) {
	if name == "" {
		return false, nil
	}
	err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &clusterv1.Cluster{})
	return err == nil, client.IgnoreNotFound(err)
}
