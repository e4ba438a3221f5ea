package convert

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// render writes documents. A node of no kind is only its comment.
func render(roots []*yaml.Node) (string, error) {
	var out strings.Builder
	for i, root := range roots {
		if root.Kind == 0 {
			out.WriteString(root.HeadComment + "\n")
			continue
		}
		root.Style = 0
		written, err := encode(root)
		if err != nil {
			// The encoder garbles comments in some places, and some block scalars.
			root.HeadComment = joinComments(takeComments(root), "")
			walk(root, func(node *yaml.Node) {
				if node.Kind == yaml.ScalarNode && strings.Contains(node.Value, "\n") {
					node.Style = yaml.DoubleQuotedStyle
				}
			})
			if written, err = encode(root); err != nil {
				return "", fmt.Errorf("the object that starts on line %d cannot be written as YAML: %w", root.Line, err)
			}
		}
		if i > 0 {
			out.WriteString("---\n")
		}
		out.WriteString(written)
	}
	return out.String(), nil
}

// encode returns only text that reads back as the tree, with all of its comments.
func encode(root *yaml.Node) (string, error) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	var reread yaml.Node
	if err := errors.Join(encoder.Encode(root), encoder.Close(), yaml.Unmarshal([]byte(out.String()), &reread)); err != nil {
		return "", err
	}
	lines := strings.Count(out.String(), "#")
	walk(root, func(node *yaml.Node) { lines -= strings.Count(node.HeadComment+node.LineComment+node.FootComment, "#") })
	if len(reread.Content) != 1 || !same(root, reread.Content[0]) || lines < 0 {
		return "", errors.New("it would read back differently")
	}
	return out.String(), nil
}

func same(a, b *yaml.Node) bool {
	null := a.ShortTag() == "!!null" && b.ShortTag() == "!!null"
	return null || a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, same)
}
