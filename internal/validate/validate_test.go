package validate_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/document"
	"moorage.dev/moorage/internal/validate"
)

const (
	ours       = "apiVersion: moorage.dev/v1alpha1\n"
	apps       = "apiVersion: apps.cozystack.io/v1alpha1\n"
	clusterAPI = "apiVersion: cluster.x-k8s.io/v1beta2\n"
	named      = "metadata: {name: a}\n"
	tenant     = ours + "kind: ProxmoxTenant\n" + named + "spec:\n  site: lab\n  vmids: {first: 100, last: 200}\n  storages: [fast]\n" +
		"  networks: [{name: lan, bridge: vmbr0, addresses: [192.0.2.0/28], prefix: 24}]\n"
	machine = ours + "kind: ProxmoxMachine\n"
	secret  = "apiVersion: v1\nkind: Secret\n" + named
)

// A testCase wants a pattern for all errors, one to a line.
type testCase struct{ name, text, want string }

// cases are also put to a real API server.
var cases = append([]testCase{
	{"valid", tenant, ""},
	{"namespace on a cluster-scoped kind", strings.Replace(tenant, "name: a}", "name: a, namespace: b}", 1), ""},
	{"defaults fill required fields", machine + named, ""},
	{"null is unset", machine + named + "spec: {cores: null, image: null}\n", ""},
	{"exported", machine + "metadata: {name: a, uid: x, resourceVersion: '7', managedFields: [{manager: m}]}\nstatus: {zone: z}\n", ""},
	{"unknown fields", machine + "metadata: {name: a, lables: {}}\nspec: {core: 1, nics: [{vlan: 1}]}\n",
		`metadata.lables: unknown field.*\nspec.core: unknown field.*\nspec.nics\[0\].vlan: unknown field.*`},
	{"every error", machine + named + "spec: {cores: 0, cpuType: 'a,b', dnsServers: [x]}\n",
		`spec.cores: 0: should be greater than or equal to 1\nspec.cpuType: "a,b": should match.*\nspec.dnsServers\[0\]: "x": must be an IP address.*`},
	{"wrong type", machine + named + "spec: {cores: two}\n", `spec.cores: must be of type integer, not string\nsome validation rules were not checked.*`},
	{"a number for text", machine + named + "spec: {providerID: 1.5}\n", `spec.providerID: must be of type string, not number; put the value in quotes\nsome validation rules were not checked.*`},
	{"required", strings.Replace(tenant, "  site: lab\n", "", 1), `spec.site: Required value\n.*`},
	{"list set", tenant + "  hosts: [a, a]\n", `spec.hosts\[1\]: Duplicate value: "a"`},
	{"rule across fields", strings.Replace(tenant, "first: 100", "first: 300", 1), `spec.vmids: first must not be above last`},
	{"rule on the name", strings.Replace(tenant, "name: a}", "name: kube-x}", 1), `a system namespace cannot be a tenant.*`},
	{"no name", machine, `metadata.name: Required value: give the object a name\n.*`},
	{"bad name", machine + "metadata: {name: A_}\n", `metadata.name: "A_": a lowercase RFC 1123.*`},
	{"bad label", machine + "metadata: {name: a, labels: {a: 'b c'}}\n", `metadata.labels: "b c": a valid label.*`},
	{"unquoted label", machine + "metadata: {name: a, labels: {a: true}}\n", `metadata.labels: must be text, not a bool; put the value in quotes`},
	{"unknown kind", ours + "kind: Harbour\n" + named, `kind: "Harbour" is not served in moorage.dev/v1alpha1; that group has AddressPool, .*`},
	{"unknown version", "apiVersion: moorage.dev/v1\nkind: ProxmoxSite\n" + named, `apiVersion: .*; use moorage.dev/v1alpha1`},
	{"wrong group", ours + "kind: Kubernetes\n" + named, `apiVersion: .*; use apps.cozystack.io/v1alpha1`},
	{"unknown core kind", "apiVersion: v1\nkind: Secert\n" + named, `kind: "Secert" is not served in v1`},
	{"smallest cluster", apps + "kind: Kubernetes\n" + named, ""},
	{"Cluster API", clusterAPI + "kind: Cluster\n" + named + "spec: {paused: true}\n", ""},
	{"Cluster API field", clusterAPI + "kind: Cluster\n" + named + "spec: {paused: true, pause: true}\n", `spec.pause: unknown field.*`},
	{"Secret", secret + "stringData: {token_id: x}\n", ""},
	{"Secret field", secret + "stringdata: {a: b}\n", `stringdata: unknown field.*`},
	{"Secret key", secret + "stringData: {'a b': c}\n", `stringData\[a b\]: "a b": a valid config key.*`},
	{"Secret number", secret + "stringData: {a: 31337}\n", `stringData: must be text, not a number; put the value in quotes`},
	{"Secret not base64", secret + "data: {a: hunter2!}\n", `data: a value is not base64; in a Secret, plain text goes under stringData`},
	{"Namespace name", "apiVersion: v1\nkind: Namespace\nmetadata: {name: a.b}\n", `metadata.name: "a.b": must not contain dots`},
}, append(networkCases, instanceCases...)...)

