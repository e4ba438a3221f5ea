package terraform

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// observe returns the attributes of a resource or a data source whose spec is as given, and whose other attributes
// are the live object's. What the API does not hold is null.
func (h *handle) observe(ctx context.Context, t tftypes.Type, live *unstructured.Unstructured, spec any, diagnostics *diag.Diagnostics) attributes {
	k, typeOf := h.kind, t.(tftypes.Object).AttributeTypes
	ready, message := readiness(live)
	status := entriesOf(live.Object["status"])
	content := map[string]any{
		nameAttribute: h.ref.name, namespaceAttribute: h.ref.namespace, idAttribute: h.ref.String(), uidAttribute: string(live.GetUID()),
		readyAttribute: ready, messageAttribute: message, statusAttribute: status, chartVersionAttribute: status["version"],
	}
	if k.hasKubeconfig {
		switch kubeconfig, err := h.kubeconfig(ctx); {
		case apierrors.IsForbidden(err):
			diagnostics.AddWarning(fmt.Sprintf("No kubeconfig for %s %s", k.name, h.ref), err.Error())
		case err != nil:
			k.fail(diagnostics, "read the kubeconfig of", h.ref, err)
		case kubeconfig != nil:
			content[kubeconfigAttribute] = *kubeconfig
		}
	}
	observed := attributes{}
	for name, t := range typeOf {
		observed[name] = tftypes.NewValue(t, nil)
	}
	for _, f := range append(k.address(), k.outputs()...) {
		observed[f.attribute] = f.toTerraform(typeOf[f.attribute], content[f.attribute])
	}
	for _, f := range k.spec.fields {
		source := spec
		// An empty string asks Moorage to fill the field, so finding it filled is no drift.
		if f.allocated || f.filled && entriesOf(spec)[f.name] != "" {
			source = live.Object["spec"]
		}
		observed[f.attribute] = f.toTerraform(typeOf[f.attribute], entriesOf(source)[f.name])
	}
	return observed
}

// imported returns the spec that somebody wrote, as far as the object tells.
func (k *kind) imported(live *unstructured.Unstructured) any {
	applied := map[string]any{}
	for _, entry := range live.GetManagedFields() {
		// Any other kind of write is credited with the defaults that it caused.
		if entry.Operation == metav1.ManagedFieldsOperationApply && entry.FieldsV1 != nil {
			unite(applied, entriesOf(parseJSON(compactJSON(entry.FieldsV1))))
		}
	}
	return k.spec.written(live.Object["spec"], entriesOf(applied["f:spec"]))
}

func unite(into, from map[string]any) {
	for key, below := range from {
		if into[key] == nil {
			into[key] = map[string]any{}
		}
		unite(entriesOf(into[key]), entriesOf(below))
	}
}
