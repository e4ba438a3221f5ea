package convert

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/document"
)

// peerReference returns the scalar that makes a mapping refer to one of the old kinds, or nil.
func peerReference(node *yaml.Node) *yaml.Node {
	if !slices.Contains(peerKinds, valueOf(document.Child(node, "kind"))) {
		return nil
	}
	for _, key := range []string{"apiVersion", "apiGroup", "group"} {
		if group := document.Child(node, key); group != nil && (group.Value == PeerGroup || strings.HasPrefix(group.Value, PeerGroup+"/")) {
			return group
		}
	}
	return nil
}

// usersOf returns the objects that refer to one of the old ones.
func (c *converter) usersOf(o *object) []*object {
	if c.users == nil {
		c.users = map[[3]string][]*object{}
		for _, user := range c.objects {
			walk(document.Child(user.root, "spec"), func(node *yaml.Node) {
				if peerReference(node) != nil {
					key := [3]string{user.namespace(), valueOf(document.Child(node, "kind")), valueOf(document.Child(node, "name"))}
					c.users[key] = append(c.users[key], user)
				}
			})
		}
	}
	return c.users[[3]string{o.namespace(), o.kind, o.name}]
}

func (c *converter) updateReferences(o *object) {
	if o.omitted || o.isPeer() {
		return
	}
	if o.is("cluster.x-k8s.io", "ClusterClass") {
		for _, patch := range o.top().peek("spec", "patches").items() {
			for _, definition := range patch.peek("definitions").items() {
				updatePatches(definition)
			}
		}
	}
	if ref := o.top().peek("spec", "infrastructureRef"); o.is("cluster.x-k8s.io", "Cluster") && peerReference(ref.node) != nil {
		ref.note("if this cluster is running, apply it and its machines' owners only after `moorage adopt`: before, that replaces every machine")
	}
	walk(o.root, func(node *yaml.Node) {
		switch group := peerReference(node); {
		case group == nil:
		case group.Value == PeerGroup:
			group.Value = v1alpha1.GroupVersion.Group
		default:
			group.Value = v1alpha1.GroupVersion.String()
		}
	})
}

// samePaths are the fields that a ClusterClass can patch with the value that it has.
var samePaths = map[string]string{
	"controlPlaneEndpoint": "controlPlaneEndpoint", "dnsServers": "dnsServers", "allowedNodes": "hosts", "numSockets": "sockets",
	"memoryMiB": "memoryMiB", "storage": "storage", "full": "fullClone", "tags": "tags", "description": "description", "templateID": "image/vmid",
}

func updatePatches(definition field) {
	if peerReference(definition.peek("selector").node) == nil {
		return
	}
	const spec = "/spec/template/spec/"
	for _, patch := range definition.peek("jsonPatches").items() {
		path := patch.peek("path")
		rest, inSpec := strings.CutPrefix(path.value(), spec)
		name, _, _ := strings.Cut(rest, "/")
		if inSpec && samePaths[name] != "" {
			path.replace(spec + samePaths[name] + rest[len(name):])
		} else if !strings.Contains(path.value(), "/metadata/") {
			path.note("left as it is, but Moorage's kind has no field of this name and meaning; rewrite the patch")
		}
	}
}
