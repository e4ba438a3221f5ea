package manual

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"moorage.dev/moorage/internal/manifests"
	"moorage.dev/moorage/internal/testkit"
)

type schema = apiextensionsv1.JSONSchemaProps

func TestGeneratedKinds(t *testing.T) {
	index := "# API reference\n\nThe kinds of `apps.cozystack.io` can also be [served as `apps.moorage.dev`](../kubernetes.md). " +
		"[Reasons](reasons.md) lists what their conditions report.\n\n| Kind | API | Scope | Is |\n| --- | --- | --- | --- |\n"
	for _, crd := range manifests.CRDs() {
		kind, version := crd.Spec.Names.Kind, crd.Spec.Versions[0]
		name, api, top := strings.ToLower(kind)+".md", crd.Spec.Group+"/"+version.Name, version.Schema.OpenAPIV3Schema
		summary, _, _ := strings.Cut(cell(top.Description), ". ")
		index += fmt.Sprintf("| [%s](%s) | `%s` | %s | %s |\n", kind, name, api, crd.Spec.Scope, strings.TrimSuffix(summary, "."))

		text := fmt.Sprintf("# %s\n\n`%s`. %s\n\n| Field | Type | Rules | Meaning |\n| --- | --- | --- | --- |\n", kind, api, cell(top.Description)) +
			rows("spec", top.Properties["spec"], slices.Contains(top.Required, "spec"))
		if status, ok := top.Properties["status"]; ok {
			text += rows("status", status, false)
		}
		published, _ := os.ReadFile(root + "/docs/reference/" + name) // A new kind has none.
		if assert.Empty(t, testkit.Withdrawn(string(published), text), "manifests of %s rely on these fields; if one was never released, delete its row", kind) {
			keepGenerated(t, name, text)
		}
	}
	keepGenerated(t, "README.md", index)
}

func TestARenamedOrRetypedFieldIsNoticed(t *testing.T) {
	page := func(name, kind string) string {
		return "\n" + rows("spec", schema{Type: "object", Properties: map[string]schema{name: {Type: kind}}}, true)
	}
	assert.Empty(t, testkit.Withdrawn(page("size", "string"), page("size", "string")+page("new", "string")))
	assert.Len(t, testkit.Withdrawn(page("size", "string"), page("disk", "string")), 1)
	assert.Len(t, testkit.Withdrawn(page("size", "string"), page("size", "integer")), 1)
}

func rows(path string, field schema, required bool) string {
	text := fmt.Sprintf("| `%s` | %s | %s | %s |\n", path, typeOf(field), cell(strings.Join(rulesOf(field, required), "; ")), cell(field.Description))
	// Kubernetes documents its own conditions.
	if strings.HasSuffix(path, ".conditions") {
		return text
	}
	switch {
	case field.Items != nil:
		path, field = path+"[]", *field.Items.Schema
	case field.AdditionalProperties != nil && field.AdditionalProperties.Schema != nil:
		path, field = path+".KEY", *field.AdditionalProperties.Schema
	}
	for _, name := range slices.Sorted(maps.Keys(field.Properties)) {
		text += rows(path+"."+name, field.Properties[name], slices.Contains(field.Required, name))
	}
	return text
}

func typeOf(field schema) string {
	switch {
	case field.Items != nil:
		return "list of " + typeOf(*field.Items.Schema)
	case field.AdditionalProperties != nil && field.AdditionalProperties.Schema != nil:
		return "map of " + typeOf(*field.AdditionalProperties.Schema)
	case field.XIntOrString:
		return "integer or string"
	case field.Type == "":
		return "any"
	}
	return field.Type
}

func rulesOf(field schema, required bool) (rules []string) {
	if required {
		rules = append(rules, "required")
	}
	if field.Default != nil && string(field.Default.Raw) != "{}" {
		rules = append(rules, "default `"+string(field.Default.Raw)+"`")
	}
	if field.MaxItems != nil {
		rules = append(rules, fmt.Sprintf("at most %d", *field.MaxItems))
	}
	checks := field.XValidations
	if field.Items != nil {
		field = *field.Items.Schema
		checks = slices.Concat(checks, field.XValidations)
	}
	var values []string
	for _, value := range field.Enum {
		values = append(values, "`"+string(value.Raw)+"`")
	}
	if values != nil {
		rules = append(rules, "one of "+strings.Join(values, ", "))
	}
	if field.Minimum != nil {
		rules = append(rules, fmt.Sprintf("from %.0f", *field.Minimum))
	}
	if field.Maximum != nil {
		rules = append(rules, fmt.Sprintf("up to %.0f", *field.Maximum))
	}
	for _, check := range checks {
		if check.Message != "" {
			rules = append(rules, check.Message)
		}
	}
	return rules
}
