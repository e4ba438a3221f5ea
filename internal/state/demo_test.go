package state

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyADemosDataIsDiscarded(t *testing.T) {
	dir, err := Open(t.TempDir())
	require.NoError(t, err)
	data := filepath.Join(dir.Plane(), "identity.json")

	require.NoError(t, dir.Claim(true))
	require.NoError(t, os.WriteFile(data, nil, 0o600))
	require.NoError(t, dir.Claim(false), "moorage up, after a demo that was killed")
	assert.NoFileExists(t, data)

	require.NoError(t, os.WriteFile(data, nil, 0o600))
	require.ErrorContains(t, dir.Claim(true), "name another with --state")
	require.NoError(t, dir.DiscardDemo())
	require.NoError(t, dir.Claim(false))
	assert.FileExists(t, data)
}

func TestInUseFollowsTheLock(t *testing.T) {
	dir, err := Open(t.TempDir())
	require.NoError(t, err)
	assert.False(t, dir.InUse())
	unlock, err := dir.Lock()
	require.NoError(t, err)
	assert.True(t, dir.InUse())
	unlock()
	assert.False(t, dir.InUse())
}
