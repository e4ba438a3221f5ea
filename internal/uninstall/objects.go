package uninstall

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/image"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

const zoneKind = "ProxmoxNetworkZone"

// object is one of any kind in the management API.
type object = *metav1.PartialObjectMetadata

func describe(o object) string {
	return o.Kind + " " + strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")
}

// planObjects has the management API forget the site. The site itself goes last, since a later run starts from it.
func (u *Uninstaller) planObjects(ctx context.Context, s *survey) (steps []site.Step, err error) {
	add := func(kind schema.GroupVersionKind, namespace string, names ...string) {
		var objects []object
		for _, name := range names {
			objects = append(objects, named(kind, namespace, name))
		}
		if objects != nil {
			steps = append(steps, u.deletion(kind.Kind+" "+condition.List(names), func(ctx context.Context) ([]object, error) { return u.existing(ctx, objects) }))
		}
	}
	// A zone would make its named networks again.
	add(v1alpha1.GroupVersion.WithKind(zoneKind), "", s.zones...)
	var tenants []string
	for _, t := range s.tenants {
		tenants = append(tenants, t.Name)
		find := func(ctx context.Context) ([]object, error) { return u.inNamespace(ctx, t.Name) }
		found, err := find(ctx)
		if err != nil {
			return nil, err
		}
		var roots []string
		for _, o := range found {
			if !slices.ContainsFunc(o.OwnerReferences, makesMachines) {
				roots = append(roots, describe(o))
			}
		}
		if len(found) > 0 {
			steps = append(steps, u.deletion(condition.List(roots), find))
		}
	}
	add(v1alpha1.GroupVersion.WithKind(tenant.Kind), "", tenants...)
	add(v1alpha1.GroupVersion.WithKind(image.Kind), "", s.images...)
	add(corev1.SchemeGroupVersion.WithKind("Secret"), v1alpha1.SystemNamespace, s.secrets...)
	add(v1alpha1.GroupVersion.WithKind("ProxmoxSite"), "", u.Site.Object.Name)
	return steps, nil
}

// deletion deletes what find returns, in order, until that is nothing.
func (u *Uninstaller) deletion(what string, find func(context.Context) ([]object, error)) site.Step {
	return site.Step{Summary: "delete " + what + " from the management API", Do: func(ctx context.Context) error {
		return await(ctx, func() (string, error) {
			found, err := find(ctx)
			if err != nil || len(found) == 0 {
				return "", err
			}
			awaited := "Moorage's manager to let go of " + describe(found[len(found)-1])
			for _, o := range found {
				if err := client.IgnoreNotFound(u.delete(ctx, o)); err != nil {
					return "", fmt.Errorf("%s: %w", describe(o), err)
				}
			}
			return awaited, nil
		})
	}}
}

// delete tells the controllers, in clusterctl's words, that what an object stands for is not theirs to remove.
func (u *Uninstaller) delete(ctx context.Context, o object) error {
	if (o.Kind == zoneKind || o.Namespace != "" && standsForProxmox(o.GroupVersionKind())) && !condition.Moving(o) {
		if err := condition.MarkMoving(ctx, u.Client, o.DeepCopy()); err != nil {
			return err
		}
	}
	if o.DeletionTimestamp != nil {
		return nil
	}
	return u.Client.Delete(ctx, o)
}

func standsForProxmox(kind schema.GroupVersionKind) bool {
	return kind.Group == v1alpha1.GroupVersion.Group && strings.HasPrefix(kind.Kind, "Proxmox") && !strings.HasSuffix(kind.Kind, "List")
}

// inNamespace returns a tenant's objects that stand for something in Proxmox, each after the owners that would make it again.
func (u *Uninstaller) inNamespace(ctx context.Context, namespace string) (found []object, err error) {
	seen := map[types.UID]bool{}
	var add func(object) error
	add = func(o object) error {
		seen[o.UID] = true
		for _, ref := range o.OwnerReferences {
			if seen[ref.UID] || !makesMachines(ref) {
				continue
			}
			owners, err := u.existing(ctx, []object{named(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind), namespace, ref.Name)})
			if err == nil && len(owners) > 0 {
				err = add(owners[0])
			}
			if err != nil {
				return err
			}
		}
		found = append(found, o)
		return nil
	}
	// An instance comes before its machines in this order too.
	for _, name := range slices.Sorted(maps.Keys(u.Client.Scheme().KnownTypes(v1alpha1.GroupVersion))) {
		kind := v1alpha1.GroupVersion.WithKind(name)
		if !standsForProxmox(kind) {
			continue
		}
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(name + "List"))
		if err := u.Client.List(ctx, list, client.InNamespace(namespace)); err != nil {
			return nil, err
		}
		for i := range list.Items {
			// A listing of a cluster-scoped kind ignores the namespace.
			if o := &list.Items[i]; o.Namespace == namespace && !seen[o.UID] {
				o.SetGroupVersionKind(kind)
				if err := add(o); err != nil {
					return nil, err
				}
			}
		}
	}
	return found, nil
}

// makesMachines keeps the deletion from other owners, such as a Helm release or a class that other clusters use.
func makesMachines(owner metav1.OwnerReference) bool {
	kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind)
	return kind.Group == appsv1.GroupVersion.Group || kind.Group == appsv1.AlternateGroup ||
		strings.HasSuffix(kind.Group, clusterv1.GroupVersion.Group) && kind.Kind != clusterv1.ClusterClassKind
}

func named(kind schema.GroupVersionKind, namespace, name string) object {
	o := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	o.SetGroupVersionKind(kind)
	return o
}

// existing reads objects, and leaves out those that are gone.
func (u *Uninstaller) existing(ctx context.Context, objects []object) (found []object, err error) {
	for _, o := range objects {
		read := o.DeepCopy()
		switch err := u.Client.Get(ctx, client.ObjectKeyFromObject(o), read); {
		case err == nil:
			read.TypeMeta = o.TypeMeta
			found = append(found, read)
		case client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err):
			return nil, err
		}
	}
	return found, nil
}
