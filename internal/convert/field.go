package convert

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"moorage.dev/moorage/internal/document"
)

// field is a place in an object. Its node is nil if nothing is there, and its line is then that of the nearest field above.
// The typed readers return a copy to put in the output, or nil. A variable passes for any of their types.
type field struct {
	o         *object
	path, key string
	node      *yaml.Node
	line      int
}

func (f field) set() bool { return f.node != nil && f.node.ShortTag() != "!!null" }

func (f field) isMapping() bool { return f.node != nil && f.node.Kind == yaml.MappingNode }

func (f field) variable() bool { return hasVariable(f.value()) }

// value is a scalar's text.
func (f field) value() string {
	if !f.set() {
		return ""
	}
	return f.node.Value
}

// peek looks below a field without accounting for anything.
func (f field) peek(keys ...string) field {
	for _, key := range keys {
		child := field{o: f.o, path: strings.TrimPrefix(f.path+"."+key, "."), key: key, line: f.line}
		if i := document.KeyIndex(f.node, key); i >= 0 {
			child.node, child.line = f.node.Content[i+1], f.node.Content[i].Line
		}
		f = child
	}
	return f
}

// get returns a child, which the caller must carry over or note. Those never asked for are listed as unknown.
func (f field) get(key string) field {
	if f.set() {
		r := f.o.read[f.node]
		if r == nil {
			r = &reading{mapping: f}
			f.o.read[f.node] = r
			f.expect(f.isMapping(), "a mapping")
		}
		r.keys = append(r.keys, key)
	}
	return f.peek(key)
}

func (f field) children() []field {
	var children []field
	for i := 0; f.isMapping() && i+1 < len(f.node.Content); i += 2 {
		key := f.node.Content[i]
		children = append(children, field{o: f.o, path: strings.TrimPrefix(f.path+"."+key.Value, "."), key: key.Value, node: f.node.Content[i+1], line: key.Line})
	}
	return children
}

func (f field) items() []field {
	if !f.set() || !f.expect(f.node.Kind == yaml.SequenceNode, "a list") {
		return nil
	}
	items := make([]field, len(f.node.Content))
	for i, item := range f.node.Content {
		items[i] = field{o: f.o, path: fmt.Sprintf("%s[%d]", f.path, i), node: item, line: item.Line}
	}
	return items
}

func (f field) expect(ok bool, what string) bool {
	switch {
	case ok:
	case f.variable():
		f.fail("a variable stands for %s whose fields must be converted; write them out, with a variable for each", what)
	default:
		f.fail("must be %s", what)
	}
	return ok
}

func (f field) scalar(what string, tags ...string) *yaml.Node {
	if !f.set() || !f.expect(f.variable() || slices.Contains(tags, f.node.ShortTag()), what) {
		return nil
	}
	return f.copy()
}

// text is nil for an empty string too.
func (f field) text() *yaml.Node {
	if node := f.scalar("text; put it in quotes", "!!str", "!!timestamp"); node != nil && node.Value != "" {
		return node
	}
	return nil
}

func (f field) number() *yaml.Node {
	if whole, ok := f.integer(); ok {
		return f.at(number(whole))
	}
	return f.scalar("a whole number")
}

// positive is number where zero means that it is not set.
func (f field) positive() *yaml.Node {
	if whole, ok := f.integer(); ok && whole == 0 {
		return nil
	}
	return f.number()
}

// integer is false for a variable, and for whatever number would refuse.
func (f field) integer() (int64, bool) {
	var value float64
	if !f.set() || !slices.Contains([]string{"!!int", "!!float"}, f.node.ShortTag()) || f.node.Decode(&value) != nil {
		return 0, false
	}
	return int64(value), value == float64(int64(value))
}

func (f field) flag() *yaml.Node {
	var value bool
	// Decoding accepts yes and no, as kubectl does.
	if f.set() && f.node.Style == 0 && f.node.Decode(&value) == nil {
		return f.at(boolean(value))
	}
	return f.scalar("true or false")
}

// on is for a flag that decides what is written, which a variable cannot.
func (f field) on() bool {
	if f.variable() {
		f.note("a variable cannot decide this; taken as false")
	}
	return valueOf(f.flag()) == "true"
}

// texts is a list of text, or nil if that is empty.
func (f field) texts() *yaml.Node {
	if f.variable() {
		return f.copy()
	}
	var items []*yaml.Node
	for _, item := range f.items() {
		items = append(items, item.text())
	}
	list := sequence(items...)
	if list != nil {
		list.Style = f.node.Style
	}
	return f.at(list)
}

// choice translates one of a few words.
func (f field) choice(words map[string]string, listed string) *yaml.Node {
	node := f.text()
	switch word, known := words[valueOf(node)]; {
	case node == nil:
		return nil
	case f.variable():
		f.note("the variable is kept, but its values change: %s", listed)
		return node
	case !known:
		f.fail("unknown value; the values become: %s", listed)
		return nil
	default:
		return f.at(text(word))
	}
}

func (f field) copy() *yaml.Node { return f.at(clone(f.node)) }

// at marks a node of the output as coming from this field, which gives it its place and its comments.
func (f field) at(node *yaml.Node) *yaml.Node {
	if node != nil {
		node.Line = f.line
	}
	return node
}

// replace changes a scalar where it stands.
func (f field) replace(value string) {
	if f.set() {
		f.node.Value = value
	}
}

// drop notes a field that is there and is not carried over.
func (f field) drop(reason string) {
	if f.set() && (f.node.Value != "" || len(f.node.Content) > 0) {
		f.note("left out: %s", reason)
	}
}

// describe never gives a field's value, which may be a secret.
func (f field) describe(format string, args []any) string {
	parts := []string{f.o.file + ":" + strconv.Itoa(f.line), strings.TrimSpace(f.o.kind + " " + f.o.name), f.path, fmt.Sprintf(format, args...)}
	return f.o.c.variables.unmask(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": "))
}

func (f field) note(format string, args ...any) { f.advise(nil, format, args...) }

func (f field) advise(commands []string, format string, args ...any) {
	c := f.o.c
	for i := range commands {
		commands[i] = c.variables.unmask(commands[i])
	}
	c.notes = append(c.notes, Note{Text: f.describe(format, args), Commands: commands, object: f.o.index, line: f.line})
}

func (f field) fail(format string, args ...any) {
	c, message := f.o.c, f.describe(format, args)
	if len(c.errs) == 0 || c.errs[len(c.errs)-1].Error() != message {
		c.errs = append(c.errs, errors.New(message))
	}
}

// lacksType refuses a document without an apiVersion or a kind.
func (f field) lacksType() {
	for _, child := range f.children() {
		if nearest := document.Nearest(child.key, []string{"apiVersion", "kind"}); nearest != "" && nearest != child.key && !f.peek(nearest).set() {
			child.fail("unknown field; did you mean %s?", nearest)
			return
		}
	}
	f.fail("this is neither a Kubernetes object, with apiVersion and kind, nor a cloud-config, with clusters")
}
