package document

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Describe begins a message about a field such as spec.networks[0].vlan, or about the whole object for "".
// It gives the file, the line of that field or else of the nearest one above it, and the object's kind and name.
func (d Document) Describe(field string) string {
	object := strings.TrimSpace(d.Object.GetKind() + " " + d.Object.GetName())
	if d.node == nil {
		return object
	}
	return d.Position(field) + ": " + object
}

// Position is the file and line of a field.
func (d Document) Position(field string) string {
	if d.node == nil {
		return d.File
	}
	_, line := find(d.node, field)
	return fmt.Sprintf("%s:%d", d.File, line)
}

// find follows path as far as it exists, and returns that node and the line on which it is named.
func find(node *yaml.Node, path string) (*yaml.Node, int) {
	line := node.Line
	for path != "" {
		key, value, rest := step(unalias(node), path)
		if value == nil {
			break
		}
		node, line, path = value, key.Line, strings.TrimPrefix(rest, ".")
	}
	return node, line
}

// step finds the child that path starts with. It tries the keys, because a key may itself hold dots.
func step(node *yaml.Node, path string) (key, value *yaml.Node, rest string) {
	if node.Kind == yaml.SequenceNode {
		digits, rest, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
		if i, err := strconv.Atoi(digits); err == nil && i >= 0 && i < len(node.Content) {
			return node.Content[i], node.Content[i], rest
		}
		return nil, nil, ""
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		name := node.Content[i].Value
		for _, spelling := range []string{name, "[" + name + "]"} {
			if rest, ok := strings.CutPrefix(path, spelling); ok && (rest == "" || rest[0] == '.' || rest[0] == '[') {
				return node.Content[i], node.Content[i+1], rest
			}
		}
	}
	for _, source := range merged(node) {
		if key, value, rest := step(unalias(source), path); value != nil {
			return key, value, rest
		}
	}
	return nil, nil, ""
}

// merged returns the mappings that a mapping takes fields from with <<.
func merged(node *yaml.Node) []*yaml.Node {
	for i := 0; i+1 < len(node.Content); i += 2 {
		if node.Content[i].Tag != "!!merge" {
			continue
		}
		source := unalias(node.Content[i+1])
		if source.Kind == yaml.SequenceNode {
			return source.Content
		}
		return []*yaml.Node{source}
	}
	return nil
}

func unalias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
