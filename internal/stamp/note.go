package stamp

import (
	"net/netip"
	"strings"
)

const noteTag = "moorage-guest/1"

// Note is what Proxmox could not otherwise tell about a guest whose object is lost, as after a restore. It stands in
// the guest's description, and proves nothing. Its text is a stored format.
type Note struct {
	// Cluster is empty for a guest that belongs to none.
	Cluster string
	Leases  []Lease
}

// Lease is an address from an AddressPool in the guest's namespace.
type Lease struct {
	// NIC is a key of the guest's configuration, such as net0.
	NIC, Pool string
	Address   netip.Prefix
}

// String returns the note as one line.
func (n Note) String() string {
	line := noteTag
	if n.Cluster != "" {
		line += " cluster=" + n.Cluster
	}
	for _, l := range n.Leases {
		line += " " + l.NIC + "=" + l.Pool + "," + l.Address.String()
	}
	return line
}

// FindNote returns the last note in a description, since a user's own text comes first. It skips fields that it does
// not know, and finds no note that has a damaged lease.
func FindNote(description string) (note Note, found bool) {
	for line := range strings.Lines(description) {
		if fields := strings.Fields(line); len(fields) > 0 && fields[0] == noteTag {
			note, found = parseNote(fields[1:])
		}
	}
	return note, found
}

func parseNote(fields []string) (Note, bool) {
	var note Note
	for _, field := range fields {
		switch key, value, _ := strings.Cut(field, "="); {
		case key == "cluster":
			note.Cluster = value
		case strings.HasPrefix(key, "net"):
			pool, text, _ := strings.Cut(value, ",")
			address, err := netip.ParsePrefix(text)
			if err != nil || pool == "" {
				return Note{}, false
			}
			note.Leases = append(note.Leases, Lease{NIC: key, Pool: pool, Address: address})
		}
	}
	return note, true
}
