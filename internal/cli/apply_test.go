package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

func TestApplySaysWhatChanged(t *testing.T) {
	b := newBareAPI(t)
	verbs := func(cluster, pool string) string {
		return "kubernetes.apps.cozystack.io/shop " + cluster + "\nkubernetesnodes.apps.cozystack.io/shop-md0 " + pool + "\n"
	}
	assert.Equal(t, verbs("created (dry run)", "created (dry run)"), b.moorage("apply -f - --dry-run --wait", shopYAML, poolYAML(1)).succeeds())
	assert.Equal(t, verbs("created", "created"), b.moorage("apply -f -", shopYAML, poolYAML(1)).succeeds())

	var before, after appsv1.KubernetesNodes
	require.NoError(t, b.get("shop-md0", &before))
	assert.Equal(t, verbs("unchanged", "unchanged"), b.moorage("apply -f -", shopYAML, poolYAML(1)).succeeds())
	assert.Equal(t, verbs("unchanged (dry run)", "configured (dry run)"), b.moorage("apply -f - --dry-run=server", shopYAML, poolYAML(2)).succeeds())
	require.NoError(t, b.get("shop-md0", &after))
	assert.Equal(t, before.ResourceVersion, after.ResourceVersion)

	b.change("shop-md0", &after, func() { after.Spec.MinReplicas = 5 })
	assert.Equal(t, verbs("unchanged", "configured"), b.moorage("apply -f -", shopYAML, poolYAML(2)).succeeds())
	require.NoError(t, b.get("shop-md0", &after))
	assert.EqualValues(t, 2, after.Spec.MinReplicas, "the file wins a conflict")
}

func TestApplyKeepsAllocationsAndDropsWhatTheFileDrops(t *testing.T) {
	b := newBareAPI(t)
	const machineYAML = "apiVersion: moorage.dev/v1alpha1\nkind: ProxmoxMachine\nmetadata: {name: m}\nspec:\n"
	const id = "00000000-0000-0000-0000-000000000001"
	var machine v1alpha1.ProxmoxMachine
	b.moorage("apply -f - -n $NS", machineYAML+"  cores: 4\n").succeeds()
	b.change("m", &machine, func() { machine.Spec.ID = id })

	for _, emptied := range []string{"  cores: 4\n", "  image:\n    # name: talos\n", ""} {
		b.moorage("apply -f - -n $NS", machineYAML+"  image: {name: talos}\n").succeeds()
		b.moorage("apply -f - -n $NS", machineYAML+emptied).succeeds()
		var got v1alpha1.ProxmoxMachine
		require.NoError(t, b.get("m", &got))
		assert.Equal(t, id, got.Spec.ID, emptied)
		assert.Empty(t, got.Spec.Image.Name, emptied)
	}

	b.moorage("apply -f - -n $NS", machineYAML+"  image: {name: talos}\n").succeeds()
	assert.Contains(t, b.moorage("apply -f - -n $NS", machineYAML+"  image: {}\n").fails(), "stdin:5: ProxmoxMachine m: spec.image: the API server cannot empty")
}

func TestApplyWritesNothingUnlessAllPass(t *testing.T) {
	b := newBareAPI(t)
	b.moorage("apply -f -", tenantYAML("$NS", "lab")).succeeds()

	for bad, want := range map[string]string{
		poolYAML(-1):                 "stdin:8: KubernetesNodes shop-md0: spec.minReplicas",
		"a: 1\na: 2\n":               "stdin:6: duplicate key",
		tenantYAML("$NS", "another"): "stdin:9: ProxmoxTenant " + b.namespace + ": spec.site: ",
		strings.Replace(poolYAML(1), "$NS", "nobody", 1):                  "there is no namespace nobody; a tenant and its namespace come from `moorage setup` or a ProxmoxTenant",
		"apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\n": "stdin:6: Widget w: the management API does not serve this kind",
	} {
		run := b.moorage("apply -f -", shopYAML, bad)
		assert.Contains(t, run.fails(), want)
		assert.Empty(t, run.out.String())
	}
	assert.True(t, apierrors.IsNotFound(b.get("shop", &appsv1.Kubernetes{})))
}

