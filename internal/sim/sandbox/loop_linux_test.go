package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/testkit"
)

func TestALoopGrowsIsPulledAndEnds(t *testing.T) {
	needSandboxes(t)
	testkit.Program(t, "losetup")
	losetup := func(args ...string) string {
		output, err := exec.CommandContext(t.Context(), "losetup", args...).CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	// A temporary directory may not allow device files.
	dir, err := os.MkdirTemp("/dev", "moorage-test-")
	require.NoError(t, err)
	remove, err := RemoveLater(dir)
	require.NoError(t, err)
	file, device := filepath.Join(t.TempDir(), "data"), filepath.Join(dir, "sdb")
	require.NoError(t, os.WriteFile(file, make([]byte, 4096), 0o600))
	loop, err := NewLoop(file)
	require.NoError(t, err)
	require.NoError(t, loop.Link(device))
	losetup("--find", device) // As a kubelet does, to hold a raw volume.

	require.NoError(t, os.Truncate(file, 8192))
	require.NoError(t, loop.Resize())
	user, err := os.OpenFile(device, os.O_RDWR|os.O_SYNC, 0)
	require.NoError(t, err)
	_, err = user.WriteAt([]byte("kept"), 4096)
	require.NoError(t, err)
	require.NoError(t, loop.Close())
	_, err = user.WriteAt([]byte("lost"), 4096)
	assert.Error(t, err)
	require.NoError(t, user.Close())
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, "kept", string(data[4096:4100]))

	require.NotEmpty(t, losetup("--associated", file))
	require.NoError(t, remove())
	testkit.Eventually(t, func() error {
		if left := losetup("--associated", file); left != "" {
			return fmt.Errorf("%s is left", left)
		}
		return nil
	})
}
