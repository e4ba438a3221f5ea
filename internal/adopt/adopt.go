// Package adopt takes over the running VMs of capmox and CAPPX, and the disks of proxmox-csi.
//
// Planning only reads, and refuses unless everything is proven. A plan holds the steps that are still missing, in an
// order that is safe to leave anywhere, so planning again is how an interrupted adoption goes on.
package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/broker"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// Plan is what is left of an adoption.
type Plan struct {
	Steps []Step
	// Warnings say what will be different afterwards.
	Warnings []string
}

// Step is one change.
type Step struct {
	Summary string
	do      func(context.Context) error
}

// Take makes the change. Those before it in its plan must have been made.
func (s Step) Take(ctx context.Context) error {
	if err := s.do(ctx); err != nil {
		return fmt.Errorf("cannot %s: %w", s.Summary, err)
	}
	return nil
}

// planner is what both kinds of adoption work with.
type planner struct {
	Plan
	refusals []error

	management, workload client.Client
	cluster              *clusterv1.Cluster
	grant                *tenant.Grant
	inventory            *site.Inventory
	// admin does the little that no token of Moorage's may: it reaches what is not yet the tenant's.
	admin  *proxmox.Client
	rights proxmox.Permissions
}

func newPlanner(ctx context.Context, management client.Client, cluster client.ObjectKey, admin proxmox.Token) (*planner, error) {
	p := &planner{management: management, cluster: &clusterv1.Cluster{}}
	if err := management.Get(ctx, cluster, p.cluster); err != nil {
		return nil, fmt.Errorf("namespace %s: %w", cluster.Namespace, err)
	}
	if !p.cluster.DeletionTimestamp.IsZero() {
		return nil, fmt.Errorf("cluster %s is being deleted", cluster.Name)
	}
	var err error
	if p.grant, err = tenant.Open(ctx, management, site.NewRegistry(management), cluster.Namespace); err != nil {
		return nil, err
	}
	if err := condition.Needs(tenant.Kind, p.grant.Tenant); err != nil {
		return nil, err
	}
	p.admin = p.grant.Site.As(admin)
	if p.rights, err = p.admin.Permissions(ctx); err != nil {
		return nil, fmt.Errorf("the administrator's token: %w", err)
	}
	// A token that may not see everything gets a shorter listing, and no error.
	if err := site.CheckRights(ctx, p.grant.Site.Auditor, site.InventoryRights()); err != nil {
		return nil, err
	}
	if p.inventory, err = p.grant.Site.InventoryWithin(ctx, 0); err != nil {
		return nil, err
	}
	if p.workload, err = broker.Connect(ctx, management, cluster, time.Minute); err != nil {
		return nil, fmt.Errorf("the API of cluster %s: %w", cluster.Name, err)
	}
	return p, nil
}

func (p *planner) step(do func(context.Context) error, format string, args ...any) {
	p.Steps = append(p.Steps, Step{Summary: fmt.Sprintf(format, args...), do: do})
}

func (p *planner) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// refuse notes an obstacle, if err is one. Planning goes on, so that the operator sees them all at once.
func (p *planner) refuse(subject string, err error) {
	if err == nil {
		return
	}
	err = fmt.Errorf("%s: %w", subject, err)
	if !slices.ContainsFunc(p.refusals, func(other error) bool { return other.Error() == err.Error() }) {
		p.refusals = append(p.refusals, err)
	}
}

func (p *planner) finish() (*Plan, error) {
	if err := errors.Join(p.refusals...); err != nil {
		return nil, err
	}
	return &p.Plan, nil
}

func (p *planner) needRight(path, privilege string) {
	if !p.rights.Has(path, privilege) {
		p.refuse("token "+p.admin.TokenID(), fmt.Errorf("it lacks %s on %s; use an administrator's", privilege, path))
	}
}