func check(t *testing.T, text, namespace string) []validate.Result {
	t.Helper()
	documents, err := document.Parse("f", strings.NewReader(text))
	require.NoError(t, err)
	results, err := validate.Check(t.Context(), documents, namespace)
	require.NoError(t, err)
	return results
}

func errorText(result validate.Result) string {
	lines := make([]string, len(result.Errors))
	for i, problem := range result.Errors {
		lines[i] = problem.String()
	}
	return strings.Join(lines, "\n")
}

func TestCheck(t *testing.T) {
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) {
			result := check(t, tc.text, "")[0]
			assert.Regexp(t, "^"+tc.want+"$", errorText(result))
			assert.False(t, result.Unchecked)
		})
	}
}

func TestOtherKindsAreNotChecked(t *testing.T) {
	result := check(t, "apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1\nkind: ProxmoxMachine\n"+named+"spec: {x: 1}\n", "")[0]
	assert.True(t, result.Unchecked)
	assert.Empty(t, result.Errors)
}

func TestTheAlternateGroupHasTheSameRules(t *testing.T) {
	result := check(t, strings.Replace(subnet("proxmox: {}"), "apps.cozystack.io", "apps.moorage.dev", 1), "")[0]
	assert.Contains(t, errorText(result), "cidr: is required")
	assert.Equal(t, "apps.moorage.dev/v1alpha1", result.Document.Object.GetAPIVersion())
}

func TestNamespaces(t *testing.T) {
	in := func(namespace string) string {
		return fmt.Sprintf("%smetadata: {name: a, namespace: %q}\n---\n", machine, namespace)
	}
	results := check(t, in("")+in("other")+in("acme"), "acme")
	assert.Empty(t, results[0].Errors)
	assert.Equal(t, `metadata.namespace: "other" differs from --namespace acme; drop one of them`, errorText(results[1]))
	assert.Equal(t, "metadata.name: this object is also at f:1; keep one of them", errorText(results[2]))
	assert.Empty(t, results[0].Document.Object.GetNamespace(), "the document must stay as it was written")
}

func TestRefusedSamplesNameTheirField(t *testing.T) {
	for file, want := range map[string]string{
		"cluster-network-and-ipv4config.yaml": `^spec\.proxmox.*ipv4Config`,
		"nodes-subnet-and-vlan.yaml":          `^spec\.proxmox\.network.*vlan`,
		"vpc-allowsubnets-on-proxmox.yaml":    `^spec\.subnets\[0\]\.allowSubnets: works only on overlay subnets`,
	} {
		documents, err := document.Read([]string{filepath.Join(samples, "refused", file)}, nil)
		require.NoError(t, err)
		results, err := validate.Check(t.Context(), documents, "")
		require.NoError(t, err)
		assert.Regexp(t, want, errorText(results[0]))
	}
}
