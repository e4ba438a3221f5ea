// Package embedded is Moorage on one machine: the management plane, the controllers and the tenants' control planes.
package embedded

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-logr/logr"

	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/manager"
	"moorage.dev/moorage/internal/plane"
	"moorage.dev/moorage/internal/restore"
	"moorage.dev/moorage/internal/state"
)

// Options says where and how Moorage runs.
type Options struct {
	State *state.Dir
	Log   logr.Logger
	// Progress is given a line as each step of the start begins.
	Progress func(message string)
	// Simulator, if set, is the URL of a simulator that ends with this process. Nothing is then kept either.
	Simulator string
	// MetricsAddress, if set, is where Prometheus metrics are served.
	MetricsAddress string
	// Restored, if set, is given the comparison with Proxmox that a read-only start makes.
	Restored func(*restore.Report, error)
}

// Moorage is a running installation.
type Moorage struct {
	options Options
	plane   *plane.Plane
	// readOnly is set for a restored directory, in which no controller runs.
	readOnly bool
	// superseded ends, with the cause, once a restored copy has taken a site over.
	superseded context.Context

	stopControllers context.CancelFunc
	// controllersErr is set before controllersDone is closed.
	controllersDone chan struct{}
	controllersErr  error
}

// Start returns once the controllers run. The context bounds only the start.
func Start(ctx context.Context, options Options) (*Moorage, error) {
	dir := options.State
	readOnly := dir.ReadOnly()
	planeOptions := plane.Options{
		State: dir, Finder: kubebin.Finder{Progress: options.Progress}, Log: options.Log, Progress: options.Progress,
		Locked: func() error {
			if dir.ReadOnly() != readOnly {
				return fmt.Errorf("state directory %s was restored just now; start Moorage again", dir.Path())
			}
			return dir.Claim(options.Simulator != "")
		},
	}
	if readOnly {
		return startReadOnly(ctx, options, planeOptions)
	}
	running, err := plane.Start(ctx, planeOptions)
	if err != nil {
		return nil, err
	}
	if err := allowWrites(ctx, running.RESTConfig()); err != nil {
		return nil, errors.Join(err, running.Stop())
	}
	if options.Simulator != "" {
		if err := admitOnly(ctx, running.RESTConfig(), options.Simulator); err != nil {
			return nil, errors.Join(err, running.Stop())
		}
	}
	options.Progress("Starting the controllers")
	background, cancel := context.WithCancel(context.WithoutCancel(ctx))
	m := &Moorage{options: options, plane: running, stopControllers: cancel, controllersDone: make(chan struct{})}
	mgr, err := manager.New(background, running.RESTConfig(), manager.Options{
		Log: options.Log, SpoolDir: dir.Spool(), MetricsAddress: options.MetricsAddress,
		ControlPlanes: options.controlPlanes(),
	})
	if err == nil {
		m.superseded, err = watchForTakeover(ctx, mgr)
	}
	if err != nil {
		close(m.controllersDone)
		return nil, errors.Join(err, m.Stop())
	}
	go func() {
		defer close(m.controllersDone)
		if err := mgr.Start(background); err != nil {
			m.controllersErr = fmt.Errorf("running the controllers: %w", err)
		}
	}()
	select {
	case <-mgr.Elected():
		return m, nil
	case <-m.controllersDone:
	case <-running.Done():
	case <-ctx.Done():
	}
	return nil, errors.Join(ctx.Err(), m.Stop())
}

// Wait returns when ctx ends, or Moorage fails or is superseded; Stop then says why. It also returns when a read-only
// Moorage has been resumed, and is to be stopped and started again.
func (m *Moorage) Wait(ctx context.Context) {
	if m.readOnly {
		m.awaitResume(ctx)
		return
	}
	select {
	case <-ctx.Done():
	case <-m.plane.Done():
	case <-m.controllersDone:
	case <-m.superseded.Done():
	}
}

// Stop ends Moorage, and returns whatever went wrong since its start. The tenants' control planes keep serving, except
// in a demo or a Moorage that is superseded.
func (m *Moorage) Stop() error {
	if m.readOnly {
		return errors.Join(m.plane.Err(), m.plane.Stop())
	}
	m.stopControllers()
	<-m.controllersDone
	err := errors.Join(m.controllersErr, m.stepDown(), m.plane.Err(), m.plane.Stop())
	if m.options.Simulator != "" {
		err = errors.Join(err, m.options.State.DiscardDemo())
	}
	return err
}
