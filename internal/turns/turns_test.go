package turns

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestTurnsAreSharedBetweenNamespaces(t *testing.T) {
	var all Turns
	begin := func(namespace, name string) bool {
		return all.begin(client.ObjectKey{Namespace: namespace, Name: name}, func() {})
	}
	for i := range perNamespace {
		assert.True(t, begin("acme", fmt.Sprint(i)))
	}
	assert.False(t, begin("acme", "more"))
	assert.True(t, begin("globex", "0"))
	assert.False(t, begin("globex", "0"))
}
