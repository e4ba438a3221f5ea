package manager

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAClusterThatDoesNotFitIsNamed(t *testing.T) {
	const (
		core, oldCore, own = "cluster.x-k8s.io/v1beta2", "cluster.x-k8s.io/v1beta1", "moorage.dev/v1alpha1"
		usual, alternate   = "apps.cozystack.io", "apps.moorage.dev"
	)
	assert.NoError(t, checkServed([]string{core, own, usual + "/v1alpha1"}, usual))
	assert.ErrorContains(t, checkServed([]string{oldCore, own, usual + "/v1alpha1"}, usual), "Cluster API 1.11 or later")
	assert.ErrorContains(t, checkServed([]string{core, own, usual + "/v1alpha1"}, alternate), "correct --apps-group")

	cozystack := []string{core, own, "cozystack.io/v1alpha1", usual + "/v1alpha1", alternate + "/v1alpha1"}
	assert.NoError(t, checkServed(cozystack, alternate))
	assert.ErrorContains(t, checkServed(cozystack, usual), "are Cozystack's here")
}
