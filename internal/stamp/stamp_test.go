package stamp

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	installation = "0b1c5a52-6f0e-4a43-9d55-3c1f0a7e2b10"
	// These lines are in users' Proxmox clusters. A release that writes or reads others has lost its guests.
	storedGuest  = "moorage/1 installation=" + installation + " kind=ProxmoxMachine namespace=acme name=worker id=7d9e1c1e-52b8-4f0b-8a51-9e6b0c4d2f33 vmid=100"
	storedTenant = "moorage/1 installation=" + installation + " kind=ProxmoxTenant name=acme"
)

var guest = Stamp{Installation: installation, Kind: "ProxmoxMachine", Namespace: "acme", Name: "worker", ID: "7d9e1c1e-52b8-4f0b-8a51-9e6b0c4d2f33", VMID: 100}

func TestStoredFormat(t *testing.T) {
	assert.Equal(t, storedGuest, guest.String())
	assert.Equal(t, storedTenant, Stamp{Installation: installation, Kind: "ProxmoxTenant", Name: "acme"}.String())
}

func TestNotesAroundAStampDoNotHideIt(t *testing.T) {
	for _, text := range []string{storedGuest, guest.Description(), "Ask Kim.\r\n  " + storedGuest + " \r\nBacked up nightly.\r\n"} {
		assert.True(t, guest.In(text), "%q", text)
	}
}

func TestAllOfAStampMustMatch(t *testing.T) {
	texts := []string{"", storedTenant, storedGuest + "0", "a copy of " + storedGuest, strings.Replace(storedGuest, " id=", "\nid=", 1)}
	for _, change := range []func(*Stamp){
		func(s *Stamp) { s.Installation = s.ID },
		func(s *Stamp) { s.Kind = "ProxmoxImage" },
		func(s *Stamp) { s.Namespace = "" },
		func(s *Stamp) { s.Name = "worker-2" },
		func(s *Stamp) { s.ID = s.Installation },
		func(s *Stamp) { s.VMID++ },
	} {
		other := guest
		change(&other)
		texts = append(texts, other.Description())
	}
	for _, text := range texts {
		assert.False(t, guest.In(text), "%q", text)
	}
}
