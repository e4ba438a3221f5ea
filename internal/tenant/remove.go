package tenant

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

const inUseReason = "InUse"

func (r *Reconciler) remove(ctx context.Context, t *v1alpha1.ProxmoxTenant) error {
	if condition.Moving(t) || !controllerutil.ContainsFinalizer(t, v1alpha1.Finalizer) {
		return nil
	}
	if err := r.heldBy(ctx, t); err != nil {
		return err
	}
	s, err := openIfMade(ctx, r.APIReader, r.Sites, t)
	if err != nil {
		return err
	}
	if s != nil {
		if err := r.removeAccess(ctx, s, t); err != nil {
			return err
		}
	}
	return r.ensurePools(ctx, t, nil)
}

// heldBy names the clusters, machines, volumes, snapshots and networks that still need the tenant's token.
func (r *Reconciler) heldBy(ctx context.Context, t *v1alpha1.ProxmoxTenant) error {
	var clusters v1alpha1.ProxmoxClusterList
	var machines v1alpha1.ProxmoxMachineList
	var volumes v1alpha1.ProxmoxVolumeList
	var snapshots v1alpha1.ProxmoxSnapshotList
	var networks v1alpha1.ProxmoxNetworkList
	for _, list := range []client.ObjectList{&clusters, &machines, &volumes, &snapshots, &networks} {
		if err := r.APIReader.List(ctx, list, client.InNamespace(t.Name)); err != nil {
			return err
		}
	}
	var held []string
	for _, cluster := range clusters.Items {
		held = append(held, "cluster "+cluster.Name)
	}
	for _, machine := range machines.Items {
		switch replica := machine.Spec.Replica(); {
		case replica == nil:
			held = append(held, "machine "+machine.Name)
		case machine.Retired():
			held = append(held, "the disks kept by machine "+machine.Name)
		case !slices.Contains(held, "instance "+replica.Instance):
			held = append(held, "instance "+replica.Instance)
		}
	}
	for _, volume := range volumes.Items {
		held = append(held, "volume "+volume.Name)
	}
	for _, snapshot := range snapshots.Items {
		held = append(held, "snapshot "+snapshot.Name)
	}
	for _, network := range networks.Items {
		held = append(held, network.Describe())
	}
	if held == nil {
		return nil
	}
	return condition.Blocked(inUseReason, "the tenant is being deleted; first delete, in namespace %s: %s", t.Name, condition.List(held)).Polled()
}

// removeAccess removes those of the tenant's objects that bear its stamp.
func (r *Reconciler) removeAccess(ctx context.Context, s *site.Site, t *v1alpha1.ProxmoxTenant) error {
	// Listings leave out what the token may not see, which must not pass for gone.
	if err := site.CheckRights(ctx, s.Operator, site.OperatorRights(s.Object.Spec.Templates)); err != nil {
		return err
	}
	a, err := readAccess(ctx, s, t)
	if err != nil {
		return err
	}
	if a.ownsPool() {
		if err := s.Operator.DeletePool(ctx, a.pool.ID); proxmox.Is(err, proxmox.Other) {
			return condition.Blocked(inUseReason, "cannot remove pool %s: %v; move what Moorage did not make out of it", a.pool.ID, err).Polled()
		} else if err != nil {
			return err
		}
	}
	if a.ownsUser() {
		if err := s.Operator.DeleteUser(ctx, a.user.ID); err != nil {
			return err
		}
	}
	if a.ownsSeed() {
		if err := s.Operator.DeleteStorage(ctx, a.seed.ID); err != nil {
			return err
		}
	}
	secret := &corev1.Secret{}
	secret.Namespace, secret.Name = v1alpha1.SystemNamespace, tokenSecret(t.Name)
	return client.IgnoreNotFound(r.Client.Delete(ctx, secret))
}
