package stamp

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFindReturnsOnlyTheStampOfThatVM(t *testing.T) {
	want := Stamp{Installation: "i", Kind: "ProxmoxVolume", Namespace: "acme", Name: "vol-1", ID: "u", VMID: 1000}
	got, ok := Find("a note\n"+want.Description()+"\n\nmore", 1000)
	assert.True(t, ok)
	assert.Equal(t, want, got)
	_, ok = Find(want.Description(), 1001)
	assert.False(t, ok, "a hand-made clone")
}

func FuzzFind(f *testing.F) {
	f.Add("moorage/1 installation=i kind=k namespace=n name=x id=u vmid=100", 100)
	f.Add("quoted: moorage/1 installation=i kind=k name=x id=u vmid=100", 100)
	f.Add("vmid=0\n= ==", 0)
	f.Fuzz(func(t *testing.T, description string, vmid int) {
		if found, ok := Find(description, vmid); ok {
			assert.True(t, found.In(description))
			assert.Equal(t, vmid, found.VMID)
		}
	})
}
