package plane_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/plane/planetest"
)

func TestTemplatesAreImmutable(t *testing.T) {
	t.Parallel()
	env := planetest.Shared(t)
	meta := metav1.ObjectMeta{Namespace: env.Namespace(t), Name: "workers"}
	const (
		edit = `"spec":{"template":{"spec":{"dnsServers":["192.0.2.53"]}}}`
		mark = `"metadata":{"annotations":{"` + clusterv1.TopologyDryRunAnnotation + `":""}}`
	)
	for kind, template := range map[string]client.Object{
		"ProxmoxMachineTemplate": &v1alpha1.ProxmoxMachineTemplate{ObjectMeta: meta},
		"ProxmoxClusterTemplate": &v1alpha1.ProxmoxClusterTemplate{ObjectMeta: meta},
	} {
		require.NoError(t, env.Client.Create(t.Context(), template))
		patch := func(fields string, options ...client.PatchOption) error {
			return env.Client.Patch(t.Context(), template, client.RawPatch(types.MergePatchType, []byte("{"+fields+"}")), options...)
		}
		refusal := "the spec of " + kind + " workers cannot change; create a template with a new name"

		assert.ErrorContains(t, patch(edit), refusal)
		assert.ErrorContains(t, patch(edit, client.DryRunAll), refusal, "a user's dry run tells the truth")
		assert.ErrorContains(t, patch(mark+","+edit), refusal, "the mark alone is not enough")
		assert.NoError(t, patch(mark+","+edit, client.DryRunAll))
		assert.NoError(t, patch(`"metadata":{"labels":{"team":"a"}}`))
	}
}
