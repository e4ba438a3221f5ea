package convert

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// comment belongs to the field on a line of the input.
type comment struct {
	text     string
	line     int
	trailing bool
}

// takeComments removes a tree's comments, and returns them in order.
func takeComments(root *yaml.Node) []comment {
	var comments []comment
	walk(root, func(node *yaml.Node) {
		comments = append(comments, comment{node.HeadComment, node.Line, false}, comment{node.LineComment, node.Line, true}, comment{node.FootComment, node.Line + 1, false})
		node.HeadComment, node.LineComment, node.FootComment = "", "", ""
	})
	comments = slices.DeleteFunc(comments, func(c comment) bool { return c.text == "" })
	slices.SortStableFunc(comments, func(a, b comment) int { return cmp.Compare(a.line, b.line) })
	return comments
}

// placeComments gives each comment to the field that came from its line, or else from the next one.
func placeComments(root *yaml.Node, comments []comment) {
	if len(comments) == 0 {
		return
	}
	var fields [][]*yaml.Node
	walk(root, func(node *yaml.Node) {
		if node.Kind == yaml.MappingNode {
			fields = slices.AppendSeq(fields, slices.Chunk(node.Content, 2))
		}
	})
	slices.SortStableFunc(fields, func(a, b []*yaml.Node) int { return cmp.Compare(a[0].Line, b[0].Line) })
	for _, c := range comments {
		if len(fields) == 0 {
			root.HeadComment = strings.TrimSpace(root.HeadComment + "\n" + c.text)
			continue
		}
		i, _ := slices.BinarySearchFunc(fields, c.line, func(f []*yaml.Node, line int) int { return cmp.Compare(f[0].Line, line) })
		i = min(i, len(fields)-1)
		// A field's innermost part shares its line.
		for c.trailing && i+1 < len(fields) && fields[i+1][0].Line == fields[i][0].Line && fields[i][1].Kind != yaml.ScalarNode {
			i++
		}
		if key, value := fields[i][0], fields[i][1]; c.trailing && value.Kind == yaml.ScalarNode && value.LineComment == "" {
			value.LineComment = c.text
		} else {
			key.HeadComment = strings.TrimSpace(key.HeadComment + "\n" + c.text)
		}
	}
}

func joinComments(comments []comment, last string) string {
	var joined strings.Builder
	for _, c := range comments {
		joined.WriteString(c.text + "\n")
	}
	return strings.TrimSpace(joined.String() + last)
}
