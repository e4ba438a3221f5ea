package adopt

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/broker"
	"moorage.dev/moorage/internal/csi"
)

// planSwap replaces the PersistentVolume, whose driver cannot change. Its claim is Lost for a moment, and binds again.
func (p *volumePlanner) planSwap(t *transfer, current *corev1.PersistentVolume) {
	if current != nil && current.UID == t.old.UID {
		p.step(func(ctx context.Context) error {
			// Kubernetes puts its finalizer back on a volume that is not being deleted.
			if err := p.workload.Delete(ctx, current, client.Preconditions{UID: &current.UID}); err != nil {
				return client.IgnoreNotFound(err)
			}
			return client.IgnoreNotFound(edit(ctx, p.workload, current, func() error { current.Finalizers = nil; return nil }))
		}, "delete the old PersistentVolume %s", t.old.Name)
	}
	if current == nil || current.UID == t.old.UID {
		p.step(func(ctx context.Context) error {
			accessible, err := csi.Accessible(ctx, p.management, client.ObjectKeyFromObject(p.cluster), p.grant, p.inventory, t.entry.Spec.Storage)
			if err != nil {
				return err
			}
			successor := broker.Successor(t.old, t.entry.Name, accessible)
			reclaimed, err := p.wouldBeReclaimed(ctx, t)
			if err != nil {
				return err
			}
			if reclaimed {
				successor.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
			}
			return p.workload.Create(ctx, successor)
		}, "create PersistentVolume %s of Moorage's driver, for claim %s", t.old.Name, cmp.Or(t.entry.Spec.Claim, "none"))
	}
	p.step(func(ctx context.Context) error {
		return edit(ctx, p.management, t.entry, func() error {
			delete(t.entry.Annotations, adoptingAnnotation)
			delete(t.entry.Annotations, clusterv1.PausedAnnotation)
			return nil
		})
	}, "resume ProxmoxVolume %s", t.entry.Name)
}

// wouldBeReclaimed reports whether a volume made like the old one would be deleted at once, with its disk. A claim that
// was deleted while it was Lost, or while adoption retained its volume, does not ask for that.
func (p *volumePlanner) wouldBeReclaimed(ctx context.Context, t *transfer) (bool, error) {
	if spec := t.old.Spec; spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete || spec.ClaimRef == nil || spec.ClaimRef.UID == "" {
		return false, nil
	}
	claimed, err := p.claimed(ctx, t.old)
	return !claimed, err
}
