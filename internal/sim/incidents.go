package sim

import "slices"

// IncidentKind is a way in which a volume was harmed.
type IncidentKind string

// Proxmox prevents none of these.
const (
	// AttachedTwice is a volume in two running guests at once.
	AttachedTwice IncidentKind = "attached twice"
	// DeletedInUse is a volume deleted while a running guest had it.
	DeletedInUse IncidentKind = "deleted in use"
	// MovedInUse is a volume migrated or renamed through one VM while another, running, had it.
	MovedInUse IncidentKind = "moved in use"
)

// Incident is one such event.
type Incident struct {
	Kind IncidentKind
	// Volume is the id that it had.
	Volume string
	// Guests are the running guests that had it, sorted.
	Guests []int
}

// Incidents lists all that have happened, oldest first. A guest on a host that is cut off counts as running.
func (s *Server) Incidents() []Incident {
	s.lock()
	defer s.mu.Unlock()
	all := slices.Clone(s.incidents)
	for i := range all {
		all[i].Guests = slices.Clone(all[i].Guests)
	}
	return all
}

// report records an incident if it touched any guest.
func (s *Server) report(kind IncidentKind, id string, guests []int) {
	if len(guests) > 0 {
		s.incidents = append(s.incidents, Incident{kind, id, guests})
	}
}

// usersOf lists the running guests that have a disk.
func (s *Server) usersOf(v *volume) (users []int) {
	for id, g := range s.guests {
		for _, open := range g.open {
			if open == v && v.content == "images" {
				users = append(users, id)
			}
		}
	}
	slices.Sort(users)
	return slices.Compact(users)
}

func (s *Server) otherUsersOf(v *volume, g *guest) []int {
	return slices.DeleteFunc(s.usersOf(v), func(id int) bool { return g != nil && id == g.id })
}

// disturbed tells whether a guest may have written to a volume while the task worked on it. The guest
// through which the task works does not count, since its own QEMU keeps the result consistent.
func (c *call) disturbed(v *volume, through *guest) bool {
	return len(c.otherUsersOf(v, through)) > 0 || c.task != nil && v.closed.After(c.task.started)
}
