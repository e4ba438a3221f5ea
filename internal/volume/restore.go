package volume

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/stamp"
	"moorage.dev/moorage/internal/tenant"
)

// Restored is a volume in a VM that was restored from the backup of a worker or a holder.
type Restored struct {
	Slot string
	// Was is the handle that it had, and Claim its claim. A worker's notes may lack them.
	Was, Claim string
	// Entry, once created, has the disk copied. It is retained and no cluster's, and has the same name each time.
	Entry *v1alpha1.ProxmoxVolume
}

// FindRestored lists the volumes in a restored VM. It changes nothing.
func FindRestored(ctx context.Context, grant *tenant.Grant, vmid int) ([]Restored, error) {
	_, config, err := readRestored(ctx, grant, vmid)
	if err != nil {
		return nil, err
	}
	var found []Restored
	disks, holding := guest.Disks(config), guest.HoldingIn(config, vmid)
	for _, slot := range slices.Sorted(maps.Keys(disks)) {
		disk, properties := proxmox.DiskOf(disks[slot]), proxmox.ParseProperties(disks[slot])
		r, options := Restored{Slot: slot}, v1alpha1.DriveOptions{Cache: properties["cache"], Discard: properties["discard"] == "on", SSD: properties["ssd"] == "1"}
		switch {
		case proxmox.DiskOwner(disk) != vmid:
			continue
		case disk == holding.Disk && holding.Record != "":
			noted := parseRecord(holding.Record)
			r.Was, r.Claim, options = config["name"], noted.Claim, noted.Options
		case isVolume(disks[slot]):
			name, claim, _ := strings.Cut(guest.BackupLabel(config, slot), " ")
			if WWN(&v1alpha1.ProxmoxVolume{ObjectMeta: metav1.ObjectMeta{Namespace: grant.Tenant.Name, Name: name}}) == properties["wwn"] {
				r.Was, r.Claim = name, claim
			}
		default:
			continue
		}
		bytes, err := proxmox.ParseSize(properties["size"])
		if err != nil {
			return nil, fmt.Errorf("%s of VM %d does not say its size; run `qm disk rescan --vmid %[2]d`", slot, vmid)
		}
		// Each restore gives a VM a new generation id.
		sum := sha256.Sum256([]byte(config["vmgenid"] + "/" + disk))
		r.Entry = &v1alpha1.ProxmoxVolume{
			ObjectMeta: metav1.ObjectMeta{Namespace: grant.Tenant.Name, Name: fmt.Sprintf("vol-%x", sum[:16])},
			Spec: v1alpha1.ProxmoxVolumeSpec{
				LedgerSpec: v1alpha1.LedgerSpec{Claim: r.Claim, Retain: true, Storage: proxmox.DiskStorage(disk), SizeBytes: bytes},
				Options:    options, ImportFrom: disk,
			},
		}
		found = append(found, r)
	}
	if found == nil {
		return nil, fmt.Errorf("VM %d has no volume, so none was in that backup; a volume is in its worker's backups while attached and otherwise in its holder's, if the tenant has backUpVolumes", vmid)
	}
	return found, nil
}

// readRestored reads a stopped copy of one of the tenant's guests, with the tenant's token.
func readRestored(ctx context.Context, grant *tenant.Grant, vmid int) (proxmox.VM, proxmox.Config, error) {
	refuse := func(format string, args ...any) (proxmox.VM, proxmox.Config, error) {
		return proxmox.VM{}, nil, condition.Blocked(NoSourceReason, "VM %d %s", vmid, fmt.Sprintf(format, args...)).Polled()
	}
	inventory, err := grant.Site.InventoryWithin(ctx, site.Fresh)
	if err != nil {
		return proxmox.VM{}, nil, err
	}
	listed, found := inventory.Guests[vmid]
	pool, vm := grant.Tenant.Spec.Pool, proxmox.VM{Host: listed.Host, ID: vmid}
	switch {
	case !found || listed.Container:
		return refuse("does not exist; restore the backup with: qmrestore ARCHIVE %d --pool %s", vmid, pool)
	case listed.Pool != pool:
		return refuse("is not in the pool of tenant %s; if it is that tenant's, run: %s", grant.Tenant.Name,
			site.MoveToPoolCommand(pool, vmid))
	}
	config, err := grant.API.Config(ctx, vm)
	if err != nil {
		return vm, nil, err
	}
	running, err := grant.API.Running(ctx, vm)
	if err != nil {
		return vm, nil, err
	}
	live, stamped := stamp.Find(config["description"], vmid)
	switch {
	case config["lock"] != "":
		return refuse("is locked (%s); wait for its task to end", config["lock"])
	case stamped && live.Installation == grant.Site.Object.Spec.InstallationID:
		return refuse("bears the stamp of %s %s, so it may be in use; restore the backup under a VMID of its own", live.Kind, live.Name)
	case !strings.Contains(config["description"], " namespace="+grant.Tenant.Name+" name="):
		return refuse("is no copy of a worker or holder of tenant %s, going by its notes", grant.Tenant.Name)
	case running:
		return refuse("is running, so a copy of its disk would be of no one instant; stop it")
	}
	return vm, config, nil
}

// importDisk makes the holder with a copy of a restored disk. The restored VM is the operator's, and stays as it is.
func (p *pass) importDisk(ctx context.Context, disk string, vmidLost bool) error {
	vm, config, err := readRestored(ctx, p.grant, proxmox.DiskOwner(disk))
	if err != nil {
		return err
	}
	var bytes int64
	for _, drive := range guest.Disks(config) {
		if proxmox.DiskOf(drive) == disk {
			bytes = proxmox.DiskSize(drive)
		}
	}
	if bytes == 0 {
		return condition.Blocked(NoSourceReason, "VM %d has no drive with disk %s and its size; delete this volume, and run `moorage volumes restore` again", vm.ID, disk).Polled()
	}
	host, err := p.chooseHost([]string{vm.Host})
	if err != nil {
		return err
	}
	if err := p.reserve(ctx, RoundUp(max(bytes, p.spec().SizeBytes))); err != nil {
		return err
	}
	h, err := p.place(ctx, host, vmidLost)
	if err != nil {
		return err
	}
	if err := h.Import(ctx, disk); err != nil {
		return err
	}
	return p.rest(ctx, h)
}
