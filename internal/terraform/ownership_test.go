package terraform

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"
)

func kindOf(suffix string) *kind {
	return kinds()[slices.IndexFunc(kinds(), func(k *kind) bool { return k.suffix == suffix })]
}

// tree reads the inside of a flow mapping.
func tree(t *testing.T, text string) map[string]any {
	t.Helper()
	var value map[string]any
	require.NoError(t, yaml.Unmarshal([]byte("# YAML\n{"+text+"}"), &value))
	return value
}

func TestMerge(t *testing.T) {
	for _, tc := range []struct{ name, kind, before, after, live, want string }{
		{"an empty object is sent", "vpc", "", "subnets: [{name: a, proxmox: {}}, {name: b}]", "", "subnets: [{name: a, proxmox: {}}, {name: b}]"},
		{"an emptied object stays", "vpc", "subnets: [{name: a, proxmox: {zone: z}}]", "subnets: [{name: a, proxmox: {}}]",
			"subnets: [{name: a, proxmox: {zone: z}}]", "subnets: [{name: a, proxmox: {}}]"},
		{"others' fields, keys and items stay", "vpc", "subnets: [{name: a}, {name: gone}]", "subnets: [{name: new}, {name: a, cidr: c}]",
			"newer: 1, subnets: [{name: theirs}, {name: gone, cidr: x}, {name: a, newer: 2}]", "newer: 1, subnets: [{name: new}, {name: a, cidr: c, newer: 2}, {name: theirs}]"},
		{"a dropped object keeps others' fields", "kubernetes_nodes", "kubelet: {kubeReservedCpu: a}, labels: {a: b}", "",
			"kubelet: {kubeReservedCpu: a, systemReservedCpu: b}, labels: {a: b, c: d}", "kubelet: {systemReservedCpu: b}, labels: {c: d}"},
		{"a dropped object does not stay for its defaults", "site", "limits: {tasksPerHost: 2}", "", "limits: {tasksPerHost: 2, tasksPerSite: 32}", ""},
		{"an item is followed by its name", "tenant", "networks: [{name: a, mtu: 1400}, {name: b}]", "networks: [{name: b}, {name: a}]",
			"networks: [{name: a, mtu: 1400, dhcp: true}, {name: b, newer: 1}]", "networks: [{name: b, newer: 1}, {name: a, dhcp: true}]"},
		{"another name is another item", "tenant", "networks: [{name: a}]", "networks: [{name: b}]", "networks: [{name: a, vlan: 7}]", "networks: [{name: b}]"},
		{"an item without a name is edited in place", "vpc", "routes: [{cidr: a, nextHopIP: b}]", "routes: [{cidr: a, nextHopIP: c}]",
			"routes: [{cidr: a, nextHopIP: b, newer: 1}]", "routes: [{cidr: a, nextHopIP: c, newer: 1}]"},
		{"an item without a name moves up", "vpc", "routes: [{cidr: a, nextHopIP: b}, {cidr: c, nextHopIP: d}]", "routes: [{cidr: c, nextHopIP: d}]",
			"routes: [{cidr: a, nextHopIP: b, newer: 1}, {cidr: c, nextHopIP: d, newer: 2}]", "routes: [{cidr: c, nextHopIP: d, newer: 2}]"},
		{"an empty list is sent", "kubernetes_nodes", "", "kernelModules: [], roles: []", "roles: [a]", "kernelModules: [], roles: []"},
	} {
		assert.Equal(t, tree(t, tc.want), kindOf(tc.kind).spec.merge(tree(t, tc.before), tree(t, tc.after), tree(t, tc.live)), tc.name)
	}
}

func TestRefresh(t *testing.T) {
	for _, tc := range []struct{ name, kind, owned, live, want string }{
		{"only what is owned", "kubernetes_nodes", "minReplicas: 1, roles: [a], labels: {a: b, unset: null}",
			"minReplicas: 5, diskSize: 20Gi, labels: {a: c, theirs: d}", "minReplicas: 5, labels: {a: c, unset: null}"},
		{"a list with keys", "vpc", "subnets: [{name: a, proxmox: {}}, {name: b}, {name: gone}]",
			"subnets: [{name: theirs}, {name: b, cidr: c}, {name: a, proxmox: {zone: z}}]", "subnets: [{name: a, proxmox: {}}, {name: b}]"},
		{"a list without keys", "tenant", "networks: [{name: a}]", "networks: [{name: b, vlan: 2}, {name: a, vlan: 3}]", "networks: [{name: b, vlan: 2}, {name: a}]"},
	} {
		assert.Equal(t, tree(t, tc.want), kindOf(tc.kind).spec.refresh(tree(t, tc.owned), tree(t, tc.live)), tc.name)
	}
}

func TestImportLeavesOutDefaultsThatNobodyWrote(t *testing.T) {
	live := tree(t, "region: r, newer: 1, limits: {tasksPerSite: 32, tasksPerHost: 8, tasksPerStorage: 1}, templates: {pool: moorage-templates, vmids: {first: 9900, last: 9999}}")
	applied := tree(t, `"f:limits": {"f:tasksPerHost": {}}`)
	assert.Equal(t, tree(t, "region: r, limits: {tasksPerHost: 8, tasksPerStorage: 1}"), kindOf("site").spec.written(live, applied))
}

// draw makes any value that a configuration can hold, valid or not.
func draw(t *rapid.T, f *field) any {
	switch f.shape {
	case wholeShape:
		return rapid.Int64Range(0, 3).Draw(t, f.name)
	case decimalShape:
		return 0.5
	case boolShape:
		return rapid.Bool().Draw(t, f.name)
	case amountShape:
		return rapid.SampledFrom([]any{int64(2), "007", "8Gi"}).Draw(t, f.name)
	case jsonShape:
		return rapid.SampledFrom([]jsonText{"{}", `{ "b": 1.5, "a": [1, "<"] }`}).Draw(t, f.name)
	case listShape:
		return append([]any{}, rapid.SliceOfN(rapid.Custom(func(t *rapid.T) any { rapid.Bool().Draw(t, "item"); return draw(t, f.item) }), 0, 2).Draw(t, f.name)...)
	case mapShape:
		return map[string]any{rapid.SampledFrom([]string{"a", "b.c"}).Draw(t, f.name): draw(t, f.item)}
	case objectShape:
		object := map[string]any{}
		for _, child := range f.fields {
			if child.required || rapid.Bool().Draw(t, child.name) {
				object[child.name] = draw(t, child)
			}
		}
		return object
	}
	return rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, f.name)
}

func TestAnyChangeEndsAsAFreshCreateWouldAndPlansNothingMore(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		spec := kinds()[rapid.IntRange(0, len(kinds())-1).Draw(r, "kind")].spec
		before, after := draw(r, spec), draw(r, spec)
		live := parseJSON(compactJSON(spec.merge(before, after, spec.merge(nil, before, nil))))
		require.Equal(r, spec.merge(nil, after, nil), live)
		state := spec.toTerraform(spec.attributeType().TerraformType(t.Context()), spec.refresh(after, live))
		require.Equal(r, after, spec.fromTerraform(state))
	})
}
