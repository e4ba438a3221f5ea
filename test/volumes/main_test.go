// Package volumes tests persistent volumes from the tenants' side: the installed binary, each tenant's real API server,
// controller manager and scheduler, and a simulated Proxmox whose guests run no pods.
package volumes

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/scheme"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/rig"
)

// operatorVM is a VM that Moorage did not make, on the storage that the tenants share.
const operatorVM = 100

func TestMain(m *testing.M) { rig.Main(m) }

// world is one installation with the tenants a and b, who each have a cluster named main.
type world struct {
	sh   *rig.Shell
	site *rig.Site
	up   *rig.Job
	// The management API, and the tenants' clusters.
	plane, a, b api
}

func TestVolumes(t *testing.T) {
	w := &world{sh: rig.NewShell(t)}
	w.site = w.sh.StartSite(sim.Options{})
	_, err := w.site.Do("POST", "/nodes/pve1/qemu", url.Values{"vmid": {fmt.Sprint(operatorVM)}, "scsi0": {"shared:1"}, "smbios1": {"uuid=" + operatorUUID}})
	require.NoError(t, err)
	w.up = w.sh.Start("moorage up")
	address := testkit.Loopback(t)
	for i, tenant := range []string{"a", "b"} {
		w.sh.Run(fmt.Sprintf("moorage setup --yes --tenant %s --storage shared --bridge vmbr1 --vlan %d --addresses 198.51.100.10-198.51.100.99 "+
			"--prefix 24 --gateway 198.51.100.1 --control-plane-address %s", tenant, 100+i, address))
		w.sh.Write("clusters/"+tenant+".yaml", clusterManifest(tenant, "main", 2-i))
	}
	w.plane = connect(t, filepath.Join(w.sh.State, "kubeconfig"), "a")
	w.plane.patch("ProxmoxTenant", "a", `{spec: {storages: [shared, local-lvm]}}`)
	w.sh.Run("moorage apply -f clusters --wait --timeout 5m")
	w.a, w.b = w.cluster(t, "a", "main"), w.cluster(t, "b", "main")

	for _, step := range []struct {
		name string
		run  func(*testing.T, *world)
	}{
		{"installation", testInstallation}, {"life", testLife}, {"refusals", testRefusals}, {"isolation", testIsolation},
		{"stray", testStray}, {"many", testMany}, {"death", testDeath}, {"retain", testRetain}, {"backup", testBackup},
		{"drain", testDrain}, {"fence", testFence}, {"tokens", testNoTokens}, {"off", testOff},
	} {
		passed := t.Run(step.name, func(t *testing.T) {
			w.plane.T, w.a.T, w.b.T = t, t, t
			step.run(t, w)
		})
		if !passed {
			return
		}
	}
}

func clusterManifest(tenant, name string, workers int) string {
	return fmt.Sprintf(`apiVersion: apps.cozystack.io/v1alpha1
kind: Kubernetes
metadata: {name: %[2]s, namespace: %[1]s}
spec: {version: v1.34}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: KubernetesNodes
metadata: {name: %[2]s-md0, namespace: %[1]s}
spec: {cluster: %[2]s, minReplicas: %[3]d}
`, tenant, name, workers)
}

// cluster connects to a tenant's cluster, and gives it the class now, which binds without a pod.
func (w *world) cluster(t *testing.T, tenant, name string) api {
	file := tenant + "-" + name + ".kubeconfig"
	w.sh.Run(fmt.Sprintf("moorage kubeconfig -n %s %s > %s", tenant, name, file))
	c := connect(t, filepath.Join(w.sh.Dir, file), "default")
	c.await("VolumeSnapshotClass", "moorage", "{.driver}", "csi.moorage.dev")
	c.await("ServiceAccount", "default", "{.metadata.name}", "default")
	c.create("StorageClass", "now", `{provisioner: csi.moorage.dev, allowVolumeExpansion: true, parameters: {storage: shared}}`)
	return c
}

func connect(t *testing.T, kubeconfig, namespace string) api {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(t, err)
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	c, err := client.New(config, client.Options{Scheme: scheme.New()})
	require.NoError(t, err)
	return api{T: t, client: c, config: config, namespace: namespace}
}

// disk returns what Proxmox has for a handle: the disk that its holder owns, and the other VMs that have it.
func (w *world) disk(handle string) (disk sim.Volume, users []sim.Guest) {
	state := w.site.Snapshot()
	for _, volume := range state.Volumes {
		if state.Guests[volume.Owner].Config["name"] == handle {
			disk = volume
		}
	}
	for _, guest := range state.Guests {
		if guest.VMID != disk.Owner && drive(guest, disk) != "" {
			users = append(users, guest)
		}
	}
	return disk, users
}

func drive(guest sim.Guest, disk sim.Volume) string {
	for _, value := range guest.Config {
		if disk.ID != "" && strings.HasPrefix(value, disk.ID+",") {
			return value
		}
	}
	return ""
}

// leavesNothing requires Proxmox's disks and VMs to be as they are now, once the step has deleted what it made.
func (w *world) leavesNothing(t *testing.T) (check func()) {
	before := w.site.Snapshot()
	return func() {
		t.Helper()
		testkit.Eventually(t, func() error {
			if now := w.site.Snapshot(); len(now.Guests) != len(before.Guests) || !assert.ObjectsAreEqual(before.Volumes, now.Volumes) {
				return fmt.Errorf("there are %d VMs and the disks %v, not %d and %v", len(now.Guests), now.Volumes, len(before.Guests), before.Volumes)
			}
			return nil
		})
		for _, kind := range []string{"PersistentVolumeClaim", "PersistentVolume", "VolumeAttachment", "VolumeSnapshot", "VolumeSnapshotContent"} {
			w.a.await(kind, "", "{.items[*].metadata.name}", "")
		}
		w.plane.await("ProxmoxVolume", "", "{.items[*].metadata.name}", "")
		w.plane.await("ProxmoxSnapshot", "", "{.items[*].metadata.name}", "")
	}
}
