// Package convert rewrites the manifests of capmox, CAPPX and proxmox-csi as Moorage's. It works on syntax trees, so
// that comments, order and clusterctl's variables survive, and it lists every field that it does not carry over.
package convert

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/document"
)

// PeerGroup is the API group of both capmox and CAPPX.
const PeerGroup = "infrastructure.cluster.x-k8s.io"

// PeerDriver is proxmox-csi's name.
const PeerDriver = "csi.proxmox.sinextra.dev"

const (
	clusterKind         = "ProxmoxCluster"
	clusterTemplateKind = "ProxmoxClusterTemplate"
	machineKind         = "ProxmoxMachine"
	machineTemplateKind = "ProxmoxMachineTemplate"
)

// Options supply what the old manifests do not say.
type Options struct {
	// Namespace is that of objects that name none.
	Namespace string
	// Site is the tenants' site where the input names none. With SiteExists it is everywhere, and no site is written.
	Site       string
	SiteExists bool
	// Storages come first in every tenant's.
	Storages []string
}

// Result is the converted input.
type Result struct {
	Manifests []byte
	Notes     []Note
}

// Note is something that was not carried over, or that is left to do. It holds no secret.
type Note struct {
	// Text starts with the file, line, object and field.
	Text string
	// Commands do what is left.
	Commands []string

	object, line int
}

type converter struct {
	Options
	variables variables
	objects   []*object
	notes     []Note
	errs      []error

	// users holds the objects that refer to each old one, by its namespace, kind and name.
	users    map[[3]string][]*object
	clusters []*cluster
	pools    map[*object]*addressing
	sites    []*site
	tenants  []*tenant
	images   []*image
	// classStorages are those that StorageClasses name.
	classStorages []*yaml.Node
}

// Files converts files, the manifests directly inside folders, and stdin for "-". They are converted together, since
// one tenant grants what all the objects of a namespace use.
func Files(paths []string, stdin io.Reader, options Options) (Result, error) {
	c := &converter{Options: options, variables: newVariables(), pools: map[*object]*addressing{}}
	trees, err := document.ReadTrees(paths, stdin, c.variables.mask)
	if err != nil {
		return Result{}, err
	}
	for i, tree := range trees {
		c.objects = append(c.objects, newObject(c, i, tree))
	}
	// Each round uses what those before it have found.
	for _, round := range []func(*object){c.convertStandalone, c.convertCluster, c.convertMachine, c.updateReferences} {
		for _, o := range c.objects {
			round(o)
		}
	}
	grants := c.grants()
	for _, o := range c.objects {
		o.listUnknown()
	}
	if err := errors.Join(c.errs...); err != nil {
		return Result{}, err
	}
	text, err := render(append(grants, c.documents()...))
	slices.SortStableFunc(c.notes, func(a, b Note) int { return cmp.Or(cmp.Compare(a.object, b.object), cmp.Compare(a.line, b.line)) })
	return Result{Manifests: []byte(c.variables.unmask(text)), Notes: c.notes}, err
}

// convertStandalone converts what depends on no other object.
func (c *converter) convertStandalone(o *object) {
	switch {
	case isCloudConfig(o.root):
		o.omitted = true
		c.cloudConfig(o.strict())
	case o.kind == "" || o.apiVersion == "":
		o.top().lacksType()
	case o.is("", "Secret"):
		c.cloudConfigSecret(o)
	case o.isPeer() && !slices.Contains([]string{"v1alpha1", "v1alpha2", "v1beta1"}, o.version()):
		o.top().peek("apiVersion").fail("capmox has v1alpha1 and v1alpha2, and CAPPX has v1beta1; use one of those")
	case o.group() == PeerGroup && !o.isPeer() && document.Nearest(o.kind, peerKinds) != "" && strings.HasPrefix(strings.ToLower(o.kind), "prox"):
		o.top().peek("kind").fail("unknown kind; did you mean %s?", document.Nearest(o.kind, peerKinds))
	default:
		c.convertStorage(o)
	}
}

func (c *converter) convertCluster(o *object) {
	if o.isPeer() && (o.kind == clusterKind || o.kind == clusterTemplateKind) {
		o.rewrite(func(spec field) *yaml.Node {
			cl := &cluster{object: o, tenant: c.tenantOf(o), zones: map[string]*zone{}}
			c.clusters = append(c.clusters, cl)
			if o.version() == "v1beta1" {
				return c.cappxCluster(cl, spec)
			}
			return c.capmoxCluster(cl, spec)
		})
	}
}

func (c *converter) convertMachine(o *object) {
	if o.isPeer() && (o.kind == machineKind || o.kind == machineTemplateKind) {
		o.rewrite(func(spec field) *yaml.Node {
			m := &machine{converter: c, object: o, tenant: c.tenantOf(o), cluster: c.clusterOf(o)}
			if o.version() == "v1beta1" {
				return m.fromCAPPX(spec)
			}
			return m.fromCapmox(spec)
		})
	}
}

// documents returns the input's objects. The comments of one that is left out go to the next.
func (c *converter) documents() []*yaml.Node {
	var roots []*yaml.Node
	var homeless []comment
	for _, o := range c.objects {
		if o.omitted {
			homeless = append(homeless, takeComments(o.root)...)
			continue
		}
		o.root.HeadComment, homeless = joinComments(homeless, o.root.HeadComment), nil
		roots = append(roots, o.root)
	}
	if len(homeless) > 0 {
		roots = append(roots, &yaml.Node{HeadComment: joinComments(homeless, "")})
	}
	return roots
}

func (c *converter) find(group, kind, namespace, name string) *object {
	for _, o := range c.objects {
		if o.name == name && o.is(group, kind) && (namespace == "" || o.namespace() == namespace) {
			return o
		}
	}
	return nil
}

// manifest returns one of Moorage's cluster-scoped objects.
func manifest(kind, name string, spec *yaml.Node) *yaml.Node {
	return mapping(
		entry{"apiVersion", text(v1alpha1.GroupVersion.String())}, entry{"kind", text(kind)},
		entry{"metadata", mapping(entry{"name", text(name)})}, entry{"spec", spec},
	)
}

// unique returns name, with a number if that is needed to tell it from those taken.
func unique(name string, taken func(string) bool) string {
	candidate := name
	for i := 2; taken(candidate); i++ {
		candidate = fmt.Sprintf("%s-%d", name, i)
	}
	return candidate
}
