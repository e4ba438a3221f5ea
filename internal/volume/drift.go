package volume

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// Drift is how one disk differs from a ledger that is older than Proxmox.
type Drift struct {
	// Was is the entry that the ledger has, and Is the one that Proxmox describes. Was is nil for a disk that was made
	// since, and Is for one that is gone or cannot be described.
	Was, Is Entry
	// Detail says it in words.
	Detail string
}

// Entry returns whichever of the two there is.
func (d Drift) Entry() Entry { return cmp.Or(d.Is, d.Was) }

// Drifts is Recover's comparison for a ledger from a backup, in which any attachment, host or unfinished entry may be
// outdated. It fails unless the survey is complete, and changes nothing.
func (s *Survey) Drifts(ctx context.Context, reader client.Reader) ([]Drift, error) {
	if err := s.complete(); err != nil {
		return nil, err
	}
	var drifts []Drift
	for _, h := range s.holders {
		d, err := s.drift(ctx, reader, h)
		if err != nil {
			return nil, err
		}
		if d.Detail != "" {
			drifts = append(drifts, d)
		}
	}
	for _, e := range s.entries {
		if s.holderGone(e) && !slices.ContainsFunc(drifts, func(d Drift) bool { return d.Was == e }) {
			drifts = append(drifts, Drift{Was: e, Detail: fmt.Sprintf("its holder VM %d no longer exists", e.Ledger().Holder.VMID)})
		}
	}
	slices.SortFunc(drifts, func(a, b Drift) int { return cmp.Compare(a.Entry().GetName(), b.Entry().GetName()) })
	return drifts, nil
}

// drift has no Detail if the ledger is right.
func (s *Survey) drift(ctx context.Context, reader client.Reader, h holderFound) (Drift, error) {
	found := s.rebuild(h)
	was, cluster := s.entries[nameOf(found)], found.Ledger().Cluster
	d := Drift{Was: was, Is: found}
	switch {
	case h.Disk == "", was != nil && !s.unchanged[was]:
		return Drift{}, nil
	case was == nil:
		d.Detail = fmt.Sprintf("it was made since, with holder VM %d", h.stamp.VMID)
	case was.Ledger().ID != "" && was.Ledger().ID != h.stamp.ID:
		return Drift{Was: was, Detail: fmt.Sprintf("VM %d holds a later disk of the same name, and is left alone", h.stamp.VMID)}, nil
	case !was.Ledger().Made():
		// The controller finishes a disk that nobody has used, which may be half a copy.
		if holder := was.Ledger().Holder; holder != nil && int(holder.VMID) == h.stamp.VMID && len(s.users[h.Disk]) == 0 {
			return Drift{}, nil
		}
		d.Is, d.Detail = was.DeepCopyObject().(Entry), fmt.Sprintf("it was finished since, with holder VM %d", h.stamp.VMID)
		spec := d.Is.Ledger()
		spec.ID, spec.Holder, spec.ReservedBytes = h.stamp.ID, found.Ledger().Holder, max(spec.ReservedBytes, found.Ledger().ReservedBytes)
	case int(was.Ledger().Holder.VMID) != h.stamp.VMID:
		d.Is, d.Detail = was.DeepCopyObject().(Entry), fmt.Sprintf("a fence has given it to holder VM %d", h.stamp.VMID)
		d.Is.Ledger().Holder = found.Ledger().Holder
	default:
		d.Is, cluster = was.DeepCopyObject().(Entry), s.notedCluster(was)
		if d.Detail = s.movement(d.Is, h, cluster); d.Detail == "" {
			return Drift{}, nil
		}
	}
	if v, ok := d.Is.(*v1alpha1.ProxmoxVolume); ok {
		v.Spec.Attachment = nil
	}
	correct, err := s.correction(ctx, reader, d.Is, cluster)
	if err != nil {
		return Drift{}, fmt.Errorf("%s: %w", d.Is.GetName(), err)
	}
	correct()
	return d, nil
}

// movement brings an entry's holder up to date, and says what has become of a disk that the ledger knows.
func (s *Survey) movement(e Entry, h holderFound, cluster string) string {
	holder, users, attachment := e.Ledger().Holder, s.users[h.Disk], AttachmentOf(e)
	// A holder that has left its worker behind is the controller's to judge.
	moved := (holder.Host != h.host || holder.Disk != h.Disk) && (len(users) == 0 || users[0].Host == h.host)
	if moved {
		holder.Host, holder.Disk = h.host, h.Disk
	}
	switch {
	case len(users) == 0 && attachment != nil:
		return "it is no longer attached to " + attachment.Machine
	case len(users) > 1, len(users) == 1 && (attachment == nil || attachment.Node != users[0].Node):
		return "it is now attached to " + users[0].Machine
	case cluster != e.Ledger().Cluster:
		return "it is no longer a disk of cluster " + cmp.Or(e.Ledger().Cluster, "none")
	case moved:
		return "it has moved to host " + h.host
	}
	return ""
}

// Correct writes the entry that Proxmox describes, if there is one, with an annotation that keeps the Detail.
func (d Drift) Correct(ctx context.Context, c client.Client, annotation string) error {
	if d.Is == nil {
		return nil
	}
	meta := metav1.ObjectMeta{Annotations: d.Is.GetAnnotations()}
	metav1.SetMetaDataAnnotation(&meta, annotation, d.Detail)
	d.Is.SetAnnotations(meta.Annotations)
	if d.Was == nil {
		return c.Create(ctx, d.Is)
	}
	if was, is := d.Was.Ledger(), d.Is.Ledger().Holder; was.Made() && was.Holder.VMID != is.VMID {
		// The schema lets a holder give way only to its successor.
		err := condition.Save(ctx, c, d.Was, func() { was.Holder.Successor = &v1alpha1.Successor{Host: is.Host, VMID: is.VMID, CarrierVMID: is.VMID} })
		if err != nil {
			return err
		}
		d.Is.SetResourceVersion(d.Was.GetResourceVersion())
	}
	return c.Patch(ctx, d.Is, client.MergeFromWithOptions(d.Was, client.MergeFromWithOptimisticLock{}))
}
