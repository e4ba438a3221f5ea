package apps

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/talos"
	"moorage.dev/moorage/internal/testkit"
)

func testRefusedUpgrades(f *fixture) {
	f.tenant.Spec.DefaultImage = f.namespace
	f.grant().create(&v1alpha1.ProxmoxImage{
		ObjectMeta: metav1.ObjectMeta{Name: f.namespace},
		Spec:       v1alpha1.ProxmoxImageSpec{Site: f.site.Name, Storage: "local", URL: talos.ImageURL("http://127.0.0.1", talos.DefaultSchematic, "v1.11.5")},
	})
	shop, pool := f.cluster("shop"), f.pool("shop-md0")
	f.apply(clusterKind, shop.Name, ``)
	controlPlane := f.serve(shop)
	f.apply(poolKind, pool.Name, `minReplicas: 1`)
	deployment := &clusterv1.MachineDeployment{ObjectMeta: f.meta(DeploymentName(pool.Name))}
	deployed := func(text string) revision {
		f.Helper()
		f.await(pool, waiting, text)
		require.NoError(f, f.refresh(deployment))
		return revisionOf(&deployment.Spec.Template.Spec)
	}
	first := deployed("0 of 1 nodes")
	made := func() []string {
		return f.made(PoolLabel, pool.Name, &v1alpha1.ProxmoxMachineTemplateList{}, &corev1.SecretList{})
	}
	firstMade := made()
	refused := func(spec, version, message string) {
		f.Helper()
		f.edit(shop, spec)
		f.await(shop, blocked, message)
		assert.Equal(f, first, deployed("waiting for the control plane to run "+version))
		assert.Equal(f, firstMade, made())
		require.NoError(f, f.refresh(controlPlane))
		assert.Equal(f, "v1.34", controlPlane.Spec.Version)
	}

	f.Log("A refused version leaves everything as it is, the Talos in the same edit included.")
	refused(`version: v1.35`, "v1.35", "KubernetesNodes shop-md0: Talos v1.11.5 runs Kubernetes up to v1.34")
	refused(`version: v1.33, talos: {version: v1.13.6}`, "v1.33", "can only move up")

	f.Log("The pool still scales meanwhile.")
	f.edit(pool, `minReplicas: 2`)
	assert.Equal(f, first, deployed("v1.33"))
	assert.EqualValues(f, 2, *deployment.Spec.Replicas)

	f.Log("No kubelet is left too far behind, whether a pool asks for it or has yet to replace it.")
	f.apply(poolKind, "shop-old", `version: v1.31`)
	f.await(f.pool("shop-old"), waiting, "")
	refused(`version: v1.35`, "v1.35", "shop-old: its version v1.31 would be more than 3 minors behind")
	straggler := &clusterv1.Machine{ObjectMeta: clusterMeta(shop, "straggler"), Spec: deployment.Spec.Template.Spec}
	straggler.Spec.Version = "v1.31.14"
	f.create(straggler)
	testkit.Eventually(f.T, func() error {
		if err := f.refresh(shop); err != nil || shop.Status.Replicas == 1 {
			return err
		}
		return errors.New("the machine has not been seen")
	})
	f.edit(f.pool("shop-old"), `version: v1.32`)
	refused(`version: v1.35`, "v1.35", "until machine straggler is replaced")

	f.Log("Then the control plane moves, and after it Kubernetes and Talos together.")
	f.delete(straggler)
	f.await(shop, waiting, "waiting for LocalControlPlane")
	assert.Equal(f, first, deployed("waiting for the control plane to run v1.35"))
	f.run(controlPlane, "v1.35.1")
	second := deployed("0 of 2 nodes")
	assert.Equal(f, "v1.35.1", second.version)
	assert.NotEqual(f, first.template, second.template)

	f.Log("A pool does not go back to a Talos that cannot run it.")
	f.edit(shop, `talos: null`)
	f.await(pool, blocked, "Talos v1.11.5 runs Kubernetes up to v1.34")
	f.edit(pool, `talos: {version: v1.10.0}`)
	f.await(pool, blocked, "Talos v1.10.0 runs Kubernetes up to v1.33")
	require.NoError(f, f.refresh(deployment))
	assert.Equal(f, second, revisionOf(&deployment.Spec.Template.Spec))
}

func TestUpgradeUnderKamaji(t *testing.T) {
	state := func(version, wanted, status string) *clusterState {
		plane, err := describeKamaji(parse(t, `{apiVersion: v1, kind: KamajiControlPlane, metadata: {name: a}, status: {ready: true, `+status+`},
			spec: {version: `+wanted+`, controlPlaneEndpoint: {host: 127.0.0.1, port: 6443}}}`))
		require.NoError(t, err)
		return &clusterState{on: withKamaji, cluster: clusterOf(t, "version: "+version), controlPlane: plane}
	}
	const midway = `version: v1.33.13`
	assert.NoError(t, state("v1.34", "v1.33.13", midway).checkChange(nil))
	assert.ErrorContains(t, state("v1.35", "v1.34.9", midway).checkChange(nil), "one minor at a time")
	assert.ErrorContains(t, state("v1.33", "v1.34.9", midway).checkChange(nil), "cannot go back")
	refused := midway + `, conditions: [{type: TenantControlPlaneCreated, status: "False", message: unsupported}]`
	assert.NoError(t, state("v1.33", "v1.34.9", refused).checkChange(nil), "what Kamaji refused can be taken back")

	for status, want := range map[string]string{midway: "v1.33.13", `version: v1.34.9`: "v1.34.9"} {
		kubelet, err := kubeletVersion("", "v1.34", state("v1.34", "v1.34.9", status).controlPlane.running)
		require.NoError(t, err)
		assert.Equal(t, want, kubelet)
	}
}

func TestTalosWindow(t *testing.T) {
	for _, kubernetes := range []string{"v1.31.0", "v1.36"} {
		assert.NoError(t, checkTalosWindow("v1.13.6", kubernetes))
	}
	assert.ErrorContains(t, checkTalosWindow("v1.13.6", "v1.37"), "up to v1.36")
	assert.ErrorContains(t, checkTalosWindow("v1.14.0", "v1.31.14"), "from v1.32")
	assert.NoError(t, checkTalosWindow("", "v1.35"))
}

// The page is where operators look, and these are what Moorage acts on.
func TestTheSupportTableIsCurrent(t *testing.T) {
	page, err := os.ReadFile("../../docs/upgrades.md")
	require.NoError(t, err)
	offered := slices.Sorted(maps.Keys(patchReleases))
	for _, text := range []string{
		fmt.Sprintf("| Kubernetes | v1.%d to v1.%d | %s |", offered[0], offered[len(offered)-1], kubebin.DefaultVersion), "| " + talos.DefaultVersion + " |",
	} {
		assert.Contains(t, string(page), text)
	}
}
