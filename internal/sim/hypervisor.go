package sim

import (
	"fmt"
	"slices"

	"github.com/google/uuid"
)

// Hypervisor is told when a VM gains or loses power, so that something can play the guest.
// Its methods are called without the simulator's lock held, in order, and must neither block nor change
// the simulator. A live migration is no event: the guest runs on.
type Hypervisor interface {
	PowerOn(Machine)
	PowerOff(vmid int)
}

// DiskHypervisor is a Hypervisor that keeps the data of disks. The call or task behind an event does not
// end before the method returns. It may hear of data that no guest has had yet, and can ignore that:
// Disk.Content gives the first bytes of data when a guest gets it.
type DiskHypervisor interface {
	Hypervisor
	// Plug and Unplug change the disks of a running guest. PowerOff takes them all without an Unplug.
	Plug(vmid int, disk Disk)
	Unplug(vmid int, slot string)
	Grow(data DataID, size int64)
	// Copy gives to the bytes of from, padded to size. It stands for a clone, an import and a snapshot,
	// which is data of its own, and for a rollback, where to exists already.
	Copy(from, to DataID, size int64)
	Free(data DataID)
}

// DataID identifies the data of a volume or of a snapshot. It stays the same when the volume is renamed
// or migrated, is never used again, and is safe as a file name.
type DataID string

func newDataID() DataID { return DataID(uuid.NewString()) }

// Machine is the hardware that a guest sees when it is powered on.
type Machine struct {
	VMID int
	Host string
	// UUID is the SMBIOS system UUID.
	UUID string
	// CPUType is the emulated model: Proxmox's default, kvm64, unless the config names another.
	CPUType string
	// Cores counts the cores of all sockets.
	Cores     int
	MemoryMiB int
	// Agent tells whether Proxmox expects a guest agent.
	Agent bool
	// BootOrder lists the slots that the firmware tries, such as scsi0 and net0.
	BootOrder []string
	// Disks and NICs are in slot order.
	Disks []Disk
	NICs  []NIC
}

// BootDisk is the first disk in the boot order.
func (m Machine) BootDisk() (Disk, error) {
	for _, slot := range m.BootOrder {
		if i := slices.IndexFunc(m.Disks, func(d Disk) bool { return d.Slot == slot }); i >= 0 {
			return m.Disks[i], nil
		}
	}
	return Disk{}, fmt.Errorf("no bootable device: the boot order %v names no disk", m.BootOrder)
}

// Disk is a drive with a medium in it.
type Disk struct {
	// Slot is the config key, such as scsi0.
	Slot string
	Size int64
	// WWN is the drive's wwn option, such as 0x6000000000000500, if it has one.
	WWN  string
	Data DataID
	// Content is the start of the virtual disk, whatever the file format: all of a disk of at most
	// 8 MiB, else its first MiB. It is the receiver's own copy.
	Content []byte
}

// NIC is a network device. VLAN is 0 when it is untagged.
type NIC struct {
	MAC    string
	Bridge string
	VLAN   int
}

// tellDisks queues an event, which must not read the simulator's state.
func (s *Server) tellDisks(event func(DiskHypervisor)) {
	if h, ok := s.hypervisor.(DiskHypervisor); ok {
		s.events = append(s.events, func() { event(h) })
	}
}

// tell queues an event and delivers it.
func (s *Server) tell(event func(Hypervisor)) {
	if s.hypervisor != nil {
		s.events = append(s.events, func() { event(s.hypervisor) })
		s.deliver()
	}
}

// deliver returns once the hypervisor has heard all that was queued. It lets go of mu meanwhile.
func (s *Server) deliver() {
	if len(s.events) == 0 {
		return
	}
	s.unlocked(s.delivering.Lock)
	defer s.delivering.Unlock()
	for len(s.events) > 0 {
		s.unlocked(s.events[0])
		s.events = s.events[1:]
	}
}
