package csinode_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	registration "k8s.io/kubelet/pkg/apis/pluginregistration/v1"

	"moorage.dev/moorage/internal/csi"
	"moorage.dev/moorage/internal/csinode/nodetest"
	"moorage.dev/moorage/internal/testkit"
)

const (
	machineUUID = "5D1C6A52-8F0B-4C3E-9A77-0B1F6E2D4C90"
	mib         = int64(1 << 20)
	// size is just above the least that XFS accepts.
	size = 320 * mib
	raw  = "block"
)

// volume makes the calls that a kubelet would.
type volume struct {
	*testing.T
	node              *nodetest.Node
	file, wwn, device string
	capability        *spec.VolumeCapability
}

func newVolume(t *testing.T, node *nodetest.Node, kind string, options ...string) *volume {
	v := &volume{T: t, node: node, file: filepath.Join(t.TempDir(), "disk"), wwn: fmt.Sprintf("0x%016x", rand.Uint64())}
	require.NoError(t, os.WriteFile(v.file, nil, 0o600))
	require.NoError(t, os.Truncate(v.file, size))
	return v.as(kind, options...)
}

func (v *volume) as(kind string, options ...string) *volume {
	v.capability = &spec.VolumeCapability{
		AccessMode: &spec.VolumeCapability_AccessMode{Mode: spec.VolumeCapability_AccessMode_SINGLE_NODE_WRITER},
		AccessType: &spec.VolumeCapability_Mount{Mount: &spec.VolumeCapability_MountVolume{FsType: kind, MountFlags: options}},
	}
	if kind == raw {
		v.capability.AccessType = &spec.VolumeCapability_Block{Block: &spec.VolumeCapability_BlockVolume{}}
	}
	return v
}

func (v *volume) plug() *volume {
	var err error
	v.device, err = v.node.Plug(v.file, v.wwn)
	require.NoError(v, err)
	return v
}

func (v *volume) path(name string) string { return filepath.Join(v.node.Dir, v.wwn, name) }

func (v *volume) stage() error {
	_, err := v.node.NodeStageVolume(v.Context(), &spec.NodeStageVolumeRequest{
		VolumeId: v.wwn, StagingTargetPath: v.path("staged"), VolumeCapability: v.capability, PublishContext: map[string]string{csi.WWNKey: v.wwn},
	})
	return err
}

func (v *volume) publish(pod string, readOnly bool) error {
	_, err := v.node.NodePublishVolume(v.Context(), &spec.NodePublishVolumeRequest{
		VolumeId: v.wwn, StagingTargetPath: v.path("staged"), TargetPath: v.path(pod), Readonly: readOnly,
		VolumeCapability: v.capability, PublishContext: map[string]string{csi.WWNKey: v.wwn},
	})
	return err
}

func (v *volume) expand(pod string, bytes int64) error {
	require.NoError(v, os.Truncate(v.file, bytes))
	v.plug()
	_, err := v.node.NodeExpandVolume(v.Context(), &spec.NodeExpandVolumeRequest{
		VolumeId: v.wwn, VolumePath: v.path(pod), StagingTargetPath: v.path("staged"), CapacityRange: &spec.CapacityRange{RequiredBytes: bytes},
	})
	return err
}

// release makes each call twice.
func (v *volume) release(pods ...string) {
	for _, pod := range append(pods, pods...) {
		_, err := v.node.NodeUnpublishVolume(v.Context(), &spec.NodeUnpublishVolumeRequest{VolumeId: v.wwn, TargetPath: v.path(pod)})
		require.NoError(v, err)
		_, err = os.Stat(v.path(pod))
		require.ErrorIs(v, err, os.ErrNotExist)
	}
	for range 2 {
		_, err := v.node.NodeUnstageVolume(v.Context(), &spec.NodeUnstageVolumeRequest{VolumeId: v.wwn, StagingTargetPath: v.path("staged")})
		require.NoError(v, err)
	}
}

