package manager

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"moorage.dev/moorage/api/v1alpha1"
)

// fencedLock says at once when its holder can no longer be sure of it. Left to itself, client-go lets a leader that
// wakes from a pause go on for a whole renew deadline, beside its successor.
type fencedLock struct {
	resourcelock.Interface
	// validity is less than the time after which another may take the lock.
	validity time.Duration
	// lose may be called more than once.
	lose func()

	mu sync.Mutex
	// expiry is nil while the lock is not held.
	expiry *time.Timer
}

func (l *fencedLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil && l.expiry != nil && record.HolderIdentity != l.Identity() {
		l.lose()
	}
	return record, raw, err
}

func (l *fencedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Create)
}

func (l *fencedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Update)
}

// write counts from before the request, since the others may count from any moment after that.
func (l *fencedLock) write(ctx context.Context, record resourcelock.LeaderElectionRecord, send func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	until := time.Now().Add(l.validity)
	if err := send(ctx, record); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.expiry != nil {
		l.expiry.Stop()
		l.expiry = nil
	}
	if record.HolderIdentity == l.Identity() {
		l.expiry = time.AfterFunc(time.Until(until), l.lose)
	}
	return nil
}

func newLease(config *rest.Config, timeout time.Duration) (*resourcelock.LeaseLock, error) {
	config = rest.CopyConfig(config)
	config.Timeout = timeout // One request that hangs must leave time for another.
	leases, err := coordination.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	host, err := os.Hostname()
	return &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: LeaseName},
		Client:     leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + uuid.NewString()},
	}, err
}
