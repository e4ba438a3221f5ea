package apps

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/document"
	"moorage.dev/moorage/internal/validate"
)

const vpcKind = "VirtualPrivateCloud"

func TestVPCPoliciesFollowTheTable(t *testing.T) {
	golden(t, "../manifests/policies/vpc-fields.yaml", strings.Replace(policy("virtualprivateclouds", vpcGaps), "/unhonoured.go", "/vpc_unhonoured.go", 1))
}

func vpcLeaves(prefix string, schema apiextensionsv1.JSONSchemaProps) (leaves []string) {
	if schema.Items != nil {
		return vpcLeaves(prefix, *schema.Items.Schema)
	}
	for name, field := range schema.Properties {
		leaves = append(leaves, vpcLeaves(prefix+"."+name, field)...)
	}
	if leaves == nil {
		return []string{prefix}
	}
	return leaves
}

// vpcFrom also returns the warnings of admission.
func vpcFrom(t *testing.T, spec string) (*appsv1.VirtualPrivateCloud, []string) {
	text := "{apiVersion: apps.cozystack.io/v1alpha1, kind: VirtualPrivateCloud, metadata: {name: v, namespace: a}, spec: {" + spec + "}}"
	documents, err := document.Parse("vpc", strings.NewReader("---\n"+text))
	require.NoError(t, err)
	results, err := validate.Check(t.Context(), documents, "")
	require.NoError(t, err)
	require.Empty(t, results[0].Errors)
	vpc := &appsv1.VirtualPrivateCloud{}
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), vpc))
	return vpc, results[0].Warnings
}

// vpcEffect is all that Moorage makes of a VPC's spec, where Kube-OVN is installed.
func vpcEffect(vpc *appsv1.VirtualPrivateCloud) []any {
	s := &vpcState{vpc: vpc, kubeOVN: true}
	effect := []any{s.inKubeOVN(), s.egressProblem(), vpc.Spec.Egress.Gateways()}
	for _, subnet := range vpc.Spec.Subnets {
		if subnet.Proxmox != nil {
			n := &v1alpha1.ProxmoxNetwork{Spec: v1alpha1.ProxmoxNetworkSpec{Zone: "z", Subnet: subnet.Name}}
			n.Spec.Addressing = addressing(subnet)
			effect = append(effect, n.Spec, s.wants(n))
		}
	}
	return effect
}

func TestEveryVPCFieldIsHonouredOrNamed(t *testing.T) {
	const base = `subnets: [{name: vms, cidr: 10.0.0.0/24, proxmox: {zone: z, vmRange: 10.0.0.5-10.0.0.9}}, {name: pods, cidr: 10.1.0.0/24, allowSubnets: [10.2.0.0/24]}],
		routes: [{cidr: 10.3.0.0/24, nextHopIP: 10.1.0.7}], egress: {enabled: true, replicas: 2}`
	const peered = "peers: [{vpcName: b, tenantNamespace: c}], routes:"
	changes := map[string][2]string{
		"spec.subnets.name": {"pods", "other"}, "spec.subnets.cidr": {"10.0.0.0/24", "10.0.0.0/25"}, "spec.subnets.allowSubnets": {"10.2.", "10.9."},
		"spec.subnets.proxmox.zone": {"zone: z", "zone: other"}, "spec.subnets.proxmox.vmRange": {"10.0.0.9", "10.0.0.8"},
		"spec.routes.cidr": {"10.3.", "10.9."}, "spec.routes.nextHopIP": {"10.1.0.7", "10.1.0.8"},
		"spec.egress.enabled": {"true", "false"}, "spec.egress.replicas": {"replicas: 2", "replicas: 3"},
		"spec.egress.internalCidr": {"replicas:", "internalCidr: 10.4.0.0/24, replicas:"},
		"spec.peers.vpcName":       {"routes:", peered}, "spec.peers.tenantNamespace": {"routes:", peered},
	}
	require.ElementsMatch(t, vpcLeaves("spec", schemaOf(vpcKind).Properties["spec"]), slices.Collect(maps.Keys(changes)), "each field needs a change here")

	before, _ := vpcFrom(t, base)
	require.Empty(t, unhonoured(before, vpcGaps))
	for field, change := range changes {
		after, warnings := vpcFrom(t, strings.Replace(base, change[0], change[1], 1))
		named := unhonoured(after, vpcGaps)
		if len(named) == 0 {
			assert.NotEqual(t, vpcEffect(before), vpcEffect(after), "%s is neither honoured nor named", field)
			continue
		}
		assert.Contains(t, field, strings.Fields(named[0])[0])
		assert.Subset(t, warnings, named, field)
	}
}

