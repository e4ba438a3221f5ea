package adopt

import (
	"context"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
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

// read returns an object of the cluster's namespace in its preferred version, or nil.
func (p *planner) read(ctx context.Context, group, kind, name string) (*unstructured.Unstructured, error) {
	mapping, err := p.management.RESTMapper().RESTMapping(schema.GroupKind{Group: group, Kind: kind})
	if meta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(mapping.GroupVersionKind)
	if found, err := exists(ctx, p.management, client.ObjectKey{Namespace: p.cluster.Namespace, Name: name}, object); !found {
		return nil, err
	}
	return object, nil
}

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

func textAt(object *unstructured.Unstructured, path ...string) string {
	text, _, _ := unstructured.NestedString(object.Object, path...) // Any other type is as good as missing.
	return text
}

func ownedBy(object, owner metav1.Object) bool {
	for _, ref := range object.GetOwnerReferences() {
		if ref.UID == owner.GetUID() {
			return true
		}
	}
	return false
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

// eachTemplateRef visits the references to machine templates below a value. Control planes keep theirs in different places.
func eachTemplateRef(value any, visit func(ref map[string]any)) {
	fields, _ := value.(map[string]any)
	if fields["kind"] == templateKind {
		visit(fields)
	}
	for _, child := range fields {
		eachTemplateRef(child, visit)
	}
}

// repointRef reports whether a reference was to the old provider's kind.
func repointRef(ref map[string]any) bool {
	if version, _ := ref["apiVersion"].(string); strings.HasPrefix(version, convert.PeerGroup+"/") {
		ref["apiVersion"] = v1alpha1.GroupVersion.String()
		return true
	}
	if ref["apiGroup"] == convert.PeerGroup {
		ref["apiGroup"] = v1alpha1.GroupVersion.Group
		return true
	}
	return false
}
