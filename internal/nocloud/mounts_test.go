package nocloud_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/nocloud"
	"moorage.dev/moorage/internal/testkit"
)

// Files stand for the disks and for fstab, and only mounting and chattr are left out.
func TestABlankDiskIsFormattedOnceAndGrows(t *testing.T) {
	for _, program := range []string{"blkid", "mkfs.ext4", "resize2fs"} {
		if _, err := exec.LookPath(program); err != nil {
			testkit.Missing(t, "%v", err)
		}
	}
	dir, s := t.TempDir(), seed(nic("02:00:00:00:00:01", "192.0.2.10/24"))
	const size = 192 << 20
	type mark struct {
		at   int64
		text string
	}
	// The damaged one has lost all but ext4's spare superblock.
	used := map[string]mark{"encrypted": {0, "LUKS\xba\xbe\x00\x01"}, "raw": {0, "rows"}, "damaged": {128<<20 + 56, "\x53\xef"}}
	for _, name := range []string{"blank", "encrypted", "raw", "damaged", "missing"} {
		s.Mounts = append(s.Mounts, nocloud.Mount{Serial: name, Path: dir + "/at/" + name})
		if name != "missing" {
			file, err := os.Create(filepath.Join(dir, name))
			require.NoError(t, err)
			_, err = file.WriteAt([]byte(used[name].text), used[name].at)
			require.NoError(t, errors.Join(err, file.Truncate(size), file.Close(), os.Chtimes(file.Name(), time.Time{}, time.Unix(1, 0))))
		}
	}
	script := "mount() { :; }; udevadm() { :; }; chattr() { echo chattr \"$@\"; }\n" +
		strings.NewReplacer("/dev/disk/by-id/virtio-", dir+"/", "/etc/fstab", dir+"/fstab").Replace(read(t, s, "vendor-data"))
	run := func(name string, args ...string) string {
		output, _ := exec.CommandContext(t.Context(), name, args...).CombinedOutput() // The script ends with the missing disk's failure.
		return string(output)
	}
	blank := filepath.Join(dir, "blank")

	assert.Contains(t, run("sh", "-c", script), "chattr +i "+dir+"/at/missing\n")
	first := run("blkid", "-p", "-s", "UUID", "-s", "TYPE", blank)
	assert.Contains(t, first, `TYPE="ext4"`)
	require.NoError(t, os.Truncate(blank, 256<<20))
	second := run("sh", "-c", script)
	assert.Contains(t, second, "is now 262144 (1k) blocks")
	assert.NotContains(t, second, "chattr", "by now the disk may be mounted there")
	assert.Equal(t, first, run("blkid", "-p", "-s", "UUID", "-s", "TYPE", blank))

	for name := range used {
		info, err := os.Stat(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.EqualValues(t, 1, info.ModTime().Unix(), "the %s disk was written to", name)
	}
	assert.NoFileExists(t, filepath.Join(dir, "missing"))
	fstab, err := os.ReadFile(filepath.Join(dir, "fstab"))
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(string(fstab), blank+" "+dir+"/at/blank "))
}

func TestAMountStaysOneWord(t *testing.T) {
	for _, mount := range []nocloud.Mount{{Serial: "a b", Path: "/a"}, {Serial: "a", Path: "/a;b"}, {Serial: "a", Path: "-a"}, {Serial: "a"}} {
		s := seed(nic("02:00:00:00:00:01", "192.0.2.10/24"))
		s.Mounts = []nocloud.Mount{mount}
		_, err := s.Image()
		assert.ErrorContains(t, err, "cannot be mounted", mount)
	}
}
