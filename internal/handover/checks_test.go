package handover

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"moorage.dev/moorage/api/v1alpha1"
)

func TestWhatWouldNotSurviveClusterctlIsRefused(t *testing.T) {
	kinds := runtime.NewScheme()
	require.NoError(t, v1alpha1.AddToScheme(kinds))
	require.NoError(t, clusterv1.AddToScheme(kinds))
	for refusal, object := range map[string]client.Object{
		"Kamaji would erase":     &clusterv1.Cluster{Spec: clusterv1.ClusterSpec{ControlPlaneRef: clusterv1.ContractVersionedObjectReference{Kind: "KamajiControlPlane"}}},
		"Kubernetes object made": &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{Kind: "Kubernetes"}}}},
		"turn egress off":        &v1alpha1.ProxmoxMachine{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1alpha1.GatewayLabel: "prod"}}},
		"their kept disks":       &v1alpha1.ProxmoxMachine{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1alpha1.InstanceLabel: "db"}}},
	} {
		object.SetNamespace("acme")
		object.SetName("shop")
		from := fake.NewClientBuilder().WithScheme(kinds).WithObjects(object).Build()
		err := (&estate{namespaces: []string{"acme"}}).checkMovable(t.Context(), from)
		assert.ErrorContains(t, err, refusal)
		assert.ErrorContains(t, err, "acme/shop")
		assert.NoError(t, (&estate{namespaces: []string{"other"}}).checkMovable(t.Context(), from), "another site's tenant is no obstacle")
	}
}
