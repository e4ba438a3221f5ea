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
	// Guests lists each guest once, including those placed here that Proxmox does not show yet.
	Guests []Guest
	// Unfit, if set, is the caller's own reason why the host will not do, such as "has no bridge vmbr1".
	Unfit string
}

// Storage is a storage as one host sees it.
type Storage struct {
	FreeBytes int64
}

// Guest is a VM, container or template, whoever made it and whether or not it runs.
type Guest struct {
	VMID        int
	Cores       int
	MemoryBytes int64
	Template    bool
	Group       string
}

// Request is what a new guest needs.
type Request struct {
	Cores       int
	MemoryBytes int64
	// Storage must have DiskBytes free. Empty asks for none.
	Storage   string
	DiskBytes int64
	// Group, if set, names the guests that this one should not share a host with.
	Group string
	// HostLists must all allow the host.
	HostLists []HostList
}

// HostList limits placement to some hosts. An empty list allows all.
type HostList struct {
	// Owner is "tenant", "cluster" or "machine".
	Owner string
	Hosts []string
}

// Place returns the best host for a request, or a *NoFitError. The order of hosts plays no part.
func Place(hosts []Host, r Request) (string, error) {
	return standard.place(hosts, r)
}

// A policy is the plug-ins in use. The first filter to refuse a host gives its reason, and each score only breaks
// the ties of those before it.
type policy struct {
	filters []filter
	scores  []score
}

var standard = policy{
	filters: []filter{online, listed, fit, storageRoom, memoryRoom, enoughCPUs},
	scores:  []score{spread, leastLoaded},
}

type candidate struct {
	name  string
	costs []float64
}

func (p policy) place(hosts []Host, r Request) (string, error) {
	var candidates []candidate
	var rejections []Rejection
	for _, host := range hosts {
		if rejection := p.reject(host, r); rejection != nil {
			rejection.Host = host.Name
			rejections = append(rejections, *rejection)
			continue
		}
		candidates = append(candidates, candidate{host.Name, p.costs(host, r)})
	}
	if len(candidates) == 0 {
		slices.SortFunc(rejections, func(a, b Rejection) int { return cmp.Compare(a.Host, b.Host) })
		return "", &NoFitError{Rejections: rejections}
	}
	return slices.MinFunc(candidates, func(a, b candidate) int {
		return cmp.Or(slices.Compare(a.costs, b.costs), cmp.Compare(a.name, b.name))
	}).name, nil
}

func (p policy) reject(host Host, r Request) *Rejection {
	for _, check := range p.filters {
		if rejection := check(host, r); rejection != nil {
			return rejection
		}
	}
	return nil
}

func (p policy) costs(host Host, r Request) []float64 {
	costs := make([]float64, len(p.scores))
	for i, cost := range p.scores {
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
