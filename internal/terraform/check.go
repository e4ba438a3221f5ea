package terraform

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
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

// refuse reports a problem at its attribute.
func (k *kind) refuse(diagnostics *diag.Diagnostics, problem validate.Problem) {
	if at := k.attributePath(problem.Field); len(at.Steps()) > 0 {
		diagnostics.AddAttributeError(at, "Invalid "+k.name, at.String()+": "+problem.Reason)
	} else {
		diagnostics.AddError("Invalid "+k.name, problem.Reason)
	}
}

// attributePath follows a path such as spec.subnets[0].allowSubnets as far as it leads through objects and lists.
func (k *kind) attributePath(apiPath string) path.Path {
	if name, ok := strings.CutPrefix(apiPath, "metadata."); ok {
		return path.Root(name)
	}
	at, f := path.Empty(), k.spec
	for _, step := range steps(strings.TrimPrefix(apiPath, "spec")) {
		index, err := strconv.Atoi(step)
		switch child := f.child(step); {
		case f.shape == listShape && err == nil:
			at, f = at.AtListIndex(index), child
		case f.shape == objectShape && child != nil:
			at, f = at.AtName(child.attribute), child
		default:
			return at
		}
	}
	return at
}

func steps(apiPath string) []string {
	return strings.FieldsFunc(apiPath, func(r rune) bool { return strings.ContainsRune(".[]", r) })
}

// gap is a value that is not known yet.
type gap struct {
	path string
	// name is how a rule would refer to it, or to the list or map that holds it.
	name string
}

type gaps []gap

// fill notes the unknown values, and takes them out. Those that cannot be missing get a stand-in, since the rules are
// not run on an object that lacks a required field.
func (g *gaps) fill(f *field, value any, apiPath string) any {
	switch value := value.(type) {
	case unknown:
		*g = append(*g, gap{path: apiPath, name: f.name})
		if f.required || strings.HasSuffix(apiPath, "]") {
			return f.standIn()
		}
		return nil
	case map[string]any:
		for key, entry := range value {
			value[key] = g.fill(f.child(key), entry, apiPath+"."+key)
		}
	case []any:
		for i, item := range value {
			value[i] = g.fill(f.item, item, fmt.Sprintf("%s[%d]", apiPath, i))
		}
	}
	return value
}

func (f *field) standIn() any {
	switch {
	case len(f.choices) > 0:
		return f.choices[0]
	case f.shape == wholeShape || f.shape == decimalShape:
		return int64(0)
	case f.shape == boolShape:
		return false
	case f.shape == listShape:
		return []any{}
	case f.shape == jsonShape || f.hasKeys():
		object := map[string]any{}
		for _, child := range f.fields {
			if child.required {
				object[child.name] = child.standIn()
			}
		}
		return object
	}
	return "unknown"
}

// explain reports whether a problem may be owed to a gap. Terraform asks again once the gaps are filled.
func (g gaps) explain(problem validate.Problem, rules map[string]string) bool {
	var expressions string
	for message, expression := range rules {
		if strings.Contains(problem.Reason, message) {
			expressions += expression
		}
	}
	return slices.ContainsFunc(g, func(gap gap) bool {
		if expressions == "" {
			return within(problem.Field, gap.path) || within(gap.path, problem.Field)
		}
		return within(problem.Field, gap.path) || regexp.MustCompile(`[.?]`+gap.name+`\b`).MatchString(expressions) ||
			// A rule on a list or a map calls it self.
			within(gap.path, problem.Field) && slices.Contains(steps(problem.Field), gap.name)
	})
}

func within(apiPath, ancestor string) bool {
	all, start := steps(apiPath), steps(ancestor)
	return len(start) <= len(all) && slices.Equal(all[:len(start)], start)
}
