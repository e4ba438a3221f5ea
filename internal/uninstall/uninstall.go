// Package uninstall removes one installation from a Proxmox cluster. What to remove is derived from stamps each time,
// so a run may be cut short anywhere, and what is another's or is still needed by another stays.
package uninstall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/poll"
	"moorage.dev/moorage/internal/site"
)

// parallelCalls bounds the reads of a survey, and the guests that are destroyed at once.
const parallelCalls = 8

// Uninstaller works on one site.
type Uninstaller struct {
	// Client is the management API's, without a cache.
	Client client.Client
	// Site makes every call with an administrator's token: see site.Administered.
	Site *site.Site
	// KeepGuests leaves machines and volumes as they are, and their objects in the management API.
	KeepGuests bool
}

// Plan is what is left to do.
type Plan struct {
	// Machines and Volumes count the guests that are destroyed. A snapshot counts as a volume, and kept disks as a machine.
	Machines, Volumes int
	// Stays says what is Moorage's and is not removed, each with the reason.
	Stays []string

	// lockOut comes first, so that nothing is put back.
	lockOut []site.Step
	// stages are taken in turn, and the steps of one side by side.
	stages [][]site.Step
	// objects are in the management API.
	objects []site.Step
}

// Summaries describes the steps in their order.
func (p *Plan) Summaries() (all []string) {
	for _, step := range slices.Concat(p.lockOut, slices.Concat(p.stages...), p.objects) {
		all = append(all, step.Summary)
	}
	return all
}

func (p *Plan) then(steps ...site.Step) {
	for _, step := range steps {
		p.stages = append(p.stages, []site.Step{step})
	}
}

func (p *Plan) leave(what, why string, args ...any) {
	p.Stays = append(p.Stays, what+": "+fmt.Sprintf(why, args...))
}

// Plan changes nothing. It fails for whatever would stop Run halfway and can be known before.
func (u *Uninstaller) Plan(ctx context.Context) (*Plan, error) {
	plan, _, err := u.plan(ctx)
	return plan, err
}

func (u *Uninstaller) plan(ctx context.Context) (*Plan, *survey, error) {
	object := u.Site.Object
	if object.HandedOver() {
		return nil, nil, fmt.Errorf("ProxmoxSite %s was handed over to another management plane; uninstall it there", object.Name)
	}
	if err := u.Site.Operator.CheckAdministrator(ctx); err != nil {
		return nil, nil, err
	}
	if err := u.Site.MayWrite(ctx); err != nil {
		return nil, nil, err
	}
	s, err := u.survey(ctx)
	if err != nil {
		return nil, nil, err
	}
	if len(s.managers) > 0 && !u.KeepGuests {
		return nil, nil, fmt.Errorf("the machines %s are a management cluster, which Moorage may be running on; delete the other clusters, pass --keep-guests, and destroy these by hand",
			condition.List(s.managers))
	}
	plan := &Plan{}
	s.planLockOut(plan)
	if err := errors.Join(s.planHA(ctx, plan), s.planGuests(ctx, plan, u.KeepGuests), s.planUploads(ctx, plan)); err != nil {
		return nil, nil, err
	}
	s.planTenants(plan)
	s.planShared(plan)
	if !u.KeepGuests {
		plan.objects, err = u.planObjects(ctx, s)
	}
	return plan, s, err
}

// Run uninstalls, tells announce of each step before it is taken, and returns the plan that it carried out.
func (u *Uninstaller) Run(ctx context.Context, announce func(summary string)) (*Plan, error) {
	plan, s, err := u.plan(ctx)
	if err != nil {
		return nil, err
	}
	if err := u.stopControllers(ctx, s); err != nil {
		return nil, err
	}
	for _, step := range plan.lockOut {
		if err := take(ctx, announce, step); err != nil {
			return nil, err
		}
	}
	if err := s.awaitTasks(ctx); err != nil {
		return nil, err
	}
	// The controllers were at work until a moment ago.
	if plan, _, err = u.plan(ctx); err != nil {
		return nil, err
	}
	plan.then(plan.objects...)
	for _, stage := range slices.Concat([][]site.Step{plan.lockOut}, plan.stages) {
		if err := take(ctx, announce, stage...); err != nil {
			return nil, err
		}
	}
	return plan, nil
}

// take lets the steps that have begun end when one fails, so that no task is left unwatched.
func take(ctx context.Context, announce func(string), steps ...site.Step) error {
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	for _, step := range steps {
		announce(step.Summary)
		group.Go(func() error { return step.Take(ctx) })
	}
	return group.Wait()
}

// await repeats look until that names nothing to wait for.
func await(ctx context.Context, look func() (awaited string, err error)) error {
	var last string
	err := poll.Until(ctx, 0, func() (bool, error) {
		awaited, err := look()
		last = cmp.Or(awaited, last)
		return awaited == "", err
	})
	if err != nil && ctx.Err() != nil && last != "" {
		return fmt.Errorf("%w while waiting for %s", ctx.Err(), last)
	}
	return err
}
