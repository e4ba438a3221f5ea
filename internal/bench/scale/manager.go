package scale

import (
	"context"
	"os"
	"path/filepath"

	"moorage.dev/moorage/internal/process"
)

// manager is `moorage manager`, with an empty environment, so that nothing there tunes it.
type manager struct {
	*process.Process
	spec process.Spec
}

func (r *run) startManager(ctx context.Context) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	api, err := r.fronts.proxy(r.Management)
	if err != nil {
		return err
	}
	kubeconfig, _, err := r.fronts.open(ctx, "management", api)
	if err != nil {
		return err
	}
	path := filepath.Join(r.Dir, "manager.kubeconfig")
	if err := os.WriteFile(path, kubeconfig, 0o600); err != nil {
		return err
	}
	r.manager = &manager{spec: process.Spec{Dir: r.Dir, Name: "manager", Path: program, DieWithParent: true, Args: []string{
		// The long lease outlasts a busy machine.
		"manager", "--kubeconfig", path, "--spool-dir", r.Dir, "--image", "never.invalid/moorage", "--lease-duration", "2m",
	}}}
	r.undo = append(r.undo, r.manager.stop)
	return r.manager.start()
}

func (m *manager) start() (err error) {
	m.Process, err = process.Start(m.spec)
	return err
}

func (m *manager) stop() error {
	running := m.Process
	if m.Process = nil; running == nil {
		return nil
	}
	return running.Stop()
}

func (m *manager) usage() (process.Usage, error) { return process.UsageOf(m.spec.Dir, m.spec.Name) }
