package site

import (
	"maps"
	"slices"
	"time"

	"moorage.dev/moorage/internal/proxmox"
)

// Inventory is one listing of a site. It lags, so it may prompt a closer look but never decides a deletion.
// It is shared, and must not be changed.
type Inventory struct {
	// Taken is when the listing was asked for.
	Taken  time.Time
	Hosts  map[string]Host
	Guests map[int]Guest
	Pools  map[string]bool
}

// Host is one Proxmox node.
type Host struct {
	Online      bool
	CPUs        int
	MemoryBytes int64
	Storages    map[string]Storage
}

// Storage is a storage as one host sees it.
type Storage struct {
	Plugin                     string
	Shared, Active, HoldsDisks bool
	HoldsContainers            bool
	FreeBytes, CapacityBytes   int64
}

// Usable reports whether a VM's disk can be put here now.
func (s Storage) Usable() bool { return s.Active && s.HoldsDisks }

// Thick reports whether every disk takes its full size at once. Such a storage has no linked clones.
func (s Storage) Thick() bool { return s.Plugin == "lvm" }

// LinksClones reports whether a clone here can share its template's disk.
func (s Storage) LinksClones() bool {
	return s.HoldsFiles() || slices.Contains([]string{"lvmthin", "zfspool", "zfs", "rbd", "btrfs"}, s.Plugin)
}

// CopiesSnapshots reports whether a raw disk here can be copied from a snapshot, and so at one instant while in use.
func (s Storage) CopiesSnapshots() bool { return s.Plugin == "lvmthin" || s.Plugin == "rbd" }

// HoldsFiles reports whether disks here are files, and so may be qcow2.
func (s Storage) HoldsFiles() bool {
	return slices.Contains([]string{"dir", "nfs", "cifs", "glusterfs"}, s.Plugin)
}

// Guest is a VM, a template or a container.
type Guest struct {
	Host, Pool, Name             string
	Tags                         proxmox.Text
	Container, Template, Running bool
	Cores                        int
	MemoryBytes                  int64
	// BootDiskBytes is 0 until the statistics have it.
	BootDiskBytes int64
}

// NewInventory sorts a listing by kind.
func NewInventory(taken time.Time, resources []proxmox.Resource) *Inventory {
	inventory := &Inventory{Taken: taken, Hosts: map[string]Host{}, Guests: map[int]Guest{}, Pools: map[string]bool{}}
	for _, r := range resources {
		if r.Type == "node" {
			inventory.Hosts[r.Host] = Host{Online: r.Status == "online", CPUs: int(r.CPUs), MemoryBytes: int64(r.Memory), Storages: map[string]Storage{}}
		}
	}
	for _, r := range resources {
		switch r.Type {
		case "pool":
			inventory.Pools[string(r.Pool)] = true
		case "qemu", "lxc":
			inventory.Guests[int(r.VMID)] = Guest{
				Host: r.Host, Pool: string(r.Pool), Name: string(r.Name), Tags: r.Tags,
				Container: r.Type == "lxc", Template: r.Template == 1, Running: r.Status == "running",
				Cores: int(r.CPUs), MemoryBytes: int64(r.Memory), BootDiskBytes: int64(r.Capacity),
			}
		case "storage":
			if host, ok := inventory.Hosts[r.Host]; ok {
				host.Storages[r.Storage] = Storage{
					Plugin: r.Plugin, Shared: r.Shared == 1, Active: r.Status == "available",
					HoldsDisks: slices.Contains(r.Content.List(), "images"), FreeBytes: int64(r.Capacity - r.Used), CapacityBytes: int64(r.Capacity),
					HoldsContainers: slices.Contains(r.Content.List(), "rootdir"),
				}
			}
		}
	}
	return inventory
}

// HostNames returns the hosts in order.
func (i *Inventory) HostNames() []string { return slices.Sorted(maps.Keys(i.Hosts)) }

// HostsWith returns the online hosts that can put a disk on a storage.
func (i *Inventory) HostsWith(storage string) []string {
	return slices.DeleteFunc(i.HostNames(), func(name string) bool {
		return !i.Hosts[name].Online || !i.Hosts[name].Storages[storage].Usable()
	})
}

// DiskStorages returns the storages that some host can put a disk on.
func (i *Inventory) DiskStorages() []string {
	found := map[string]bool{}
	for _, host := range i.Hosts {
		for id, storage := range host.Storages {
			if storage.Usable() {
				found[id] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// knows reports whether a host is in the cluster, or has left guests in it.
func (i *Inventory) knows(host string) bool {
	if _, member := i.Hosts[host]; member {
		return true
	}
	for _, g := range i.Guests {
		if g.Host == host {
			return true
		}
	}
	return false
}

// OfflineHostOf names a guest's host if that is offline.
func (i *Inventory) OfflineHostOf(vmid int) string {
	if host := i.Guests[vmid].Host; !i.Hosts[host].Online {
		return host
	}
	return ""
}

// InPlace reports whether a guest is in a pool and on a host, and that host is online.
func (i *Inventory) InPlace(vmid int, host, pool string) bool {
	listed := i.Guests[vmid]
	return listed.Host == host && listed.Pool == pool && i.Hosts[host].Online
}