func TestWhatNeedsKubeOVNOrEgressIsNamed(t *testing.T) {
	const spec = `subnets: [{name: vms, cidr: 10.0.0.0/24, proxmox: {}}, {name: pods, cidr: 10.1.0.0/24}],
		routes: [{cidr: 10.8.0.0/24, nextHopIP: 10.0.0.7}, {cidr: 10.9.0.0/24, nextHopIP: 10.1.0.7}]`
	for egress, routes := range map[string]string{"": "10.8.0.0/24, 10.9.0.0/24", ", egress: {enabled: true}": "10.9.0.0/24"} {
		vpc, warnings := vpcFrom(t, spec+egress)
		named := (&vpcState{vpc: vpc}).unserved()
		require.Len(t, named, 2)
		assert.Contains(t, named[0], "spec.subnets pods not")
		assert.Contains(t, named[1], "spec.routes to "+routes+" not")
		assert.Equal(t, strings.Join(named, ";"), strings.ReplaceAll(strings.Join(warnings, ";"), "may not be", "not"))
		assert.Equal(t, egress != "", (&vpcState{vpc: vpc, kubeOVN: true}).unserved() == nil)
	}
}

func TestGuestsGetTheMiddleHalf(t *testing.T) {
	for cidr, want := range map[string][2]string{
		"10.0.0.0/24": {"10.0.0.1", "10.0.0.64-10.0.0.191"}, "10.0.0.16/28": {"10.0.0.17", "10.0.0.20-10.0.0.27"}, "10.0.0.0/8": {"10.0.0.1", "10.64.0.0-10.191.255.255"},
	} {
		got := addressing(appsv1.Subnet{CIDR: cidr, Proxmox: &appsv1.SubnetProxmox{}})
		assert.Equal(t, want, [2]string{got.Gateway, got.Addresses[0]})
	}
}

func TestSubnetsAttach(t *testing.T) {
	networks := []v1alpha1.TenantNetwork{{Name: "v.a", VLAN: 200}, {Name: "office", VLAN: 42}}
	onSubnet := clusterOf(t, `proxmox: {network: {vpc: v, subnet: a}}`)
	attached, err := attach(networks, onSubnet, poolOf(t, `proxmox: {additionalNetworks: [{name: net10, vpc: v, subnet: c}, {name: net2, vpc: v, subnet: b, mtu: 1400}]}`).Spec.Proxmox)
	require.NoError(t, err)
	assert.Equal(t, "v.a", attached.network.Name)
	assert.Equal(t, []v1alpha1.NIC{{Network: "v.b", MTU: 1400}, {Network: "v.c"}}, attached.further)

	for cluster, pool := range map[*appsv1.Kubernetes]string{onSubnet: `proxmox: {network: {name: office}}`, clusterOf(t, ``): ``} {
		attached, err = attach(networks, cluster, poolOf(t, pool).Spec.Proxmox)
		require.NoError(t, err)
		assert.Equal(t, "office", attached.network.Name)
	}
	for _, byTheBackDoor := range []string{`name: v.a`, `vlan: 200`} {
		_, err = attach(networks, clusterOf(t, ``), poolOf(t, `proxmox: {network: {`+byTheBackDoor+`}}`).Spec.Proxmox)
		assert.ErrorContains(t, err, "is not granted")
	}
}
