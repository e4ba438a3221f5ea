// Package scale measures `moorage manager` with many clusters, on the simulator. docs/performance.md has the method.
package scale

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"moorage.dev/moorage/internal/process"
	"moorage.dev/moorage/internal/sim"
)

// Stage is what a run takes place on. Nothing else may be using it.
type Stage struct {
	// Dir takes the programs' data and logs.
	Dir string
	// Management reaches an API with Cluster API and Moorage's kinds, and without Moorage's controllers.
	Management *rest.Config
	// Proxmox has Topology, and plays no guests.
	Proxmox *sim.Server
	// AddTenant returns once the tenant, its site and its image are Ready.
	AddTenant func(context.Context, Tenant) error
	// Progress is told how far the run has got.
	Progress func(message string)
}

// Result is one run.
type Result struct {
	Size Size
	// MachinesTook is from the first cluster's creation until all are Ready, and VolumesTook from the first claim's until all are attached.
	MachinesTook, VolumesTook time.Duration
	// Manager is its usage until it is restarted, and Restarted from then until it is idle again.
	Manager, Restarted process.Usage
	Idle, Restart      Period
}

// A Period is what happened in a stretch of time.
type Period struct {
	Took                        time.Duration
	ProxmoxCalls, ProxmoxWrites int
	// KubernetesWrites are the manager's requests, to any API, whether or not they changed anything. Leases do not count.
	KubernetesWrites int
	// ChangedObjects are those that anyone made, changed or deleted in any API, but for leases.
	ChangedObjects int
}

type run struct {
	Stage
	size    Size
	fronts  *fronts
	shared  *rest.Config
	manager *manager
	// background is for what plays other programs. A failure there ends the run.
	background *errgroup.Group
	// undo is what the end of the run does, last first.
	undo []func() error
}

// Measure fills a stage with clusters, machines and volumes, watches it for the idle time, and restarts the manager.
func Measure(ctx context.Context, stage Stage, size Size, idle time.Duration) (result Result, err error) {
	r := &run{Stage: stage, size: size}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r.background, ctx = errgroup.WithContext(ctx)
	r.background.Go(func() (err error) {
		if result, err = r.measure(ctx, idle); err == nil {
			cancel()
		}
		return err
	})
	err = r.background.Wait()
	for _, undo := range slices.Backward(r.undo) {
		err = errors.Join(err, undo())
	}
	return result, err
}

func (r *run) measure(ctx context.Context, idle time.Duration) (result Result, err error) {
	result.Size = r.size
	clusters, err := r.prepare(ctx)
	if err != nil {
		return result, err
	}
	if result.MachinesTook, err = timed(ctx, clusters.make); err != nil {
		return result, err
	}
	if result.VolumesTook, err = timed(ctx, clusters.makeVolumes); err != nil {
		return result, err
	}
	if err := r.checkProxmox(); err != nil {
		return result, err
	}
	if result.Idle, err = r.watchIdle(ctx, idle); err != nil {
		return result, err
	}
	if result.Manager, err = r.manager.usage(); err != nil {
		return result, err
	}
	if result.Restart, err = r.restart(ctx); err != nil {
		return result, err
	}
	result.Restarted, err = r.manager.usage()
	return result, err
}

func timed(ctx context.Context, work func(context.Context) error) (time.Duration, error) {
	began := time.Now()
	err := work(ctx)
	return time.Since(began), err
}

// prepare does all that comes before the clock starts.
func (r *run) prepare(ctx context.Context) (_ *clusters, err error) {
	if r.fronts, err = newFronts(); err != nil {
		return nil, err
	}
	r.undo = append(r.undo, r.fronts.close)
	r.Progress("starting the clusters' API server")
	if err := r.startSharedAPI(ctx); err != nil {
		return nil, err
	}
	clusters, err := r.newClusters(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.startManager(ctx); err != nil {
		return nil, err
	}
	r.Progress("setting up the tenants")
	for _, tenant := range r.size.tenants() {
		if err := r.AddTenant(ctx, tenant); err != nil {
			return nil, fmt.Errorf("setting up %s: %w", tenant.Name, err)
		}
	}
	return clusters, nil
}

// checkProxmox takes nobody's word for the machines and volumes.
func (r *run) checkProxmox() error {
	var running, withVolume, holders int
	for _, guest := range r.Proxmox.Snapshot().Guests {
		switch {
		case guest.Running:
			running++
			if hasVolume(guest) {
				withVolume++
			}
		case !guest.Template:
			holders++
		}
	}
	if running != r.size.Machines || withVolume != running || holders != running {
		return fmt.Errorf("%d VMs are running, %d of them have a volume, and there are %d holders, but there should be %d of each", running, withVolume, holders, r.size.Machines)
	}
	return nil
}

// await polls until count, which must be cheap, reaches its goal.
func (r *run) await(ctx context.Context, what string, goal int, count func() (int, error)) error {
	const interval, steps = 100 * time.Millisecond, 10
	for told := -1; ; {
		n, err := count()
		if err != nil || n >= goal {
			return err
		}
		progress := fmt.Sprintf("%d of %d %s", n, goal, what)
		if step := n * steps / goal; step > told {
			told = step
			r.Progress(progress)
		}
		if err := r.sleep(ctx, interval); err != nil {
			return fmt.Errorf("%s: %w", progress, err)
		}
	}
}

// sleep fails if the manager has exited, since its successor would hide what it had used.
func (r *run) sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return r.manager.Err()
	}
}
