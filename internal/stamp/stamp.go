// Package stamp is the proof of ownership that Moorage writes into everything it makes in Proxmox.
package stamp

import (
	"fmt"
	"strings"
)

// Stamp says which object of which installation something in Proxmox belongs to.
// Its text is a stored format: every later release must recognise it.
type Stamp struct {
	Installation string
	Kind         string
	Namespace    string
	Name         string
	// ID and VMID are set for guests. With the VMID, a hand-made clone or a copy restored elsewhere does not pass as ours.
	ID   string
	VMID int
}

// String returns the stamp as one line.
func (s Stamp) String() string {
	line := fmt.Sprintf("moorage/1 installation=%s kind=%s", s.Installation, s.Kind)
	if s.Namespace != "" {
		line += " namespace=" + s.Namespace
	}
	line += " name=" + s.Name
	if s.VMID != 0 {
		line += fmt.Sprintf(" id=%s vmid=%d", s.ID, s.VMID)
	}
	return line
}

// Description returns the stamp with a word for whoever reads a guest's notes.
func (s Stamp) Description() string {
	return "Managed by Moorage. You may add notes, but leave the next line as it is.\n\n" + s.String()
}

// In reports whether a description or comment has exactly this stamp on a line of its own.
func (s Stamp) In(text string) bool {
	want := s.String()
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == want {
			return true
		}
	}
	return false
}

// Installation returns the installation whose stamp a description or comment has, or nothing.
func Installation(text string) string {
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), "moorage/1 installation="); ok {
			id, _, _ := strings.Cut(rest, " ")
			return id
		}
	}
	return ""
}
