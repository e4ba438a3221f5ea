package proxmox

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func polls(took, expected time.Duration) (count int, late time.Duration) {
	var noticed time.Duration
	for ; noticed < took; count++ {
		noticed += pauseAfter(noticed, expected)
	}
	return count, noticed - took
}

func TestAWrongExpectationCostsFewPollsAndABoundedDelay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		took := time.Duration(rapid.IntRange(1, 100_000).Draw(t, "took")) * time.Millisecond
		expected := time.Duration(rapid.IntRange(1, 100_000).Draw(t, "expected")) * time.Millisecond
		plain, _ := polls(took, 0)
		count, late := polls(took, expected)
		assert.LessOrEqual(t, count, plain+12)
		if took >= expected {
			assert.LessOrEqual(t, late, max(took/10, minPollInterval))
		}
		assert.LessOrEqual(t, late, min(max(took, earlyPause), maxPollInterval))
	})
}

func TestATaskThatTakesAsLongAsTheLastIsNoticedAtOnceInFewPolls(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		took := time.Duration(rapid.IntRange(1, 4000).Draw(t, "took")) * time.Millisecond
		count, late := polls(took, took)
		assert.LessOrEqual(t, count, 8)
		assert.LessOrEqual(t, late, duePause)
	})
}
