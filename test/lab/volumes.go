package lab

import (
	"fmt"

	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/sim"
)

// DiskOf returns the host and id of a holder's disk, as the simulator wants them.
func (l *Lab) DiskOf(holder *v1alpha1.Holder) sim.Volume {
	l.T.Helper()
	require.NotNil(l.T, holder)
	var found []sim.Volume
	for _, v := range l.Sim.Snapshot().Volumes {
		if v.Owner == int(holder.VMID) {
			found = append(found, v)
		}
	}
	require.Len(l.T, found, 1, "disks of holder %d", holder.VMID)
	require.Equal(l.T, holder.Disk, found[0].ID)
	return found[0]
}

// WriteDisk puts text at the start of a holder's disk.
func (l *Lab) WriteDisk(holder *v1alpha1.Holder, text string) {
	l.T.Helper()
	disk := l.DiskOf(holder)
	require.NoError(l.T, l.Sim.WriteVolume(disk.Host, disk.ID, 0, []byte(text)))
}

// DiskHolds requires a holder to be at rest, with one disk that is of one instant and starts with text.
func (l *Lab) DiskHolds(holder *v1alpha1.Holder, text string) {
	l.T.Helper()
	disk := l.DiskOf(holder)
	data, err := l.Sim.ReadVolume(disk.Host, disk.ID, 0, len(text))
	require.NoError(l.T, err)
	require.Equal(l.T, text, string(data))
	require.False(l.T, disk.Torn, "disk %s is torn", disk.ID)
	require.Empty(l.T, disk.Snapshots)
	vm := l.Sim.Snapshot().Guests[int(holder.VMID)]
	require.Contains(l.T, vm.Config["scsi0"], "media=cdrom")
	require.Equal(l.T, "1", vm.Config["protection"])
	require.Equal(l.T, holder.Host, vm.Host)
}

// NoIncident names a disk that was in two running VMs, or was deleted or moved while in one. hack/mutation.sh looks for its words.
func (l *Lab) NoIncident() error {
	if incidents := l.Sim.Incidents(); len(incidents) > 0 {
		return fmt.Errorf("a disk in use was harmed: %+v", incidents)
	}
	return nil
}
