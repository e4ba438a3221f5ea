package terraform

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"moorage.dev/moorage/internal/validate"
)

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
