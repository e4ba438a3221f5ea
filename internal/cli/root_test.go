package cli

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/state"
)

func TestMistakesGetOneLine(t *testing.T) {
	for line, want := range map[string]string{
		"stauts":                    `did you mean "status"?`,
		"status --nope":             "unknown flag: --nope; see `moorage status --help`",
		"status -o wide":            "use json or yaml",
		"apply":                     "name the manifests with -f FILE",
		"apply -f a.yaml b.yaml":    `unexpected argument "b.yaml": put -f before each file`,
		"apply -f missing.yaml":     "missing.yaml: no such file",
		"apply -f - --dry-run=no":   "use server or none",
		"validate -f -":             "the input holds no objects",
		"kubeconfig":                "name one cluster",
		"delete":                    "either with -f FILE or as KIND NAME",
		"delete -f - cluster a":     "either with -f FILE or as KIND NAME",
		"delete cluster":            "moorage delete cluster NAME",
		"delete cluster acme/shop":  "give a namespace with -n",
		"delete node worker":        `unknown kind "node"`,
		"status --kubeconfig /nope": "kubeconfig /nope: ",
		"image psuh":                `did you mean "push"?`,

		"tenant add a --storage s --bridge= --addresses 10.0.0.9 --prefix 24": "--bridge needs a name",
	} {
		stderr := invoke(t, "", strings.Fields(line)...).fails()
		assert.Regexp(t, `^error: .*\n$`, stderr, line)
		assert.Contains(t, stderr, want, line)
	}
}

func TestVersionAndCompletionNeedNoPlane(t *testing.T) {
	assert.Regexp(t, `^moorage \S+ \(go.*\)\n$`, invoke(t, "", "version").succeeds())
	assert.Contains(t, invoke(t, "", "completion", "bash").succeeds(), "__start_moorage")
}

func TestNotRunning(t *testing.T) {
	// A working kubeconfig lies wherever kubectl would look.
	working := planetest.Shared(t).State.Kubeconfig()
	home, path := t.TempDir(), filepath.Join(t.TempDir(), "state")
	require.NoError(t, os.Mkdir(filepath.Join(home, ".kube"), 0o700))
	require.NoError(t, os.Symlink(working, filepath.Join(home, ".kube", "config")))
	t.Setenv("HOME", home)
	t.Setenv("KUBECONFIG", working)
	t.Setenv("MOORAGE_STATE", path)
	want := "not running on the state directory " + path + "; run `moorage up`"

	assert.Contains(t, invoke(t, "", "status").fails(), want)
	assert.NoDirExists(t, path)

	dir, err := state.Open(path)
	require.NoError(t, err)
	assert.Contains(t, invoke(t, "", "status").fails(), want)

	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	stale := "{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: 'http://" + listener.Addr().String() + "'}}]}"
	require.NoError(t, os.WriteFile(dir.Kubeconfig(), []byte("---\n"+stale), 0o600))
	assert.Contains(t, invoke(t, "", "status").fails(), want)
	assert.Contains(t, invoke(t, "", "status", "--kubeconfig", dir.Kubeconfig()).fails(), "nothing listens at")

	invoke(t, "", "status", "--kubeconfig", working).succeeds()
}

func TestInterruptEndsTheWaitForStdin(t *testing.T) {
	stdin, never := io.Pipe()
	defer func() { assert.NoError(t, never.Close()) }()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var stderr strings.Builder
	assert.Equal(t, exitInterrupted, Run(ctx, []string{"validate", "-f", "-"}, stdin, io.Discard, &stderr))
	assert.Equal(t, "error: interrupted\n", stderr.String())
}

func TestValidateReportsEverything(t *testing.T) {
	stdin := strings.ReplaceAll(strings.Join([]string{
		shopYAML, poolYAML(-1), tenantYAML("acme", "lab") + "  \"colour\\e[2J\": red\n", "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\n",
	}, "---\n"), "$NS", "acme")
	run := invoke(t, stdin, "validate", "-f", "missing.yaml", "-f", "-")

	assert.Regexp(t, `^error: missing.yaml: no such file or directory
error: stdin:8: KubernetesNodes shop-md0: spec.minReplicas: -1: should be greater than or equal to 0
error: stdin:18: ProxmoxTenant acme: spec.colour\\x1b\[2J: unknown field.*
$`, run.fails())
	assert.Equal(t, "kubernetes.apps.cozystack.io/shop valid\nwidget.example.com/w not checked: Moorage has no schema for Widget in example.com/v1\n", run.out.String())
}
