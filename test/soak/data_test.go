package soak

import (
	"errors"
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/proxmox"
)

// dataBytes is how much of each disk is written and compared.
const dataBytes = 128

// content is where a disk is now, and what it must begin with.
type content struct {
	name, host, id string
	data           *string
	// frozen is a snapshot's, and unknown that of a boot disk which still has only its image.
	frozen, unknown, torn bool
}

func (v *view) contents() (all []content) {
	for _, t := range v.tenants {
		for _, w := range t.workers {
			vm := v.vms[w]
			all = append(all, content{name: t.key(w.name).String(), host: vm.Host, id: proxmox.DiskOf(vm.Config["scsi0"]), data: &w.data, unknown: w.data == ""})
		}
		for _, d := range t.disks {
			at := v.disks[d]
			all = append(all, content{name: t.key(d.name).String(), host: at.Host, id: at.ID, data: &d.data, frozen: !isVolume(d), torn: at.Torn})
		}
	}
	return all
}

// dataIntact names each disk that does not hold what was last written to it, as that of a VM that was made anew.
func (v *view) dataIntact() (err error) {
	for _, c := range v.contents() {
		data, readErr := v.Sim.ReadVolume(c.host, c.id, 0, dataBytes)
		switch has := strings.TrimRight(string(data), "\x00"); {
		case readErr != nil:
			err = errors.Join(err, fmt.Errorf("data lost: %s: %w", c.name, readErr))
		case c.torn:
			err = errors.Join(err, fmt.Errorf("data lost: %s is not of one instant", c.name))
		case has != *c.data && !c.unknown:
			err = errors.Join(err, fmt.Errorf("data lost: %s has %q, not %q", c.name, has, *c.data))
		}
	}
	return err
}

// settle waits until all has converged, reads every disk back, and writes something new to all but the snapshots.
func (w *world) settle() {
	w.T.Helper()
	v := w.converge()
	require.NoError(w.T, v.dataIntact())
	w.writes++
	for _, c := range v.contents() {
		if !c.frozen {
			*c.data = fmt.Sprintf("%-*s", dataBytes, fmt.Sprint(c.name, " write ", w.writes))
			require.NoError(w.T, w.Sim.WriteVolume(c.host, c.id, 0, []byte(*c.data)))
		}
	}
	for d := range v.disks {
		d.copied = false
	}
}
