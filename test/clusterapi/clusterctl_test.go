package clusterapi

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cluster-api/util/yaml"
)

const (
	templates         = "../../deploy/clusterctl/templates"
	kubernetesVersion = "v1.34.3"
)

// clusterctlPath builds the version in go.mod, unless it is up to date.
var clusterctlPath = sync.OnceValues(func() (string, error) {
	path, err := filepath.Abs("../../.cache/clusterctl")
	if err != nil {
		return "", err
	}
	build := exec.CommandContext(context.Background(), "go", "build", "-ldflags=-s -w", "-o", path, "sigs.k8s.io/cluster-api/cmd/clusterctl")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building clusterctl: %w: %s", err, out)
	}
	return path, nil
})

// clusterctl runs the real program, with no configuration but these variables.
func (s *scene) clusterctl(variables []string, args ...string) []byte {
	s.T.Helper()
	path, err := clusterctlPath()
	require.NoError(s.T, err)
	var log bytes.Buffer
	cmd := exec.CommandContext(s.T.Context(), path, args...)
	cmd.Env = append([]string{"HOME=" + s.T.TempDir(), "CLUSTERCTL_DISABLE_VERSIONCHECK=true"}, variables...)
	cmd.Stderr = &log
	out, err := cmd.Output()
	require.NoError(s.T, err, "clusterctl %s: %s", args, &log)
	return out
}

// generate fills in a shipped template for the cluster main.
func (s *scene) generate(file string, variables ...string) []unstructured.Unstructured {
	s.T.Helper()
	return s.parse(string(s.clusterctl(variables, "generate", "cluster", mainCluster, "--from", filepath.Join(templates, file),
		"--kubeconfig", s.Env.State.Kubeconfig(), "--target-namespace", s.Name, "--kubernetes-version", kubernetesVersion,
		"--control-plane-machine-count", "1", "--worker-machine-count", "1")))
}

func (s *scene) parse(manifest string) []unstructured.Unstructured {
	s.T.Helper()
	objects, err := yaml.ToUnstructured([]byte(manifest))
	require.NoError(s.T, err)
	for i := range objects {
		objects[i].SetNamespace(s.Name)
	}
	return objects
}
