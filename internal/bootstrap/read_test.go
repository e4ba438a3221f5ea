package bootstrap

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	head    = "apiVersion: bootstrap.moorage.dev/v1alpha1\nkind: ManagementCluster\nmetadata: {name: management, namespace: platform}\n"
	testKey = "AQBaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaA=="
	ceph    = `volumes: {ceph: {clusterID: 0a1b2c3d-0000-4000-8000-000000000001, monitors: ["192.0.2.11:6789"], pool: platform, user: moorage, keyFile: ceph.key}}`
	linstor = `volumes: {linstor: {controller: "http://192.0.2.11:3370", storagePool: thin}}`
)

// readText reads a file that has a Ceph keyring beside it.
func readText(t *testing.T, text string) (*Cluster, error) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "ceph.key"), []byte("[client.moorage]\r\n\tkey = "+testKey+"\r\n\tcaps mon = \"profile rbd\"\r\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "in.yaml"), []byte(text), 0o600))
	return Read([]string{filepath.Join(dir, "in.yaml")}, nil, "")
}

func readSpec(t *testing.T, fields string) *Cluster {
	t.Helper()
	c, err := readText(t, head+"spec: {"+fields+"}\n")
	require.NoError(t, err)
	return c
}

func TestTheExamplesAndTheManualsFilesAreValid(t *testing.T) {
	for _, name := range []string{"management.yaml", "simulator.yaml"} {
		_, err := Read([]string{"../../examples/bootstrap/" + name}, nil, "")
		assert.NoError(t, err)
	}
	manual, err := os.ReadFile("../../docs/bootstrap.md")
	require.NoError(t, err)
	blocks := strings.Split(string(manual), "```yaml\n")[1:]
	require.NotEmpty(t, blocks)
	for _, rest := range blocks {
		block, _, _ := strings.Cut(rest, "```")
		if !strings.HasPrefix(block, "apiVersion") {
			block = head + block
		}
		_, err := readText(t, block)
		assert.NoError(t, err, block)
	}
}

func TestAFileFromWindowsReadsTheSame(t *testing.T) {
	text := head + "spec:\n  replicas: 1\n  " + ceph + "\n"
	plain, err := readText(t, text)
	require.NoError(t, err)
	windows, err := readText(t, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))
	require.NoError(t, err)
	assert.Equal(t, plain, windows)
	assert.Equal(t, testKey, windows.Spec.Volumes.Ceph.key)
}

func TestTheNamespaceMayComeFromTheFlag(t *testing.T) {
	text := strings.Replace(head, ", namespace: platform", "", 1)
	c, err := Read([]string{"-"}, strings.NewReader(text), "other")
	require.NoError(t, err)
	assert.Equal(t, "other", c.Metadata.Namespace)
	_, err = Read([]string{"-"}, strings.NewReader(text), "")
	assert.ErrorContains(t, err, "must name the tenant")
	_, err = Read([]string{"-"}, strings.NewReader(head), "other")
	assert.ErrorContains(t, err, "is not other, which --namespace names")
}

func TestABadFileIsRefusedWithTheLineAndTheFix(t *testing.T) {
	for field, want := range map[string]string{
		"replica: 3":                                          "in.yaml:5: ManagementCluster management: spec.replica: unknown field; did you mean replicas?",
		"Replicas: 3":                                         "did you mean replicas?",
		"volumes: {nfs: {}}":                                  "the fields here are: ceph, linstor, local",
		"volumes: {ceph: {pol: a}}":                           "spec.volumes.ceph.pol: unknown field; did you mean pool?",
		"charts: {cilium: {valuez: {}}}":                      "did you mean values?",
		"replicas: 2":                                         "must be 1 or 3",
		"replicas: 0":                                         "must be 1 or 3",
		"replicas: three":                                     "spec.replicas: must be a whole number",
		"volumes: ceph":                                       "spec.volumes: must be a mapping",
		"volumes: {ceph: }":                                   "indent its fields",
		"address: 192.0.2.5/24":                               "without a prefix",
		"kubernetesVersion: 1.34":                             "spec.kubernetesVersion: must be text",
		"kubernetesVersion: v1.34":                            "exact release",
		"kubernetesVersion: v1.30.1":                          "v1.33 or later",
		"podSubnet: 10.96.0.0/12":                             "overlaps the pods'",
		"podSubnet: 10.244.0.1/16":                            "must be an IPv4 subnet",
		"serviceSubnet: fd00::/20":                            "must be an IPv4 subnet",
		"machines: {memoryMiB: 8}":                            "at least 4096",
		"machines: {cores: 99999999999}":                      "must be a whole number",
		"machines: {diskSize: 64}":                            "must be text",
		"machines: {diskSize: 64GB}":                          "such as 64Gi",
		"machines: {diskSize: 1Gi}":                           "at least 10Gi",
		"talosPatches: [{}]":                                  "is empty",
		"talosPatches: [text]":                                "must be a mapping",
		"charts: {piraeus: {}}":                               "no such chart",
		"charts: {moorage: {version: 1.2.3}}":                 "only its values",
		"charts: {cilium: {values: [a]}}":                     "must be a mapping",
		"charts: {cilium: {version: latest}}":                 "exact version",
		strings.Replace(ceph, "}}", "}, local: {}}", 1):       "only one of",
		strings.Replace(ceph, "ceph.key", "absent", 1):        "no such file",
		strings.Replace(ceph, "ceph.key", "in.yaml", 1):       "must hold one key, and has 0",
		strings.Replace(ceph, "moorage", "client.moorage", 1): "without the prefix",
		strings.Replace(ceph, "platform", `"a\nb: c"`, 1):     "must name an RBD pool",
		strings.Replace(linstor, "http://", "", 1):            "the controller's URL",
		"replicas: 1\n---\n" + head:                           "this is a second",
	} {
		_, err := readText(t, head+"spec:\n  "+field+"\n")
		assert.ErrorContains(t, err, want, field)
	}
	_, err := readText(t, "apiVersion: v1\nkind: Secret\n")
	assert.ErrorContains(t, err, "are for `moorage apply`")
	_, err = readText(t, strings.Replace(head, "management", "My Cluster", 1))
	assert.ErrorContains(t, err, "metadata.name: must be")
}

func FuzzRead(f *testing.F) {
	f.Add("replicas: 1, machines: {diskSize: 20Gi}, kubernetesVersion: v1.34.3, charts: {cilium: {values: {a: b}}}")
	f.Add(linstor)
	f.Fuzz(func(t *testing.T, fields string) {
		if strings.Contains(fields, "ceph") {
			t.Skip("it would name a file to read")
		}
		if c, err := Read([]string{"-"}, strings.NewReader(head+"spec: {"+fields+"}"), ""); err == nil {
			assert.Len(t, c.Spec.subnets(), 2)
			assert.Positive(t, (&Plan{Cluster: c}).machine(1).Spec.DiskSize.Value())
		}
	})
}
