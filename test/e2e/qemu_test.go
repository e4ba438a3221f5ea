package e2e

import (
	"encoding/base64"
	"errors"
	"fmt"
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
	startMoorage(sh, guests)
	return sh, guests
}

func TestVolumeMovesBetweenRealVMs(t *testing.T) {
	site, guests := startQEMUSite(t)
	c := newCluster(site, "plain", "{}")
	mirror, registry := imageMirror(c.Shell)
	// An emulated CPU is too slow at TLS to pull Moorage's image from the management plane. The mirror has no TLS.
	c.Run("moorage image push " + registry + "/moorage:e2e")
	c.Write("user-data", cloudConfig(c, mirror))
	c.Run(management + "create secret generic debian --from-file value=user-data --from-literal format=cloud-config")
	vms := []vm{startVM(c, guests, "first"), startVM(c, guests, "second")}
	c.started, c.patience = time.Now(), 20*time.Minute
	c.fault = func() error { return errors.Join(guests.Err(), vms[0].fault(), vms[1].fault()) }
	for _, v := range vms {
		v.join(c)
	}
	for _, v := range vms {
		c.until(v.name+" is Ready", "kubectl get node "+v.name+` -o jsonpath='{.status.conditions[?(@.type=="Ready")].status}'`, "True")
		c.Await(management+"get machine "+v.name+" -o jsonpath={.status.phase}", "Running")
	}
	require.Len(t, c.ReadyNodes(c.name), len(vms))

	data := claim{name: "ext4"}
	c.create(data, small)
	writer := c.startPod("writer", "", data)
	writer.write(data, "written")
	c.grow(data)
	writer.seesGrown(data)
	assert.Regexp(t, `(?m)^/dev/sd[c-z] /ext4 ext4 `, writer.run("cat /proc/mounts"))
	writer.delete()

	reader := c.startPod("reader", writer.node, data)
	assert.Equal(t, "written", reader.read(data))
	reader.seesGrown(data)
	reader.delete()
	c.deleteClaims()
}

// vm is a plain Cluster API machine, which boots Debian.
type vm struct {
	name   string
	vmid   int
	guests *qemuguest.Guests
}

func startVM(c cluster, guests *qemuguest.Guests, name string) vm {
	c.Write("machine.yaml", testdata(c.T, "machine.yaml", "NAME", name))
	c.Run(management + "apply -f machine.yaml")
	v := vm{name: name, guests: guests}
	c.Await(v.field("spec.providerID"), "proxmox://")
	var err error
	v.vmid, err = strconv.Atoi(c.Run(v.field("spec.placement.vmid")))
	require.NoError(c.T, err)
	c.T.Logf("for a root shell in %s: socat -,rawer,escape=29 unix-connect:%s", name, guests.Shell(v.vmid))
	c.T.Cleanup(func() { logIfFailed(c.T, name+"'s console", v.console()) })
	return v
}

// field returns a script that prints a field of the ProxmoxMachine.
func (v vm) field(path string) string {
	return management + "get proxmoxmachine " + v.name + " -o jsonpath='{." + path + "}'"
}

func (v vm) console() string {
	text, _ := v.guests.Console(v.vmid) // There is none before the VM starts.
	return text
}

func (v vm) fault() error {
	if _, reason, stopped := strings.Cut(v.console(), "boot stopped: "); stopped {
		return fmt.Errorf("%s has stopped: %s", v.name, reason)
	}
	return nil
}

// join checks that the seed and the hardware reach the guest.
func (v vm) join(c cluster) {
	c.wait("cloud-init has run in "+v.name, func() error {
		if console := strings.TrimSpace(v.console()); !strings.Contains(console, "cloud-init made") {
			return fmt.Errorf("the console is at %q", console[strings.LastIndexByte(console, '\n')+1:])
		}
		return nil
	})
	node := "kubectl get node " + v.name
	c.until(v.name+" is registered", node+" -o jsonpath={.status.nodeInfo.osImage}", "Debian")
	assert.Contains(c.T, v.console(), "cloud-init made "+v.name+" at "+c.Run(v.field(`status.addresses[?(@.type=="InternalIP")].address`))+"/24")
	assert.Equal(c.T, c.Run(v.field("spec.id")), c.Run(node+" -o jsonpath={.status.nodeInfo.systemUUID}"))
}

// cloudConfig does what a bootstrap provider would, with the cluster's own authority and bootstrap token.
func cloudConfig(c cluster, mirror string) string {
	secret := func(suffix, key string) string {
		return c.Run(management + "get secret kubernetes-" + c.name + suffix + " -o jsonpath='{.data." + key + "}'")
	}
	token, err := base64.StdEncoding.DecodeString(secret("-talos", "bootstrapToken"))
	require.NoError(c.T, err)
	return testdata(c.T, "cloud-config.yaml",
		"${HOST}", c.controlPlane("spec.controlPlaneEndpoint.host"), "${ADDRESS}", fabric.MachineAddress,
		"${CA}", secret("-ca", `tls\.crt`), "${TOKEN}", string(token),
		"${SERVER}", "https://"+fabric.MachineAddress+":"+c.controlPlane("spec.port"),
		"${MIRROR}", mirror,
	)
}
