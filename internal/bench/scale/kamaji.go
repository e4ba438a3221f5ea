package scale

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/apps"
)

var kamajiKind = schema.GroupVersionKind{Group: "controlplane.cluster.x-k8s.io", Version: "v1alpha2", Kind: "KamajiControlPlane"}

// playKamaji answers each KamajiControlPlane with its cluster's view of the shared API server.
func (c *clusters) playKamaji(ctx context.Context) error {
	if err := c.client.Create(ctx, kamajiDefinition()); err != nil {
		return err
	}
	kind := &unstructured.Unstructured{}
	kind.SetGroupVersionKind(kamajiKind)
	var planes informer
	var unserved error
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		planes, unserved = c.cache.GetInformer(ctx, kind)
		return unserved == nil, nil
	})
	if err != nil {
		return errors.Join(err, unserved)
	}
	owned := func(plane *unstructured.Unstructured) bool { return len(plane.GetOwnerReferences()) > 0 }
	return onceEach(ctx, c.run, planes, owned, c.serveControlPlane)
}

func (c *clusters) serveControlPlane(ctx context.Context, plane *unstructured.Unstructured) error {
	at, namespace, name := c.endpoints[plane.GetLabels()[apps.ClusterLabel]], plane.GetNamespace(), plane.GetName()
	secret := func(suffix, key string, value []byte) error {
		return c.client.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name + suffix, Labels: map[string]string{clusterv1.ClusterNameLabel: name}},
			Type:       clusterv1.ClusterSecretType, Data: map[string][]byte{key: value},
		})
	}
	merge := func(format string, args ...any) client.Patch {
		return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
	}
	version, _, err := unstructured.NestedString(plane.Object, "spec", "version")
	address := merge(`{"spec": {"controlPlaneEndpoint": {"host": %q, "port": %d}}}`, loopback, at.port)
	ready := merge(`{"status": {"ready": true, "version": %q, "externalManagedControlPlane": true, "initialization": {"controlPlaneInitialized": true}}}`, version)
	return errors.Join(err,
		secret("-ca", corev1.TLSCertKey, c.fronts.ca.Cert),
		secret("-kubeconfig", "value", at.kubeconfig),
		c.client.Patch(ctx, &v1alpha1.ProxmoxCluster{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}, address),
		c.client.Patch(ctx, plane.DeepCopy(), address),
		c.client.Status().Patch(ctx, plane.DeepCopy(), ready))
}

func kamajiDefinition() *apiextensionsv1.CustomResourceDefinition {
	const plural = "kamajicontrolplanes"
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + kamajiKind.Group, Labels: map[string]string{clusterv1.GroupVersion.String(): kamajiKind.Version}},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kamajiKind.Group, Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kamajiKind.Kind, Plural: plural},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: kamajiKind.Version, Served: true, Storage: true,
				Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
			}},
		},
	}
}
