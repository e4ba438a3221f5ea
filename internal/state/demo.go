package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"moorage.dev/moorage/internal/safefile"
)

// demoFile marks a plane whose Proxmox lived in the memory of `moorage demo`.
const demoFile = "demo"

// Claim prepares the locked directory for a demo's plane or a lasting one. What an earlier demo left is discarded, and
// a lasting plane is never given to a demo.
func (d *Dir) Claim(forDemo bool) error {
	if err := d.checkUsable(); err != nil {
		return err
	}
	if err := d.discardDemo(); err != nil || !forDemo {
		return err
	}
	entries, err := os.ReadDir(d.Plane())
	if err != nil {
		return err
	}
	if len(entries) > 0 {
		return fmt.Errorf("state directory %s belongs to `moorage up`, and the demo discards what it runs on; name another with --state", d.root)
	}
	return safefile.Write(d.join(demoFile), nil)
}

// DiscardDemo removes a stopped demo's data. It keeps the logs, and leaves a lasting plane alone.
func (d *Dir) DiscardDemo() error {
	unlock, err := d.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	return d.discardDemo()
}

func (d *Dir) discardDemo() error {
	if _, err := os.Stat(d.join(demoFile)); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, dir := range []string{d.Plane(), d.Clusters()} {
		if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
			return err
		}
	}
	return os.Remove(d.join(demoFile))
}
