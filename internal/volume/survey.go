package volume

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/stamp"
	"moorage.dev/moorage/internal/tenant"
)

// parallelReads stays near the number of Proxmox's API workers.
const parallelReads = 4

// Survey is a tenant's ledger beside what Proxmox shows.
type Survey struct {
	// Gaps names what could not be read. While there is one, no disk is proven to be detached.
	Gaps []string

	grant *tenant.Grant
	// entries are those of the ledger, by kind and name. unchanged marks those that stood still while Proxmox was read.
	entries   map[v1alpha1.LedgerSource]Entry
	unchanged map[Entry]bool
	// gone holds the VMIDs that are proven not to be the holders that the ledger says.
	gone    map[int]bool
	holders []holderFound
	// users holds the VMs that have each disk. One that is not a stamped worker has no Node.
	users map[string][]v1alpha1.Attachment
	// stored holds each disk on the tenant's storages. strays are those in its range that no VM owns.
	stored map[string]proxmox.Volume
	strays map[string]string
	// answers holds what AskClusters has heard, by cluster.
	answers map[string]answer
}

type holderFound struct {
	stamp stamp.Stamp
	host  string
	*guest.Holding
}

func nameOf(e Entry) v1alpha1.LedgerSource {
	return v1alpha1.LedgerSource{Kind: KindOf(e), Name: e.GetName()}
}

// TakeSurvey reads a tenant's ledger, and every VM in its pool and range. It changes nothing.
func TakeSurvey(ctx context.Context, reader client.Reader, sites *site.Registry, namespace string) (*Survey, error) {
	s := &Survey{
		entries: map[v1alpha1.LedgerSource]Entry{}, unchanged: map[Entry]bool{}, gone: map[int]bool{},
		users: map[string][]v1alpha1.Attachment{}, stored: map[string]proxmox.Volume{}, strays: map[string]string{},
	}
	before, err := List(ctx, reader, client.InNamespace(namespace))
	if err != nil {
		return nil, err
	}
	if s.grant, err = tenant.Open(ctx, reader, sites, namespace); err == nil {
		err = s.readProxmox(ctx, before)
	}
	if err != nil {
		s.Gaps = append(s.Gaps, site.Explain(err).Error())
	}
	after, err := List(ctx, reader, client.InNamespace(namespace))
	if err != nil {
		return nil, err
	}
	generations := map[string]int64{}
	for _, e := range before {
		generations[string(e.GetUID())] = e.GetGeneration()
	}
	for _, e := range after {
		s.entries[nameOf(e)], s.unchanged[e] = e, generations[string(e.GetUID())] == e.GetGeneration()
	}
	// A holder whose entry went meanwhile went with it.
	s.holders = slices.DeleteFunc(slices.Clone(s.holders), func(h holderFound) bool {
		return s.superseded(h) || s.entryOf(h) == nil && slices.ContainsFunc(before, func(e Entry) bool { return e.Ledger().ID == h.stamp.ID })
	})
	slices.Sort(s.Gaps)
	return s, ctx.Err()
}

// superseded reports whether a fence has given a holder's disk to another. Such a holder still lists the old name.
func (s *Survey) superseded(h holderFound) bool {
	if e := s.entryOf(h); e != nil && slices.ContainsFunc(e.Ledger().FormerHolders, func(f v1alpha1.FormerHolder) bool { return int(f.VMID) == h.stamp.VMID }) {
		return true
	}
	return !s.isStored(h) && slices.ContainsFunc(s.holders, func(other holderFound) bool { return other.stamp.ID == h.stamp.ID && s.isStored(other) })
}

func (s *Survey) isStored(h holderFound) bool {
	_, stored := s.stored[h.Disk]
	return stored
}

// entryOf returns the entry that has a holder, or nil.
func (s *Survey) entryOf(h holderFound) Entry {
	e := s.entries[v1alpha1.LedgerSource{Kind: h.stamp.Kind, Name: h.stamp.Name}]
	if e == nil || e.Ledger().ID != h.stamp.ID {
		return nil
	}
	return e
}