func TestApplyPrintsWarningsOnce(t *testing.T) {
	b := newBareAPI(t)
	run := b.moorage("apply -f -", shopYAML+"spec: {proxmox: {insecure: true}}\n")
	run.succeeds()
	assert.Regexp(t, `^warning: stdin:1: Kubernetes shop: .*spec\.proxmox\.insecure.*\n$`, run.errOut.String())
	assert.NotContains(t, run.errOut.String(), "Validation failed")
}

func TestApplyOrdersAndWaitsForATenantsNamespace(t *testing.T) {
	b := newBareAPI(t)
	b.namespace += "-new"
	input := []string{shopYAML, tenantYAML("$NS", "lab")}
	assert.Equal(t, 2, strings.Count(b.moorage("apply -f - --dry-run", input...).succeeds(), "created (dry run)"))

	run := b.moorage("apply -f -", input...)
	run.says("proxmoxtenant.moorage.dev/" + b.namespace + " created")
	require.NoError(t, b.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: b.namespace}}))
	assert.Contains(t, run.succeeds(), "/shop created")

	b.namespace += "er"
	assert.Regexp(t, "^namespace/.* created\nkubernetes.* created\n$",
		b.moorage("apply -f -", shopYAML, "apiVersion: v1\nkind: Namespace\nmetadata: {name: $NS}\n").succeeds())
}

func TestApplySaysWhyATenantHasNoNamespace(t *testing.T) {
	b := newBareAPI(t)
	b.namespace += "-new"
	b.moorage("apply -f -", tenantYAML("$NS", "lab")).succeeds()
	b.setReady(b.namespace, &v1alpha1.ProxmoxTenant{}, condition.Blocked("SiteMissing", "there is no site lab"))

	documents, err := documentsOf(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: b.namespace, Name: "c"}})
	require.NoError(t, err)
	a := &app{out: &stream{}, errOut: &stream{}, stateFlag: b.State.Path()}
	err = a.apply(t.Context(), documents, applyOptions{timeout: time.Millisecond})
	require.ErrorContains(t, err, "ConfigMap c: tenant "+b.namespace+" has no namespace yet (blocked: there is no site lab)")
}

func TestApplyWaitsForTheCurrentGeneration(t *testing.T) {
	b := newBareAPI(t)
	const settingsYAML = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: never-ready, namespace: $NS}\n"
	b.moorage("apply -f -", shopYAML, poolYAML(1)).succeeds()
	b.setReady("shop", &appsv1.Kubernetes{}, nil)
	b.setReady("shop-md0", &appsv1.KubernetesNodes{}, nil)

	run := b.moorage("apply -f - --wait", shopYAML, poolYAML(2), settingsYAML)
	run.says("pool shop-md0: the last change is not looked at yet")
	b.setReady("shop-md0", &appsv1.KubernetesNodes{}, condition.Waiting("Scaling", "1 of 2 nodes"))
	run.says("pool shop-md0: 1 of 2 nodes")
	b.setReady("shop-md0", &appsv1.KubernetesNodes{}, nil)
	run.succeeds()
	assert.Regexp(t, `pool shop-md0: Ready\n$`, run.errOut.String())
	assert.Equal(t, 1, strings.Count(run.errOut.String(), "/shop: Ready"))
}

func TestApplyTimeoutSaysWhatIsBlocking(t *testing.T) {
	b := newBareAPI(t)
	b.moorage("apply -f -", shopYAML, poolYAML(1)).succeeds()
	b.setReady("shop", &appsv1.Kubernetes{}, condition.Blocked("NoImage", "KubernetesNodes shop-md0: no image; add one"))
	b.setReady("shop-md0", &appsv1.KubernetesNodes{}, condition.Blocked("NoImage", "no image; add one"))

	assert.Contains(t, b.moorage("apply -f - --wait --timeout 1ms", shopYAML).fails(),
		"\nerror: timed out after 1ms: pool "+b.namespace+"/shop-md0: blocked: no image; add one\n")

	run := b.moorage("apply -f - --wait --timeout 0", shopYAML)
	run.says("no image")
	run.interrupt()
	<-run.done
	assert.Equal(t, exitInterrupted, run.code)
}
