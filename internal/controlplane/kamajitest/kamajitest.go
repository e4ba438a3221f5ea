// Package kamajitest stands in for Kamaji and its Cluster API provider, which need a cluster with a load balancer.
//
// It takes the provider's steps in the provider's order, and like it takes the first owner for the Cluster.
// In place of a pod it runs real processes, and the certificate service
// from the sidecar's arguments and volumes. It runs no Konnectivity agents. The test's TestMain must call
// kubeproc.RunChild, as planetest.Main does.
package kamajitest

import (
	"context"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/scheme"
	"moorage.dev/moorage/internal/testkit"
)

// Kind is the one that Start serves.
var Kind = schema.GroupVersionKind{Group: "controlplane.cluster.x-k8s.io", Version: "v1alpha2", Kind: "KamajiControlPlane"}

// Start installs the kind, and runs each KamajiControlPlane until the test ends. address plays the load balancer:
// it gives each an address of this machine whose ports 6443, 8132 and 50001 are free.
func Start(t testing.TB, restConfig *rest.Config, address func() netip.Addr) {
	t.Helper()
	StartForPods(t, restConfig, address, func(kubeconfig []byte) []byte { return kubeconfig })
}

// StartForPods is Start for controllers that reach the API servers by another way. reroute changes their kubeconfigs.
func StartForPods(t testing.TB, restConfig *rest.Config, address func() netip.Addr, reroute func([]byte) []byte) {
	t.Helper()
	InstallKind(t, restConfig, Kind, "v1beta2")
	mgr, err := ctrl.NewManager(restConfig, ctrl.Options{
		Scheme:  scheme.New(),
		Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	})
	require.NoError(t, err)
	live, err := client.New(restConfig, client.Options{Scheme: mgr.GetScheme()})
	require.NoError(t, err)
	p := &provider{client: live, dir: t.TempDir(), address: address, reroute: reroute, pods: map[client.ObjectKey]*pod{}}
	require.NoError(t, ctrl.NewControllerManagedBy(mgr).For(blank(Kind)).WithOptions(condition.Options(1)).Complete(p))
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- mgr.Start(ctx) }()
	t.Cleanup(func() {
		cancel()
		assert.NoError(t, <-done)
		for _, running := range p.pods {
			assert.NoError(t, running.stop())
		}
	})
}

// InstallKind serves a provider's kind with no schema, under one of Cluster API's contracts.
func InstallKind(t testing.TB, restConfig *rest.Config, kind schema.GroupVersionKind, contract string) {
	t.Helper()
	c, err := client.New(restConfig, client.Options{Scheme: scheme.New()})
	require.NoError(t, err)
	plural := strings.ToLower(kind.Kind) + "s"
	require.NoError(t, c.Create(t.Context(), &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + kind.Group, Labels: map[string]string{"cluster.x-k8s.io/" + contract: kind.Version}},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group, Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: plural},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: kind.Version, Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
				},
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
			}},
		},
	}))
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	testkit.Eventually(t, func() error { return c.List(t.Context(), list) })
}

func blank(kind schema.GroupVersionKind) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kind)
	return obj
}
