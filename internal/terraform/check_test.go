package terraform

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// configOf makes a configuration in which each "?" is unknown.
func configOf(t *testing.T, k *kind, name, spec string) tftypes.Value {
	t.Helper()
	all := &field{shape: objectShape, fields: append(k.address(), k.spec.fields...)}
	content := tree(t, spec)
	content["metadata.name"], content["metadata.namespace"] = name, "acme"
	config, err := tftypes.Transform(all.toTerraform(all.attributeType().TerraformType(t.Context()), content), func(_ *tftypes.AttributePath, v tftypes.Value) (tftypes.Value, error) {
		if v.Equal(tftypes.NewValue(tftypes.String, "?")) {
			return tftypes.NewValue(tftypes.String, tftypes.UnknownValue), nil
		}
		return v, nil
	})
	require.NoError(t, err)
	return config
}

func TestRulesAreCheckedAsFarAsValuesAreKnown(t *testing.T) {
	const allowed = `subnets\[0\].allow_subnets: works only on overlay subnets.*`
	for _, tc := range []struct{ kind, name, spec, want string }{
		{"vpc", "a", "subnets: [{name: a, cidr: 10.0.0.0/24, allowSubnets: [10.1.0.0/24]}]", ""},
		{"vpc", "a", "subnets: [{name: a, cidr: 10.0.0.0/24, allowSubnets: [10.1.0.0/24], proxmox: {}}]", allowed},
		{"vpc", "?", "subnets: [{name: '?', cidr: '?', allowSubnets: [10.1.0.0/24], proxmox: {zone: '?'}}]", allowed},
		{"vpc", "a", "subnets: [{name: '?', cidr: '?', proxmox: {}}, {name: '?', allowSubnets: ['?']}], routes: [{cidr: '?', nextHopIP: 10.0.0.9}]", ""},
		{"kubernetes_nodes", "a-b", "cluster: a, osImage: {builtin: {}, factory: {version: '?'}}", "os_image: set builtin or factory, not both"},
		{"kubernetes_nodes", "a-b", "cluster: '?', proxmox: {network: {vpc: v, subnet: s, vlan: 7}}", "proxmox.network.vlan: must not be set beside.*"},
		{"kubernetes_nodes", "?", "cluster: a, proxmox: {network: {vpc: '?', subnet: s}}, resources: {cpu: '?', memory: 8Gi}", ""},
		{"kubernetes_nodes", "a-b", "cluster: a, taints: [{key: '?', effect: '?'}, {key: '?', effect: '?'}], labels: {a: '?'}", ""},
		{"kubernetes_nodes", "b-b", "cluster: a", "cluster: metadata.name must be the cluster's name.*"},
		{"kubernetes_nodes", "a-b", "cluster: '?', minReplicas: -1", "min_replicas: -1: should be greater than or equal to 0"},
		{"image", "a", "site: s, url: '?', storage: shared", ""},
		{"image", "a", "site: '?', url: 'https://example.com/a', storage: shared, templateTags: [a]", "set exactly one of url and templateTags"},
		{"tenant", "a", "site: s, vmids: {first: 100, last: 200}, storages: ['?'], networks: [{name: '?', bridge: '?', addresses: ['?'], prefix: 24}, {name: '?', bridge: b, addresses: ['?'], prefix: 24}]", ""},
	} {
		var details []string
		k := kindOf(tc.kind)
		for _, d := range k.check(t.Context(), configOf(t, k, tc.name, tc.spec)).Errors() {
			details = append(details, d.Detail())
		}
		assert.Regexp(t, "^"+tc.want+"$", strings.Join(details, "\n"), tc.spec)
	}
}

func TestAFieldWithoutEffectIsAWarning(t *testing.T) {
	k := kindOf("kubernetes")
	diagnostics := k.check(t.Context(), configOf(t, k, "shop", "proxmox: {insecure: true}"))
	require.Len(t, diagnostics, 1)
	assert.Contains(t, diagnostics.Warnings()[0].Detail(), "spec.proxmox.insecure not honoured")
}
