package talosguest

import (
	"bytes"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/testkit"
)

func TestBootStopsWhereTalosDoes(t *testing.T) {
	worker, _ := newWorker(t, testkit.Loopback(t))
	for want, spoil := range map[string]func(*vm){
		"names no disk":              func(v *vm) { v.BootOrder = []string{"net0", "ide2"} },
		"scsi1 is the first disk":    func(v *vm) { v.BootOrder = []string{"scsi1", "scsi0"} },
		"kvm64 is too old":           func(v *vm) { v.CPUType = "kvm64" },
		"512 MiB of memory":          func(v *vm) { v.MemoryMiB = 512 },
		"set agent=1":                func(v *vm) { v.Agent = false },
		"image for openstack":        func(v *vm) { v.image.platform = "openstack" },
		"labelled cidata":            func(v *vm) { v.editSeed = [2]string{"cidata", "CiData"} },
		"no network-config":          func(v *vm) { v.editSeed = [2]string{"network-config", "network_config"} },
		"an address in via":          func(v *vm) { v.editSeed = [2]string{"via: ", "gwy: "} },
		"#cloud-config":              func(v *vm) { v.seed.UserData = []byte("#cloud-config\r\nusers: []\r\n") },
		"no v1alpha1":                func(v *vm) { v.seed.UserData = []byte{} },
		"wrong type":                 func(v *vm) { v.seed.UserData = []byte("#!/bin/sh\necho hello") },
		"only workers":               func(v *vm) { v.editSeed = [2]string{"type: worker", "type: init  "} },
		"no NIC of this VM":          func(v *vm) { v.NICs = nil },
		"no suitable node IP":        func(v *vm) { v.worker.PodSubnets = []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")} },
		"exceed its capacity of 4Gi": func(v *vm) { v.worker.Kubelet.KubeReserved.Memory = "4Gi" },
	} {
		t.Run(want, func(t *testing.T) {
			v := newVM(100, worker)
			spoil(&v)
			guests := newGuests(t)
			guests.PowerOn(v.machine(t))
			awaitConsole(t, guests, 100, "boot stopped")
			assert.Contains(t, strings.Join(guests.Console(100), "\n"), want)
		})
	}
}

func TestImageWithoutAgentNeedsNone(t *testing.T) {
	worker, _ := newWorker(t, testkit.Loopback(t))
	v := newVM(100, worker)
	v.Agent, v.image.agent = false, false
	_, err := bootGuest(v.machine(t), &state{}, &console{})
	assert.NoError(t, err)
}

func TestNodeIPFollowsTheSubnets(t *testing.T) {
	worker, _ := newWorker(t, testkit.Loopback(t))
	for want, subnets := range map[string][]netip.Prefix{
		"192.0.2.10":               nil,
		"198.51.100.7":             {netip.MustParsePrefix("198.51.100.0/24")},
		"2001:db8::7,198.51.100.7": {netip.MustParsePrefix("::/0"), netip.MustParsePrefix("198.51.100.0/24")},
	} {
		v := newVM(100, worker)
		v.worker.NodeSubnets = subnets
		v.seed.NICs[0].Addresses = append(v.seed.NICs[0].Addresses, netip.MustParsePrefix("2001:db8::7/64"), netip.MustParsePrefix("198.51.100.7/24"))
		g, err := bootGuest(v.machine(t), &state{}, &console{})
		require.NoError(t, err)
		assert.Equal(t, want, g.node.Annotations["alpha.kubernetes.io/provided-node-ip"])
	}
}

// FuzzSeed damages a good seed: the guest then refuses it or has a whole identity.
func FuzzSeed(f *testing.F) {
	worker, _ := newWorker(f, testkit.Loopback(f))
	machine := newVM(100, worker).machine(f)
	good := machine.Disks[1].Content
	f.Add(uint16(18*isoBlock), []byte{0x22}, uint16(len(good)))
	f.Add(uint16(16*isoBlock+158), []byte{0xff, 0xff, 0xff, 0xff}, uint16(len(good)))
	f.Add(uint16(0), []byte{}, uint16(20*isoBlock))
	f.Fuzz(func(t *testing.T, offset uint16, damage []byte, size uint16) {
		seed := bytes.Clone(good)
		copy(seed[int(offset)%len(seed):], damage)
		machine.Disks[1].Content = seed[:min(int(size), len(seed))]
		if g, err := bootGuest(machine, &state{}, &console{}); err == nil {
			require.NotEmpty(t, g.node.Name)
			require.NotEmpty(t, g.node.Status.Addresses)
		}
	})
}
