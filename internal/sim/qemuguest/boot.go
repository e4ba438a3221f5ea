package qemuguest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/sandbox"
)

// boot is one run of QEMU.
type boot struct {
	// running ends when QEMU does, or is about to.
	running  context.Context
	powerOff context.CancelFunc
	ended    chan struct{}
	qmp      string
	// disks has the data in each slot.
	disks map[string]sim.DataID
}

func (b *boot) execute(command string, arguments object) error {
	return execute(b.running, b.qmp, command, arguments)
}

func (b *boot) stop() {
	if b != nil {
		b.powerOff()
		<-b.ended
	}
}

// start makes the disks' files before it returns, so that later events find them.
func (g *Guests) start(machine sim.Machine) (*boot, error) {
	b := &boot{ended: make(chan struct{}), qmp: g.path(machine.VMID, ".qmp"), disks: map[string]sim.DataID{}}
	for _, disk := range machine.Disks {
		b.disks[disk.Slot] = disk.Data
	}
	args, err := g.commandLine(machine, b.qmp)
	if err != nil {
		return nil, err
	}
	console, err := os.Create(g.path(machine.VMID, ".log"))
	if err != nil {
		return nil, err
	}
	b.running, b.powerOff = context.WithCancel(context.Background())
	go func() {
		defer close(b.ended)
		defer b.powerOff()
		defer func() { _ = console.Close() }()
		if err := g.run(b.running, machine.NICs, sandbox.Command{Args: args, Output: console}); err != nil && b.running.Err() == nil {
			_, _ = fmt.Fprintf(console, "boot stopped: %v\n", err)
		}
	}()
	return b, nil
}

// commandLine lacks only the NICs.
func (g *Guests) commandLine(machine sim.Machine, qmp string) ([]string, error) {
	if machine.UUID == "" {
		return nil, errors.New("the VM has no SMBIOS UUID")
	}
	args := []string{
		// Emulation, since a machine may have a /dev/kvm that does not work.
		emulator, "-accel", "tcg", "-cpu", "max", "-nodefaults", "-display", "none",
		"-serial", "stdio", "-serial", "unix:" + g.Shell(machine.VMID) + ",server=on,wait=off", "-qmp", "unix:" + qmp + ",server=on,wait=off",
		"-smp", strconv.Itoa(machine.Cores), "-m", strconv.Itoa(machine.MemoryMiB), "-smbios", "type=1,uuid=" + machine.UUID,
		"-kernel", filepath.Join(g.image, "vmlinuz"), "-initrd", filepath.Join(g.image, "initrd"),
		// A busy machine fails the kernel's check of its timer.
		"-append", "root=LABEL=root rw console=ttyS0 no_timer_check systemd.debug_shell=ttyS1",
		"-device", "virtio-scsi-pci,id=scsihw0",
	}
	root, err := machine.BootDisk()
	if err != nil {
		return nil, err
	}
	for _, disk := range machine.Disks {
		node, device, err := g.describe(disk, disk.Slot == root.Slot)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", disk.Slot, err)
		}
		args = append(args, "-blockdev", node.String(), "-device", device.String())
	}
	return args, nil
}

// run plays one boot, until the guest loses power.
func (g *Guests) run(ctx context.Context, nics []sim.NIC, qemu sandbox.Command) error {
	for i, nic := range nics {
		port, err := g.fabric.PlugTap(nic)
		if err != nil {
			return err
		}
		defer g.fabric.Unplug(port)
		qemu.Args = append(qemu.Args,
			"-netdev", fmt.Sprintf("tap,id=net%d,ifname=%s,script=no,downscript=no", i, port),
			"-device", fmt.Sprintf("virtio-net-pci,netdev=net%d,mac=%s", i, nic.MAC))
	}
	return g.fabric.Network().Run(ctx, qemu)
}
