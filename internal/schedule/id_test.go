package schedule_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"moorage.dev/moorage/internal/schedule"
)

func TestNextIDIsTheFirstFreeOneInRotation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first, last := rapid.IntRange(100, 105).Draw(t, "first"), rapid.IntRange(99, 112).Draw(t, "last")
		after := rapid.IntRange(95, 115).Draw(t, "after")
		taken := rapid.SliceOf(rapid.IntRange(100, 112)).Draw(t, "taken")
		var ahead, behind []int
		for id := first; id <= last; id++ {
			switch {
			case slices.Contains(taken, id):
			case id > after:
				ahead = append(ahead, id)
			default:
				behind = append(behind, id)
			}
		}
		free := slices.Concat(ahead, behind)

		id, ok := schedule.NextID(first, last, after, func(id int) bool { return slices.Contains(taken, id) })
		require.Equal(t, len(free) > 0, ok)
		if ok {
			require.Equal(t, free[0], id)
		}
	})
}

func TestNextIDReusesAFreedIDLast(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		last := rapid.IntRange(100, 130).Draw(t, "last")
		freed := rapid.IntRange(100, last).Draw(t, "freed")
		taken := map[int]bool{}
		id := freed
		for range last - 100 + 1 {
			require.False(t, taken[freed], "reused while others were free")
			var ok bool
			id, ok = schedule.NextID(100, last, id, func(id int) bool { return taken[id] })
			require.True(t, ok)
			taken[id] = true
		}
		require.Equal(t, freed, id)
	})
}
