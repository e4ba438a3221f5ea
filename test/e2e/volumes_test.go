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
	xfsSnapshot = `apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshot
metadata: {name: early}
spec: {source: {persistentVolumeClaimName: xfs}}
`
)

// moveVolumes takes all kinds of volume through two pods, since each pod costs seconds.
func moveVolumes(c cluster) {
	c.started = time.Now()
	xfs, ext4, raw := claim{name: "xfs", class: "xfs"}, claim{name: "ext4"}, claim{name: "raw", raw: true}
	c.apply(xfsClass)
	for _, v := range []claim{xfs, ext4, raw} {
		c.create(v, small)
	}
	writer := c.startPod("writer", "", xfs, ext4, raw)
	mounts := writer.run("cat /proc/mounts")
	assert.Regexp(c.T, `(?m)^/dev/sd. /xfs xfs `, mounts)
	assert.Regexp(c.T, `(?m)^/dev/sd. /ext4 ext4 `, mounts)

	writer.write(xfs, "early")
	c.apply(xfsSnapshot)
	c.until("the snapshot is taken", "kubectl get volumesnapshot early -o jsonpath={.status.readyToUse}", "true")
	c.grow(xfs)
	c.grow(raw)
	restored := claim{name: "restored", class: "xfs", snapshot: "early"}
	c.create(restored, large)
	for _, v := range []claim{xfs, ext4, raw} {
		writer.write(v, "late on "+v.name)
	}
	writer.seesGrown(xfs)
	writer.seesGrown(raw)
	writer.delete()
	// Growing a mounted ext4 takes CAP_SYS_RESOURCE, which not every root has. The guests in QEMU do that.
	c.grow(ext4)

	reader := c.startPod("reader", writer.node, xfs, ext4, raw, restored)
	for _, v := range []claim{xfs, ext4, raw} {
		assert.Equal(c.T, "late on "+v.name, reader.read(v))
		reader.seesGrown(v)
	}
	assert.Equal(c.T, "early", reader.read(restored))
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
