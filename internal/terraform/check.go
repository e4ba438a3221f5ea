package terraform

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"moorage.dev/moorage/internal/document"
	"moorage.dev/moorage/internal/validate"
)

// check runs the API server's own rules on a configuration, as far as its values are known.
func (k *kind) check(ctx context.Context, config tftypes.Value) diag.Diagnostics {
	var gaps gaps
	given := as[attributes](config)
	names := map[string]string{}
	for _, f := range k.address() {
		names[f.attribute], _ = gaps.fill(f, f.fromTerraform(given[f.attribute]), f.name).(string)
	}
	spec := k.spec.merge(nil, gaps.fill(k.spec, k.spec.fromTerraform(config), "spec"), nil)
	object := k.object(k.resource.GroupVersion(), ref{names[namespaceAttribute], names[nameAttribute]}, spec)

	var diagnostics diag.Diagnostics
	results, err := validate.Check(ctx, []document.Document{{Object: object}}, "")
	if err != nil {
		diagnostics.AddError("Cannot check the "+k.name, err.Error())
		return diagnostics
	}
	for _, problem := range results[0].Errors {
		if !gaps.explain(problem, k.rules) {
			k.refuse(&diagnostics, problem)
		}
	}
	for _, warning := range results[0].Warnings {
		diagnostics.AddWarning("Part of the "+k.name+" has no effect", warning)
	}
	return diagnostics
}
