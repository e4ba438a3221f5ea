package convert

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"moorage.dev/moorage/internal/document"
)

// The builders of the output leave out whatever is nil or empty, and return nil if that is everything.

type entry struct {
	key   string
	value *yaml.Node
}

func mapping(entries ...entry) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, e := range entries {
		if e.value != nil {
			key := text(e.key)
			key.Line = e.value.Line
			node.Content = append(node.Content, key, e.value)
		}
	}
	return unlessEmpty(node)
}

func sequence(items ...*yaml.Node) *yaml.Node {
	return unlessEmpty(&yaml.Node{Kind: yaml.SequenceNode, Content: slices.DeleteFunc(slices.Clone(items), func(item *yaml.Node) bool { return item == nil })})
}

// unlessEmpty also gives a collection the line of its first part.
func unlessEmpty(node *yaml.Node) *yaml.Node {
	if len(node.Content) == 0 {
		return nil
	}
	node.Line = slices.MinFunc(node.Content, byLine).Line
	return node
}

// byLine puts what has no source last.
func byLine(a, b *yaml.Node) int {
	return cmp.Compare(cmp.Or(a.Line, math.MaxInt), cmp.Or(b.Line, math.MaxInt))
}

func text(value string) *yaml.Node {
	if value == "" {
		return nil
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	// kubectl takes yes and no for booleans.
	if node.Decode(new(bool)) == nil {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func number(value int64) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: strconv.FormatInt(value, 10)}
}

func boolean(value bool) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: strconv.FormatBool(value)}
}

// when returns node, or nil.
func when(condition bool, node *yaml.Node) *yaml.Node {
	if !condition {
		return nil
	}
	return node
}

func valueOf(node *yaml.Node) string {
	if node == nil {
		return ""
	}
	return node.Value
}

// clone leaves out comments.
func clone(node *yaml.Node) *yaml.Node {
	if node == nil {
		return nil
	}
	copied := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value, Line: node.Line}
	for _, child := range node.Content {
		copied.Content = append(copied.Content, clone(child))
	}
	return copied
}

// borrow is clone for a node of another object, whose lines mean nothing here.
func borrow(node *yaml.Node) *yaml.Node {
	copied := clone(node)
	walk(copied, func(n *yaml.Node) { n.Line = 0 })
	return copied
}

func walk(node *yaml.Node, visit func(*yaml.Node)) {
	if node == nil {
		return
	}
	visit(node)
	for _, child := range node.Content {
		walk(child, visit)
	}
}

// inSourceOrder sorts every mapping by the lines that its fields came from.
func inSourceOrder(root *yaml.Node) *yaml.Node {
	walk(root, func(node *yaml.Node) {
		if node.Kind == yaml.MappingNode {
			pairs := slices.Collect(slices.Chunk(node.Content, 2))
			slices.SortStableFunc(pairs, func(a, b []*yaml.Node) int { return byLine(a[0], b[0]) })
			node.Content = slices.Concat(pairs...)
		}
	})
	return root
}

func setChild(node *yaml.Node, key string, value *yaml.Node) {
	if i := document.KeyIndex(node, key); i >= 0 {
		node.Content[i+1] = value
	} else {
		node.Content = append(node.Content, text(key), value)
	}
}

func removeChildren(node *yaml.Node, keys ...string) {
	filterChildren(node, func(key string) bool { return !slices.Contains(keys, key) })
}

func keepChildren(node *yaml.Node, keys ...string) {
	filterChildren(node, func(key string) bool { return slices.Contains(keys, key) })
}

func filterChildren(node *yaml.Node, keep func(key string) bool) {
	if node == nil || node.Kind != yaml.MappingNode {
		return
	}
	var kept []*yaml.Node
	var comments []comment
	for pair := range slices.Chunk(node.Content, 2) {
		if keep(pair[0].Value) {
			kept = append(kept, pair...)
		} else {
			comments = slices.Concat(comments, takeComments(pair[0]), takeComments(pair[1]))
		}
	}
	node.Content = kept
	placeComments(node, comments)
}
