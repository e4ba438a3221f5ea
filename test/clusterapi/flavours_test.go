package clusterapi

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/testkit"
)

// The RKE2 and Talos providers do not run here, so their own objects are checked only for what they put in a guest.
func testFlavours(s *scene) {
	rke2, talos := s.generate("cluster-template-rke2.yaml"), s.generate("cluster-template-talos.yaml", "TALOS_VERSION=v1.12")
	class := s.generate("clusterclass-moorage-rke2.yaml")
	foreign := map[string]map[string]any{}
	for _, object := range slices.Concat(rke2, talos, class, s.generate("cluster-template-rke2-topology.yaml")) {
		if err := s.Env.Client.Create(s.T.Context(), &object, client.DryRunAll, client.FieldValidation("Strict")); meta.IsNoMatchError(err) {
			foreign[object.GetKind()] = object.Object
		} else {
			assert.NoError(s.T, err)
		}
	}
	require.Len(s.T, foreign, 5)
	classed, _, err := unstructured.NestedMap(foreign["RKE2ControlPlaneTemplate"], "spec", "template", "spec")
	require.NoError(s.T, err)
	require.Contains(s.T, classed, "files")
	assert.Subset(s.T, foreign["RKE2ControlPlane"]["spec"], classed, "the class makes the same control plane")

	files, _, err := unstructured.NestedSlice(foreign["RKE2ControlPlane"], "spec", "files")
	require.NoError(s.T, err)
	kubeVIP := s.parse(files[0].(map[string]any)["content"].(string))
	require.Len(s.T, kubeVIP, 4)
	for _, object := range kubeVIP {
		assert.NoError(s.T, s.Env.Client.Create(s.T.Context(), &object, client.DryRunAll, client.FieldValidation("Strict")))
	}

	patches, _, err := unstructured.NestedStringSlice(foreign["TalosControlPlane"], "spec", "controlPlaneConfig", "controlplane", "strategicPatches")
	require.NoError(s.T, err)
	checkTalos(s, patches)
}

func checkTalos(s *scene, patches []string) {
	talosctl, file := testkit.Program(s.T, "talosctl"), filepath.Join(s.T.TempDir(), "controlplane.yaml")
	run := func(args ...string) {
		out, err := exec.CommandContext(s.T.Context(), talosctl, args...).CombinedOutput()
		require.NoError(s.T, err, "%s", out)
	}
	args := []string{"gen", "config", mainCluster, "https://" + s.address(10) + ":6443", "--output-types", "controlplane", "--output", file, "--with-docs=false", "--with-examples=false"}
	for _, patch := range patches {
		args = append(args, "--config-patch", patch)
	}
	run(args...)
	config, err := os.ReadFile(file)
	require.NoError(s.T, err)
	require.Contains(s.T, string(config), "ip: "+v1alpha1.ControlPlaneHostPlaceholder)
	require.NoError(s.T, os.WriteFile(file, bytes.ReplaceAll(config, []byte(v1alpha1.ControlPlaneHostPlaceholder), []byte(s.address(10))), 0o600))
	run("validate", "--mode", "cloud", "--config", file)
}
