package manifests_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"moorage.dev/moorage/internal/manifests"
	"moorage.dev/moorage/internal/scheme"
)

func TestTheSchemeKnowsEveryKindOfMoorage(t *testing.T) {
	known, crds := scheme.New(), manifests.CRDs()
	require.NotEmpty(t, crds)
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			kind := schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
			assert.True(t, known.Recognizes(kind), kind)
		}
	}
}

// A policy without a binding is accepted, and does nothing.
func TestEveryPolicyIsBound(t *testing.T) {
	var policies, bound []string
	for _, object := range manifests.Policies() {
		if object.GetKind() == "ValidatingAdmissionPolicy" {
			policies = append(policies, object.GetName())
			continue
		}
		name, _, err := unstructured.NestedString(object.Object, "spec", "policyName")
		require.NoError(t, err)
		bound = append(bound, name)
	}
	require.NotEmpty(t, policies)
	assert.ElementsMatch(t, policies, bound)
}

func TestRolesNameKindsThatExist(t *testing.T) {
	var plurals []string
	for _, crd := range manifests.CRDs() {
		plurals = append(plurals, crd.Spec.Names.Plural)
	}
	roles := manifests.RBAC()
	require.NotEmpty(t, roles)
	for _, role := range roles {
		for _, rule := range role.Object["rules"].([]any) {
			assert.Subset(t, plurals, rule.(map[string]any)["resources"], role.GetName())
		}
	}
}

func TestProvidersLoad(t *testing.T) {
	var names []string
	for _, provider := range []manifests.Provider{manifests.Core, manifests.KubeadmBootstrap, manifests.KubeadmControlPlane} {
		for _, crd := range provider.CRDs() {
			names = append(names, crd.Name)
		}
		mutating, validating := provider.Webhooks()
		assert.NotEmpty(t, mutating.Webhooks)
		assert.NotEmpty(t, validating.Webhooks)
	}
	assert.Subset(t, names, []string{"machines.cluster.x-k8s.io", "ipaddressclaims.ipam.cluster.x-k8s.io", "kubeadmconfigs.bootstrap.cluster.x-k8s.io"})
}
