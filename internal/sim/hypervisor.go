package sim

// Hypervisor is told when a VM gains or loses power, so that something can play the guest.
// Its methods are called without the simulator's lock held, in order, and must not block.
type Hypervisor interface {
	PowerOn(Machine)
	PowerOff(vmid int)
}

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

// Disk is a drive with a medium in it.
type Disk struct {
	// Slot is the config key, such as scsi0.
	Slot string
	Size int64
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
