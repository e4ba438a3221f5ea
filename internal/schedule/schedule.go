// Package schedule picks a guest's host and id. It decides over a snapshot, and its caller acts.
package schedule

import (
	"cmp"
	"slices"
)

// Host is a Proxmox node as the snapshot shows it.
type Host struct {
	Name        string
	Online      bool
	CPUs        int
	MemoryBytes int64
	// Storages lists only those that the guest could use here.
	Storages map[string]Storage
	// Devices counts the PCI devices of each resource mapping.
	Devices map[string]int
	// Guests lists each guest once, including those placed here that Proxmox does not show yet.
	Guests []Guest
	// Unfit, if set, is the caller's own reason why the host will not do, such as "has no bridge vmbr1".
	Unfit string
}

// Storage is a storage as one host sees it.
type Storage struct {
	FreeBytes, CapacityBytes int64
	// PromisedBytes sums the sizes of its disks, including those that are yet to be made.
	PromisedBytes int64
	// Thin says that a disk takes space only as it is written.
	Thin bool
}

// Guest is a VM, container or template, whoever made it and whether or not it runs.
type Guest struct {
	VMID        int
	Cores       int
	MemoryBytes int64
	Template    bool
	Group       string
	// Devices has a resource mapping once for each device.
	Devices []string
}

// Request is what a new guest needs.
type Request struct {
	Cores       int
	MemoryBytes int64
	// DiskBytes is by storage.
	DiskBytes map[string]int64
	// Devices has a resource mapping once for each device.
	Devices []string
	// Group, if set, names the guests that this one should not share a host with.
	Group string
	// HostLists must all allow the host.
	HostLists []HostList
}

// HostList limits placement to the hosts that it Allows.
type HostList struct {
	// Owner is "tenant", "cluster", "machine" or "failure domain".
	Owner string
	Hosts []string
}

// Allows reports whether a list of hosts has one. An empty list allows all.
func Allows(hosts []string, host string) bool { return len(hosts) == 0 || slices.Contains(hosts, host) }

type candidate struct {
	name  string
	costs []float64
}

// Place returns the best host for a request, or a *NoFitError. The order of hosts plays no part.
func (p Policy) Place(hosts []Host, r Request) (string, error) {
	filters, scores := p.filters(), p.scores()
	var candidates []candidate
	var rejections []Rejection
	for _, host := range hosts {
		if rejection := reject(filters, host, r); rejection != nil {
			rejection.Host = host.Name
			rejections = append(rejections, *rejection)
			continue
		}
		candidates = append(candidates, candidate{host.Name, costs(scores, host, r)})
	}
	if len(candidates) == 0 {
		slices.SortFunc(rejections, func(a, b Rejection) int { return cmp.Compare(a.Host, b.Host) })
		return "", &NoFitError{Rejections: rejections}
	}
	return slices.MinFunc(candidates, func(a, b candidate) int {
		return cmp.Or(slices.Compare(a.costs, b.costs), cmp.Compare(a.name, b.name))
	}).name, nil
}

func reject(filters []filter, host Host, r Request) *Rejection {
	for _, check := range filters {
		if rejection := check(host, r); rejection != nil {
			return rejection
		}
	}
	return nil
}

func costs(scores []score, host Host, r Request) []float64 {
	costs := make([]float64, len(scores))
	for i, cost := range scores {
		costs[i] = cost(host, r)
	}
	return costs
}

// committedMemory counts stopped guests too, since they may start at any time. Templates never do.
func (h Host) committedMemory() int64 {
	var total int64
	for _, guest := range h.Guests {
		if !guest.Template {
			total += guest.MemoryBytes
		}
	}
	return total
}

func (h Host) committedCores() int {
	var total int
	for _, guest := range h.Guests {
		if !guest.Template {
			total += guest.Cores
		}
	}
	return total
}
