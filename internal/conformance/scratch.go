package conformance

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/volume"
)

// scratchLabel is the proof that a tenant or a namespace is a run's, and so may be deleted.
const scratchLabel = "moorage.dev/conformance"

func (r *run) namespace() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.Tenant.Name, Labels: map[string]string{scratchLabel: ""}}}
}

func (r *run) tenant() *v1alpha1.ProxmoxTenant {
	return &v1alpha1.ProxmoxTenant{ObjectMeta: r.namespace().ObjectMeta}
}

// site is opened for each use, since its tokens may be rotated during a run.
func (r *run) site(ctx context.Context) (*site.Site, error) {
	return r.sites.Open(ctx, r.Tenant.Spec.Site)
}

func (r *run) checkSite(ctx context.Context) error {
	return r.await(ctx, func() error {
		_, err := r.sites.OpenReady(ctx, r.Tenant.Spec.Site)
		return err
	})
}

// checkScratchSpace removes what an earlier run left, and makes sure that the VMIDs are nobody's.
func (r *run) checkScratchSpace(ctx context.Context) error {
	if err := r.hold(ctx); err != nil {
		return err
	}
	if err := r.removeTenant(ctx); err != nil {
		return fmt.Errorf("removing what an earlier run left: %w", err)
	}
	used, err := r.usedVMIDs(ctx)
	if err == nil && used != nil {
		err = fmt.Errorf("guests or disks have the VMIDs %s; pass a range that nothing uses", condition.List(used))
	}
	r.wasEmpty = err == nil
	return err
}

// usedVMIDs asks Proxmox which ids of the range a guest or a disk bears.
func (r *run) usedVMIDs(ctx context.Context) (used []string, err error) {
	// A registry of its own has no cached listing of disks.
	s, err := site.NewRegistry(r.Client).Open(ctx, r.Tenant.Spec.Site)
	if err != nil {
		return nil, err
	}
	inventory, err := s.InventoryWithin(ctx, 0)
	if err != nil {
		return nil, err
	}
	taken, err := s.TakenVMIDs(ctx, inventory, r.Tenant.Spec.Storages)
	for vmid := range taken {
		if r.Tenant.Spec.VMIDs.Contains(int32(vmid)) {
			used = append(used, fmt.Sprint(vmid))
		}
	}
	return used, err
}

func (r *run) checkTenant(ctx context.Context) error {
	t := r.tenant()
	t.Spec = r.Tenant.Spec
	if err := r.Client.Create(ctx, t); err != nil {
		return err
	}
	return r.await(ctx, func() error { return r.ready(ctx, "ProxmoxTenant", t) })
}

// removeTenant deletes as a user would, so that it is Moorage that removes each guest, with its proof of ownership.
func (r *run) removeTenant(ctx context.Context) error {
	cluster, pool := r.clusterObjects()
	return r.await(ctx, func() error {
		var left []error
		remove := func(kind string, object condition.Object) {
			err := r.Client.Get(ctx, client.ObjectKeyFromObject(object), object)
			if err == nil && object.GetDeletionTimestamp() == nil {
				err = r.Client.Delete(ctx, object)
			}
			if !apierrors.IsNotFound(err) {
				left = append(left, cmp.Or(err, fmt.Errorf("%s %s is still there", kind, object.GetName())))
			}
		}
		// The cluster goes first, so that no node is drained.
		remove("Kubernetes", cluster)
		remove("KubernetesNodes", pool)
		if left == nil {
			entries, err := volume.List(ctx, r.Client, client.InNamespace(r.Tenant.Name))
			for _, entry := range entries {
				err = cmp.Or(err, condition.Save(ctx, r.Client, entry, func() { entry.Ledger().Retain = false }))
				remove(volume.KindOf(entry), entry)
			}
			if err != nil {
				return err
			}
		}
		t := r.tenant()
		if left == nil {
			remove("ProxmoxTenant", t)
		}
		if left == nil {
			return nil
		}
		// What is reported is no Problem here, because giving up early would leave more behind.
		if fault := cmp.Or(r.fault(ctx), blocked("ProxmoxTenant", t)); fault != nil {
			return fmt.Errorf("%w: %s", left[0], fault.Error())
		}
		return left[0]
	})
}

// checkCleanup removes the tenant, and asks Proxmox whether all of it is gone.
func (r *run) checkCleanup(ctx context.Context) error {
	if r.release == nil {
		return skip("nothing was made")
	}
	err := r.removeTenant(ctx)
	if r.release(); err != nil {
		return fmt.Errorf("%w; Moorage keeps trying, and the next run removes the rest", err)
	}
	if err := r.Client.Delete(ctx, r.namespace()); client.IgnoreNotFound(err) != nil || !r.wasEmpty {
		return client.IgnoreNotFound(err)
	}
	left, err := r.usedVMIDs(ctx)
	if err != nil {
		return err
	}
	s, err := r.site(ctx)
	if err != nil {
		return err
	}
	pools, err := s.Auditor.Pools(ctx)
	if err != nil {
		return err
	}
	users, err := s.Auditor.Users(ctx)
	if err != nil {
		return err
	}
	stamp := s.Stamp("ProxmoxTenant", "", r.Tenant.Name)
	for _, pool := range pools {
		if stamp.In(pool.Comment) {
			left = append(left, "pool "+pool.ID)
		}
	}
	for _, user := range users {
		if stamp.In(user.Comment) {
			left = append(left, "user "+user.ID)
		}
	}
	if left != nil {
		return fmt.Errorf("these are left in Proxmox: %s", condition.List(left))
	}
	return nil
}
