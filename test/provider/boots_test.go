package provider

import (
	"bytes"
	"slices"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
)

// boots is a hypervisor that keeps each guest's seed disk, by SMBIOS UUID.
type boots struct{ seeds sync.Map }

var booted boots

func (b *boots) PowerOn(machine sim.Machine) {
	if i := slices.IndexFunc(machine.Disks, func(d sim.Disk) bool { return d.Slot == "scsi30" }); i >= 0 {
		b.seeds.Store(machine.UUID, machine.Disks[i].Content)
	}
}

func (*boots) PowerOff(int) {}

// seed returns the text on the seed disk that a machine booted with, with each run of white space as one space.
func (s *scene) seed(machine *v1alpha1.ProxmoxMachine) string {
	s.T.Helper()
	s.runs(machine)
	var content any
	testkit.Eventually(s.T, func() error {
		if content, _ = booted.seeds.Load(machine.Spec.ID); content == nil {
			return assert.AnError
		}
		return nil
	})
	require.NotEmpty(s.T, content)
	return string(bytes.Join(bytes.Fields(bytes.ReplaceAll(content.([]byte), []byte{0}, []byte{' '})), []byte{' '}))
}
