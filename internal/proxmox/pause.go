package proxmox

import "time"

const (
	// duePause follows the moment at which a task is expected to end.
	duePause = 2 * time.Millisecond
	// earlyPause is how long a task that fails at once may go unnoticed.
	earlyPause = 250 * time.Millisecond
)

// pauseAfter says when to poll a task next. Tasks of one type tend to take equally long, so it closes in on the time
// that the last one took in a few long steps, none longer than the time spent. After that, or with nothing expected,
// it keeps the delay to a tenth of the time spent.
func pauseAfter(elapsed, expected time.Duration) time.Duration {
	steady := min(max(elapsed/10, minPollInterval), maxPollInterval)
	switch left := expected - elapsed; {
	case expected == 0:
		return steady
	case left <= 0:
		return min(steady, max(-left, duePause))
	case left <= max(expected/20, minPollInterval):
		return min(max(left, duePause), max(elapsed, earlyPause), maxPollInterval)
	default:
		return min(left*2/3, max(elapsed, earlyPause), maxPollInterval)
	}
}
