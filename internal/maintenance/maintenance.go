// Package maintenance is the operator's side of a host's drain or fence: it asks for one in the ProxmoxSite, and says
// what is still on the host. The controllers of machines and volumes do the moving.
package maintenance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/poll"
	"moorage.dev/moorage/internal/site"
)

// Host is a host of a site, as one command works on it.
type Host struct {
	Name string
	Site *v1alpha1.ProxmoxSite
	// Wait has a request return only once Moorage has taken it up. Timeout bounds each wait, unless it is 0.
	Wait    bool
	Timeout time.Duration

	client client.Client
}

// Find returns a host of the named site, or else of the one site that has it.
func Find(ctx context.Context, c client.Client, siteName, host string) (*Host, error) {
	object, err := siteOfHost(ctx, c, siteName, host)
	if err != nil {
		return nil, err
	}
	return &Host{Name: host, Site: object, client: c}, nil
}

// Drain closes the host, and has Moorage move its guests away.
func (h *Host) Drain(ctx context.Context) error {
	if h.fenced() {
		return fmt.Errorf("host %s is fenced, and is drained by itself once it is back; `moorage host undrain %[1]s` ends the fence", h.Name)
	}
	return h.ask(ctx, v1alpha1.Drain)
}

// Fence declares the host off, unless Proxmox sees it online. confirm has the last word on one that is not fenced yet.
func (h *Host) Fence(ctx context.Context, confirm func() error) error {
	s, err := h.open(ctx)
	if err != nil {
		return err
	}
	online := fmt.Errorf("host %s is online, so its VMs may be running; use `moorage host drain %[1]s`, or cut its power first", h.Name)
	if off, err := s.Off(ctx, h.Name); err != nil || !off {
		return cmp.Or(site.Explain(err), online)
	}
	if !h.fenced() {
		if err := confirm(); err != nil {
			return err
		}
	}
	// A fence that has been lifted is for an earlier outage, and must be seen to end before another begins.
	if h.Site.MaintenanceStateOf(h.Name) == v1alpha1.FenceLifted {
		if err := h.save(ctx, v1alpha1.Drain); err != nil {
			return err
		}
		if err := h.awaitState(ctx, v1alpha1.Draining); err != nil {
			return err
		}
	}
	if err := h.ask(ctx, v1alpha1.Fence); err != nil || !h.Wait {
		return err
	}
	if !h.fenced() {
		return fmt.Errorf("host %s has come back meanwhile, so it is drained and not fenced", h.Name)
	}
	return nil
}

// Undrain ends a drain or a fence.
func (h *Host) Undrain(ctx context.Context) error { return h.ask(ctx, "") }

func (h *Host) fenced() bool { return h.Site.Fences(h.Name) }

func (h *Host) open(ctx context.Context) (*site.Site, error) {
	return site.NewRegistry(h.client).Open(ctx, h.Site.Name)
}

// ask saves a mode, or none, and with Wait returns once Moorage has taken it up.
func (h *Host) ask(ctx context.Context, mode v1alpha1.MaintenanceMode) error {
	if err := h.save(ctx, mode); err != nil || !h.Wait {
		return err
	}
	switch mode {
	case v1alpha1.Drain:
		return h.awaitState(ctx, v1alpha1.Draining)
	case v1alpha1.Fence:
		return h.awaitState(ctx, v1alpha1.Fenced, v1alpha1.FenceLifted)
	}
	return h.awaitState(ctx, "")
}

func (h *Host) save(ctx context.Context, mode v1alpha1.MaintenanceMode) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := h.client.Get(ctx, client.ObjectKeyFromObject(h.Site), h.Site); err != nil || h.Site.MaintenanceOf(h.Name) == mode {
			return err
		}
		return condition.Save(ctx, h.client, h.Site, func() {
			all := slices.DeleteFunc(h.Site.Spec.Maintenance, func(other v1alpha1.HostMaintenance) bool { return other.Host == h.Name })
			if mode != "" {
				all = append(all, v1alpha1.HostMaintenance{Host: h.Name, Mode: mode})
			}
			h.Site.Spec.Maintenance = all
		})
	})
}

func (h *Host) awaitState(ctx context.Context, states ...v1alpha1.MaintenanceState) error {
	err := poll.Until(ctx, h.Timeout, func() (bool, error) {
		if err := h.client.Get(ctx, client.ObjectKeyFromObject(h.Site), h.Site); err != nil {
			return false, err
		}
		state := h.Site.MaintenanceStateOf(h.Name)
		if state == v1alpha1.UnknownHost && h.Site.Closed(h.Name) {
			return false, fmt.Errorf("site %s has no host %s, and no guest on one; run `moorage host undrain %[2]s`", h.Site.Name, h.Name)
		}
		return slices.Contains(states, state), nil
	})
	if errors.Is(err, poll.ErrTimedOut) {
		return errors.Join(fmt.Errorf("%w: the request is saved, and Moorage has not taken it up yet", err), condition.Needs("ProxmoxSite", h.Site))
	}
	return err
}
