package sim

import "time"

// fileLock is the flock on a VMID's config, which is apart from the "lock" key inside it.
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
	busy := func() bool {
		l := c.fileLocks[vmid]
		return l != nil && (!l.shared || !shared)
	}
	if busy() {
		c.logf("trying to acquire lock...")
	}
	for deadline := time.Now().Add(timeout); busy(); {
		if !time.Now().Before(deadline) {
			return failf("can't lock file '/var/lock/qemu-server/lock-%d.conf' - got timeout", vmid)
		}
		if err := c.await(c.fileLocks[vmid].released, time.After(time.Until(deadline))); err != nil {
			return err
		}
	}
	l := c.fileLocks[vmid]
	if l == nil {
		l = &fileLock{shared: shared, released: make(chan struct{})}
		c.fileLocks[vmid] = l
	}
	l.holders++
	defer func() {
		if l.holders--; l.holders == 0 {
			delete(c.fileLocks, vmid)
			close(l.released)
		}
	}()
	return f()
}
