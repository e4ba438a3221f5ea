package broker

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/csinode"
	"moorage.dev/moorage/internal/tenant"
)

var errDisabled = condition.Blocked("Disabled", "volumes are turned off for this cluster; turn them on in its spec to make new ones")

// A plan is what a cluster is to have installed, from the management side's objects alone.
type plan struct {
	disabled bool
	// ungranted is set while the namespace has no grant, when what is installed stays as it is.
	ungranted    bool
	image        string
	classes      []v1alpha1.StorageClass
	defaultClass string
	// problems keep a part from being installed.
	problems []error
}

func (p *plan) equal(other *plan) bool { return reflect.DeepEqual(p, other) }

func (p *plan) refuse(reason, format string, args ...any) {
	p.problems = append(p.problems, condition.Blocked(reason, format, args...))
}

func (r *Reconciler) plan(ctx context.Context, cluster *clusterv1.Cluster, infra *v1alpha1.ProxmoxCluster) (*plan, error) {
	p := &plan{disabled: infra.Spec.DisableVolumes}
	grant, err := tenant.Of(ctx, r.Client, cluster.Namespace)
	if refusal, ok := errors.AsType[*condition.Problem](err); ok {
		p.ungranted, p.problems = true, []error{refusal}
		return p, nil
	}
	if err != nil {
		return nil, err
	}
	site, plane := &v1alpha1.ProxmoxSite{}, &v1alpha1.LocalControlPlane{}
	if err := r.Client.Get(ctx, client.ObjectKey{Name: grant.Spec.Site}, site); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if ref := cluster.Spec.ControlPlaneRef; ref.APIGroup == v1alpha1.GroupVersion.Group && ref.Kind == "LocalControlPlane" {
		if err := r.Client.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: ref.Name}, plane); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	switch p.image = cmp.Or(site.Spec.MoorageImage, plane.Status.Image, r.DefaultImage); {
	case p.disabled:
		return p, nil
	case p.image == "":
		p.refuse("NoImage", "there is no image for the node plugin; ask the operator to run `moorage image push`, and to name the result in spec.moorageImage of ProxmoxSite %s", grant.Spec.Site)
	case site.Spec.MoorageImage == "" && plane.Spec.Image == "" && plane.Status.Image != "" && len(r.ImageLacks) > 0:
		var packages []string
		for _, program := range r.ImageLacks {
			packages = append(packages, csinode.PackageOf(program))
		}
		p.refuse("ProgramMissing", "the node plugin's image lacks %s, so some volumes will not mount; ask the operator to install %s where Moorage runs, and to restart it",
			condition.List(r.ImageLacks), condition.List(slices.Compact(packages)))
	}
	p.chooseClasses(infra.Spec, grant.Spec.Storages)
	return p, nil
}

func (p *plan) chooseClasses(spec v1alpha1.ProxmoxClusterSpec, granted []string) {
	asked := spec.StorageClasses
	if len(asked) == 0 {
		for _, storage := range granted {
			asked = append(asked, v1alpha1.StorageClass{Name: className(storage), Storage: storage})
		}
	}
	for _, class := range asked {
		switch {
		case !slices.Contains(granted, class.Storage):
			p.refuse("StorageNotGranted", "class %s names the storage %s, and the tenant has only %s; name one of those, or ask the operator for it",
				class.Name, class.Storage, condition.List(granted))
		case slices.ContainsFunc(p.classes, func(other v1alpha1.StorageClass) bool { return other.Name == class.Name }):
			p.refuse("NameTaken", "two classes are called %s; list the classes with a name for each", class.Name)
		default:
			p.classes = append(p.classes, class)
		}
	}
	// If the default is refused, no other class takes its place: claims would land on the wrong storage.
	p.defaultClass = cmp.Or(spec.DefaultStorageClass, asked[0].Name)
	if !slices.ContainsFunc(asked, func(class v1alpha1.StorageClass) bool { return class.Name == p.defaultClass }) {
		var names []string
		for _, class := range asked {
			names = append(names, class.Name)
		}
		p.refuse("NoSuchClass", "the default class %s is not among the cluster's, so there is no default; name one of %s", p.defaultClass, condition.List(names))
	}
}

var notAlphanumeric = regexp.MustCompile(`[^a-z0-9]`)

// className is a storage's name, as far as Kubernetes allows.
func className(storage string) string {
	name := strings.ToLower(storage)
	if len(validation.IsDNS1123Subdomain(name)) == 0 {
		return name
	}
	return notAlphanumeric.ReplaceAllString(name, "-")
}
