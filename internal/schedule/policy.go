package schedule

import (
	"cmp"
	"slices"
)

// Policy is the operator's choice of plug-ins, named as in a ProxmoxSite. The zero value is the default.
type Policy struct {
	// Scores rank the hosts that fit. Each only breaks the ties of those before it.
	Scores []string
	// SkipFilters names the resources that are not accounted.
	SkipFilters []string
	// The percentages say how much of a resource may be promised. Zero is 100 for memory, and no limit for the others.
	MemoryPercent, CPUPercent, StoragePercent int
}

var scoresByName = map[string]score{"Spread": spread, "LeastMemory": leastMemory, "LeastCPU": leastCPU, "Pack": pack}

// filters are in the order in which their reasons are best told: the first to refuse a host gives it.
func (p Policy) filters() []filter {
	filters := []filter{online, listed, fit, hasStorages}
	account := func(resource string, room filter) {
		if !slices.Contains(p.SkipFilters, resource) {
			filters = append(filters, room)
		}
	}
	account("Storage", storageRoom(p.StoragePercent))
	account("Memory", memoryRoom(cmp.Or(p.MemoryPercent, 100)))
	account("CPU", cpuRoom(p.CPUPercent))
	return append(filters, enoughMemory, enoughCPUs, freeDevices)
}

func (p Policy) scores() []score {
	var scores []score
	for _, name := range p.Scores {
		if known, ok := scoresByName[name]; ok {
			scores = append(scores, known)
		}
	}
	if scores == nil {
		return []score{spread, leastMemory}
	}
	return scores
}
