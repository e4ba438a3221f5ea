package schedule

import (
	"fmt"
	"slices"
)

// A filter says why a host cannot take a request, or returns nil.
type filter func(Host, Request) *Rejection

func online(h Host, _ Request) *Rejection {
	if h.Online {
		return nil
	}
	return &Rejection{Cause: "is offline", Fix: "bring it back"}
}

func listed(h Host, r Request) *Rejection {
	for _, list := range r.HostLists {
		if len(list.Hosts) > 0 && !slices.Contains(list.Hosts, h.Name) {
			return &Rejection{Cause: fmt.Sprintf("is not among the %s's hosts", list.Owner), Fix: "add it to that list"}
		}
	}
	return nil
}

func fit(h Host, _ Request) *Rejection {
	if h.Unfit == "" {
		return nil
	}
	return &Rejection{Cause: h.Unfit}
}

func storageRoom(h Host, r Request) *Rejection {
	storage, present := h.Storages[r.Storage]
	switch {
	case r.Storage == "":
		return nil
	case !present:
		return &Rejection{Cause: "has no usable storage " + r.Storage, Fix: "enable it there or choose another storage"}
	case storage.FreeBytes < r.DiskBytes:
		return &Rejection{
			Cause:   fmt.Sprintf("has no room for %s on storage %s", size(r.DiskBytes), r.Storage),
			Numbers: size(storage.FreeBytes) + " free",
			Fix:     "free some space or ask for a smaller disk",
		}
	}
	return nil
}

func memoryRoom(h Host, r Request) *Rejection {
	free := h.MemoryBytes - h.committedMemory()
	if r.MemoryBytes <= free {
		return nil
	}
	numbers := fmt.Sprintf("%s of %s left", size(free), size(h.MemoryBytes))
	if free < 0 {
		numbers = fmt.Sprintf("guests hold %s more than its %s", size(-free), size(h.MemoryBytes))
	}
	return &Rejection{
		Cause:   fmt.Sprintf("has no room for %s of memory", size(r.MemoryBytes)),
		Numbers: numbers,
		Fix:     "remove or shrink a guest, running or not, or ask for less memory",
	}
}

// enoughCPUs lets guests share CPUs, but Proxmox will not start one that has more cores than its host.
func enoughCPUs(h Host, r Request) *Rejection {
	if r.Cores <= h.CPUs {
		return nil
	}
	return &Rejection{
		Cause:   fmt.Sprintf("has too few CPUs for %d cores", r.Cores),
		Numbers: fmt.Sprintf("has %d", h.CPUs),
		Fix:     "ask for fewer cores",
	}
}
