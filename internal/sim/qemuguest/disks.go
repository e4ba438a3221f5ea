package qemuguest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"moorage.dev/moorage/internal/sim"
)

const rootDisk = "root.raw"

// describe returns a disk as Proxmox gives it to QEMU on a virtio-scsi-pci controller: a block node, and a device on it.
func (g *Guests) describe(disk sim.Disk, boots bool) (node, device object, err error) {
	lun, err := strconv.Atoi(strings.TrimPrefix(disk.Slot, "scsi"))
	if err != nil {
		return nil, nil, errors.New("only SCSI disks are emulated")
	}
	name := nodeName(disk.Slot)
	device = object{"driver": "scsi-hd", "id": disk.Slot, "bus": "scsihw0.0", "scsi-id": 0, "lun": lun, "drive": name, "device_id": name}
	if disk.WWN != "" {
		if device["wwn"], err = strconv.ParseUint(disk.WWN, 0, 64); err != nil {
			return nil, nil, err
		}
	}
	format, file := "raw", g.files.File
	if boots {
		format, file = "qcow2", g.rootFile
	}
	path, err := file(disk)
	return object{"driver": format, "node-name": name, "cache": object{"no-flush": true}, "file": object{"driver": "file", "filename": path}}, device, err
}

func nodeName(slot string) string { return "drive-" + slot }

// rootFile returns a boot disk's copy-on-write view of the root disk.
func (g *Guests) rootFile(disk sim.Disk) (string, error) {
	file, base := filepath.Join(g.dir, string(disk.Data)+".qcow2"), filepath.Join(g.image, rootDisk)
	if _, err := os.Stat(file); err == nil {
		return file, nil
	}
	info, err := os.Stat(base)
	if err != nil {
		return "", err
	}
	if disk.Size < info.Size() {
		return "", fmt.Errorf("the boot disk has %d bytes, and the root file system needs %d", disk.Size, info.Size())
	}
	create := exec.CommandContext(context.Background(), "qemu-img", "create", "-q", "-f", "qcow2", "-F", "raw", "-b", base, file, strconv.FormatInt(disk.Size, 10))
	if output, err := create.CombinedOutput(); err != nil {
		return "", fmt.Errorf("qemu-img: %w: %s", err, output)
	}
	return file, nil
}

// Plug hot-plugs a SCSI disk.
func (g *Guests) Plug(vmid int, disk sim.Disk) {
	g.change(vmid, "plugging "+disk.Slot, func(b *boot) error {
		node, device, err := g.describe(disk, false)
		if err != nil {
			return err
		}
		if err := b.execute("blockdev-add", node); err != nil {
			return err
		}
		b.disks[disk.Slot] = disk.Data
		return b.execute("device_add", device)
	})
}

// Unplug takes a disk away without asking the guest, and returns once QEMU has closed its file.
func (g *Guests) Unplug(vmid int, slot string) {
	g.change(vmid, "unplugging "+slot, func(b *boot) error {
		delete(b.disks, slot)
		if err := b.execute("device_del", object{"id": slot}); err != nil {
			return err
		}
		// The device lets go of its node a moment later.
		return retry(b.running, func() error { return b.execute("blockdev-del", object{"node-name": nodeName(slot)}) })
	})
}

// Grow tells the guest too, if one has the data.
func (g *Guests) Grow(data sim.DataID, size int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, b := range g.boots {
		for slot, held := range b.disks {
			if held == data && b.running.Err() == nil {
				g.note("growing "+slot, b.execute("block_resize", object{"node-name": nodeName(slot), "size": size}))
				return
			}
		}
	}
	g.note("growing a disk", g.files.Grow(data, size))
}

// Copy copies a disk's file.
func (g *Guests) Copy(from, to sim.DataID, size int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.note("copying a disk", g.files.Copy(from, to, size))
}

// Free deletes a disk's file.
func (g *Guests) Free(data sim.DataID) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.note("freeing a disk", g.files.Free(data))
}

func (g *Guests) change(vmid int, what string, do func(*boot) error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if b := g.boots[vmid]; b != nil && b.running.Err() == nil {
		g.note(fmt.Sprintf("VM %d: %s", vmid, what), do(b))
	}
}

// note keeps a failure for Err, since the simulator takes none.
func (g *Guests) note(what string, err error) {
	if err != nil {
		g.err = cmp.Or(g.err, fmt.Errorf("%s: %w", what, err))
	}
}

// Err returns the first failure to do as the simulator said.
func (g *Guests) Err() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.err
}
