package plane

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"moorage.dev/moorage/internal/safefile"
	"moorage.dev/moorage/internal/state"
)

// republishInterval is how often DIR/kubeconfig is copied from the one that kubeproc renews.
const republishInterval = time.Hour

func renewedKubeconfig(dir *state.Dir) string { return filepath.Join(dir.Plane(), "admin.kubeconfig") }

func (p *Plane) publishKubeconfig() error {
	kubeconfig, err := os.ReadFile(renewedKubeconfig(p.options.State))
	if err != nil {
		return err
	}
	return safefile.Write(p.options.State.Kubeconfig(), kubeconfig)
}

func (p *Plane) keepPublishing() error {
	ticker := p.options.Clock.NewTicker(republishInterval)
	defer ticker.Stop()
	for {
		select {
		case <-p.running.Done():
			return nil
		case <-ticker.C():
			if err := p.publishKubeconfig(); err != nil {
				p.options.Log.Error(err, "Cannot renew the kubeconfig")
			}
		}
	}
}

func (p *Plane) withdrawKubeconfig() error {
	if err := os.Remove(p.options.State.Kubeconfig()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
