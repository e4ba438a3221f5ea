package lab

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/internal/document"
)

// Parse returns the objects in manifests.
func Parse(t testing.TB, manifests string) []*unstructured.Unstructured {
	t.Helper()
	documents, err := document.Parse("test.yaml", strings.NewReader(manifests))
	require.NoError(t, err)
	objects := make([]*unstructured.Unstructured, len(documents))
	for i, d := range documents {
		objects[i] = d.Object
	}
	return objects
}

// MergePatch makes one of YAML.
func MergePatch(t testing.TB, fields string) client.Patch {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(fields))
	require.NoError(t, err)
	return client.RawPatch(types.MergePatchType, data)
}
