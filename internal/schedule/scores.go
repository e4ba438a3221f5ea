package schedule

// A score is the cost of placing a request on a host that passed the filters. Lower is better.
type score func(Host, Request) float64

// spread counts the group's members on the host.
func spread(h Host, r Request) float64 {
	var members float64
	for _, guest := range h.Guests {
		if r.Group != "" && guest.Group == r.Group && !guest.Template {
			members++
		}
	}
	return members
}

// leastMemory is the share of the host's memory that would be committed, so large hosts take more guests.
func leastMemory(h Host, r Request) float64 {
	return float64(h.committedMemory()+r.MemoryBytes) / float64(max(h.MemoryBytes, 1))
}

// leastCPU is the number of virtual CPUs that each of the host's would serve.
func leastCPU(h Host, r Request) float64 {
	return float64(h.committedCores()+r.Cores) / float64(max(h.CPUs, 1))
}

// pack fills the fullest host first, which keeps others free for large guests or for being switched off.
func pack(h Host, r Request) float64 { return -leastMemory(h, r) }
