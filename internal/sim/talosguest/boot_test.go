package talosguest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/lima-vm/go-qcow2reader"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/diskimage"
	"moorage.dev/moorage/internal/nocloud"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/talos"
	"moorage.dev/moorage/internal/testkit"
)

const emptySchematic = "376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba"

// vm is everything that goes into a machine, for a test to spoil.
type vm struct {
	sim.Machine
	image  image
	worker talos.Worker
	seed   nocloud.Seed
	// editSeed replaces one string with another of the same length, in the finished seed.
	editSeed [2]string
}

func newWorker(t testing.TB, address netip.Addr) (talos.Worker, *talos.TrustDomain) {
	t.Helper()
	cert, key, err := talos.NewAuthority(time.Now())
	require.NoError(t, err)
	domain := &talos.TrustDomain{CACert: cert, CAKey: key, Token: talos.NewToken(), Names: []string{"demo.example"}}
	return talos.Worker{
		ClusterName: "demo", EndpointHost: "demo.example", EndpointPort: 6443, EndpointAddress: address,
		KubernetesCA: cert, TalosCA: cert, MachineToken: domain.Token, BootstrapToken: talos.NewToken(), KubernetesVersion: "v1.34.3",
		PodSubnets:     []netip.Prefix{netip.MustParsePrefix("10.243.0.0/16")},
		ServiceSubnets: []netip.Prefix{netip.MustParsePrefix("10.96.0.0/16")},
	}, domain
}

func newVM(vmid int, worker talos.Worker) vm {
	const mac = "BC:24:11:00:00:01"
	return vm{
		Machine: sim.Machine{
			VMID: vmid, UUID: fmt.Sprintf("00000000-0000-4000-8000-%012d", vmid), CPUType: "x86-64-v2-AES", Cores: 2, MemoryMiB: 4096,
			Agent: true, BootOrder: []string{"net0", "scsi0"}, NICs: []sim.NIC{{MAC: mac, Bridge: "vmbr0"}},
		},
		image:  image{platform: "nocloud", version: "v1.13.6", agent: true},
		worker: worker,
		seed: nocloud.Seed{InstanceID: "i", Hostname: fmt.Sprintf("worker-%d.example", vmid), NICs: []nocloud.NIC{{
			MAC: mac, Addresses: []netip.Prefix{netip.MustParsePrefix("192.0.2.10/24")}, Gateways: []netip.Addr{netip.MustParseAddr("192.0.2.1")},
		}}},
	}
}

func (v vm) machine(t testing.TB) sim.Machine {
	t.Helper()
	var err error
	if v.seed.UserData == nil {
		v.seed.UserData, err = v.worker.Render()
		require.NoError(t, err)
	}
	seed, err := v.seed.Image()
	require.NoError(t, err)
	seed = bytes.ReplaceAll(seed, []byte(v.editSeed[0]), []byte(v.editSeed[1]))
	v.Disks = []sim.Disk{{Slot: "scsi0", Size: 20 << 30, Content: v.image.disk()[:1<<20]}, {Slot: "scsi1", Size: int64(len(seed)), Content: seed}}
	return v.Machine
}

func newGuests(t *testing.T) *Guests {
	t.Helper()
	guests := New(Options{})
	t.Cleanup(guests.Close)
	return guests
}

func awaitConsole(t *testing.T, guests *Guests, vmid int, want string) {
	t.Helper()
	testkit.Eventually(t, func() error {
		if console := strings.Join(guests.Console(vmid), "\n"); !strings.Contains(console, want) {
			return fmt.Errorf("no %q on the console:\n%s", want, console)
		}
		return nil
	})
}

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

func TestConsoleIsBounded(t *testing.T) {
	var c console
	for i := range 3 * consoleLines {
		c.printf("%d %s", i, strings.Repeat("x", 1000))
	}
	lines := c.snapshot()
	require.Len(t, lines, consoleLines)
	assert.Len(t, lines[0], consoleWidth)
	assert.True(t, strings.HasPrefix(lines[0], fmt.Sprint(2*consoleLines)))
}

func TestFactory(t *testing.T) {
	factory := httptest.NewServer(Factory())
	defer factory.Close()
	fetch := func(schematic, file string) (image, string) {
		fetched, err := diskimage.Fetch(t.Context(), diskimage.Request{URL: factory.URL + "/image/" + schematic + "/v1.13.6/" + file})
		require.NoError(t, err)
		defer func() { require.NoError(t, fetched.Close()) }()
		disk, err := qcow2reader.Open(fetched.Content)
		require.NoError(t, err)
		start, err := io.ReadAll(io.NewSectionReader(disk, 0, 4096))
		require.NoError(t, err)
		found, ok := readImage(start)
		require.True(t, ok)
		return found, fetched.SourceSHA256
	}
	for _, extension := range []string{"", ".xz", ".zst", ".gz"} {
		found, first := fetch(talos.DefaultSchematic, "nocloud-amd64.raw"+extension)
		assert.Equal(t, image{platform: "nocloud", version: "v1.13.6", agent: true}, found)
		_, second := fetch(talos.DefaultSchematic, "nocloud-amd64.raw"+extension)
		assert.Equal(t, first, second)
	}
	found, _ := fetch(emptySchematic, "openstack-amd64.raw.gz")
	assert.Equal(t, image{platform: "openstack", version: "v1.13.6"}, found)

	for _, path := range []string{talos.ImageURL("", strings.Repeat("0", 64), "v1.13.6"), talos.ImageURL("", emptySchematic, "latest"), "/"} {
		assert.HTTPStatusCode(t, Factory().ServeHTTP, http.MethodGet, path, nil, http.StatusNotFound)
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
