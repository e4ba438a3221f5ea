package volume

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/site"
)

// Orphan says which side lacks a disk.
type Orphan string

// The orphans.
const (
	// NoEntry is a holder that the ledger does not know.
	NoEntry Orphan = "NoEntry"
	// NoHolder is an entry whose holder is gone.
	NoHolder Orphan = "NoHolder"
	// NoReference is a detached entry that nothing in its cluster names.
	NoReference Orphan = "NoReference"
	// NoOwner is a disk in the tenant's range of VMIDs with neither. Nothing proves whose it is.
	NoOwner Orphan = "NoOwner"
)

// Disk is one line of a survey.
type Disk struct {
	Tenant    string `json:"tenant"`
	Kind      string `json:"kind,omitempty"`
	Name      string `json:"name,omitempty"`
	Cluster   string `json:"cluster,omitempty"`
	Claim     string `json:"claim,omitempty"`
	Retain    bool   `json:"retain"`
	SizeBytes int64  `json:"sizeBytes"`
	Disk      string `json:"disk,omitempty"`
	Host      string `json:"host,omitempty"`
	VMID      int    `json:"vmid,omitempty"`
	// AttachedTo names machines, or VMs that are none.
	AttachedTo []string `json:"attachedTo,omitempty"`
	Orphan     Orphan   `json:"orphan,omitempty"`
	Problem    string   `json:"problem,omitempty"`
}

// Disks lists the ledger's entries, and the orphans on either side.
func (s *Survey) Disks() []Disk {
	var disks []Disk
	for _, e := range s.entries {
		disks = append(disks, s.describe(e))
	}
	for _, h := range s.unknownHolders() {
		d := s.describe(s.rebuild(h))
		d.Retain, d.Orphan, d.Problem = false, NoEntry, "the ledger has no entry for this holder; run `moorage volumes recover`, or remove it"
		disks = append(disks, d)
	}
	for _, id := range slices.Sorted(maps.Keys(s.strays)) {
		if !slices.ContainsFunc(disks, func(d Disk) bool { return d.Disk == id }) {
			disks = append(disks, Disk{
				Tenant: s.grant.Tenant.Name, Disk: id, Host: s.strays[id], VMID: int(s.stored[id].VMID), SizeBytes: int64(s.stored[id].Size), AttachedTo: s.usersOf(id),
				Orphan: NoOwner, Problem: fmt.Sprintf("no VM owns this disk, so nothing proves whose it is; to delete it, run `%s` on %s", site.Command("pvesm", "free", id), s.strays[id]),
			})
		}
	}
	slices.SortStableFunc(disks, func(a, b Disk) int {
		return cmp.Or(cmp.Compare(a.Orphan, b.Orphan), cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Claim, b.Claim), cmp.Compare(a.Name, b.Name))
	})
	return disks
}

func (s *Survey) unknownHolders() []holderFound {
	return slices.DeleteFunc(slices.Clone(s.holders), func(h holderFound) bool { return s.entryOf(h) != nil })
}

func (s *Survey) usersOf(disk string) []string {
	var names []string
	for _, user := range s.users[disk] {
		names = append(names, user.Machine)
	}
	slices.Sort(names)
	return names
}

func (s *Survey) holderGone(e Entry) bool {
	return s.unchanged[e] && e.Ledger().Made() && s.gone[int(e.Ledger().Holder.VMID)] && e.GetDeletionTimestamp().IsZero()
}

func (s *Survey) describe(e Entry) Disk {
	spec := e.Ledger()
	d := Disk{
		Tenant: e.GetNamespace(), Kind: KindOf(e), Name: e.GetName(), Cluster: spec.Cluster, Claim: spec.Claim, Retain: spec.Retain,
		SizeBytes: cmp.Or(e.Seen().SizeBytes, spec.SizeBytes),
	}
	if spec.Holder != nil {
		d.Disk, d.Host, d.VMID, d.AttachedTo = spec.Holder.Disk, spec.Holder.Host, int(spec.Holder.VMID), s.usersOf(spec.Holder.Disk)
	}
	if i := slices.IndexFunc(e.GetConditions(), func(c metav1.Condition) bool { return c.Status != metav1.ConditionTrue }); i >= 0 {
		d.Problem = e.GetConditions()[i].Message
	}
	if len(s.strangers(e)) > 0 {
		d.Problem = "a VM has this disk, and the ledger does not say so; run `moorage volumes recover`, or detach it by hand"
	}
	if a := AttachmentOf(e); a != nil && !slices.Contains(d.AttachedTo, a.Machine) {
		d.AttachedTo = append(d.AttachedTo, a.Machine)
	}
	switch {
	case s.holderGone(e):
		d.Orphan, d.Problem = NoHolder, cmp.Or(d.Problem, "the holder no longer exists")
	case s.unreferenced(e) && len(d.AttachedTo) == 0:
		d.Orphan, d.Problem = NoReference, "nothing in cluster "+spec.Cluster+" names it; write a PersistentVolume or VolumeSnapshotContent for it there, or remove it"
	}
	return d
}

// strangers returns the VMs that have an entry's disk although the entry does not name them.
func (s *Survey) strangers(e Entry) []v1alpha1.Attachment {
	if !s.unchanged[e] || !e.Ledger().Made() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.users[e.Ledger().Holder.Disk]), func(user v1alpha1.Attachment) bool {
		return AttachmentOf(e) != nil && AttachmentOf(e).Node == user.Node
	})
}
