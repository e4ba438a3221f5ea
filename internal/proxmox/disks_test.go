package proxmox

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
)

var diskOwners = map[string]int{
	"local:510/vm-510-disk-0.raw":                                510,
	"shared:9000/base-9000-disk-0.qcow2/510/vm-510-disk-0.qcow2": 510,
	"tank:base-9000-disk-0/vm-510-disk-1":                        510,
	"vm-7-store:vm-510-disk-0":                                   510,
	"rbd:base-9000-disk-0":                                       9000,
	"linstor:pm-1a2b3c4d_510":                                    510,
	"local:iso/debian.iso":                                       0,
	"none":                                                       0,
}

func TestDiskOwner(t *testing.T) {
	for id, want := range diskOwners {
		assert.Equal(t, want, DiskOwner(DiskOf(id+",size=8M")), id)
	}
}

func FuzzDiskOwner(f *testing.F) {
	for id := range diskOwners {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		if owner := DiskOwner(id); owner != 0 {
			assert.Contains(t, id, strconv.Itoa(owner))
		}
	})
}
