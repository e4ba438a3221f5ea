package proxmox

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func TestAnExpectationCostsFewPollsAndNeverDelaysOne(t *testing.T) {
	polls := func(took, expected time.Duration) (count int, noticed time.Duration) {
		for ; noticed < took; count++ {
			noticed += pollPause(noticed, expected)
		}
		return count, noticed
	}
	rapid.Check(t, func(t *rapid.T) {
		took := time.Duration(rapid.IntRange(1, 100_000).Draw(t, "took")) * time.Millisecond
		expected := time.Duration(rapid.IntRange(1, 100_000).Draw(t, "expected")) * time.Millisecond
		plain, _ := polls(took, 0)
		count, noticed := polls(took, expected)
		assert.LessOrEqual(t, count, plain+12)
		assert.LessOrEqual(t, noticed-took, max(took/10, minPollInterval))
		_, noticed = polls(took, took)
		assert.LessOrEqual(t, noticed-took, duePollInterval)
	})
}
