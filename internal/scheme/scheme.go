// Package scheme lists the kinds that Moorage reads and writes.
package scheme

import (
	"reflect"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
)

// New returns a scheme with the kinds of Kubernetes, Cluster API and Moorage.
func New() *runtime.Scheme { return WithAppsGroup(appsv1.GroupVersion.Group) }

// WithAppsGroup is New for an API that serves the tenants' kinds in this group.
func WithAppsGroup(group string) *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme,
		apiextensionsv1.AddToScheme,
		snapshotv1.AddToScheme,
		clusterv1.AddToScheme,
		ipamv1.AddToScheme,
		v1alpha1.AddToScheme,
	)
	utilruntime.Must(builder.AddToScheme(scheme))

	apps, served := runtime.NewScheme(), schema.GroupVersion{Group: group, Version: appsv1.GroupVersion.Version}
	utilruntime.Must(appsv1.AddToScheme(apps))
	for _, kind := range apps.KnownTypes(appsv1.GroupVersion) {
		if kind.PkgPath() == reflect.TypeFor[appsv1.Kubernetes]().PkgPath() {
			scheme.AddKnownTypes(served, reflect.New(kind).Interface().(runtime.Object))
		}
	}
	metav1.AddToGroupVersion(scheme, served)
	return scheme
}
