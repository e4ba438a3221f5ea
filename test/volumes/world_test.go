package volumes

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/rig"
)

// world is one installation with the tenants a and b, who each have a cluster named main.
type world struct {
	sh   *rig.Shell
	site *rig.Site
	up   *rig.Job
	// The management API, and the tenants' clusters.
	plane, a, b api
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

// assertOn checks that Proxmox has a disk in a Node's VM alone, with the WWN that the node plugin is told.
func (w *world) assertOn(c api, volume, handle, node string) sim.Volume {
	c.Helper()
	wwn := c.attached(volume, node)
	disk, users := w.disk(handle)
	require.Len(c, users, 1)
	assert.Contains(c, users[0].Config["smbios1"], c.get("Node", node, "{.status.nodeInfo.systemUUID}"))
	assert.Contains(c, drive(users[0], disk), "wwn="+wwn)
	assert.Contains(c, []string{"", users[0].Host}, disk.Host)
	return disk
}

func (w *world) vmOf(t *testing.T, node string) sim.Guest {
	t.Helper()
	guests := w.site.Running(node)
	require.Len(t, guests, 1)
	return guests[0]
}

func (w *world) asAdmin(t *testing.T, method, path string, params url.Values) {
	t.Helper()
	_, err := w.site.Do(method, path, params)
	require.NoError(t, err)
}

func (w *world) write(t *testing.T, handle, text string) {
	t.Helper()
	disk, _ := w.disk(handle)
	require.NoError(t, w.site.WriteVolume(disk.Host, disk.ID, 0, []byte(text)))
}

func (w *world) holds(t *testing.T, handle, text string) {
	t.Helper()
	disk, _ := w.disk(handle)
	data, err := w.site.ReadVolume(disk.Host, disk.ID, 0, len(text))
	require.NoError(t, err)
	assert.Equal(t, text, string(data))
	assert.False(t, disk.Torn)
	assert.Empty(t, w.site.Incidents())
}

func (w *world) clear(c api) {
	c.remove("Pod")
	c.remove(pvc)
	c.await("PersistentVolume", "", "{.items[*].metadata.name}", "")
	w.plane.await("ProxmoxVolume", "", "{.items[*].metadata.name}", "")
}
