package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// demoFile marks a plane whose Proxmox lived in the memory of `moorage demo`, and holds that simulator's URL.
const demoFile = "demo"

// DemoSimulator returns the URL of the demo's simulator, or nothing if the plane is a lasting one.
func (d *Dir) DemoSimulator() (string, error) {
	text, err := os.ReadFile(d.join(demoFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(text)), err
}

// Claim prepares the locked directory for a plane: a demo's, given its simulator's URL, or else a lasting one.
// What an earlier demo left is discarded, and a lasting plane is never given to a demo.
func (d *Dir) Claim(simulator string) error {
	if err := d.discardDemo(); err != nil || simulator == "" {
		return err
	}
	entries, err := os.ReadDir(d.Plane())
	if err != nil {
		return err
	}
	if len(entries) > 0 {
		return fmt.Errorf("state directory %s belongs to `moorage up`, and the demo discards what it runs on; name another with --state", d.root)
	}
	return WriteFile(d.join(demoFile), []byte(simulator+"\n"))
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
	if simulator, err := d.DemoSimulator(); err != nil || simulator == "" {
		return err
	}
	for _, dir := range []string{d.Plane(), d.Clusters()} {
		if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
			return err
		}
	}
	return os.Remove(d.join(demoFile))
}
