package nsguest

import (
	"errors"

	"moorage.dev/moorage/internal/sim"
)

var _ sim.DiskHypervisor = (*Guests)(nil)

// PowerOn boots a guest in the background, resetting it if it is running.
func (g *Guests) PowerOn(machine sim.Machine) {
	g.PowerOff(machine.VMID)
	g.change("Making a guest's devices", func() error {
		d, err := newDevices(g.dir)
		if err == nil {
			g.devices[machine.VMID] = d
		}
		return err
	})
	for _, disk := range machine.Disks {
		g.Plug(machine.VMID, disk)
	}
	g.Guests.PowerOn(machine)
}

// PowerOff cuts a guest's power. What it has not written to its volumes by then is lost.
func (g *Guests) PowerOff(vmid int) {
	g.Guests.PowerOff(vmid)
	g.changeDevices("Removing a guest's devices", vmid, func(d *devices) error {
		delete(g.devices, vmid)
		return d.remove()
	})
}

// Plug shows a guest a disk that has a WWN. The others are its boot disk and its seed, which it gets otherwise.
func (g *Guests) Plug(vmid int, disk sim.Disk) {
	if disk.WWN == "" {
		return
	}
	g.changeDevices("Plugging a disk", vmid, func(d *devices) error {
		file, err := g.files.File(disk)
		if err != nil {
			return err
		}
		return d.plug(disk, file)
	})
}

// Unplug takes a disk away without asking the guest.
func (g *Guests) Unplug(vmid int, slot string) {
	g.changeDevices("Unplugging a disk", vmid, func(d *devices) error { return d.unplug(slot) })
}

// Grow shows at once in a guest that has the data.
func (g *Guests) Grow(data sim.DataID, size int64) {
	g.change("Growing a disk", func() error {
		err := g.files.Grow(data, size)
		for _, d := range g.devices {
			err = errors.Join(err, d.grow(data))
		}
		return err
	})
}

// Copy copies a disk's file.
func (g *Guests) Copy(from, to sim.DataID, size int64) {
	g.change("Copying a disk", func() error { return g.files.Copy(from, to, size) })
}

// Free deletes a disk's file.
func (g *Guests) Free(data sim.DataID) {
	g.change("Freeing a disk", func() error { return g.files.Free(data) })
}

// change logs a failure, since the simulator takes none.
func (g *Guests) change(what string, do func() error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.devices == nil {
		return
	}
	if err := do(); err != nil {
		g.log.Error(err, what)
	}
}

func (g *Guests) changeDevices(what string, vmid int, do func(*devices) error) {
	g.change(what, func() error {
		if d := g.devices[vmid]; d != nil {
			return do(d)
		}
		return nil
	})
}

func (g *Guests) devicesDir(vmid int) (string, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if d := g.devices[vmid]; d != nil {
		return d.dir, nil
	}
	return "", errors.New("the VM has no devices")
}
