// Package bootstrap makes a management cluster on Talos VMs, and hands the site over to it.
//
// It remembers nothing. Each step looks at the old plane, the VMs or the new cluster and does what is missing, so a run
// may end anywhere and be repeated. The one thing that cannot be derived, the cluster's secrets, is created in a single
// write before the first VM is asked for.
package bootstrap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/handover"
	"moorage.dev/moorage/internal/progress"
)

const (
	// clusterLabel has the cluster's name, on all that is made for it in the old plane.
	clusterLabel = handover.ManagementLabel
	fieldOwner   = "moorage-bootstrap"

	minPause, maxPause = 250 * time.Millisecond, 5 * time.Second
)

// Options says how a cluster is made.
type Options struct {
	// Plane is the one that manages the site now.
	Plane client.Client
	// Dir gets the cluster's credentials.
	Dir string
	// HandOver is false to stop once the cluster is ready for the site.
	HandOver bool
	// Timeout bounds each step. Zero means no limit.
	Timeout  time.Duration
	Progress io.Writer
}

// Plan is a cluster that has been checked against its site. Making one changes nothing.
type Plan struct {
	Options
	*Cluster
	site    *v1alpha1.ProxmoxSite
	tenant  *v1alpha1.ProxmoxTenant
	network v1alpha1.TenantNetwork
	image   string
	// hosts may run the VMs, and are online and open.
	hosts    []string
	talosctl talosctl
	// inside is set if Plane is the cluster itself.
	inside bool

	// The steps fill in the rest. identity and machines may be there from an earlier run.
	identity *corev1.Secret
	machines []v1alpha1.ProxmoxMachine
	config   *rest.Config
	target   client.Client
	// report says what the current step waits for.
	report func(detail string)
}

type step struct {
	name string
	do   func(context.Context) error
}

func (p *Plan) steps() []step {
	credentials := step{"Writing the credentials", p.writeCredentials}
	if p.inside {
		// Installing again would undo the operator's upgrades.
		return []step{credentials}
	}
	handOver := []step{{"Handing ProxmoxSite " + p.site.Name + " over", p.handOver}}
	if !p.Spec.ExternalManager {
		handOver = append(handOver, step{"Waiting for the new manager", p.awaitManager})
	}
	if p.site.HandedOver() {
		return append([]step{credentials}, handOver...)
	}
	steps := []step{
		{"Making the cluster's secrets", p.ensureIdentity},
		{"Making the VMs", p.ensureMachines},
		credentials,
		{"Starting etcd", p.startEtcd},
		{"Waiting for Kubernetes", p.awaitNodes},
	}
	if p.site.Spec.Addons.Skip {
		steps = append(steps, step{"Installing Cluster API's kinds", p.installKinds})
	}
	for i, c := range p.components() {
		// By then the address is known.
		steps = append(steps, step{"Installing " + c.title, func(ctx context.Context) error { return p.install(ctx, p.components()[i]) }})
	}
	if p.HandOver {
		steps = append(steps, handOver...)
	}
	return steps
}

// Steps names what Run would do.
func (p *Plan) Steps() []string {
	var names []string
	for _, s := range p.steps() {
		names = append(names, s.name)
	}
	return names
}

// Site names the site.
func (p *Plan) Site() string { return p.site.Name }

// ManagesItself reports whether the plane is the cluster itself, so that only the credentials are left to write.
func (p *Plan) ManagesItself() bool { return p.inside }

// Run takes the steps.
func (p *Plan) Run(ctx context.Context) error {
	for _, s := range p.steps() {
		err := progress.Step(p.Progress, s.name, func(report func(string)) error {
			p.report = report
			if p.Timeout == 0 {
				return s.do(ctx)
			}
			limited, cancel := context.WithTimeout(ctx, p.Timeout)
			defer cancel()
			return s.do(limited)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// await repeats attempt until it works, and shows why it has not yet.
func (p *Plan) await(ctx context.Context, attempt func() error) error {
	var obstacle error
	for start := time.Now(); ; {
		err := attempt()
		if err == nil {
			return nil
		}
		if obstacle == nil || ctx.Err() == nil {
			obstacle = err
			p.report(err.Error())
		}
		select {
		case <-time.After(min(max(time.Since(start)/4, minPause), maxPause)):
		case <-ctx.Done():
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				return fmt.Errorf("timed out after %s: %w; the same command goes on from here", p.Timeout, obstacle)
			}
			return ctx.Err()
		}
	}
}

func (p *Plan) handOver(ctx context.Context) error {
	return handover.Whole(ctx, p.Plane, p.target, p.site.Name, p.String())
}

func (p *Plan) awaitManager(ctx context.Context) error {
	return p.await(ctx, func() error {
		site := &v1alpha1.ProxmoxSite{}
		if err := p.target.Get(ctx, client.ObjectKeyFromObject(p.site), site); err != nil {
			return err
		}
		if err := condition.Needs("ProxmoxSite", site); err != nil {
			return err
		}
		machines, err := p.listMachines(ctx, p.target)
		if err != nil {
			return err
		}
		return allReady(machines)
	})
}