func (v *volume) usage(pod string) []*spec.VolumeUsage {
	stats, err := v.node.NodeGetVolumeStats(v.Context(), &spec.NodeGetVolumeStatsRequest{VolumeId: v.wwn, VolumePath: v.path(pod)})
	require.NoError(v, err)
	return stats.GetUsage()
}

func (v *volume) assertHolds(path, text string) {
	v.Helper()
	data, err := os.ReadFile(v.path(path))
	require.NoError(v, err)
	assert.Equal(v, text, string(data))
}

func (v *volume) writeAt(offset int64, text string) {
	file, err := os.OpenFile(v.file, os.O_WRONLY, 0)
	require.NoError(v, err)
	_, err = file.WriteAt([]byte(text), offset)
	require.NoError(v, err)
	require.NoError(v, file.Close())
}

func (v *volume) run(program string, args ...string) {
	output, err := exec.CommandContext(v.Context(), program, args...).CombinedOutput()
	require.NoError(v, err, "%s", output)
}

func assertFails(t *testing.T, err error, code codes.Code, text string) {
	t.Helper()
	assert.Equal(t, code, status.Code(err), "%v", err)
	assert.ErrorContains(t, err, text)
}

func TestFilesystems(t *testing.T) {
	for _, kind := range []string{"ext4", "xfs"} {
		t.Run(kind, func(t *testing.T) {
			node := nodetest.Start(t, machineUUID)
			v := newVolume(t, node, kind, "noatime,nosuid", "discard").plug()
			assertFails(t, v.publish("writer", false), codes.FailedPrecondition, "not staged")
			for range 2 {
				require.NoError(t, v.stage())
				require.NoError(t, v.publish("writer", false))
				require.NoError(t, v.publish("reader", true))
			}
			require.Len(t, node.Mounts(), 3)
			for _, line := range node.Mounts() {
				assert.Regexp(t, " "+kind+" r[wo],nosuid,noatime,.*discard", line)
			}
			assertFails(t, v.publish("writer", true), codes.AlreadyExists, "another mode")

			empty := v.usage("writer")
			text := strings.Repeat("ledger", 1<<18)
			require.NoError(t, os.WriteFile(v.path("writer/file"), []byte(text), 0o600))
			v.assertHolds("reader/file", text)
			require.ErrorIs(t, os.WriteFile(v.path("reader/other"), nil, 0o600), unix.EROFS)
			assert.GreaterOrEqual(t, v.usage("writer")[0].GetUsed()-empty[0].GetUsed(), int64(len(text)))
			assert.Equal(t, empty[1].GetUsed()+1, v.usage("writer")[1].GetUsed())

			t.Log("It grows, also when asked through the read-only pod. Where the kernel refuses that for ext4, a restart does it.")
			if err := v.expand("reader", 2*size); err != nil {
				require.Equal(t, "ext4", kind, "%v", err)
				assertFails(t, err, codes.FailedPrecondition, "CAP_SYS_RESOURCE")
				v.release("reader", "writer")
				require.NoError(t, v.stage())
				require.NoError(t, v.publish("reader", true))
			}
			require.NoError(t, v.expand("reader", 2*size))
			assert.Greater(t, v.usage("reader")[0].GetTotal(), size*3/2)

			t.Log("A larger copy mounts beside its source, and fills its disk.")
			v.release("reader", "writer")
			clone := newVolume(t, node, "")
			v.run("cp", "--sparse=always", v.file, clone.file)
			require.NoError(t, os.Truncate(clone.file, 4*size))
			require.NoError(t, v.stage())
			require.NoError(t, clone.plug().stage())
			clone.assertHolds("staged/file", text)
			assert.Greater(t, clone.usage("staged")[0].GetTotal(), 3*size)
			clone.release()
			v.release()

			require.NoError(t, v.as(kind, "ro").stage())
			require.NoError(t, v.publish("pod", false))
			require.NoError(t, v.publish("pod", false))
			require.ErrorIs(t, os.WriteFile(v.path("pod/other"), nil, 0o600), unix.EROFS)
			v.release("pod")
			assertFails(t, v.as(kind, "nonsense").stage(), codes.InvalidArgument, `"nonsense"`)
			assert.Empty(t, node.Mounts())
		})
	}
}

