package manager

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// slowLock is a lock whose writes take time, and may fail.
type slowLock struct {
	resourcelock.Interface
	holder string
	delay  time.Duration
	err    error
}

func (*slowLock) Identity() string { return "me" }

func (l *slowLock) Get(context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	return &resourcelock.LeaderElectionRecord{HolderIdentity: l.holder}, nil, nil
}

func (l *slowLock) Update(context.Context, resourcelock.LeaderElectionRecord) error {
	time.Sleep(l.delay)
	return l.err
}

func TestALeaderKnowsWhenItMayHaveBeenReplaced(t *testing.T) {
	mine := resourcelock.LeaderElectionRecord{HolderIdentity: "me"}
	for name, c := range map[string]struct {
		// after runs 9 s after a write that is valid for 10 s.
		after func(context.Context, *slowLock, *fencedLock)
		lost  bool
	}{
		"nothing yet": {func(context.Context, *slowLock, *fencedLock) {}, false},
		"no renewal":  {func(context.Context, *slowLock, *fencedLock) { time.Sleep(time.Second) }, true},
		"a renewal": {func(ctx context.Context, _ *slowLock, l *fencedLock) {
			_ = l.Update(ctx, mine)
			time.Sleep(9 * time.Second)
		}, false},
		"a failed renewal": {func(ctx context.Context, server *slowLock, l *fencedLock) {
			server.err = errors.New("no answer")
			_ = l.Update(ctx, mine)
			time.Sleep(time.Second)
		}, true},
		"a slow renewal counts from its start": {func(ctx context.Context, server *slowLock, l *fencedLock) {
			server.delay = time.Second / 2
			_ = l.Update(ctx, mine)
			time.Sleep(10*time.Second - server.delay)
		}, true},
		"another holder": {func(ctx context.Context, server *slowLock, l *fencedLock) {
			server.holder = "you"
			_, _, _ = l.Get(ctx)
		}, true},
		"a release": {func(ctx context.Context, _ *slowLock, l *fencedLock) {
			_ = l.Update(ctx, resourcelock.LeaderElectionRecord{})
			_, _, _ = l.Get(ctx)
			time.Sleep(time.Hour)
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var lost atomic.Bool
				server := &slowLock{}
				lock := &fencedLock{Interface: server, validity: 10 * time.Second, lose: func() { lost.Store(true) }}
				require.NoError(t, lock.Update(t.Context(), mine))
				time.Sleep(9 * time.Second)
				c.after(t.Context(), server, lock)
				synctest.Wait()
				assert.Equal(t, c.lost, lost.Load())
			})
		})
	}
}
