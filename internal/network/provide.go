package network

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// grantedCondition is true from when Proxmox lets the tenant's token use the VLAN, until that is known to have ended.
const grantedCondition = "Granted"

var errAllocating = condition.Waiting("Allocating", "waiting for a VLAN")

func hasRights(network *v1alpha1.ProxmoxNetwork) bool {
	return meta.IsStatusConditionTrue(network.Status.Conditions, grantedCondition)
}

// carryOut makes Proxmox and the networks agree with the ledger. Afterwards the ledger holds only those that remain.
func (r *Reconciler) carryOut(ctx context.Context, l *ledger) error {
	var errs []error
	for namespace, claims := range byNamespace(l.claims) {
		errs = append(errs, r.serveTenant(ctx, l.zone, namespace, claims))
	}
	l.claims = slices.DeleteFunc(l.claims, func(c *claim) bool { return c.deleting() && !protected(c) })
	return errors.Join(errs...)
}

// serveTenant changes a tenant's rights once, for however many of its networks.
func (r *Reconciler) serveTenant(ctx context.Context, zone *v1alpha1.ProxmoxNetworkZone, namespace string, claims []*claim) error {
	claims, leaving, err := r.vacate(ctx, namespace, claims)
	if err != nil {
		return err
	}
	if err := forEach(claims, func(c *claim) error { return r.confirm(ctx, zone, c) }); err != nil {
		return err
	}
	var rightsProblem error
	if len(leaving) > 0 || slices.ContainsFunc(claims, func(c *claim) bool { return c.confirmed != hasRights(c.ProxmoxNetwork) }) {
		rightsProblem = site.Explain(tenant.SyncVLANs(ctx, r.APIReader, r.Sites, namespace))
	}
	if err := r.release(ctx, namespace, leaving, rightsProblem); err != nil {
		return err
	}
	return forEach(claims, func(c *claim) error {
		if c.deleting() && !protected(c) {
			return nil
		}
		return r.finish(ctx, zone, c, rightsProblem)
	})
}

// confirm makes a network part of its tenant's grant, or takes it out.
func (r *Reconciler) confirm(ctx context.Context, zone *v1alpha1.ProxmoxNetworkZone, c *claim) error {
	before := c.DeepCopy()
	switch {
	case !c.confirmed:
		c.Status.VLAN = 0
	case !c.deleting():
		c.Status.VLAN, c.Status.Bridge, c.Status.MTU = c.vlan, zone.Spec.Bridge, cmp.Or(c.Spec.MTU, zone.Spec.MTU)
	}
	return condition.SaveStatus(ctx, r.Client, before, c.ProxmoxNetwork)
}

func (r *Reconciler) finish(ctx context.Context, zone *v1alpha1.ProxmoxNetworkZone, c *claim, rightsProblem error) error {
	before := c.DeepCopy()
	switch {
	case c.confirmed == hasRights(c.ProxmoxNetwork):
	case rightsProblem != nil:
		c.problem = rightsProblem
	case c.confirmed:
		condition.Set(c.ProxmoxNetwork, grantedCondition, nil)
	default:
		meta.RemoveStatusCondition(&c.Status.Conditions, grantedCondition)
	}
	if c.problem == nil && !c.confirmed {
		c.problem = errAllocating.Polled()
	}
	if c.problem == nil {
		c.problem = r.keepPools(ctx, zone, c.ProxmoxNetwork)
	}
	_, err := condition.Finish(ctx, r.Client, before, c.ProxmoxNetwork, c.problem)
	return err
}
