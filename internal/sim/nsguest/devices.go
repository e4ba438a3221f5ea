package nsguest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/sandbox"
)

// A kubelet sets up a loop device of its own for each raw volume, and gets any of the machine's that is free.
const loopMajor, loopDevices = 7, 256

// devices is one boot's /dev and /sys/block, as the directories dev and block. In them, loop devices pass for SCSI disks.
type devices struct {
	dir string
	// disks is by slot.
	disks map[string]pluggedDisk
}

type pluggedDisk struct {
	name string
	data sim.DataID
	loop *sandbox.Loop
}

func newDevices(parent string) (*devices, error) {
	dir, err := os.MkdirTemp(parent, "devices")
	if err != nil {
		return nil, err
	}
	d := &devices{dir: dir, disks: map[string]pluggedDisk{}}
	err = errors.Join(os.Mkdir(d.dev(""), 0o755), os.Mkdir(d.block(""), 0o755))
	for i := uint32(0); i < loopDevices && err == nil; i++ {
		name := fmt.Sprint("loop", i)
		err = errors.Join(
			unix.Mknod(d.dev(name), unix.S_IFBLK|0o600, int(unix.Mkdev(loopMajor, i))),
			os.Symlink("../devices/virtual/block/"+name, d.block(name)))
	}
	return d, err
}

func (d *devices) dev(name string) string { return filepath.Join(d.dir, "dev", name) }

func (d *devices) block(name string) string { return filepath.Join(d.dir, "block", name) }

// freeName is the first from sdb, as in Linux: a name says nothing of the slot, and is soon used again.
func (d *devices) freeName() string {
	for i := 1; ; i++ {
		name := "sd" + strings.Repeat("a", i/26) + string(rune('a'+i%26))
		if _, err := os.Lstat(d.dev(name)); err != nil {
			return name
		}
	}
}

func (d *devices) plug(disk sim.Disk, file string) error {
	wwn, err := strconv.ParseUint(disk.WWN, 0, 64)
	if err != nil {
		return err
	}
	loop, err := sandbox.NewLoop(file)
	if err != nil {
		return err
	}
	name := d.freeName()
	d.disks[disk.Slot] = pluggedDisk{name: name, data: disk.Data, loop: loop}
	scsi := d.block(name + "/device")
	return errors.Join(loop.Link(d.dev(name)), os.MkdirAll(scsi, 0o755), os.WriteFile(scsi+"/wwid", fmt.Appendf(nil, "naa.%016x\n", wwn), 0o444))
}

func (d *devices) unplug(slot string) error {
	disk, ok := d.disks[slot]
	if !ok {
		return nil
	}
	delete(d.disks, slot)
	return errors.Join(os.RemoveAll(d.block(disk.name)), disk.loop.Close(), sandbox.Remove(d.dev(disk.name)))
}

func (d *devices) grow(data sim.DataID) (err error) {
	for _, disk := range d.disks {
		if disk.data == data {
			err = errors.Join(err, disk.loop.Resize())
		}
	}
	return err
}

func (d *devices) remove() (err error) {
	for _, disk := range d.disks {
		err = errors.Join(err, disk.loop.Close())
	}
	return errors.Join(err, sandbox.Remove(d.dir))
}
