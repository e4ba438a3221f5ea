package controlplane

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

type secretData = map[string][]byte

// writeSecret gives next the Secret's data, nil if there is none, and saves what it returns. A Secret that bears the
// cluster's label and has no other controller is adopted, as one restored from a backup must be.
func (r *Reconciler) writeSecret(ctx context.Context, s *scope, name string, next func(secretData) (secretData, error)) error {
	old := &corev1.Secret{}
	err := r.live.Get(ctx, client.ObjectKey{Namespace: s.plane.Namespace, Name: name}, old)
	missing := apierrors.IsNotFound(err)
	if missing {
		old = &corev1.Secret{Type: clusterv1.ClusterSecretType, ObjectMeta: metav1.ObjectMeta{Namespace: s.plane.Namespace, Name: name}}
	} else if err != nil {
		return err
	}
	secret := old.DeepCopy()
	ours := missing || metav1.IsControlledBy(old, s.plane) || old.Labels[clusterv1.ClusterNameLabel] == s.cluster.Name
	if !ours || controllerutil.SetControllerReference(s.plane, secret, r.client.Scheme()) != nil {
		return condition.Blocked("SecretTaken", "Secret %s belongs to something else; rename the cluster, or if the Secret is its own, label it %s=%s",
			name, clusterv1.ClusterNameLabel, s.cluster.Name).Polled()
	}
	metav1.SetMetaDataLabel(&secret.ObjectMeta, clusterv1.ClusterNameLabel, s.cluster.Name)
	if secret.Data, err = next(old.Data); err != nil {
		return condition.From(err).Polled() // a restored Secret has no owner yet, so no watch reports it
	}
	if missing {
		err = r.client.Create(ctx, secret)
	} else if !equality.Semantic.DeepEqual(old, secret) {
		err = r.client.Update(ctx, secret)
	}
	if err != nil {
		return fmt.Errorf("saving Secret %s: %w", name, err)
	}
	return nil
}

// deleteSecrets does not leave it to the garbage collector, so that a new cluster of the same name cannot inherit one.
func (r *Reconciler) deleteSecrets(ctx context.Context, plane *v1alpha1.LocalControlPlane) error {
	var secrets corev1.SecretList
	if err := r.live.List(ctx, &secrets, client.InNamespace(plane.Namespace), client.HasLabels{clusterv1.ClusterNameLabel}); err != nil {
		return err
	}
	for _, secret := range secrets.Items {
		if metav1.IsControlledBy(&secret, plane) {
			if err := r.client.Delete(ctx, &secret, client.Preconditions{UID: &secret.UID}); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}
