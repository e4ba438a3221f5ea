package apps

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/addon"
	"moorage.dev/moorage/internal/plane/planetest"
)

var update = flag.Bool("update", false, "rewrite the golden files and the warning policies")

func TestMain(m *testing.M) {
	addon.RunChild()
	planetest.Main(m)
}

const (
	clusterKind = "Kubernetes"
	poolKind    = "KubernetesNodes"
)

var granted = []v1alpha1.TenantNetwork{
	{Name: "workers", Bridge: "vmbr1", VLAN: 100, Addressing: v1alpha1.Addressing{
		Addresses: []string{"198.51.100.2-198.51.100.254"}, Prefix: 24, Gateway: "198.51.100.1"}},
	{Name: "office", Bridge: "vmbr0", VLAN: 42, Addressing: v1alpha1.Addressing{
		Addresses: []string{"192.0.2.100-192.0.2.199"}, Prefix: 24, Gateway: "192.0.2.1"}},
}

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(want), got, "if this is meant, run go test ./internal/apps -update")
}

// object returns the cluster shop or its pool shop-md0. spec is the inside of a YAML flow mapping.
func object(t *testing.T, kind, namespace, spec string) *unstructured.Unstructured {
	t.Helper()
	name := "shop"
	if kind == poolKind {
		name, spec = "shop-md0", "cluster: shop, "+spec
	}
	obj := parse(t, "{apiVersion: apps.cozystack.io/v1alpha1, kind: "+kind+", spec: {"+spec+"}}")
	obj.SetNamespace(namespace)
	obj.SetName(name)
	return obj
}

func parse(t *testing.T, document string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(document), obj))
	return obj
}

func samples(t *testing.T, name string) (objects []*unstructured.Unstructured) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", "test", "testdata", "cozystack", name+".yaml"))
	require.NoError(t, err)
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		objects = append(objects, parse(t, document))
	}
	return objects
}

func typed[T any](t *testing.T, obj *unstructured.Unstructured) *T {
	t.Helper()
	into := new(T)
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(obj.Object, into, true))
	return into
}

func clusterOf(t *testing.T, spec string) *appsv1.Kubernetes {
	t.Helper()
	return typed[appsv1.Kubernetes](t, object(t, clusterKind, "acme", spec))
}

func poolOf(t *testing.T, spec string) *appsv1.KubernetesNodes {
	t.Helper()
	return typed[appsv1.KubernetesNodes](t, object(t, poolKind, "acme", spec))
}
