package convert

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/document"
)

var peerKinds = []string{clusterKind, clusterTemplateKind, machineKind, machineTemplateKind}

// object is one document of the input. Its type and name are those that it came with.
type object struct {
	c                      *converter
	index                  int
	file                   string
	root                   *yaml.Node
	apiVersion, kind, name string
	// owner names the Cluster that its metadata gives it to.
	owner   string
	omitted bool
	// read holds the mappings whose every key must be accounted for.
	read map[*yaml.Node]*reading
}

// reading is the keys that were asked of a mapping.
type reading struct {
	mapping field
	keys    []string
}

func newObject(c *converter, index int, tree document.Tree) *object {
	o := &object{c: c, index: index, file: tree.File, root: tree.Root, read: map[*yaml.Node]*reading{}}
	top := o.top()
	o.apiVersion, o.kind, o.name = top.peek("apiVersion").value(), top.peek("kind").value(), top.peek("metadata", "name").value()
	o.owner = top.peek("metadata", "labels", "cluster.x-k8s.io/cluster-name").value()
	for _, ref := range top.peek("metadata", "ownerReferences").items() {
		if ref.peek("kind").value() == "Cluster" {
			o.owner = ref.peek("name").value()
		}
	}
	return o
}

func (o *object) top() field { return field{o: o, node: o.root, line: o.root.Line} }

// strict is top for an object that is converted in full.
func (o *object) strict() field {
	top := o.top()
	for _, key := range []string{"apiVersion", "kind", "metadata", "status"} {
		top.get(key)
	}
	return top
}

func (o *object) group() string {
	group, _, _ := strings.Cut(o.apiVersion, "/")
	if group == o.apiVersion {
		return ""
	}
	return group
}

func (o *object) version() string { return o.apiVersion[strings.LastIndex(o.apiVersion, "/")+1:] }

func (o *object) is(group, kind string) bool { return o.kind == kind && o.group() == group }

func (o *object) isPeer() bool { return o.group() == PeerGroup && slices.Contains(peerKinds, o.kind) }

func (o *object) namespace() string {
	return cmp.Or(o.top().peek("metadata", "namespace").value(), o.c.Namespace, "default")
}

// rewrite makes a peer's object Moorage's, with the spec that convert returns.
func (o *object) rewrite(convert func(spec field) *yaml.Node) {
	holder := o.strict()
	if strings.HasSuffix(o.kind, "Template") {
		holder = holder.get("spec").get("template")
		holder.get("metadata")
		holder.get("metadata.omitempty") // CAPPX's CRD has this name, by a slip.
	}
	spec := holder.get("spec")
	converted := cmp.Or(convert(spec), &yaml.Node{Kind: yaml.MappingNode})
	o.listUnknown()
	if !holder.isMapping() {
		holder.fail("the template is missing; add it")
		return
	}
	comments := takeComments(spec.node)
	converted = inSourceOrder(converted)
	placeComments(converted, comments)
	setChild(holder.node, "spec", converted)
	keepChildren(o.root, "apiVersion", "kind", "metadata", "spec")
	if holder.node != o.root {
		if i := document.KeyIndex(holder.node, "metadata.omitempty"); i >= 0 && document.KeyIndex(holder.node, "metadata") < 0 {
			holder.node.Content[i].Value = "metadata"
		}
		keepChildren(holder.node, "metadata", "spec")
		keepChildren(document.Child(o.root, "spec"), "template")
	}
	o.top().peek("apiVersion").replace(v1alpha1.GroupVersion.String())
	o.forgetServer()
}

// forgetServer removes what an API server and the old controllers wrote, so that the output of kubectl get can be applied.
func (o *object) forgetServer() {
	metadata := document.Child(o.root, "metadata")
	removeChildren(metadata, "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "ownerReferences", "finalizers", "selfLink")
	removeChildren(document.Child(metadata, "annotations"), "kubectl.kubernetes.io/last-applied-configuration", "cluster.x-k8s.io/conversion-data")
}

func (o *object) listUnknown() {
	readings := slices.SortedFunc(maps.Values(o.read), func(a, b *reading) int { return cmp.Compare(a.mapping.path, b.mapping.path) })
	for _, r := range readings {
		for _, unknown := range r.mapping.children() {
			if slices.Contains(r.keys, unknown.key) {
				continue
			}
			if nearest := document.Nearest(unknown.key, r.keys); nearest != "" {
				unknown.note("unknown field, left out; did you mean %s?", nearest)
			} else {
				unknown.note("unknown field, left out")
			}
		}
	}
	clear(o.read)
}
