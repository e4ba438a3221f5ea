package talosguest

import (
	"bytes"
	"fmt"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/nocloud"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/talos"
	"moorage.dev/moorage/internal/testkit"
)

func TestMain(m *testing.M) {
	kubeproc.RunChild()
	os.Exit(m.Run())
}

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
