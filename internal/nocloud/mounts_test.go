package nocloud_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/nocloud"
	"moorage.dev/moorage/internal/testkit"
)

// Files stand for the disks and for fstab, and only mounting is left out.
func TestABlankDiskIsFormattedOnceAndGrows(t *testing.T) {
	for _, program := range []string{"blkid", "mkfs.ext4", "resize2fs"} {
		if _, err := exec.LookPath(program); err != nil {
			testkit.Missing(t, "%v", err)
		}
	}
	dir, s := t.TempDir(), seed(nic("02:00:00:00:00:01", "192.0.2.10/24"))
	s.Mounts = []nocloud.Mount{{Serial: "blank", Path: dir + "/a"}, {Serial: "theirs", Path: dir + "/b"}, {Serial: "missing", Path: dir + "/c"}}
	script := "mount() { :; }; udevadm() { :; }\n" + strings.NewReplacer("/dev/disk/by-id/virtio-", dir+"/", "/etc/fstab", dir+"/fstab").Replace(read(t, s, "vendor-data"))
	run := func(name string, args ...string) string {
		output, _ := exec.CommandContext(t.Context(), name, args...).CombinedOutput() // The script ends with the missing disk's failure.
		return string(output)
	}
	blank, theirs := filepath.Join(dir, "blank"), filepath.Join(dir, "theirs")
	encrypted := append([]byte("LUKS\xba\xbe\x00\x01"), make([]byte, 8<<20)...)
	require.NoError(t, os.WriteFile(blank, make([]byte, 8<<20), 0o600))
	require.NoError(t, os.WriteFile(theirs, encrypted, 0o600))

	run("sh", "-c", script)
	first := run("blkid", "-p", "-s", "UUID", "-s", "TYPE", blank)
	assert.Contains(t, first, `TYPE="ext4"`)
	require.NoError(t, os.Truncate(blank, 16<<20))
	assert.Contains(t, run("sh", "-c", script), "is now 16384 (1k) blocks")
	assert.Equal(t, first, run("blkid", "-p", "-s", "UUID", "-s", "TYPE", blank))

	now, err := os.ReadFile(theirs)
	require.NoError(t, err)
	assert.True(t, string(encrypted) == string(now), "an encrypted disk was written to")
	fstab, err := os.ReadFile(filepath.Join(dir, "fstab"))
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(string(fstab), blank+" "+dir+"/a "))
	assert.NotContains(t, string(fstab), "missing")
}

func TestAMountStaysOneWord(t *testing.T) {
	for _, mount := range []nocloud.Mount{{Serial: "a b", Path: "/a"}, {Serial: "a", Path: "/a;b"}, {Serial: "a", Path: "-a"}, {Serial: "a"}} {
		s := seed(nic("02:00:00:00:00:01", "192.0.2.10/24"))
		s.Mounts = []nocloud.Mount{mount}
		_, err := s.Image()
		assert.ErrorContains(t, err, "cannot be mounted", mount)
	}
}
