package provider

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/internal/testkit"
)

// kubeOVNKinds installs kinds that take any field. If KUBE_OVN_SOURCE names a checkout of Kube-OVN, its own CRDs stand
// in their place, and the API server checks every field against them.
func (s *scene) kubeOVNKinds() {
	kinds := map[string]*apiextensionsv1.CustomResourceDefinition{}
	for name, kind := range map[string]string{
		"vpcs.kubeovn.io": "Vpc", "vlans.kubeovn.io": "Vlan", "subnets.kubeovn.io": "Subnet", "network-attachment-definitions.k8s.cni.cncf.io": "NetworkAttachmentDefinition",
	} {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		crd.Name, crd.Spec.Names.Kind, crd.Spec.Scope = name, kind, apiextensionsv1.ClusterScoped
		if crd.Spec.Names.Plural, crd.Spec.Group, _ = strings.Cut(name, "."); crd.Spec.Group != "kubeovn.io" {
			crd.Spec.Scope = apiextensionsv1.NamespaceScoped
		}
		crd.Spec.Versions = []apiextensionsv1.CustomResourceDefinitionVersion{{
			Name: "v1", Served: true, Storage: true,
			Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
			Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
		}}
		kinds[name] = crd
	}
	if source := os.Getenv("KUBE_OVN_SOURCE"); source != "" {
		text, err := os.ReadFile(filepath.Join(source, "charts/kube-ovn-v2/crds/kube-ovn-crd.yaml"))
		require.NoError(s.T, err)
		for decoder := utilyaml.NewYAMLToJSONDecoder(strings.NewReader(string(text))); ; {
			crd := &apiextensionsv1.CustomResourceDefinition{}
			if err = decoder.Decode(crd); errors.Is(err, io.EOF) {
				break
			}
			require.NoError(s.T, err)
			if kinds[crd.Name] != nil {
				s.T.Log("checking against Kube-OVN's own", crd.Name)
				kinds[crd.Name] = crd
			}
		}
	}
	for _, crd := range kinds {
		s.Create(crd)
	}
	for _, crd := range kinds {
		list := &unstructured.UnstructuredList{}
		list.SetAPIVersion(crd.Spec.Group + "/v1")
		list.SetKind(crd.Spec.Names.Kind)
		testkit.Eventually(s.T, func() error { return s.Env.Client.List(s.T.Context(), list) })
	}
}

func kubeOVN(kind, name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "kubeovn.io/v1", "kind": kind, "metadata": map[string]any{"name": name}}}
}

func (s *scene) hasSpec(obj *unstructured.Unstructured, want string) {
	s.T.Helper()
	require.NoError(s.T, s.Read(obj))
	got, err := yaml.Marshal(obj.Object["spec"])
	require.NoError(s.T, err)
	assert.YAMLEq(s.T, want, string(got))
}

// judge plays Kube-OVN's controller.
func (s *scene) judge(subnet *unstructured.Unstructured, validated string) {
	patch := `{"status": {"conditions": [{"type": "Validated", "status": "` + validated + `", "message": "cidr conflicts"}]}}`
	require.NoError(s.T, s.Env.Client.Status().Patch(s.T.Context(), subnet, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func withKubeOVN(s *scene) {
	s.kubeOVNKinds()
	foreign := kubeOVN("Vlan", "transit")
	foreign.Object["spec"] = map[string]any{"id": int64(200), "provider": "trunk"}
	s.Create(foreign)
	zone, vpc := s.Zone("200-209"), s.VPC("prod", "vms")
	zone.Spec.ProviderNetwork, zone.Spec.MTU = "trunk", 1400
	vpc.Spec.Subnets = append(vpc.Spec.Subnets, appsv1.Subnet{Name: "pods", CIDR: "10.1.0.0/24", AllowSubnets: []string{"10.2.0.0/24"}})
	vpc.Spec.Routes = []appsv1.Route{{CIDR: "10.9.0.0/16", NextHopIP: "10.1.0.9"}}
	s.upWith(s.Site(), s.Tenant(shared), zone)
	s.Create(vpc)
	s.Shows(vpc, "WaitingForKubeOVN")
	assert.True(s.T, meta.IsStatusConditionTrue(vpc.Status.Conditions, appsv1.HonouredCondition))

	vms, pods := kubeOVN("Subnet", vpc.Status.Subnets[0].KubeOVNSubnet), kubeOVN("Subnet", vpc.Status.Subnets[1].KubeOVNSubnet)
	require.NoError(s.T, s.Read(vms))
	id, _, _ := unstructured.NestedString(vms.Object, "spec", "vpc")
	common := func(subnet client.Object) string {
		return "{vpc: " + id + ", protocol: IPv4, enableLb: false, provider: " + subnet.GetName() + "." + s.Name + ".ovn, "
	}
	vlan, router := kubeOVN("Vlan", vms.GetName()), kubeOVN("Vpc", id)
	s.hasSpec(router, "{namespaces: ["+s.Name+"], staticRoutes: [{cidr: 10.9.0.0/16, nextHopIP: 10.1.0.9, policy: policyDst}]}")
	s.hasSpec(vlan, "{id: 201, provider: trunk}")
	s.hasSpec(pods, common(pods)+"cidrBlock: 10.1.0.0/24, private: true, allowSubnets: [10.2.0.0/24]}")
	s.hasSpec(vms, common(vms)+"cidrBlock: 10.0.0.0/24, private: false, vlan: "+vlan.GetName()+
		", gateway: 10.0.0.1, disableGatewayCheck: true, excludeIps: [10.0.0.1, 10.0.0.64..10.0.0.191], mtu: 1400}")

	s.judge(pods, "True")
	s.judge(vms, "False")
	s.Shows(vpc, "RefusedByKubeOVN", "cidr conflicts")
	s.judge(vms, "True")
	s.AwaitReady(vpc)

	s.T.Log("The VLAN is kept while Kube-OVN holds the subnet for a pod.")
	s.Edit(vms, func() { vms.SetFinalizers([]string{"kubeovn.io/kube-ovn-controller"}) })
	s.Delete(vpc)
	held := s.Network("prod", "vms")
	s.Shows(held, "Deleting", "Kube-OVN")
	assert.Equal(s.T, []string{"100", "201"}, s.vlansOf(s.Name))
	require.NoError(s.T, s.Read(vlan))
	s.Edit(vms, func() { vms.SetFinalizers(nil) })
	s.AwaitGone(vpc)
	for _, obj := range []*unstructured.Unstructured{vms, pods, vlan, router} {
		assert.ErrorContains(s.T, s.Read(obj), "not found")
	}
	assert.NoError(s.T, s.Read(foreign))
}
