package stamp

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
)

const storedNote = "moorage-guest/1 cluster=shop net0=default,192.0.2.7/24 net1=prod.a,2001:db8::7/64"

func TestNoteIsAStoredFormat(t *testing.T) {
	note := Note{Cluster: "shop", Leases: []Lease{
		{NIC: "net0", Pool: "default", Address: netip.MustParsePrefix("192.0.2.7/24")},
		{NIC: "net1", Pool: "prod.a", Address: netip.MustParsePrefix("2001:db8::7/64")},
	}}
	assert.Equal(t, storedNote, note.String())
	read, found := FindNote("moorage-guest/1 cluster=typed-by-a-user\r\n\r\n" + storedNote + " later=field\r\n\r\nmore")
	assert.True(t, found)
	assert.Equal(t, note, read)
	for _, description := range []string{"", "see " + storedNote, "moorage-guest/1 net0=default,192.0.2", "moorage-guest/2"} {
		_, found := FindNote(description)
		assert.False(t, found, description)
	}
}

func FuzzFindNote(f *testing.F) {
	f.Add(storedNote)
	f.Fuzz(func(t *testing.T, description string) {
		if note, found := FindNote(description); found {
			again, _ := FindNote(note.String())
			assert.Equal(t, note, again)
		}
	})
}
