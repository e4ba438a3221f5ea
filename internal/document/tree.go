package document

import (
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Tree is a document as it was written, with its comments and order. It need not be a Kubernetes object.
// Its aliases and merge keys are written out, so no node is shared.
type Tree struct {
	File string
	Root *yaml.Node
}

// ReadTrees is Read for a program that rewrites its input. Each file's text goes through prepare before it is parsed,
// which must keep its lines.
func ReadTrees(paths []string, stdin io.Reader, prepare func(string) string) ([]Tree, error) {
	r := &treeReader{reader: reader{stdin: stdin}, prepare: prepare}
	return readPaths(&r.reader, paths, r.addAll, &r.trees)
}

// ParseTrees reads the content of one file.
func ParseTrees(file, content string) ([]Tree, error) {
	r := &treeReader{prepare: func(text string) string { return text }}
	err := r.read(file, strings.NewReader(content), r.addAll)
	return r.trees, err
}

type treeReader struct {
	reader
	prepare func(string) string
	trees   []Tree
}

func (r *treeReader) addAll(file string, data []byte) error {
	text, err := decodeText(data)
	if err != nil {
		return err
	}
	nodes, err := parse(file, r.prepare(text))
	if err != nil {
		return err
	}
	var comments []string
	for _, node := range nodes {
		// This refuses what Read would, and bounds the expansion.
		value, err := r.value(node, "", 0)
		if err != nil {
			return err
		}
		if comments = append(comments, node.HeadComment); value == nil {
			comments = append(comments, node.LineComment, node.FootComment)
			continue
		}
		root := expand(node, true)
		root.HeadComment, comments = joinComments(comments...), nil
		if err := r.add(file, root); err != nil {
			return err
		}
	}
	if len(r.trees) > 0 {
		last := r.trees[len(r.trees)-1].Root
		last.FootComment = joinComments(append([]string{last.FootComment}, comments...)...)
	}
	return nil
}

// add keeps a document, or the items of a List.
func (r *treeReader) add(file string, root *yaml.Node) error {
	kind, items := Child(root, "kind"), Child(root, "items")
	switch {
	case kind == nil || items == nil || !strings.HasSuffix(kind.Value, "List"):
		if len(r.trees) == maxObjects {
			return tooManyObjects(root.Line)
		}
		r.trees = append(r.trees, Tree{File: file, Root: root})
	case items.Kind != yaml.SequenceNode && items.ShortTag() != "!!null":
		return errorAt(root.Line, "the items of a List must be a list")
	default:
		for i, item := range items.Content {
			if i == 0 {
				item.HeadComment = joinComments(root.HeadComment, root.Content[0].HeadComment, item.HeadComment)
			}
			if err := r.add(file, item); err != nil {
				return err
			}
		}
	}
	return nil
}

// Child returns the value of a mapping's key, or nil.
func Child(node *yaml.Node, key string) *yaml.Node {
	if i := KeyIndex(node, key); i >= 0 {
		return node.Content[i+1]
	}
	return nil
}

// KeyIndex returns where a key is in a mapping's Content, or -1.
func KeyIndex(node *yaml.Node, key string) int {
	for i := 0; node != nil && node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// expand copies a tree. Comments stay where they were written, and are not repeated at an alias.
func expand(node *yaml.Node, commented bool) *yaml.Node {
	source := unalias(node)
	copied := &yaml.Node{Kind: source.Kind, Style: source.Style, Tag: source.Tag, Value: source.Value, Line: node.Line}
	if commented {
		copied.HeadComment, copied.LineComment, copied.FootComment = node.HeadComment, node.LineComment, node.FootComment
	}
	for _, child := range source.Content {
		copied.Content = append(copied.Content, expand(child, commented && source == node))
	}
	if copied.Kind == yaml.MappingNode {
		mergeKeys(copied)
	}
	return copied
}

func mergeKeys(mapping *yaml.Node) {
	written, merged := mapping.Content, []*yaml.Node(nil)
	mapping.Content = nil
	for i := 0; i+1 < len(written); i += 2 {
		key, value := written[i], written[i+1]
		if key.Tag != "!!merge" {
			mapping.Content = append(mapping.Content, key, value)
			continue
		}
		mapping.HeadComment = joinComments(mapping.HeadComment, key.HeadComment, key.LineComment, value.LineComment, key.FootComment)
		if merged = value.Content; value.Kind == yaml.MappingNode {
			merged = []*yaml.Node{value}
		}
	}
	present := map[string]bool{}
	for i := 0; len(merged) > 0 && i < len(mapping.Content); i += 2 {
		present[mapping.Content[i].Value] = true
	}
	for _, source := range merged {
		for i := 0; i+1 < len(source.Content); i += 2 {
			if key := source.Content[i]; !present[key.Value] {
				present[key.Value], mapping.Content = true, append(mapping.Content, key, source.Content[i+1])
			}
		}
	}
}

func joinComments(comments ...string) string {
	var kept []string
	for _, comment := range comments {
		if comment != "" {
			kept = append(kept, comment)
		}
	}
	return strings.Join(kept, "\n")
}