func TestRawBlock(t *testing.T) {
	node := nodetest.Start(t, machineUUID)
	other, v := newVolume(t, node, raw).plug(), newVolume(t, node, raw)
	staged := make(chan error)
	go func() {
		err := v.stage()
		for status.Code(err) == codes.Aborted {
			err = v.stage()
		}
		staged <- err
	}()
	t.Log("While one call waits for the hot-plug, another is turned away.")
	testkit.Eventually(t, func() error {
		_, err := node.NodeUnstageVolume(t.Context(), &spec.NodeUnstageVolumeRequest{VolumeId: v.wwn, StagingTargetPath: v.path("staged")})
		if status.Code(err) != codes.Aborted {
			return fmt.Errorf("not turned away: %w", err)
		}
		return nil
	})
	v.plug()
	require.NoError(t, <-staged)
	for range 2 {
		require.NoError(t, v.publish("pod", false))
	}
	require.NoError(t, os.WriteFile(v.path("pod"), []byte("raw data"), 0))

	require.NoError(t, os.Truncate(node.Attribute(v.device, "rescan"), 0))
	require.NoError(t, v.expand("pod", 2*size))
	assert.Equal(t, 2*size, v.usage("pod")[0].GetTotal())
	rescan, err := os.ReadFile(node.Attribute(v.device, "rescan"))
	require.NoError(t, err)
	assert.Equal(t, "1", string(rescan))
	v.release("pod")
	for disk, want := range map[*volume]bool{v: true, other: false} {
		file, err := os.Open(disk.device)
		require.NoError(t, err)
		head := make([]byte, 8)
		_, err = file.Read(head)
		require.NoError(t, err)
		require.NoError(t, file.Close())
		assert.Equal(t, want, bytes.Equal(head, []byte("raw data")))
	}

	twin := newVolume(t, node, raw)
	twin.wwn = v.wwn
	assertFails(t, twin.plug().stage(), codes.FailedPrecondition, "both /dev/loop")
	twin.wwn = "../../vda"
	assertFails(t, twin.stage(), codes.InvalidArgument, "hexadecimal")
}

func TestNeverFormatsData(t *testing.T) {
	const small = 32 * mib
	node := nodetest.Start(t, machineUUID)
	for name, c := range map[string]struct {
		fill       func(*volume)
		kind, says string
	}{
		"partition table":         {func(v *volume) { v.writeAt(510, "\x55\xaa") }, "ext4", "partition table"},
		"another file system":     {func(v *volume) { v.run("mkfs.ext4", "-q", v.file) }, "xfs", "holds ext4, not xfs"},
		"written over ext4":       {func(v *volume) { v.run("mkfs.ext4", "-q", v.file); v.writeAt(0, "LUKS\xba\xbe") }, "ext4", "holds data"},
		"ext4 without superblock": {func(v *volume) { v.run("mkfs.ext4", "-q", v.file); v.writeAt(0, string(make([]byte, mib))) }, "ext4", "holds data"},
		"a byte in the middle":    {func(v *volume) { v.writeAt(small/2+12345, "\x01") }, "", "holds data"},
		"the last byte":           {func(v *volume) { v.writeAt(small-1, "\x01") }, "xfs", "holds data"},
		"another disk's mark": {func(v *volume) {
			v.writeAt(small-mib, "Moorage found this disk blank and is formatting it. WWN 0123456789abcdef")
		}, "ext4", "holds data"},
		"read-only": {func(v *volume) { v.as("ext4", "ro") }, "ext4", "read-only"},
	} {
		t.Run(name, func(t *testing.T) {
			v := newVolume(t, node, c.kind)
			sum := func() [32]byte {
				data, err := os.ReadFile(v.file)
				require.NoError(t, err)
				return sha256.Sum256(data)
			}
			require.NoError(t, os.Truncate(v.file, small))
			c.fill(v)
			before := sum()
			assertFails(t, v.plug().stage(), codes.FailedPrecondition, c.says)
			require.NoError(t, node.Unplug(v.file))
			assert.Equal(t, before, sum())
		})
	}
}

