package talosguest

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/testkit"
)

// talosctl runs the real program in dir, and returns all that it prints.
func talosctl(t *testing.T, dir, arguments string) (string, error) {
	cmd := exec.CommandContext(t.Context(), testkit.Program(t, "talosctl"), strings.Fields(arguments)...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// generate leaves a talosconfig in a new directory, and returns the control plane's configuration.
func generate(t *testing.T, endpoint netip.Addr) (dir, config string) {
	dir = t.TempDir()
	output, err := talosctl(t, dir, "gen config lab https://"+endpoint.String()+":6443 --with-docs=false --with-examples=false")
	require.NoError(t, err, output)
	text, err := os.ReadFile(filepath.Join(dir, "controlplane.yaml"))
	require.NoError(t, err)
	return dir, string(text)
}

func controlPlaneVM(t *testing.T, address netip.Addr, config string) vm {
	worker, _ := newWorker(t, address)
	v := newVM(100, worker)
	v.seed.UserData, v.seed.NICs[0].Addresses, v.seed.NICs[0].Gateways = []byte(config), []netip.Prefix{netip.PrefixFrom(address, 24)}, nil
	return v
}

// test/platform takes a control plane on from here, with its API server.
func TestControlPlaneAnswersTalosctl(t *testing.T) {
	t.Parallel()
	address := testkit.Loopback(t)
	dir, config := generate(t, address)
	guests := New(Options{FindKubernetes: func(_ context.Context, version string) (string, error) { return "", errors.New("no " + version) }})
	t.Cleanup(guests.Close)
	machine := controlPlaneVM(t, address, config).machine(t)
	guests.PowerOn(machine)
	awaitConsole(t, guests, 100, "the Talos API is listening")
	answer := func(dir, command string) string {
		output, _ := talosctl(t, dir, command+" --talosconfig talosconfig -e "+address.String()+" -n "+address.String())
		return output
	}
	assert.Regexp(t, `(?s)Server:.*Tag: +v1\.13`, answer(dir, "version"))
	assert.Contains(t, answer(dir, "etcd members"), "no leader")
	assert.Contains(t, answer(dir, "reboot --wait=false"), "is not simulated")
	assert.Contains(t, answer(dir, "kubeconfig - --merge=false"), "current-context: admin@lab")

	stranger, _ := generate(t, address)
	assert.Contains(t, answer(stranger, "bootstrap"), "certificate")
	assert.Empty(t, answer(dir, "bootstrap"))
	awaitConsole(t, guests, 100, "running Kubernetes: no v1.")

	guests.PowerOn(machine)
	awaitConsole(t, guests, 100, "the Talos API is listening")
	assert.Contains(t, answer(dir, "bootstrap"), "code = AlreadyExists desc = etcd data directory is not empty", "the data outlasts a reset")
	assert.Contains(t, answer(dir, "etcd members"), "https://"+address.String()+":2380")

	t.Run("it stops where Talos does", func(t *testing.T) {
		keys := regexp.MustCompile(`key: \S+`).FindAllString(config, -1)
		const ofTalos, ofKubernetes, ofAggregator, ofServiceAccounts = 0, 1, 2, 3
		edit := func(old, replacement string) func(*vm) {
			return func(v *vm) { v.seed.UserData = []byte(strings.Replace(config, old, replacement, 1)) }
		}
		for want, spoil := range map[string]func(*vm){
			"a Talos control plane needs 2048":              func(v *vm) { v.MemoryMiB = 1024 },
			"machine.ca: a control plane needs its key":     edit(keys[ofTalos], `key: ""`),
			"cluster.ca: the key is not the certificate's":  edit(keys[ofKubernetes], keys[ofAggregator]),
			"cluster.serviceAccount: a control plane needs": edit(keys[ofServiceAccounts], `key: ""`),
			"listens on loopback addresses only":            func(v *vm) { v.seed.NICs[0].Addresses = []netip.Prefix{netip.MustParsePrefix("198.51.100.7/24")} },
		} {
			v, guests := controlPlaneVM(t, testkit.Loopback(t), config), newGuests(t)
			spoil(&v)
			guests.PowerOn(v.machine(t))
			awaitConsole(t, guests, 100, "boot stopped")
			assert.Contains(t, strings.Join(guests.Console(100), "\n"), want)
		}
	})
}

func TestOnlyAMajorityOfEtcdsMembersServes(t *testing.T) {
	all, c := &controlPlanes{}, &etcdCluster{api: &apiServer{}}
	for range 3 {
		p := &controlPlane{guest: &guest{disk: &state{}}, all: all}
		p.disk.etcd.Store(c)
		c.members = append(c.members, p)
	}
	first, second, third := c.members[0], c.members[1], c.members[2]
	all.running = c.members
	assert.True(t, first.leads() && !second.leads() && second.serves())
	all.running = []*controlPlane{second, third}
	assert.True(t, second.leads() && third.serves())
	all.running = c.members
	assert.True(t, second.leads(), "a member that comes back takes nothing over")
	all.running = []*controlPlane{second}
	assert.False(t, second.leads() || second.serves())
}
