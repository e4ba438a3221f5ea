package qemuguest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/sandbox"
)

const rootDisk = "root.raw"

// run plays one boot, until the guest loses power.
func (g *Guests) run(ctx context.Context, machine sim.Machine, console io.Writer) error {
	if machine.UUID == "" {
		return errors.New("the VM has no SMBIOS UUID")
	}
	args := []string{
		// Emulation, since a machine may have a /dev/kvm that does not work.
		emulator, "-accel", "tcg", "-cpu", "max", "-nodefaults", "-display", "none", "-serial", "stdio",
		"-smp", strconv.Itoa(machine.Cores), "-m", strconv.Itoa(machine.MemoryMiB), "-smbios", "type=1,uuid=" + machine.UUID,
		"-qmp", "unix:" + g.QMP(machine.VMID) + ",server=on,wait=off",
		"-kernel", filepath.Join(g.image, "vmlinuz"), "-initrd", filepath.Join(g.image, "initrd"),
		// A busy machine fails the kernel's check of its timer.
		"-append", "root=LABEL=root rw console=ttyS0 no_timer_check",
		"-device", "virtio-scsi-pci,id=scsihw0",
	}
	bootSlot := slices.IndexFunc(machine.BootOrder, func(slot string) bool {
		return slices.ContainsFunc(machine.Disks, func(d sim.Disk) bool { return d.Slot == slot })
	})
	if bootSlot < 0 {
		return fmt.Errorf("no bootable device: the boot order %v names no disk", machine.BootOrder)
	}
	for _, disk := range machine.Disks {
		lun, isSCSI := strings.CutPrefix(disk.Slot, "scsi")
		if !isSCSI {
			return fmt.Errorf("%s: only SCSI disks are emulated", disk.Slot)
		}
		file, format, create := filepath.Join(g.dir, machine.UUID+"-"+disk.Slot), "raw", createData
		if disk.Slot == machine.BootOrder[bootSlot] {
			format, create = "qcow2", func(file string, disk sim.Disk) error { return g.createRoot(ctx, file, disk.Size) }
		}
		if _, err := os.Stat(file); err != nil {
			if err := create(file, disk); err != nil {
				return fmt.Errorf("%s: %w", disk.Slot, err)
			}
		}
		args = append(args,
			"-drive", fmt.Sprintf("file=%s,format=%s,if=none,id=drive-%s,cache=unsafe", file, format, disk.Slot),
			"-device", fmt.Sprintf("scsi-hd,bus=scsihw0.0,scsi-id=0,lun=%s,drive=drive-%s,id=%[2]s", lun, disk.Slot))
	}
	for i, nic := range machine.NICs {
		port, err := g.fabric.PlugTap(nic)
		if err != nil {
			return err
		}
		defer g.fabric.Unplug(port)
		args = append(args,
			"-netdev", fmt.Sprintf("tap,id=net%d,ifname=%s,script=no,downscript=no", i, port),
			"-device", fmt.Sprintf("virtio-net-pci,netdev=net%d,mac=%s", i, nic.MAC))
	}
	return g.fabric.Network().Run(ctx, sandbox.Command{Args: args, Output: console})
}

// createRoot makes a copy-on-write view of the root disk.
func (g *Guests) createRoot(ctx context.Context, file string, size int64) error {
	base := filepath.Join(g.image, rootDisk)
	info, err := os.Stat(base)
	if err != nil {
		return err
	}
	if size < info.Size() {
		return fmt.Errorf("the boot disk has %d bytes, and the root file system needs %d", size, info.Size())
	}
	create := exec.CommandContext(ctx, "qemu-img", "create", "-q", "-f", "qcow2", "-F", "raw", "-b", base, file, strconv.FormatInt(size, 10))
	if output, err := create.CombinedOutput(); err != nil {
		return fmt.Errorf("qemu-img: %w: %s", err, output)
	}
	return nil
}

func createData(file string, disk sim.Disk) error {
	if err := os.WriteFile(file, disk.Content, 0o600); err != nil {
		return err
	}
	return os.Truncate(file, disk.Size)
}
