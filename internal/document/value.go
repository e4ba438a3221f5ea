package document

import (
	"math"
	"regexp"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

var (
	// kubectl reads YAML 1.1, where these are booleans unless quoted.
	oldTrue  = regexp.MustCompile(`^(y|Y|yes|Yes|YES|on|On|ON)$`)
	oldFalse = regexp.MustCompile(`^(n|N|no|No|NO|off|Off|OFF)$`)
	// ambiguousOctal is a number that differs between base 8 and base 10.
	ambiguousOctal = regexp.MustCompile(`^[-+]?0+[1-7][0-7]+$`)
)

// value turns a syntax tree into what encoding/json would give, with whole numbers as int64. key names the node in its parent.
func (r *reader) value(node *yaml.Node, key string, depth int) (any, error) {
	if err := r.count(node, depth); err != nil {
		return nil, err
	}
	switch node.Kind {
	case yaml.AliasNode:
		return r.value(node.Alias, key, depth)
	case yaml.MappingNode:
		return r.mapping(node, depth)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, child := range node.Content {
			var err error
			if items[i], err = r.value(child, key, depth+1); err != nil {
				return nil, err
			}
		}
		return items, nil
	}
	return scalar(node, key)
}

func (r *reader) count(node *yaml.Node, depth int) error {
	if r.expandedBytes += max(len(node.Value), minValueBytes); r.expandedBytes > maxExpandedMiB<<20 {
		return errorAt(node.Line, "%w: its values and aliases expand past the limit of %d MiB", errLimit, maxExpandedMiB)
	}
	if depth > maxDepth {
		return errorAt(node.Line, "nested deeper than the limit of %d levels", maxDepth)
	}
	return nil
}

func (r *reader) mapping(node *yaml.Node, depth int) (map[string]any, error) {
	fields := map[string]any{}
	lines := map[string]int{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, line := unalias(node.Content[i]), node.Content[i].Line
		if err := r.count(key, depth); err != nil {
			return nil, err
		}
		if err := checkKey(key, line, lines[key.Value]); err != nil {
			return nil, err
		}
		lines[key.Value] = line
		value, err := r.value(node.Content[i+1], key.Value, depth+1)
		if err != nil {
			return nil, err
		}
		if key.Tag != "!!merge" {
			fields[key.Value] = value
		} else if !merge(fields, value) {
			return nil, errorAt(line, "<< takes a mapping or a list of mappings")
		}
	}
	return fields, nil
}

func checkKey(key *yaml.Node, line, earlierLine int) error {
	first, _ := utf8.DecodeRuneInString(key.Value)
	switch {
	case key.Kind != yaml.ScalarNode:
		return errorAt(line, "a key must be text; if this is a template such as {{ name }}, render it first")
	case key.Style == 0 && unicode.IsSpace(first):
		return errorAt(line, "this line is indented with %U, which only looks like a space; retype the indentation", first)
	case earlierLine == 0:
		return nil
	case key.Value == "apiVersion":
		return errorAt(line, "duplicate key %q, first on line %d; put a line of --- between two objects", key.Value, earlierLine)
	}
	return errorAt(line, "duplicate key %q, first on line %d; keep one of them", key.Value, earlierLine)
}

// merge is YAML's << key: it adds the fields that are missing.
func merge(fields map[string]any, from any) bool {
	sources, ok := from.([]any)
	if !ok {
		sources = []any{from}
	}
	for _, source := range sources {
		defaults, ok := source.(map[string]any)
		if !ok {
			return false
		}
		for name, value := range defaults {
			if _, set := fields[name]; !set {
				fields[name] = value
			}
		}
	}
	return true
}

func scalar(node *yaml.Node, key string) (any, error) {
	plain := node.Style == 0
	switch tag := node.ShortTag(); {
	case plain && oldTrue.MatchString(node.Value):
		return true, nil
	case plain && oldFalse.MatchString(node.Value):
		return false, nil
	case tag == "!!str" || tag == "!!timestamp" || tag == "!!merge":
		return node.Value, nil
	case tag == "!!null":
		return nil, nil
	case tag != "!!bool" && tag != "!!int" && tag != "!!float":
		return nil, errorAt(node.Line, "%s: YAML reads this as a tag, which has no meaning in a manifest; quote a value that starts with !", key)
	}
	// Octal is the custom for file modes. Anywhere else, vlan: 042 would silently mean 34.
	if ambiguousOctal.MatchString(node.Value) && key != "mode" && key != "defaultMode" {
		return nil, errorAt(node.Line, "%s: YAML reads a number with a leading zero as octal; drop the zero, or quote it if it is text", key)
	}
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, errorAt(node.Line, "%s: the value does not fit its tag %s", key, node.Tag)
	}
	return asJSON(value, key, node.Line)
}

func asJSON(value any, key string, line int) (any, error) {
	switch number := value.(type) {
	case int:
		return int64(number), nil
	case uint64:
		return float64(number), nil
	case float64:
		if math.IsInf(number, 0) || math.IsNaN(number) {
			return nil, errorAt(line, "%s: a number must be finite; quote it if it is text", key)
		}
		if number == math.Trunc(number) && math.Abs(number) < 1<<53 {
			return int64(number), nil
		}
	}
	return value, nil
}
