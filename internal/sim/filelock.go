package sim

import (
	"fmt"
	"time"
)

// fileLock is a storage's lock, or the flock on a VMID's config, which is apart from the "lock" key inside it.
type fileLock struct {
	shared   bool
	holders  int
	released chan struct{}
}

// exclusively runs f under a guest's file lock.
func (c *call) exclusively(vmid int, f func() error) error {
	return c.withFileLock(vmid, false, c.latency.LockTimeout, f)
}

// briefLockTimeout is for create and clone, which wait 1 s where others wait 10 s.
func (c *call) briefLockTimeout() time.Duration { return c.latency.LockTimeout / 10 }

func (c *call) withFileLock(vmid int, shared bool, timeout time.Duration, f func() error) error {
	if c.forContainers() {
		return c.withLock(fmt.Sprintf("can't lock file '/run/lock/lxc/pve-config-%d.lock' - got timeout", vmid), nil, shared, timeout, f)
	}
	return c.withLock(fmt.Sprintf("can't lock file '/var/lock/qemu-server/lock-%d.conf' - got timeout", vmid), nil, shared, timeout, f)
}

// withStorageLock runs f under the lock that allocating, freeing and renaming take: one for the
// cluster on shared storage, else one for each host.
func (c *call) withStorageLock(m mount, f func() error) error {
	refusal := fmt.Sprintf("can't lock file '/var/lock/pve-manager/pve-storage-%s' - got timeout", m.Name)
	if m.Shared && c.noQuorum {
		return failf("cfs-lock 'storage-%s' error: no quorum!", m.Name)
	} else if m.Shared {
		refusal = fmt.Sprintf("cfs-lock 'storage-%s' error: got lock request timeout", m.Name)
	}
	return c.withLock(refusal, m.medium, false, c.latency.LockTimeout, func() error {
		if err := c.sleep(c.latency.Allocate); err != nil {
			return err
		}
		return f()
	})
}

// lockKey names a lock by the error of one who gives up waiting for it, and a storage's also by its medium.
type lockKey struct {
	refusal string
	medium  *medium
}

func (c *call) withLock(refusal string, on *medium, shared bool, timeout time.Duration, f func() error) error {
	key := lockKey{refusal, on}
	busy := func() bool {
		l := c.fileLocks[key]
		return l != nil && (!l.shared || !shared)
	}
	if busy() {
		c.logf("trying to acquire lock...")
	}
	for deadline := time.Now().Add(timeout); busy(); {
		if !time.Now().Before(deadline) {
			return failf("%s", refusal)
		}
		if err := c.await(c.fileLocks[key].released, time.After(time.Until(deadline))); err != nil {
			return err
		}
	}
	l := c.fileLocks[key]
	if l == nil {
		l = &fileLock{shared: shared, released: make(chan struct{})}
		c.fileLocks[key] = l
	}
	l.holders++
	defer func() {
		if l.holders--; l.holders == 0 {
			delete(c.fileLocks, key)
			close(l.released)
		}
	}()
	return f()
}
