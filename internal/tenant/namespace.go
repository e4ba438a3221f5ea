package tenant

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
)

// ensureNamespace creates the tenant's namespace. Moorage never deletes it, since it may hold the user's own objects.
func (r *Reconciler) ensureNamespace(ctx context.Context, t *v1alpha1.ProxmoxTenant) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: t.Name}}
	if err := r.Client.Get(ctx, client.ObjectKeyFromObject(namespace), namespace); !apierrors.IsNotFound(err) {
		return err
	}
	return client.IgnoreAlreadyExists(r.Client.Create(ctx, namespace))
}
