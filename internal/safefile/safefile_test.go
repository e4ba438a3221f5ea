package safefile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func stat(t *testing.T, path string) os.FileInfo {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info
}

func TestWriteReplacesAndLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	require.NoError(t, os.WriteFile(path, []byte("old and longer"), 0o644))
	require.NoError(t, Write(path, []byte("new")))
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "new", string(text))
	assert.EqualValues(t, 0o600, stat(t, path).Mode())

	require.NoError(t, os.Mkdir(filepath.Join(dir, "taken"), 0o700))
	require.Error(t, Write(filepath.Join(dir, "taken"), nil))
	spooled, err := Unnamed(dir)
	require.NoError(t, err)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 2)
	require.NoError(t, spooled.Close())
}

func TestKeepWritesOnlyAChange(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	keep := func(text string) os.FileInfo {
		require.NoError(t, Keep(path, []byte(text)))
		return stat(t, path)
	}
	first := keep("one")
	assert.EqualValues(t, 0o600, first.Mode())
	assert.True(t, os.SameFile(first, keep("one")))
	assert.False(t, os.SameFile(first, keep("two")))
}

func TestALockHasOneHolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	first, err := TryLock(path)
	require.NoError(t, err)
	_, err = TryLock(path)
	require.ErrorIs(t, err, ErrHeld)
	Release(first)
	second, err := TryLock(path)
	require.NoError(t, err)
	Release(second)
}
