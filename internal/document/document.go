// Package document is the one reader of users' manifests: YAML or JSON, from files, folders or standard input.
package document

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The limits hold for all the input of one call together.
const (
	maxInputMiB = 4
	maxObjects  = 2000
	maxDepth    = 100
	// maxExpandedMiB bounds the input with its aliases written out, where a value counts for at least minValueBytes.
	maxExpandedMiB = 16
	minValueBytes  = 16
)

var errLimit = errors.New("too much input")

// Document is one Kubernetes object and where it was written. It has an apiVersion and a kind.
type Document struct {
	Object *unstructured.Unstructured
	// File is empty for an object that a program made.
	File string
	node *yaml.Node
}

// Declared returns a copy of the object without what only an API server writes, so that the output of kubectl get
// can be applied again, here or elsewhere.
func (d Document) Declared() *unstructured.Unstructured {
	object := d.Object.DeepCopy()
	delete(object.Object, "status")
	for _, name := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(object.Object, "metadata", name)
	}
	return object
}

// Read reads files, the manifests directly inside folders, and stdin for "-". A bad file does not hide the others:
// Read returns the documents of the good files, and the errors of the bad ones, joined.
func Read(paths []string, stdin io.Reader) ([]Document, error) {
	r := &reader{stdin: stdin}
	return readPaths(r, paths, r.addWhole, &r.documents)
}

// Parse reads the content of one file.
func Parse(file string, content io.Reader) ([]Document, error) {
	r := &reader{}
	err := r.read(file, content, r.addWhole)
	return r.documents, err
}

// reader collects documents, and counts them against the limits.
type reader struct {
	stdin         io.Reader
	documents     []Document
	inputBytes    int
	expandedBytes int
}

// addWhole keeps all of a file's documents, or none.
func (r *reader) addWhole(file string, data []byte) error {
	before := len(r.documents)
	err := r.addAll(file, data)
	if err != nil {
		r.documents = r.documents[:before]
	}
	return err
}

// addAll's errors, like those of all it calls, come from errorAt.
func (r *reader) addAll(file string, data []byte) error {
	text, err := decodeText(data)
	if err != nil {
		return err
	}
	nodes, err := parse(file, text)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		value, err := r.value(node, "", 0)
		if err != nil {
			return err
		}
		if value == nil {
			continue
		}
		if err := r.add(file, node, value); err != nil {
			return err
		}
	}
	return nil
}

// add keeps an object, or the items of a List.
func (r *reader) add(file string, node *yaml.Node, value any) error {
	content, ok := value.(map[string]any)
	if !ok {
		return errorAt(node.Line, "this is not a Kubernetes object: it needs apiVersion, kind and metadata at its top level")
	}
	for _, key := range []string{"apiVersion", "kind"} {
		if text, _ := content[key].(string); text == "" {
			return lacks(node, content, key)
		}
	}
	object := &unstructured.Unstructured{Object: content}
	if items, isList := content["items"]; isList && strings.HasSuffix(object.GetKind(), "List") {
		return r.addItems(file, node, items)
	}
	if object.GetKind() == "List" {
		return errorAt(node.Line, "this List has no items; check the spelling and indentation of that key")
	}
	if object.GroupVersionKind().Version == "" {
		return errorAt(node.Line, "apiVersion %q is not of the form group/version", object.GetAPIVersion())
	}
	if len(r.documents) == maxObjects {
		return tooManyObjects(node.Line)
	}
	r.documents = append(r.documents, Document{Object: object, File: file, node: node})
	return nil
}

// lacks explains why an object has no text under one of the keys that all objects need.
func lacks(node *yaml.Node, content map[string]any, key string) error {
	written := Nearest(key, slices.Collect(maps.Keys(content)))
	_, line := find(node, written)
	switch {
	case written == key:
		return errorAt(line, "%s must be text, and not empty", key)
	case written != "":
		return errorAt(line, "%s: unknown field; did you mean %s?", written, key)
	}
	return errorAt(node.Line, "the object that starts here has no %s", key)
}

func (r *reader) addItems(file string, list *yaml.Node, value any) error {
	items, ok := value.([]any)
	if !ok && value != nil {
		return errorAt(list.Line, "the items of a List must be a list")
	}
	for i, item := range items {
		node, _ := find(list, fmt.Sprintf("items[%d]", i))
		if err := r.add(file, node, item); err != nil {
			return err
		}
	}
	return nil
}

func errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%d: %w", line, fmt.Errorf(format, args...))
}

func tooManyObjects(line int) error {
	return errorAt(line, "%w: the limit is %d objects; split them over several commands", errLimit, maxObjects)
}
