package handover

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/tenant"
)

// An estate is a site with all that goes with it.
type estate struct {
	site *v1alpha1.ProxmoxSite
	// namespaces are those of its tenants.
	namespaces []string
	// homes are the Namespaces, whose labels a zone may select by.
	homes []client.Object
	// tokens are Secrets. grants are its tenants, images and zones. allocations are addresses, pools and networks.
	tokens, grants, allocations []client.Object
	// guests are its standalone machines, after their Secrets and claims. Only a Whole hand-over has them.
	guests []client.Object
}

// inOrder puts addresses ahead of the pools that could give them out again, and the site last.
func (s *estate) inOrder() []client.Object {
	return slices.Concat(s.homes, s.tokens, s.allocations, s.guests, s.grants, []client.Object{s.site})
}

func read(ctx context.Context, from client.Reader, name string) (*estate, error) {
	s := &estate{site: &v1alpha1.ProxmoxSite{}}
	if err := from.Get(ctx, client.ObjectKey{Name: name}, s.site); err != nil {
		return nil, err
	}
	tenants, err := list(ctx, from, &v1alpha1.ProxmoxTenantList{}, func(t *v1alpha1.ProxmoxTenant) bool { return t.Spec.Site == name })
	if err != nil {
		return nil, err
	}
	secrets := []string{s.site.Spec.OperatorTokenSecret, s.site.Spec.InventoryTokenSecret, s.site.Spec.TokenRotation.AdminTokenSecret}
	for _, t := range tenants {
		s.namespaces, secrets = append(s.namespaces, t.GetName()), append(secrets, tenant.TokenSecret(t.(*v1alpha1.ProxmoxTenant)))
	}
	s.grants = tenants

	add := func(to *[]client.Object) func([]client.Object, error) {
		return func(objects []client.Object, failure error) { *to, err = append(*to, objects...), cmp.Or(err, failure) }
	}
	add(&s.homes)(list(ctx, from, &corev1.NamespaceList{}, func(n *corev1.Namespace) bool {
		return n.Name == v1alpha1.SystemNamespace || slices.Contains(s.namespaces, n.Name)
	}))
	add(&s.tokens)(list(ctx, from, &corev1.SecretList{}, func(secret *corev1.Secret) bool { return slices.Contains(secrets, secret.Name) },
		client.InNamespace(v1alpha1.SystemNamespace)))
	add(&s.grants)(list(ctx, from, &v1alpha1.ProxmoxImageList{}, func(i *v1alpha1.ProxmoxImage) bool { return i.Spec.Site == name }))
	add(&s.grants)(list(ctx, from, &v1alpha1.ProxmoxNetworkZoneList{}, func(z *v1alpha1.ProxmoxNetworkZone) bool { return z.Spec.Site == name }))
	add(&s.allocations)(list(ctx, from, &ipamv1.IPAddressList{}, func(a *ipamv1.IPAddress) bool {
		return s.has(a) && ipam.IsAddressPool(a.Spec.PoolRef)
	}))
	add(&s.allocations)(list(ctx, from, &v1alpha1.AddressPoolList{}, s.has))
	add(&s.allocations)(list(ctx, from, &v1alpha1.ProxmoxNetworkList{}, s.has))
	return s, err
}

func (s *estate) has(object client.Object) bool {
	return slices.Contains(s.namespaces, object.GetNamespace())
}

// list returns the objects oldest first, because age decides between two that clash.
func list[T client.Object](ctx context.Context, from client.Reader, all client.ObjectList, wanted func(T) bool, options ...client.ListOption) ([]client.Object, error) {
	if err := from.List(ctx, all, options...); err != nil {
		return nil, err
	}
	var objects []client.Object
	err := meta.EachListItem(all, func(item runtime.Object) error {
		if object := item.(T); wanted(object) {
			objects = append(objects, object)
		}
		return nil
	})
	slices.SortStableFunc(objects, func(a, b client.Object) int { return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time) })
	return objects, err
}

func describe(object client.Object) string {
	kind := reflect.TypeOf(object).Elem().Name()
	if object.GetNamespace() == "" {
		return kind + " " + object.GetName()
	}
	return fmt.Sprintf("%s %s/%s", kind, object.GetNamespace(), object.GetName())
}
