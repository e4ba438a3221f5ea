package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

func TestKindNamed(t *testing.T) {
	for kind, words := range map[string][]string{
		"Kubernetes":      {"cluster", "clusters", "kubernetes", "Kubernetes", "kuberneteses", "kubernetes.apps.cozystack.io"},
		"KubernetesNodes": {"pool", "nodes", "KubernetesNodes"},
		"ProxmoxTenant":   {"tenant", "pxtenant", "proxmoxtenants.moorage.dev"},
		"ProxmoxImage":    {"image"},
		"ProxmoxSite":     {"site"},
	} {
		for _, word := range words {
			got, err := kindNamed(word)
			require.NoError(t, err)
			assert.Equal(t, kind, got.Kind, word)
		}
	}
}

func TestDeleteByName(t *testing.T) {
	b := newBareAPI(t)
	b.moorage("apply -f -", shopYAML, poolYAML(1)).succeeds()

	assert.Regexp(t, "Kubernetes shop: not found in namespace default.*; there is one with -n "+b.namespace, b.moorage("delete cluster shop").fails())
	assert.Contains(t, b.moorage("delete -f - -n other", shopYAML).fails(), "differs from --namespace other")
	require.NoError(t, b.get("shop", &appsv1.Kubernetes{}))

	run := b.moorage("delete cluster absent shop -n $NS")
	assert.Equal(t, "error: Kubernetes absent: not found in namespace "+b.namespace+"\n", run.fails())
	assert.Equal(t, "kubernetes.apps.cozystack.io/shop deleted\n", run.out.String())

	assert.Equal(t, "kubernetesnodes.apps.cozystack.io/shop-md0 deleted\n",
		b.moorage("delete cluster/shop pool/shop-md0 -n $NS --ignore-not-found").succeeds())
	assert.True(t, apierrors.IsNotFound(b.get("shop-md0", &appsv1.KubernetesNodes{})))
}

func TestDeleteShowsWhatHoldsAnObjectAndKeepsItsTenant(t *testing.T) {
	b := newBareAPI(t)
	input := []string{tenantYAML("$NS", "lab"), shopYAML}
	b.moorage("apply -f -", input...).succeeds()
	var cluster appsv1.Kubernetes
	b.change("shop", &cluster, func() { cluster.Finalizers = []string{v1alpha1.Finalizer} })

	assert.Contains(t, b.moorage("delete -f - --timeout 1ms", input...).fails(),
		"/shop: deleting: held by moorage.dev/cleanup\nerror: proxmoxtenant.moorage.dev/"+b.namespace+" was not deleted\n")
	assert.Equal(t, "kubernetes.apps.cozystack.io/shop deleting\n", b.moorage("delete -f - --wait=false", shopYAML).succeeds())
	again := b.moorage("apply -f -", shopYAML)
	again.succeeds()
	assert.Contains(t, again.errOut.String(), "it is being deleted")

	run := b.moorage("delete -f -", input...)
	b.setReady("shop", &appsv1.Kubernetes{}, condition.Blocked("Unreachable", "pve1 does not answer"))
	run.says("blocked: pve1 does not answer")
	require.NoError(t, b.get(b.namespace, &v1alpha1.ProxmoxTenant{}))

	b.change("shop", &cluster, func() { cluster.Finalizers = nil })
	assert.Equal(t, "kubernetes.apps.cozystack.io/shop deleted\nproxmoxtenant.moorage.dev/"+b.namespace+" deleted\n", run.succeeds())
}
