package proxmox

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyADestroyedVMsOwnDisksCountAsLeft(t *testing.T) {
	left := leftDisks([]logLine{
		{"Could not remove disk 'tank:base-9000-disk-0/vm-510-disk-0', check manually: dataset is busy"},
		{"failed to get path and owner of volume 'san:vm-510-disk-1': no route to host"},
		{"failed to get path and owner of volume 'san:vm-511-disk-0': no route to host"},
		{"TASK OK"},
	}, 510)
	assert.Equal(t, []LeftDisk{{"tank:base-9000-disk-0/vm-510-disk-0", "dataset is busy"}, {"san:vm-510-disk-1", "no route to host"}}, left)
}
