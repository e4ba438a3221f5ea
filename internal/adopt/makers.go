package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/convert"
)

// readMakers returns the objects that make the cluster's machines, and checks that their templates are converted.
func (p *clusterPlanner) readMakers(ctx context.Context) ([]*unstructured.Unstructured, error) {
	var makers []*unstructured.Unstructured
	for _, kind := range []string{"MachineSet", "MachineDeployment"} {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(kind + "List"))
		if err := p.management.List(ctx, list, client.InNamespace(p.cluster.Namespace)); err != nil {
			return nil, err
		}
		for i := range list.Items {
			if textAt(&list.Items[i], "spec", "clusterName") == p.cluster.Name {
				makers = append(makers, &list.Items[i])
			}
		}
	}
	if ref := p.cluster.Spec.ControlPlaneRef; ref.IsDefined() {
		controlPlane, err := p.read(ctx, ref.APIGroup, ref.Kind, ref.Name)
		if err != nil {
			return nil, err
		}
		if controlPlane == nil {
			return nil, fmt.Errorf("the cluster's %s %s does not exist", ref.Kind, ref.Name)
		}
		makers = append(makers, controlPlane)
	}
	for _, maker := range makers {
		p.checkMaker(ctx, maker)
	}
	return makers, nil
}

func (p *clusterPlanner) checkMaker(ctx context.Context, maker *unstructured.Unstructured) {
	subject := maker.GetKind() + " " + maker.GetName()
	conditions, _, _ := unstructured.NestedSlice(maker.Object, "status", "conditions") // Not every controller has any.
	if paused(p.cluster) == nil && slices.ContainsFunc(conditions, func(c any) bool {
		fields, _ := c.(map[string]any)
		return fields["type"] == clusterv1.PausedCondition && fields["status"] == "False"
	}) {
		p.refuse(subject, errors.New("its controller has not paused it yet; try again in a moment"))
	}
	// The template of a set that was rolled away from may be long gone.
	if replicas, _, _ := unstructured.NestedInt64(maker.Object, "spec", "replicas"); replicas == 0 && maker.GetKind() == "MachineSet" {
		return
	}
	eachTemplateRef(maker.Object["spec"], func(ref map[string]any) {
		template, name := &v1alpha1.ProxmoxMachineTemplate{}, fmt.Sprint(ref["name"])
		found, err := exists(ctx, p.management, client.ObjectKey{Namespace: p.cluster.Namespace, Name: name}, template)
		if found {
			p.templates = append(p.templates, template)
		} else if err == nil {
			err = p.notConverted(templateKind, name)
		}
		p.refuse(subject, err)
	})
}

// repointMaker changes a deployment and its sets alike, so that Cluster API finds nothing to roll out.
func (p *clusterPlanner) repointMaker(maker *unstructured.Unstructured) {
	repoint := func(object *unstructured.Unstructured) (changed bool) {
		eachTemplateRef(object.Object["spec"], func(ref map[string]any) { changed = repointRef(ref) || changed })
		return changed
	}
	if repoint(maker.DeepCopy()) {
		p.step(func(ctx context.Context) error {
			return edit(ctx, p.management, maker, func() error { repoint(maker); return nil })
		}, "point %s %s at Moorage's template", maker.GetKind(), maker.GetName())
	}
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
