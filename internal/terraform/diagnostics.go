package terraform

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"moorage.dev/moorage/internal/validate"
)

// fail reports an error, at its attributes if the server names fields.
func (k *kind) fail(diagnostics *diag.Diagnostics, verb string, r ref, err error) {
	problems := validate.Refusal(err)
	if problems == nil {
		diagnostics.AddError(fmt.Sprintf("Cannot %s %s %s", verb, k.name, r), err.Error())
		return
	}
	for _, problem := range problems {
		k.refuse(diagnostics, problem)
	}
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
