package schedule

import (
	"fmt"
	"maps"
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
		if !Allows(list.Hosts, h.Name) {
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

func hasStorages(h Host, r Request) *Rejection {
	for _, id := range slices.Sorted(maps.Keys(r.DiskBytes)) {
		if _, present := h.Storages[id]; !present {
			return &Rejection{Cause: "has no usable storage " + id, Fix: "enable it there or choose another storage"}
		}
	}
	return nil
}

func storageRoom(percent int) filter {
	return func(h Host, r Request) *Rejection {
		for _, id := range slices.Sorted(maps.Keys(r.DiskBytes)) {
			if numbers := h.Storages[id].lacks(r.DiskBytes[id], percent); numbers != "" {
				return &Rejection{
					Cause:   fmt.Sprintf("has no room for %s on storage %s", size(r.DiskBytes[id]), id),
					Numbers: numbers,
					Fix:     "free some space or ask for a smaller disk",
				}
			}
		}
		return nil
	}
}

// lacks gives the figures of a storage that has no room for a disk, and otherwise nothing.
func (s Storage) lacks(bytes int64, percent int) string {
	if !s.Thin && (percent == 0 || percent > 100) {
		percent = 100
	}
	// A storage whose statistics have yet to come has no figures at all.
	if full := s.CapacityBytes > 0 && s.FreeBytes <= 0; full || !s.Thin && s.FreeBytes < bytes {
		return size(max(s.FreeBytes, 0)) + " free"
	}
	if limit := share(s.CapacityBytes, percent); limit > 0 && bytes > limit-s.PromisedBytes {
		return fmt.Sprintf("%s of %s promised", size(s.PromisedBytes), size(limit))
	}
	return ""
}

func share(total int64, percent int) int64 {
	return total/100*int64(percent) + total%100*int64(percent)/100
}

func memoryRoom(percent int) filter {
	return func(h Host, r Request) *Rejection {
		limit := share(h.MemoryBytes, percent)
		free := limit - h.committedMemory()
		if r.MemoryBytes <= free {
			return nil
		}
		numbers := fmt.Sprintf("%s of %s left", size(free), size(limit))
		if free < 0 {
			numbers = fmt.Sprintf("guests hold %s more than its %s", size(-free), size(limit))
		}
		return &Rejection{
			Cause:   fmt.Sprintf("has no room for %s of memory", size(r.MemoryBytes)),
			Numbers: numbers,
			Fix:     "remove or shrink a guest, running or not, ask for less memory, or raise the site's overcommit",
		}
	}
}

func cpuRoom(percent int) filter {
	return func(h Host, r Request) *Rejection {
		limit, taken := h.CPUs*percent/100, h.committedCores()
		if percent == 0 || taken+r.Cores <= limit {
			return nil
		}
		return &Rejection{
			Cause:   fmt.Sprintf("has no room for %d cores", r.Cores),
			Numbers: fmt.Sprintf("%d of %d promised", taken, limit),
			Fix:     "remove or shrink a guest, ask for fewer cores, or raise the site's overcommit",
		}
	}
}

func freeDevices(h Host, r Request) *Rejection {
	if len(r.Devices) == 0 {
		return nil
	}
	used := map[string]int{}
	for _, guest := range h.Guests {
		for _, mapping := range guest.Devices {
			used[mapping]++
		}
	}
	asked := map[string]int{}
	for _, mapping := range r.Devices {
		switch asked[mapping]++; {
		case h.Devices[mapping] == 0:
			return &Rejection{Cause: "has no device in the mapping " + mapping, Fix: "add one to the PCI resource mapping"}
		case used[mapping]+asked[mapping] > h.Devices[mapping]:
			return &Rejection{
				Cause:   "has too few free devices in the mapping " + mapping,
				Numbers: fmt.Sprintf("%d of %d in use", used[mapping], h.Devices[mapping]),
				Fix:     "remove a guest that has one",
			}
		}
	}
	return nil
}

// enoughMemory holds whatever the overcommit: QEMU does not start with more memory than its host has.
func enoughMemory(h Host, r Request) *Rejection {
	if r.MemoryBytes <= h.MemoryBytes {
		return nil
	}
	return &Rejection{Cause: fmt.Sprintf("has less than %s of memory in all", size(r.MemoryBytes)), Numbers: "has " + size(h.MemoryBytes), Fix: "ask for less memory"}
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
