package sim

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// powerLog is a Hypervisor that remembers which machines are on.
type powerLog struct {
	mu       sync.Mutex
	on       map[int]Machine
	disorder int
}

func (p *powerLog) PowerOn(m Machine) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, on := p.on[m.VMID]; on {
		p.disorder++
	}
	p.on[m.VMID] = m
}

func (p *powerLog) PowerOff(vmid int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, on := p.on[vmid]; !on {
		p.disorder++
	}
	delete(p.on, vmid)
}

// diskLog is a DiskHypervisor that writes down what it hears, numbering data as it first sees it.
type diskLog struct {
	seen   []DataID
	events []string
}

func (l *diskLog) number(data DataID) int {
	if !slices.Contains(l.seen, data) {
		l.seen = append(l.seen, data)
	}
	return slices.Index(l.seen, data)
}

func (l *diskLog) add(words ...any) {
	l.events = append(l.events, strings.TrimSpace(fmt.Sprintln(words...)))
}

func (l *diskLog) PowerOn(m Machine)             { l.add("on", m.VMID) }
func (l *diskLog) PowerOff(vmid int)             { l.add("off", vmid) }
func (l *diskLog) Plug(vmid int, d Disk)         { l.add("plug", vmid, d.Slot, l.number(d.Data), d.WWN) }
func (l *diskLog) Unplug(vmid int, slot string)  { l.add("unplug", vmid, slot) }
func (l *diskLog) Grow(data DataID, size int64)  { l.add("grow", l.number(data), formatSize(size)) }
func (l *diskLog) Copy(from, to DataID, _ int64) { l.add("copy", l.number(from), l.number(to)) }
func (l *diskLog) Free(data DataID)              { l.add("free", l.number(data)) }
