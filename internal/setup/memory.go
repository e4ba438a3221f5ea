package setup

import (
	"context"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/image"
	"moorage.dev/moorage/internal/site"
)

// memory is what earlier setups left in the management API. An object that does not exist has only its name.
type memory struct {
	site    v1alpha1.ProxmoxSite
	tenant  v1alpha1.ProxmoxTenant
	image   v1alpha1.ProxmoxImage
	tenants v1alpha1.ProxmoxTenantList
	// tokenName differs between installations, so that one's setup never revokes another's token.
	tokenName string
	// onKubernetes is set under `moorage manager`, whose control planes have addresses of their own.
	onKubernetes bool
}

func recall(ctx context.Context, store client.Client, request Request) (*memory, error) {
	m := &memory{tokenName: "moorage"}
	m.site.Name, m.tenant.Name, m.image.Name = request.Site, request.Tenant, image.DefaultName(request.Site)
	if store == nil {
		return m, nil
	}
	for _, object := range []client.Object{&m.site, &m.tenant, &m.image} {
		if err := store.Get(ctx, client.ObjectKeyFromObject(object), object); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	if err := site.CheckInstalled(&m.site); err != nil {
		return nil, err
	}
	if other := m.tenant.Spec.Site; other != "" && other != request.Site {
		return nil, fmt.Errorf("tenant %s is on site %s; pass --site %[2]s, or name another tenant with --tenant", request.Tenant, other)
	}
	var system corev1.Namespace
	if err := store.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(string(system.UID) + "/" + request.Site))
	m.tokenName = fmt.Sprintf("moorage-%x", sum[:4])
	var err error
	if m.onKubernetes, err = hasManager(ctx, store); err != nil {
		return nil, err
	}
	return m, store.List(ctx, &m.tenants)
}

// hasManager looks for the manager's Deployment, which is there before its first pod, or for its Lease.
// `moorage up` has neither.
func hasManager(ctx context.Context, store client.Reader) (bool, error) {
	for _, kind := range []schema.GroupVersionKind{{Group: "apps", Version: "v1", Kind: "DeploymentList"}, {Group: "coordination.k8s.io", Version: "v1", Kind: "LeaseList"}} {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind)
		err := store.List(ctx, list, client.InNamespace(v1alpha1.SystemNamespace))
		if meta.IsNoMatchError(err) {
			continue
		}
		if err != nil || len(list.Items) > 0 {
			return err == nil, err
		}
	}
	return false, nil
}

// declared keeps of an object's metadata what an apply would otherwise remove.
func declared(stored metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: stored.Name, Labels: stored.Labels, Annotations: stored.Annotations}
}
