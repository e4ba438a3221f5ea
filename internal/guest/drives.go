package guest

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

const (
	// UnknownDiskReason says that a VM has a disk that Moorage did not add.
	UnknownDiskReason = "UnknownDisk"
	// lastVolumeSlot is the one below the seed's.
	lastVolumeSlot = 29
	// attachAttempts is how many slots one Attach tries. A failed hot plug can spoil a slot until the VM restarts.
	attachAttempts = 2
	fencePrefix    = "moorage-fence/1 "
)

// Volume is a holder's disk, as a worker has it.
type Volume struct {
	Disk, WWN string
	// Options are further drive properties.
	Options map[string]string
}

func (v Volume) drive() (string, error) {
	// The worker's backup would restore a volume as a second disk with the same WWN.
	drive := new(proxmox.PropertyString).Set("", v.Disk).Set("wwn", v.WWN).Set("backup", "0")
	for _, key := range slices.Sorted(maps.Keys(v.Options)) {
		drive.Set(key, v.Options[key])
	}
	return drive.Build()
}

// Drives is a worker's configuration as last read. Each change carries its digest, and is read back.
type Drives struct {
	guest            *Guest
	current, pending proxmox.Config
}

// Drives reads a worker. It returns nil, and no error, only if the worker is proven gone.
func (g *Guest) Drives(ctx context.Context) (*Drives, error) {
	current, pending, err := g.API.Pending(ctx, g.vm())
	if err != nil {
		// That explains the failure, or follows a migration.
		if state, err := g.Observe(ctx); err != nil || state != Ours {
			return nil, err
		}
		if current, pending, err = g.API.Pending(ctx, g.vm()); err != nil {
			return nil, err
		}
	}
	if state, err := g.judge(current); state != Ours {
		return nil, err
	}
	return &Drives{guest: g, current: current, pending: pending}, nil
}

// Disks returns the drives that the worker has or is about to get.
func (d *Drives) Disks() []string {
	return slices.Concat(slices.Collect(maps.Values(Disks(d.current))), slices.Collect(maps.Values(Disks(d.pending))))
}

// Unlocked says why the worker cannot be changed now.
func (d *Drives) Unlocked() error { return d.guest.unlocked(d.current) }

// Unprotected says why no disk can be taken from the worker.
func (d *Drives) Unprotected() error {
	if d.current["protection"] == "1" {
		return condition.Blocked("Protected", "VM %d is protected, so no disk can be detached from it; run `qm set %[1]d --protection 0` on %s", d.guest.Stamp.VMID, d.guest.Host).Polled()
	}
	return nil
}

// Slot returns a key that has the volume in the current or pending configuration, or nothing. A drive with the
// volume's WWN and another disk is an error: the data is then there, and no longer with the holder.
func (d *Drives) Slot(v Volume) (string, error) {
	var slot string
	for _, config := range []proxmox.Config{d.pending, d.current} {
		for _, key := range slices.Sorted(maps.Keys(config)) {
			switch disk := proxmox.DiskOf(config[key]); {
			case !driveKey.MatchString(key):
			case disk == v.Disk:
				slot = key
			case proxmox.ParseProperties(config[key])["wwn"] == v.WWN:
				return "", condition.Blocked("DiskMoved", "%s of VM %d is this volume, but on disk %s and not %s, as after \"move disk\"; set its machine's autoStart to false, stop the VM, and reassign that disk to VM %d as its scsi0",
					key, d.guest.Stamp.VMID, disk, v.Disk, proxmox.DiskOwner(v.Disk)).Polled()
			}
		}
	}
	return slot, nil
}

func (d *Drives) set(ctx context.Context, key, value string) error {
	return d.guest.set(ctx, "", d.current, proxmox.Config{key: value})
}

func (d *Drives) reread(ctx context.Context) error {
	now, err := d.guest.Drives(ctx)
	if err != nil {
		return err
	}
	if now == nil {
		return d.guest.vanished()
	}
	*d = *now
	return nil
}

// Attach returns nil once the worker has the volume, with nothing pending. A failure that Proxmox reports leaves no entry.
func (d *Drives) Attach(ctx context.Context, v Volume) error {
	drive, err := v.drive()
	if err != nil {
		return err
	}
	var tried []string
	var failure error
	for {
		slot, err := d.Slot(v)
		if err != nil {
			return err
		}
		if _, pending := d.pending[slot]; slot != "" && !pending && proxmox.ParseProperties(d.current[slot])["wwn"] == v.WWN {
			return nil
		}
		if slot == "" && failure != nil {
			return failure
		}
		if err := d.Detach(ctx, v); err != nil {
			return err
		}
		if len(tried) == attachAttempts {
			return cmp.Or[error](failure, condition.Blocked("HotplugFailed", "VM %d takes no disk while it runs; add disk to its hotplug option", d.guest.Stamp.VMID).Polled())
		}
		if slot = d.freeSlot(tried); slot == "" {
			return cmp.Or(failure, fmt.Errorf("VM %d has no free SCSI slot; remove a disk that Moorage did not add", d.guest.Stamp.VMID))
		}
		tried = append(tried, slot)
		if failure = d.set(ctx, slot, drive); failure != nil && !proxmox.Is(failure, proxmox.Other) {
			return failure
		}
		if err := d.reread(ctx); err != nil {
			return err
		}
	}
}

func (d *Drives) freeSlot(except []string) string {
	for i := 1; i <= lastVolumeSlot; i++ {
		slot := "scsi" + strconv.Itoa(i)
		if _, pending := d.pending[slot]; !pending && d.current[slot] == "" && !slices.Contains(except, slot) {
			return slot
		}
	}
	return ""
}

// Detach returns nil once the current and the pending configuration both lack the volume.
func (d *Drives) Detach(ctx context.Context, v Volume) error {
	ctx = site.Releasing(ctx)
	var tried []string
	for {
		slot, err := d.Slot(v)
		if err != nil || slot == "" {
			return err
		}
		if slices.Contains(tried, slot) {
			return condition.Blocked("DetachPending", "VM %d keeps %s until it stops; add disk to its hotplug option, or stop it", d.guest.Stamp.VMID, slot).Polled()
		}
		tried = append(tried, slot)
		verb := "delete"
		if proxmox.DiskOf(d.current[slot]) != v.Disk {
			verb = "revert"
		}
		if err := d.set(ctx, verb, slot); err != nil {
			return err
		}
		if err := d.reread(ctx); err != nil {
			return err
		}
	}
}

// Fence changes the digest, so that an attach whose answer never came can no longer take effect.
func (d *Drives) Fence(ctx context.Context) error {
	return d.set(ctx, "description", withLine(d.current["description"], fencePrefix, fencePrefix+rand.Text()))
}

// Grow enlarges an attached volume.
func (d *Drives) Grow(ctx context.Context, v Volume, bytes int64) error {
	g := d.guest
	slot, err := d.Slot(v)
	switch {
	case err != nil:
		return err
	case slot == "":
		return d.lacks(v)
	case proxmox.DiskSize(d.current[slot]) >= bytes:
		return nil
	}
	return g.run(ctx, proxmox.DiskStorage(v.Disk), func() error { return g.API.Resize(ctx, g.vm(), slot, bytes>>20, d.current["digest"]) })
}

func (d *Drives) lacks(v Volume) error {
	return fmt.Errorf("VM %d no longer has disk %s; delete the pod that uses it, to have it attached again", d.guest.Stamp.VMID, v.Disk)
}
