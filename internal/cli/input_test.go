package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	cleanInput = `apiVersion: apps.cozystack.io/v1alpha1
kind: Kubernetes
metadata:
  name: shop
spec:
  version: v1.34
---
apiVersion: apps.cozystack.io/v1alpha1
kind: KubernetesNodes
metadata:
  name: shop-md0
spec:
  cluster: shop
  minReplicas: 2
`
	clusterJSON = `{"apiVersion": "apps.cozystack.io/v1alpha1", "kind": "Kubernetes", "metadata": {"name": "shop"}, "spec": {"version": "v1.34"}}`
	poolJSON    = `{"apiVersion": "apps.cozystack.io/v1alpha1", "kind": "KubernetesNodes", "metadata": {"name": "shop-md0"}, "spec": {"cluster": "shop", "minReplicas": 2}}`
	anchored    = `apiVersion: v1
kind: List
items:
- &cluster
  apiVersion: apps.cozystack.io/v1alpha1
  kind: Kubernetes
  metadata: {name: &name shop}
  spec: {version: v1.34}
- <<: *cluster
  kind: KubernetesNodes
  metadata: {name: shop-md0}
  spec: {cluster: *name, minReplicas: 2}
`
)

func saved(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "shop.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestManifestsReadTheSameHoweverTheyWereSaved(t *testing.T) {
	b := newBareAPI(t)
	clean := saved(t, cleanInput)
	valid := b.moorage("validate -f " + clean).succeeds()
	unchanged := strings.ReplaceAll(b.moorage("apply -n $NS -f "+clean).succeeds(), "created", "unchanged")
	require.Equal(t, 2, strings.Count(unchanged, "unchanged"))

	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(cleanInput, "\n", "\r\n"),
		"BOM":             "\ufeff" + cleanInput,
		"comments":        "# shop\n" + strings.ReplaceAll(cleanInput, "\n", " # note\n"),
		"anchors":         anchored,
		"empty documents": "---\n---\n" + strings.Replace(cleanInput, "---\n", "---\n# gone\n---\n", 1) + "---\n",
		"JSON":            clusterJSON + "\n" + poolJSON,
		"List":            `{"apiVersion": "v1", "kind": "List", "items": [` + clusterJSON + "," + poolJSON + "]}",
	} {
		file := saved(t, text)
		assert.Equal(t, valid, b.moorage("validate -f "+file).succeeds(), name)
		assert.Equal(t, unchanged, b.moorage("apply -n $NS -f "+file).succeeds(), name)
	}
}

func TestMistakesGetTheirFileLineAndNearestName(t *testing.T) {
	b := newBareAPI(t)
	with := func(old, mistake string) string { return strings.Replace(cleanInput, old, mistake, 1) }
	bomb := cleanInput + "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 8))
	}
	for _, tc := range []struct{ text, want string }{
		{with("minReplicas", "minReplcias"), ":14: KubernetesNodes shop-md0: spec.minReplcias: unknown field; did you mean minReplicas?"},
		{with("  minReplicas", "minReplicas"), ":14: KubernetesNodes shop-md0: minReplicas: unknown field; did you mean spec.minReplicas? Check the indentation"},
		{with("  name: shop\n", "  name: shop\n  lables: {}\n"), ":5: Kubernetes shop: metadata.lables: unknown field; did you mean labels?"},
		{cleanInput + "  taints:\n  - key: a\n    efect: NoSchedule\n", ":17: KubernetesNodes shop-md0: spec.taints[0].efect: unknown field; did you mean effect?"},
		{cleanInput + "  talos:\n    registryMirrors:\n      example.com:\n        endpoint: []\n", ":18: KubernetesNodes shop-md0: spec.talos.registryMirrors.example.com.endpoint: unknown field; did you mean endpoints?"},
		{cleanInput + "  resources: {colour: red}\n", ":15: KubernetesNodes shop-md0: spec.resources.colour: unknown field; the fields here are cpu, memory"},
		{with("kind: KubernetesNodes", "kind: KubernetesNode"), `:9: KubernetesNode shop-md0: kind: "KubernetesNode" is not served in apps.cozystack.io/v1alpha1; did you mean KubernetesNodes?`},
		{with("cozystack", "cosystack"), ":1: Kubernetes shop: apiVersion: unknown group apps.cosystack.io; did you mean apps.cozystack.io?"},
		{"apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringdata: {}\n", ":4: Secret a: stringdata: unknown field; did you mean stringData?"},
		{cleanInput + "  cluster: shop\n", `:15: duplicate key "cluster", first on line 13`},
		{with("minReplicas: 2", "minReplicas: two"), ":14: KubernetesNodes shop-md0: spec.minReplicas: must be of type integer"},
		{cleanInput + strings.Repeat("#\n", 3<<20), ": too much input: the limit is 4 MiB"},
		{bomb, ":15: too much input: its values and aliases expand past the limit"},
	} {
		file := saved(t, tc.text)
		for _, command := range []string{"validate", "apply"} {
			assert.Contains(t, b.moorage(command+" -n $NS -f "+file).fails(), file+tc.want, command)
		}
	}
}
