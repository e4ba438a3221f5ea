package diskfile

import (
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim"
)

func TestFilesFollowTheSimulator(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("real guests, and the cp that copies their disks, are Linux's")
	}
	d := Dir(t.TempDir())
	read := func(data sim.DataID) string {
		path, err := d.File(sim.Disk{Data: data, Size: 4, Content: []byte("new")})
		require.NoError(t, err)
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(text)
	}
	require.NoError(t, d.Grow("volume", 4))
	require.NoError(t, d.Copy("volume", "unused", 4))
	assert.NoFileExists(t, d.path("unused"), "no guest has had the data")
	assert.Equal(t, "new\x00", read("volume"))

	require.NoError(t, os.WriteFile(d.path("volume"), []byte("used"), 0o600))
	require.NoError(t, d.Copy("volume", "clone", 6))
	require.NoError(t, d.Grow("volume", 5))
	assert.Equal(t, "used\x00", read("volume"))
	require.NoError(t, d.Copy("unused", "volume", 4))
	assert.Equal(t, "new\x00", read("volume"), "after a rollback")
	assert.Equal(t, "used\x00\x00", read("clone"))

	for _, data := range []sim.DataID{"volume", "unused", "clone"} {
		require.NoError(t, d.Free(data))
		assert.NoFileExists(t, d.path(data))
	}
}
