package terraform

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// shop is the resource acme/shop with these text attributes.
func shop(t *testing.T, k *kind, given map[string]any) tftypes.Value {
	all, texts := attributes{}, map[string]any{nameAttribute: "shop", namespaceAttribute: "acme"}
	maps.Copy(texts, given)
	object := k.resourceSchema().Type().TerraformType(t.Context()).(tftypes.Object)
	for name, of := range object.AttributeTypes {
		all[name] = tftypes.NewValue(of, texts[name])
	}
	return tftypes.NewValue(object, all)
}

func TestOnlyAKnownChangeReplaces(t *testing.T) {
	k := kindOf("kubernetes")
	state := shop(t, k, map[string]any{"version": "v1.34"})
	plan := func(given map[string]any) (resp resource.ModifyPlanResponse) {
		config := shop(t, k, given)
		request := resource.ModifyPlanRequest{Config: tfsdk.Config{Raw: config}, Plan: tfsdk.Plan{Raw: config}, State: tfsdk.State{Raw: state}}
		(&managed{kind: k}).ModifyPlan(t.Context(), request, &resp)
		return resp
	}
	assert.Equal(t, "[namespace]", plan(map[string]any{namespaceAttribute: "other"}).RequiresReplace.String())
	assert.Empty(t, plan(map[string]any{"version": "v1.35"}).RequiresReplace)
	assert.True(t, state.Equal(plan(nil).Plan.Raw), "a version that is left out stays")

	unknown := plan(map[string]any{namespaceAttribute: tftypes.UnknownValue})
	assert.Empty(t, unknown.RequiresReplace)
	assert.Equal(t, 1, unknown.Diagnostics.WarningsCount())
}

func TestTheAttributesThatReplaceAreTheDocumentedOnes(t *testing.T) {
	var replacing []string
	for _, k := range kinds() {
		for _, f := range k.spec.fields {
			if f.immutable {
				replacing = append(replacing, k.suffix+"."+f.attribute)
			}
		}
	}
	assert.ElementsMatch(t, strings.Fields("kubernetes_nodes.cluster tenant.site image.site network_zone.site network_zone.bridge instance.image instance.runtime"), replacing)
}

// withoutSecrets serves the cluster acme/shop, and answers a read of its kubeconfig with a code.
func withoutSecrets(t *testing.T, code int) *managed {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if strings.Contains(r.URL.Path, "/secrets/") {
			w.WriteHeader(code)
			return
		}
		_, _ = fmt.Fprint(w, `{"apiVersion": "apps.cozystack.io/v1alpha1", "kind": "Kubernetes", "metadata": {"name": "shop", "uid": "1"}, "spec": {}}`)
	}))
	t.Cleanup(server.Close)
	client, err := dynamic.NewForConfig(&rest.Config{Host: server.URL})
	require.NoError(t, err)
	return &managed{kind: kindOf("kubernetes"), api: &api{client: client, appsGroup: "apps.cozystack.io"}}
}

func TestAKubeconfigThatMayNotBeReadIsNotGone(t *testing.T) {
	m := withoutSecrets(t, http.StatusForbidden)
	for uid, want := range map[string]string{"1": "old", "of an earlier cluster": ""} {
		var resp resource.ReadResponse
		state := shop(t, m.kind, map[string]any{uidAttribute: uid, kubeconfigAttribute: "old"})
		m.Read(t.Context(), resource.ReadRequest{State: tfsdk.State{Raw: state}}, &resp)
		require.False(t, resp.Diagnostics.HasError(), resp.Diagnostics)
		assert.Equal(t, want, as[string](as[attributes](resp.State.Raw)[kubeconfigAttribute]))
	}
}

func TestAFailedReadOfTheKubeconfigTaintsNoCluster(t *testing.T) {
	m := withoutSecrets(t, http.StatusInternalServerError)
	h, object, err := m.api.find(t.Context(), m.kind, ref{"acme", "shop"})
	require.NoError(t, err)
	var resp resource.CreateResponse
	state := h.settle(t.Context(), shop(t, m.kind, map[string]any{kubeconfigAttribute: tftypes.UnknownValue}), object, &resp.Diagnostics)
	assert.True(t, state.IsFullyKnown())
	assert.False(t, resp.Diagnostics.HasError())
	assert.Equal(t, 1, resp.Diagnostics.WarningsCount())
}

func TestANumberInJSONIsNoDriftForItsSpelling(t *testing.T) {
	written := jsonText(`{"ratio": 1.0}`)
	assert.Equal(t, written, (&field{shape: jsonShape}).refresh(written, parseJSON(`{"ratio": 1}`)))
}
