package manifests

import (
	"bytes"
	_ "embed"
	"errors"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

//go:embed access/tenant.yaml
var tenantAccess []byte

// TenantAccess returns the tenants' role, and the policy that keeps them from the metadata that controllers act on.
// The policy asks who is writing, so unlike Policies it cannot be run offline.
func TenantAccess() []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(tenantAccess)); ; {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		must("access/tenant.yaml", err)
		objects = append(objects, object)
	}
}
