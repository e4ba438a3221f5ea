package access

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func TestOnlyTheTenantsOwnKubeconfigsAreNamed(t *testing.T) {
	cluster := func(name, ownerVersion string) clusterv1.Cluster {
		owners := []metav1.OwnerReference{{APIVersion: ownerVersion, Kind: "Kubernetes"}}
		return clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: owners}}
	}
	const ours, theirs = "apps.cozystack.io/v1alpha1", "example.com/v1"
	assert.Equal(t,
		[]string{"kubernetes-a-admin-kubeconfig"},
		kubeconfigs([]clusterv1.Cluster{
			cluster("kubernetes-b", ours), cluster("kubernetes-a", ours), cluster("kubernetes-c", theirs), cluster("kubernetes-b-admin", theirs),
		}))
}
