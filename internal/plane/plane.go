// Package plane runs the embedded management plane: a Kubernetes API in a state directory, with Moorage's kinds and
// Cluster API. Moorage's own controllers are its clients like any other.
package plane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/state"
)

const startTimeout = 10 * time.Minute

// Options says where and how a plane runs.
type Options struct {
	State  *state.Dir
	Finder kubebin.Finder
	// Log takes the messages of the plane and of Cluster API.
	Log logr.Logger
	// Progress, if set, is given a line as each step of the start begins.
	Progress func(message string)
	// Locked, if set, is called once the state directory is locked, before anything in it is read.
	Locked func() error
	// Clock is what the plane's certificates are renewed by. The default is the real one.
	Clock clock.WithTicker
	// ReadOnly, if set, makes a plane in which nothing acts: its API and webhooks serve, and no controller runs, not even
	// the garbage collector. It is called before DIR/kubeconfig appears.
	ReadOnly func(context.Context, *rest.Config) error
	// APIOnly is for tests: the policies and all kinds but kubeadm's, with no controller and no webhook.
	APIOnly bool
	// WithoutKubeadm is for tests that need neither of the kubeadm providers.
	WithoutKubeadm bool
}

// Plane is a running management plane.
type Plane struct {
	options  Options
	api      *kubeproc.ControlPlane
	webhooks *webhookServer

	// running ends when one of tasks fails, or with stopTasks.
	running   context.Context
	tasks     *errgroup.Group
	stopTasks context.CancelFunc
	// undo is what Stop does, last first.
	undo []func() error
	stop func() error
}

// Start locks the state directory, and returns once the plane is ready and DIR/kubeconfig reaches it. The context
// bounds only the start. The program must have called kubeproc.RunChild and ctrl.SetLogger.
func Start(ctx context.Context, options Options) (*Plane, error) {
	unlock, err := options.State.Lock()
	if err != nil {
		return nil, err
	}
	if options.Locked != nil {
		if err := options.Locked(); err != nil {
			unlock()
			return nil, err
		}
	}
	if options.Clock == nil {
		options.Clock = clock.RealClock{}
	}
	p := &Plane{options: options}
	p.stop = sync.OnceValue(p.shutDown)
	p.undo = append(p.undo, func() error { unlock(); return nil })
	background, cancel := context.WithCancel(logr.NewContext(context.WithoutCancel(ctx), options.Log))
	p.stopTasks = cancel
	p.tasks, p.running = errgroup.WithContext(background)

	ctx, cancelStart := context.WithTimeout(ctx, startTimeout)
	defer cancelStart()
	defer context.AfterFunc(p.running, cancelStart)()
	if err := p.start(ctx); err != nil {
		return nil, fmt.Errorf("starting the management plane: %w", errors.Join(p.Err(), err, p.Stop()))
	}
	return p, nil
}

// RESTConfig returns an administrator's client configuration.
func (p *Plane) RESTConfig() *rest.Config { return p.api.RESTConfig() }

// Done is closed when the plane has failed or Stop was called. A program that exits is restarted, which is no failure.
func (p *Plane) Done() <-chan struct{} { return p.running.Done() }

// Err says why the plane failed, if it did. Stop must still be called.
func (p *Plane) Err() error {
	if err := context.Cause(p.running); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// Stop ends the plane, keeps its data and unlocks the state directory. It may be called more than once.
func (p *Plane) Stop() error { return p.stop() }

func (p *Plane) start(ctx context.Context) error {
	// A killed plane leaves its kubeconfig, whose presence means ready.
	if err := p.withdrawKubeconfig(); err != nil {
		return err
	}
	identity, err := loadIdentity(p.options.State)
	if err != nil {
		return err
	}
	if !p.options.APIOnly {
		if p.webhooks, err = listenForWebhooks(ctx, identity, p.options.Clock, p.options.Log); err != nil {
			return err
		}
		p.undo = append(p.undo, p.webhooks.close)
	}
	if err := p.startAPI(ctx, identity); err != nil {
		return err
	}
	if !p.options.APIOnly {
		p.progress("Starting Cluster API")
		if err := p.startProviders(ctx); err != nil {
			return err
		}
	}
	if p.options.ReadOnly != nil {
		if err := p.options.ReadOnly(ctx, p.RESTConfig()); err != nil {
			return err
		}
	}
	if err := p.publishKubeconfig(); err != nil {
		return err
	}
	p.tasks.Go(p.keepPublishing)
	return nil
}

func (p *Plane) shutDown() error {
	p.stopTasks()
	_ = p.tasks.Wait() // Err has any failure from before the stop
	errs := []error{p.withdrawKubeconfig()}
	for _, undo := range slices.Backward(p.undo) {
		errs = append(errs, undo())
	}
	return errors.Join(errs...)
}

func (p *Plane) progress(message string) {
	if p.options.Progress != nil {
		p.options.Progress(message)
	}
}
