package validate

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"moorage.dev/moorage/internal/document"
)

var listIndex = regexp.MustCompile(`\[\d+\]`)

// suggest adds to a result the valid names that its misspelt ones are nearest to.
func (c *catalog) suggest(kind schema.GroupVersionKind, result *Result) {
	if group := document.Nearest(kind.Group, slices.Collect(maps.Keys(c.ours))); result.Unchecked && slices.Contains(c.ours[group], kind.Kind) {
		result.Unchecked = false
		result.Errors = append(result.Errors, Problem{"apiVersion", fmt.Sprintf("unknown group %s; did you mean %s?", kind.Group, group)})
	}
	for i, problem := range result.Errors {
		switch {
		case problem == unknownField(problem.Field):
			result.Errors[i].Reason = cmp.Or(c.outline(kind).explain(problem.Field), problem.Reason)
		case problem.Field == "kind":
			if nearest := document.Nearest(kind.Kind, c.ours[kind.Group]); nearest != "" {
				result.Errors[i].Reason = fmt.Sprintf("%q is not served in %s; did you mean %s?", kind.Kind, kind.GroupVersion(), nearest)
			}
		}
	}
}

// outline is the tree of a kind's field names. A list stands for its items, and anyKey for the keys of a map.
type outline map[string]outline

const anyKey = "*"

func (c *catalog) outline(kind schema.GroupVersionKind) outline {
	if custom, ok := c.custom[kind]; ok {
		if rules, err := custom.rules(); err == nil {
			fields := outlineOfSchema(rules.structure)
			fields["metadata"] = outlineOfType(reflect.TypeFor[metav1.ObjectMeta](), nil)
			return fields
		}
	}
	if typed, ok := c.builtIn.AllKnownTypes()[kind]; ok {
		return outlineOfType(typed, nil)
	}
	return nil
}

func outlineOfSchema(s *structuralschema.Structural) outline {
	if s.Items != nil {
		return outlineOfSchema(s.Items)
	}
	fields := outline{}
	for name, property := range s.Properties {
		fields[name] = outlineOfSchema(&property)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil {
		fields[anyKey] = outlineOfSchema(s.AdditionalProperties.Structural)
	}
	return fields
}

func outlineOfType(t reflect.Type, above []reflect.Type) outline {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer || kind == reflect.Slice:
		return outlineOfType(t.Elem(), above)
	case kind == reflect.Map:
		return outline{anyKey: outlineOfType(t.Elem(), above)}
	case kind != reflect.Struct || slices.Contains(above, t):
		return nil
	}
	fields := outline{}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			maps.Copy(fields, outlineOfType(field.Type, above))
		case name != "" && name != "-":
			fields[name] = outlineOfType(field.Type, append(above, t))
		}
	}
	return fields
}

// explain says what was probably meant by an unknown field.
func (o outline) explain(path string) string {
	steps := strings.Split(listIndex.ReplaceAllString(path, ""), ".")
	name, parent := steps[len(steps)-1], o
	for _, step := range steps[:len(steps)-1] {
		// A map's key may hold dots, so a step that leads nowhere is taken for part of the one before it.
		if child, ok := parent[step]; ok {
			parent = child
		} else if child, ok := parent[anyKey]; ok {
			parent = child
		}
	}
	valid := slices.Sorted(maps.Keys(parent))
	if nearest := document.Nearest(name, valid); nearest != "" {
		return fmt.Sprintf("unknown field; did you mean %s?", nearest)
	}
	if places := o.placesOf(name, ""); len(places) == 1 {
		return fmt.Sprintf("unknown field; did you mean %s? Check the indentation", places[0])
	}
	if len(valid) == 0 {
		return ""
	}
	return "unknown field; the fields here are " + strings.Join(valid, ", ")
}

// placesOf lists the paths at which a user may write a field of this name.
func (o outline) placesOf(name, prefix string) []string {
	var places []string
	for key, child := range o {
		if key == name {
			places = append(places, prefix+key)
		}
		if prefix+key != "status" {
			places = append(places, child.placesOf(name, prefix+key+".")...)
		}
	}
	return places
}
