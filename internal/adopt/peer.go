package adopt

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/convert"
)

// The old providers' kinds have the same names as Moorage's.
const (
	clusterKind  = "ProxmoxCluster"
	machineKind  = "ProxmoxMachine"
	templateKind = "ProxmoxMachineTemplate"
)

// readOld returns the old provider's object that a reference names or named, or nil once that is retired.
func (p *planner) readOld(ctx context.Context, ref clusterv1.ContractVersionedObjectReference, kind string) (*unstructured.Unstructured, error) {
	moved := ref.APIGroup == v1alpha1.GroupVersion.Group
	if ref.Kind != kind || !moved && ref.APIGroup != convert.PeerGroup {
		return nil, errors.New("its infrastructure is neither capmox's nor CAPPX's")
	}
	old, err := p.read(ctx, convert.PeerGroup, kind, ref.Name)
	switch {
	case err != nil:
		return nil, err
	case old != nil && old.GetDeletionTimestamp().IsZero():
		return old, nil
	case moved:
		return nil, nil
	}
	return nil, errors.New("its " + kind + " is gone or being deleted; let the old provider finish with it")
}

// silence keeps the old provider away from an object for good, whatever becomes of the Cluster's pause.
func (p *planner) silence(old *unstructured.Unstructured) {
	if annotations.HasPaused(old) {
		return
	}
	p.step(func(ctx context.Context) error {
		return edit(ctx, p.management, old, func() error {
			annotations.AddAnnotations(old, map[string]string{clusterv1.PausedAnnotation: "true"})
			return nil
		})
	}, "pause the old %s %s", old.GetKind(), old.GetName())
}

// retire deletes an old object so that its provider cannot take that for an order to destroy anything: it has no
// finalizer by then. What it owned stays, such as address pools and credentials.
func (p *planner) retire(old *unstructured.Unstructured) {
	p.step(func(ctx context.Context) error {
		if err := edit(ctx, p.management, old, func() error { old.SetFinalizers(nil); return nil }); err != nil {
			return err
		}
		unchanged := client.Preconditions{UID: new(old.GetUID()), ResourceVersion: new(old.GetResourceVersion())}
		return p.management.Delete(ctx, old, unchanged, client.PropagationPolicy(metav1.DeletePropagationOrphan))
	}, "delete the old %s %s, without its finalizer", old.GetKind(), old.GetName())
}
