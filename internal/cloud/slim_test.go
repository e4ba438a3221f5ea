package cloud

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestANodeIsCachedWithoutItsBulk(t *testing.T) {
	wanted := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a", Annotations: map[string]string{providedIPAnnotation: "198.51.100.1"}}}
	wanted.Status.VolumesInUse = []corev1.UniqueVolumeName{"v"}
	node := wanted.DeepCopy()
	node.ManagedFields, node.Status.Images = []metav1.ManagedFieldsEntry{{Manager: "kubelet"}}, []corev1.ContainerImage{{Names: []string{"i"}}}
	cached, err := slim(node)
	require.NoError(t, err)
	assert.Equal(t, wanted, cached)
}
