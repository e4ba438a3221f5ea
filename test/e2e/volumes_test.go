package e2e

import (
	"os"
	"path/filepath"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	xfsClass = `apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: xfs}
provisioner: csi.moorage.dev
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
parameters: {csi.storage.k8s.io/fstype: xfs}
`
	ext4Snapshot = `apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshot
metadata: {name: ext4}
spec: {source: {persistentVolumeClaimName: ext4}}
`
)

// moveVolumes takes all kinds of volume through two pods, since each pod costs seconds.
func moveVolumes(c cluster) {
	c.started = time.Now()
	xfs, ext4, raw := claim{name: "xfs", class: "xfs"}, claim{name: "ext4"}, claim{name: "raw", raw: true}
	written := []claim{xfs, ext4, raw}
	c.apply(xfsClass)
	for _, v := range written {
		c.create(v, small)
	}
	writer := c.startPod("writer", "", written...)
	mounts := writer.run("cat /proc/mounts")
	assert.Regexp(c.T, `(?m)^/dev/sd. /xfs xfs `, mounts)
	assert.Regexp(c.T, `(?m)^/dev/sd. /ext4 ext4 `, mounts)

	for _, v := range written {
		writer.write(v, "on "+v.name)
	}
	c.grow(xfs)
	c.grow(raw)
	writer.seesGrown(xfs)
	writer.seesGrown(raw)
	// This storage copies a volume only once it is detached.
	c.apply(ext4Snapshot)
	writer.delete()
	c.until("the snapshot is taken", "kubectl get volumesnapshot ext4 -o jsonpath={.status.readyToUse}", "true")
	restored := claim{name: "restored", snapshot: "ext4"}
	c.create(restored, large)
	// Growing a mounted ext4 takes CAP_SYS_RESOURCE, which not every root has. The guests in QEMU do that.
	c.grow(ext4)

	reader := c.startPod("reader", writer.node, xfs, ext4, raw, restored)
	for _, v := range written {
		assert.Equal(c.T, "on "+v.name, reader.read(v))
		reader.seesGrown(v)
	}
	reader.write(ext4, "after the snapshot")
	assert.Equal(c.T, "on ext4", reader.read(restored))
	reader.seesGrown(restored)

	require.NotEmpty(c.T, diskFiles(c))
	reader.delete()
	c.deleteClaims()
	assert.Empty(c.T, diskFiles(c))
}

func diskFiles(c cluster) []string {
	files, err := filepath.Glob(filepath.Join(os.TempDir(), "moorage-sim-*", "*.raw"))
	require.NoError(c.T, err)
	return files
}
