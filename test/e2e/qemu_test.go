package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/fabric"
	"moorage.dev/moorage/internal/sim/qemuguest"
	"moorage.dev/moorage/test/rig"
)

// startQEMUSite is startSite for guests in QEMU.
func startQEMUSite(t *testing.T) (*rig.Shell, *qemuguest.Guests) {
	t.Helper()
	needGuests(t, "qemu", qemuguest.Check)
	sh := rig.NewShell(t)
	guests, err := qemuguest.New(qemuguest.Options{Topology: sim.DefaultTopology(), Image: "../../.cache/qemu"})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, guests.Close()) })
	sh.StartSite(sim.Options{Guests: guests})
	startMoorage(sh)
	return sh, guests
}

func TestCloudInitJoinsFromTheSeed(t *testing.T) {
	site, guests := startQEMUSite(t)
	c := newCluster(site, "plain", "{}")
	machine := func(field string) string {
		return management + "get proxmoxmachine debian -o jsonpath='{." + field + "}'"
	}
	c.Write("user-data", cloudConfig(c))
	manifest, err := os.ReadFile("testdata/machine.yaml")
	require.NoError(t, err)
	c.Write("machine.yaml", string(manifest))
	c.Run(management + "create secret generic debian --from-file value=user-data --from-literal format=cloud-config")
	c.Run(management + "apply -f machine.yaml")

	c.Await(machine("spec.providerID"), "proxmox://")
	started := time.Now()
	vmid, err := strconv.Atoi(c.Run(machine("spec.placement.vmid")))
	require.NoError(t, err)
	console := func() string {
		text, err := guests.Console(vmid)
		return fmt.Sprint(text, err)
	}
	t.Cleanup(func() { logIfFailed(t, "the console", console()) })
	// An emulated CPU needs more patience than testkit has.
	await := func(step string, done func() bool) {
		for deadline := time.Now().Add(10 * time.Minute); !done(); time.Sleep(2 * time.Second) {
			require.NotContains(t, console(), "boot stopped")
			require.True(t, time.Now().Before(deadline), "still waiting until %s", step)
		}
		t.Logf("%s %s after the VM started", step, time.Since(started).Round(time.Second))
	}
	prints := func(script, text string) func() bool {
		return func() bool { output, _ := c.Try(script); return output == text }
	}

	await("cloud-init ran", func() bool { return strings.Contains(console(), "cloud-init made") })
	await("the node registered", prints("kubectl get nodes -o name", "node/debian\n"))
	assert.Contains(t, console(), "cloud-init made debian at "+c.Run(machine(`status.addresses[?(@.type=="InternalIP")].address`))+"/24")
	await("the node was Ready", prints(`kubectl get node debian -o jsonpath='{.status.conditions[?(@.type=="Ready")].status}'`, "True"))
	c.Await(management+"get machine debian -o jsonpath={.status.phase}", "Running")
	nodes := c.ReadyNodes(c.name)
	require.Len(t, nodes, 1)
	assert.Equal(t, c.Run(machine("spec.id")), nodes[0].Status.NodeInfo.SystemUUID)
	assert.Contains(t, nodes[0].Status.NodeInfo.OSImage, "Debian")
	assert.FileExists(t, guests.QMP(vmid))
}

// cloudConfig does what a bootstrap provider would, with the cluster's own authority and bootstrap token.
func cloudConfig(c cluster) string {
	secret := func(suffix, key string) string {
		return c.Run(management + "get secret kubernetes-" + c.name + suffix + " -o jsonpath='{.data." + key + "}'")
	}
	token, err := base64.StdEncoding.DecodeString(secret("-talos", "bootstrapToken"))
	require.NoError(c.T, err)
	text, err := os.ReadFile("testdata/cloud-config.yaml")
	require.NoError(c.T, err)
	return strings.NewReplacer(
		"${CA}", secret("-ca", `tls\.crt`), "${TOKEN}", string(token),
		"${SERVER}", "https://"+fabric.MachineAddress+":"+c.controlPlane("spec.port"),
		"${MIRROR}", c.Run(management+`get proxmoxsites -o jsonpath='{.items[0].spec.registryMirrors.e2e\.example.endpoints[0]}'`),
	).Replace(string(text))
}
