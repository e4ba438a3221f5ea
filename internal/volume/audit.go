package volume

import (
	"context"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/proxmox"
)

// ownDisksAnnotation lists, on a ProxmoxMachine, the slots of the disks that its VM was first started with.
const ownDisksAnnotation = "moorage.dev/own-disks"

// NoteOwnDisks names the slots whose disks may be destroyed with a machine's VM.
func NoteOwnDisks(machine *v1alpha1.ProxmoxMachine, slots []string) {
	metav1.SetMetaDataAnnotation(&machine.ObjectMeta, ownDisksAnnotation, strings.Join(slots, ","))
}

// Audit compares a worker's disks with the ledger. The configuration must be read before the ledger: an attachment
// is saved ahead of the disk, so one that the later read lacks is not merely new.
type Audit struct {
	Client    client.Client
	APIReader client.Reader
	Machine   *v1alpha1.ProxmoxMachine
	Guest     *guest.Guest
}

// BeforeStart removes the volumes that the ledger does not give to the worker, as after a rollback of its
// configuration. That deletes no data. Before the first start it also notes which disks are the worker's own.
func (a Audit) BeforeStart(ctx context.Context, config proxmox.Config) error {
	volumes, err := a.volumes(ctx, config)
	if err != nil {
		return err
	}
	var stale, own []string
	disks := guest.Disks(config)
	for _, slot := range slices.Sorted(maps.Keys(disks)) {
		disk := proxmox.DiskOf(disks[slot])
		v, inLedger := volumes[disk]
		switch {
		case proxmox.DiskOwner(disk) == a.Guest.Stamp.VMID:
			own = append(own, slot)
		case inLedger && AttachmentOf(v) != nil && AttachmentOf(v).Node == a.Machine.Spec.ID:
		case inLedger, isVolume(disks[slot]) && !a.holderExists(ctx, disk):
			stale = append(stale, slot)
		}
	}
	if stale != nil {
		vm := proxmox.VM{Host: a.Guest.Host, ID: a.Guest.Stamp.VMID}
		if err := a.Guest.API.Set(ctx, vm, proxmox.Config{"delete": strings.Join(stale, ","), "digest": config["digest"]}); err != nil {
			return err
		}
	}
	if _, noted := a.Machine.Annotations[ownDisksAnnotation]; noted || a.Machine.Spec.ProviderID != "" {
		return nil
	}
	return condition.Record(ctx, a.Client, a.Machine, func() { NoteOwnDisks(a.Machine, own) })
}

// holderExists keeps the attachment of a volume whose entry was lost, which is all that says who has it.
func (a Audit) holderExists(ctx context.Context, disk string) bool {
	free, err := a.Guest.API.VMIDFree(ctx, proxmox.DiskOwner(disk))
	return err != nil || !free
}

// BeforeDestroy refuses while the worker has a disk that Moorage did not add, since that may hold someone's data.
func (a Audit) BeforeDestroy(ctx context.Context, config proxmox.Config) error {
	volumes, err := a.volumes(ctx, config)
	if err != nil {
		return err
	}
	noted, wasStarted := a.Machine.Annotations[ownDisksAnnotation]
	var unknown []string
	for slot, drive := range guest.Disks(config) {
		disk := proxmox.DiskOf(drive)
		_, inLedger := volumes[disk]
		var known bool
		switch {
		case proxmox.DiskOwner(disk) != a.Guest.Stamp.VMID && (inLedger || isVolume(drive)):
			known = true // A holder's disk survives.
		case isVolume(drive), strings.HasPrefix(slot, "unused"):
		default:
			known = !wasStarted || slices.Contains(strings.Split(noted, ","), slot)
		}
		if !known {
			unknown = append(unknown, slot+" ("+disk+")")
		}
	}
	if unknown == nil {
		return nil
	}
	return condition.Blocked(guest.UnknownDiskReason, "VM %d has disks that Moorage did not add, as after a restore or \"move disk\", so it is not destroyed: %s; give them to another VM, or remove them",
		a.Guest.Stamp.VMID, condition.List(unknown)).Polled()
}

// volumes returns the tenant's entries by disk. A worker with no disks but its own costs no listing.
func (a Audit) volumes(ctx context.Context, config proxmox.Config) (map[string]Entry, error) {
	borrowed := func(drive string) bool { return proxmox.DiskOwner(proxmox.DiskOf(drive)) != a.Guest.Stamp.VMID }
	if !slices.ContainsFunc(slices.Collect(maps.Values(guest.Disks(config))), borrowed) {
		return nil, nil
	}
	entries, err := List(ctx, a.APIReader, client.InNamespace(a.Machine.Namespace))
	byDisk := map[string]Entry{}
	for _, e := range entries {
		if e.Ledger().Made() {
			byDisk[e.Ledger().Holder.Disk] = e
		}
	}
	return byDisk, err
}
