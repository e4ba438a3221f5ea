package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/poll"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tcp"
	"moorage.dev/moorage/internal/tenant"
)

const (
	// leaseMargin is for a call that the original began at the last moment.
	leaseMargin = 5 * time.Second
	// stopTimeout is how long a superseded original may take to stop its control planes.
	stopTimeout = 90 * time.Second
	dialTimeout = 2 * time.Second
)

// Takeover makes a read-only plane the only one that writes.
type Takeover struct {
	// Client has no cache.
	Client client.Client
	// ID tells this copy from any other of the same backup.
	ID string
	// Force goes past the report's obstacles, and pauses the clusters of the tenants that they hide.
	Force bool
	// Progress is given a line as each step begins, and Warn what the operator has to do by hand.
	Progress, Warn func(message string)
}

// Run returns once controllers may start. It can be repeated after any failure.
func (t Takeover) Run(ctx context.Context) (*Report, error) {
	// What can be known beforehand must not cost the original its site.
	t.Progress("Comparing with Proxmox")
	s, err := takeSurvey(ctx, t.Client)
	if err != nil {
		return nil, err
	}
	if err := t.refusal(s, "this Moorage stays read-only"); err != nil {
		return nil, err
	}
	if err := t.fence(ctx); err != nil {
		return nil, err
	}
	t.Progress("Comparing again, now that nothing else writes")
	if s, err = takeSurvey(ctx, t.Client); err != nil {
		return nil, err
	}
	if err := t.refusal(s, "no Moorage manages the sites until you resume again"); err != nil {
		return nil, err
	}
	if err := s.pauseBlind(ctx); err != nil {
		return nil, err
	}
	return &s.Report, s.settle(ctx)
}

func (t Takeover) refusal(s *survey, state string) error {
	if len(s.Obstacles) == 0 || t.Force {
		return nil
	}
	var errs []error
	for _, obstacle := range s.Obstacles {
		errs = append(errs, errors.New(obstacle))
	}
	return errors.Join(append(errs, fmt.Errorf("%s; see to the above, or pass --force", state))...)
}

func (t Takeover) fence(ctx context.Context) error {
	sites, err := ownSites(ctx, t.Client)
	if err != nil || len(sites) == 0 {
		return err
	}
	// A site that needs the operator's hand comes first, so that the original keeps the others meanwhile.
	slices.SortStableFunc(sites, func(a, b v1alpha1.ProxmoxSite) int {
		return cmp.Compare(a.Spec.OperatorTokenSecret, b.Spec.OperatorTokenSecret)
	})
	each := func(step func(context.Context, *v1alpha1.ProxmoxSite) error) error {
		for i := range sites {
			if err := step(ctx, &sites[i]); err != nil {
				return fmt.Errorf("ProxmoxSite %s: %w", sites[i].Name, site.Explain(err))
			}
		}
		return nil
	}
	t.Progress("Taking the sites over")
	// One site that is taken stops the original on all, so none is taken unless all answer.
	for _, step := range []func(context.Context, *v1alpha1.ProxmoxSite) error{t.reach, t.claim, t.confirm} {
		if err := each(step); err != nil {
			return err
		}
	}
	t.Progress(fmt.Sprintf("Waiting %s, after which the original no longer writes", site.WriteLease+leaseMargin))
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(site.WriteLease + leaseMargin):
	}
	t.Progress("Waiting for the original's tasks")
	if err := each(t.awaitTasks); err != nil {
		return err
	}
	t.Progress("Revoking the original's tokens")
	if err := each(t.revoke); err != nil {
		return err
	}
	t.Progress("Waiting for the original's control planes to stop")
	return t.awaitControlPlanes(ctx)
}

// awaitTasks waits for the tasks of Moorage's tokens: a clone has no stamp until it ends.
func (t Takeover) awaitTasks(ctx context.Context, object *v1alpha1.ProxmoxSite) error {
	api, inventory, err := t.list(ctx, object)
	if err != nil {
		return err
	}
	users, err := t.users(ctx, object)
	if err != nil {
		return err
	}
	for _, host := range inventory.HostNames() {
		if !inventory.Hosts[host].Online {
			continue
		}
		tasks, err := api.AllActiveTasks(ctx, host)
		if err != nil && !proxmox.Is(err, proxmox.HostDown) { // Its guests then show as gaps.
			return err
		}
		for _, task := range tasks {
			if slices.ContainsFunc(users, func(user string) bool { return strings.Contains(task.UPID, ":"+user) }) {
				if _, err := api.Wait(ctx, task); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// users returns how the ids of the tokens that Moorage writes with begin.
func (t Takeover) users(ctx context.Context, object *v1alpha1.ProxmoxSite) ([]string, error) {
	tenants, err := tenantsOf(ctx, t.Client, object.Name)
	users, secrets := []string{"moorage-"}, []string{object.Spec.OperatorTokenSecret}
	for i := range tenants {
		secrets = append(secrets, tenant.TokenSecret(&tenants[i]))
	}
	for _, secret := range secrets {
		if token, missing := site.ReadToken(ctx, t.Client, secret); missing == nil {
			users = append(users, proxmox.UserOf(token.ID())+"!")
		}
	}
	return users, err
}

// revoke has Proxmox enforce what the lease has agreed, on an original that was frozen in the middle of a call.
func (t Takeover) revoke(ctx context.Context, object *v1alpha1.ProxmoxSite) error {
	s, err := site.NewRegistry(writable{t.Client}).Open(ctx, object.Name)
	if err != nil {
		return err
	}
	tenants, err := tenantsOf(ctx, t.Client, object.Name)
	for i := range tenants {
		if err := tenant.RevokeTokens(ctx, s, &tenants[i]); err != nil {
			return err
		}
	}
	return err
}

// awaitControlPlanes keeps this plane's controllers from working on the original's control planes, which have the same
// addresses and keys.
func (t Takeover) awaitControlPlanes(ctx context.Context) error {
	var planes v1alpha1.LocalControlPlaneList
	if err := t.Client.List(ctx, &planes); err != nil {
		return err
	}
	var group errgroup.Group
	for _, plane := range planes.Items {
		if plane.Spec.ControlPlaneEndpoint.Host == "" {
			continue
		}
		address := net.JoinHostPort(plane.Spec.Address, strconv.Itoa(int(plane.Spec.Port)))
		group.Go(func() error {
			err := poll.Until(ctx, stopTimeout, func() (bool, error) { return tcp.TryDial(ctx, address, dialTimeout) != nil, ctx.Err() })
			if errors.Is(err, poll.ErrTimedOut) {
				return fmt.Errorf("something still serves the control plane %s/%s at %s; run `moorage down` for the original, and resume again", plane.Namespace, plane.Name, address)
			}
			return err
		})
	}
	err := group.Wait()
	if err != nil && ctx.Err() == nil && t.Force { // A proxy in front of this machine answers too.
		t.Warn(err.Error())
		return nil
	}
	return err
}
