package acceptance

import (
	"encoding/json"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/test/rig"
)

func TestAManagerWithClustersWritesNothingWhenIdleAndChangesNothingWhenRestarted(t *testing.T) {
	t.Parallel()
	var figures struct {
		IdleCallsPerMinute, ManagerPeakMiB                             float64
		IdleKubernetesWrites, IdleChangedObjects, RestartProxmoxWrites *int
		Scale                                                          []struct{ Machines, Clusters, RestartProxmoxCalls, RestartChangedObjects int }
	}
	// The idle time is longer than any controller waits to try something again.
	output := rig.NewShell(t).Run(`TMPDIR="$PWD" moorage bench --only scale --sizes 2 --idle 12s -o json`)
	require.NoError(t, json.Unmarshal([]byte(output), &figures))
	require.Len(t, figures.Scale, 1, output)

	assert.LessOrEqual(t, figures.IdleCallsPerMinute, 25.0, "in 12 s: three polls, and one look at two tokens' rights")
	assert.Equal(t, new(0), figures.IdleKubernetesWrites)
	assert.Equal(t, new(0), figures.IdleChangedObjects)
	assert.Equal(t, new(0), figures.RestartProxmoxWrites)
	run := figures.Scale[0]
	assert.Equal(t, 2, run.Machines)
	assert.Equal(t, 2, run.Clusters)
	assert.Positive(t, run.RestartProxmoxCalls)
	assert.Zero(t, run.RestartChangedObjects)
	if runtime.GOOS == "linux" {
		assert.Positive(t, figures.ManagerPeakMiB)
	}
}