func TestFormatThatFails(t *testing.T) {
	for kind, superblock := range map[string]string{"ext4": "seek=2", "xfs": "seek=0"} {
		t.Run(kind, func(t *testing.T) {
			v := newVolume(t, nodetest.Start(t, machineUUID), kind).plug()
			path, bin, mkfs := os.Getenv("PATH"), t.TempDir(), testkit.Program(t, "mkfs."+kind)
			t.Setenv("PATH", bin)
			assertFails(t, v.stage(), codes.FailedPrecondition, "has no mkfs."+kind)

			t.Log("A format that ends before its superblock is written is done again.")
			script := fmt.Sprintf("#!/bin/sh\n%s \"$@\"\ndd if=/dev/zero of=%s count=1 %s conv=fsync\nexit 1\n", mkfs, v.device, superblock)
			require.NoError(t, os.WriteFile(filepath.Join(bin, "mkfs."+kind), []byte(script), 0o700))
			t.Setenv("PATH", bin+":"+path)
			assertFails(t, v.stage(), codes.Internal, "exit status 1")
			t.Setenv("PATH", path)
			require.NoError(t, v.stage())

			t.Log("One that loses its superblock later is not.")
			v.release()
			v.run("dd", "if=/dev/zero", "of="+v.device, "count=1", superblock, "conv=fsync")
			assertFails(t, v.stage(), codes.FailedPrecondition, "holds data")

			t.Log("Nor is one that was used after a format whose end the plugin missed.")
			for _, use := range []string{kind, raw} {
				v := newVolume(t, v.node, kind).plug()
				require.NoError(t, os.WriteFile(filepath.Join(bin, "mkfs."+kind), fmt.Appendf(nil, "#!/bin/sh\n%s \"$@\"\nexit 1\n", mkfs), 0o700))
				t.Setenv("PATH", bin+":"+path)
				assertFails(t, v.stage(), codes.Internal, "exit status 1")
				t.Setenv("PATH", path)
				require.NoError(t, v.as(use).stage())
				require.NoError(t, v.publish("pod", false))
				v.release("pod")
				v.run("dd", "if=/dev/zero", "of="+v.device, "count=1", superblock, "conv=fsync")
				assertFails(t, v.as(kind).stage(), codes.FailedPrecondition, "holds data")
			}
		})
	}
}

func TestRegistration(t *testing.T) {
	node := nodetest.Start(t, machineUUID)
	plugin, err := node.Registration.GetInfo(t.Context(), &registration.InfoRequest{})
	require.NoError(t, err)
	assert.Equal(t, []string{"CSIPlugin", "csi.moorage.dev", "1.0.0"}, append([]string{plugin.GetType(), plugin.GetName()}, plugin.GetSupportedVersions()...))
	info, err := node.NodeGetInfo(t.Context(), &spec.NodeGetInfoRequest{})
	require.NoError(t, err)
	assert.Equal(t, strings.ToLower(machineUUID), info.GetNodeId())
	assert.EqualValues(t, csi.AttachLimit, info.GetMaxVolumesPerNode())

	_, err = node.Registration.NotifyRegistrationStatus(t.Context(), &registration.RegistrationStatus{Error: "no CSINode"})
	require.NoError(t, err)
	require.ErrorContains(t, <-node.Ended, "no CSINode")
	assert.NoFileExists(t, node.Endpoint)
}