func (s *Survey) readProxmox(ctx context.Context, entries []Entry) error {
	// A token that may not see everything gets a shorter listing, and no error.
	if err := site.CheckRights(ctx, s.grant.Site.Auditor, site.InventoryRights()); err != nil {
		return err
	}
	inventory, err := s.grant.Site.InventoryWithin(ctx, 0)
	if err != nil {
		return err
	}
	holderIDs := map[int]string{}
	for _, e := range entries {
		if spec := e.Ledger(); spec.Made() {
			_, listed := inventory.Guests[int(spec.Holder.VMID)]
			holderIDs[int(spec.Holder.VMID)], s.gone[int(spec.Holder.VMID)] = spec.ID, !listed
		}
	}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for vmid, listed := range inventory.Guests {
		if listed.Container || listed.Template || listed.Pool != s.grant.Tenant.Spec.Pool && !s.inRange(vmid) {
			continue
		}
		group.Go(func() error {
			vm := proxmox.VM{Host: listed.Host, ID: vmid}
			var current, pending proxmox.Config
			err := fmt.Errorf("host %s is offline", vm.Host)
			if inventory.Hosts[vm.Host].Online {
				current, pending, err = s.grant.Site.Auditor.Pending(ctx, vm)
			}
			mu.Lock()
			defer mu.Unlock()
			switch id, isHolder := holderIDs[vmid]; {
			case err == nil:
				s.gone[vmid] = s.note(vm, current, pending) != id && isHolder
			case !isHolder:
				s.Gaps = append(s.Gaps, fmt.Sprintf("VM %d cannot be read: %v", vmid, err))
			}
			return nil
		})
	}
	_ = group.Wait() // Failures are gaps.
	return s.readStorages(ctx, inventory)
}

func (s *Survey) inRange(vmid int) bool { return s.grant.Tenant.Spec.VMIDs.Contains(int32(vmid)) }

// note files one VM as a holder or as a user of disks, and returns the identity in its stamp.
func (s *Survey) note(vm proxmox.VM, current, pending proxmox.Config) string {
	found, stamped := stamp.Find(current["description"], vm.ID)
	ours := stamped && found.Namespace == s.grant.Tenant.Name && found.Installation == s.grant.Site.Object.Spec.InstallationID
	switch holds := IsHolderKind(found.Kind); {
	case holds && ours:
		s.holders = append(s.holders, holderFound{stamp: found, host: vm.Host, Holding: guest.HoldingIn(current, vm.ID)})
		return found.ID
	case holds && found.Namespace == s.grant.Tenant.Name:
		s.Gaps = append(s.Gaps, fmt.Sprintf("VM %d holds a disk for installation %s; if that was this one, make the ProxmoxSite again with that spec.installationID", vm.ID, found.Installation))
	}
	user := v1alpha1.Attachment{Machine: "VM " + strconv.Itoa(vm.ID), VMID: int32(vm.ID), Host: vm.Host}
	if ours && found.Kind == machineKind {
		user.Machine, user.Node = found.Name, found.ID
	}
	states := map[string]v1alpha1.AttachmentState{}
	for slot, drive := range guest.Disks(current) {
		states[proxmox.DiskOf(drive)] = v1alpha1.Attached
		if _, changing := pending[slot]; changing {
			states[proxmox.DiskOf(drive)] = v1alpha1.Attaching
		}
	}
	for _, drive := range guest.Disks(pending) {
		states[proxmox.DiskOf(drive)] = v1alpha1.Attaching
	}
	for disk, state := range states {
		user.State = state
		s.users[disk] = append(s.users[disk], user)
	}
	return ""
}

// readStorages needs the operator's token, since no other sees a disk whose VM is gone.
func (s *Survey) readStorages(ctx context.Context, inventory *site.Inventory) error {
	if !s.grant.Site.HasOperator() {
		return nil
	}
	for _, storage := range s.grant.Tenant.Spec.Storages {
		for _, host := range inventory.HostsWith(storage) {
			volumes, err := s.grant.Site.Operator.Volumes(ctx, host, storage)
			if err != nil {
				return err
			}
			for _, v := range volumes {
				s.stored[v.ID] = v
				if _, owned := inventory.Guests[int(v.VMID)]; owned || !s.inRange(int(v.VMID)) || proxmox.DiskOwner(v.ID) == 0 {
					continue
				}
				// Its VM may be newer than the inventory.
				if free, err := s.grant.Site.Auditor.VMIDFree(ctx, int(v.VMID)); err != nil {
					return err
				} else if free {
					s.strays[v.ID] = host
				}
			}
			if inventory.Hosts[host].Storages[storage].Shared {
				break
			}
		}
	}
	return nil
}
