package network

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/kubeovn"
)

// guests asks the API server who is on a namespace's networks.
func (r *Reconciler) guests(ctx context.Context, namespace string) (func(*claim) []string, error) {
	var machines v1alpha1.ProxmoxMachineList
	err := r.APIReader.List(ctx, &machines, client.InNamespace(namespace))
	return func(c *claim) []string { return Guests(machines.Items, client.ObjectKeyFromObject(c)) }, err
}

// vacate empties the networks that are being deleted. It returns the claims that are still Moorage's to serve, and
// those of them that nothing holds any more, which lose their confirmation.
func (r *Reconciler) vacate(ctx context.Context, namespace string, claims []*claim) (served, leaving []*claim, err error) {
	var deleted []*claim
	for _, c := range claims {
		switch {
		case !c.deleting():
			served = append(served, c)
		case condition.Moving(c):
			if err := condition.Release(ctx, r.Client, c.ProxmoxNetwork); err != nil {
				return nil, nil, err
			}
		case protected(c):
			served, deleted = append(served, c), append(deleted, c)
		}
	}
	if len(deleted) == 0 {
		return served, nil, nil
	}
	guests, err := r.guests(ctx, namespace)
	if err != nil {
		return nil, nil, err
	}
	err = forEach(deleted, func(c *claim) error {
		c.problem = r.empty(ctx, c, guests(c))
		return nil
	})
	for _, c := range deleted {
		if c.problem == nil {
			c.confirmed, leaving = false, append(leaving, c)
		}
	}
	return served, leaving, err
}

// empty returns nil once a network has no guest, no pod and no address left.
func (r *Reconciler) empty(ctx context.Context, c *claim, guests []string) error {
	if len(guests) > 0 {
		return InUse(c.ProxmoxNetwork, guests)
	}
	if controllerutil.ContainsFinalizer(c, kubeovn.Finalizer) {
		return condition.Waiting("Deleting", "waiting for Kube-OVN to leave the VLAN")
	}
	granted, _ := c.AsGranted()
	for _, name := range []string{granted.LoadBalancerPool(), c.Name} {
		switch pool, err := r.removePool(ctx, r.APIReader, c.ProxmoxNetwork, name); {
		case err != nil:
			return err
		case pool == nil:
		case pool.Status.Used > 0 && condition.Of(pool) != nil:
			return condition.Needs("AddressPool", pool)
		default:
			return condition.Waiting("Deleting", "waiting for AddressPool %s to go", name)
		}
	}
	return nil
}

// release frees the VLANs of networks whose rights have just been revoked, unless that failed.
func (r *Reconciler) release(ctx context.Context, namespace string, leaving []*claim, rightsProblem error) error {
	if len(leaving) == 0 {
		return nil
	}
	// A guest may have got its NIC since the last look. None can from now on.
	guests, err := r.guests(ctx, namespace)
	if err != nil {
		return err
	}
	return forEach(leaving, func(c *claim) error {
		switch names := guests(c); {
		case rightsProblem != nil && c.vlan != 0:
			c.problem = rightsProblem
		case len(names) > 0:
			c.problem = InUse(c.ProxmoxNetwork, names)
		default:
			return condition.Release(ctx, r.Client, c.ProxmoxNetwork)
		}
		return nil
	})
}
