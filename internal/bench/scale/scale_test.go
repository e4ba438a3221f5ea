package scale

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryWriteButALeasesIsCounted(t *testing.T) {
	f := &fronts{}
	for _, request := range []string{
		"GET /", "GET /api/v1/nodes?watch=true", "GET /api/v1/persistentvolumes?watch=true",
		"PUT /apis/coordination.k8s.io/v1/namespaces/moorage-system/leases/moorage-manager",
		"GET /api/v1/nodes/a", "PATCH /api/v1/nodes/a/status", "POST /api/v1/namespaces/a/events", "DELETE /api/v1/nodes/a",
	} {
		method, target, _ := strings.Cut(request, " ")
		f.count(httptest.NewRequestWithContext(t.Context(), method, target, nil))
	}
	assert.EqualValues(t, 3, f.writes.Load())
	assert.EqualValues(t, 4, f.work.Load())
	assert.EqualValues(t, 1, f.volumeWatches.Load())
}

func TestObjectsThatComeGoOrChangeAreDifferences(t *testing.T) {
	before, after := map[string]string{"same": "1", "changed": "2", "gone": "3"}, map[string]string{"same": "1", "changed": "4", "new": "5"}
	assert.Equal(t, 3, differences(before, after))
}

func TestAClusterSeesOnlyItsOwnNodesAndKeepsTheVolumesThatItIsGiven(t *testing.T) {
	pass := func(method, target, body string) (selector, passed string) {
		view("c1", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			text, err := io.ReadAll(r.Body)
			require.NoError(t, err)
			selector, passed = r.URL.Query().Get("labelSelector"), string(text)
		})).ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), method, target, strings.NewReader(body)))
		return selector, passed
	}
	selector, _ := pass("GET", "/api/v1/nodes?watch=true&labelSelector=a%3Db", "")
	assert.Equal(t, memberLabel+"=c1,a=b", selector)
	selector, _ = pass("GET", "/apis/storage.k8s.io/v1/storageclasses", "")
	assert.Empty(t, selector)
	_, volume := pass("POST", "/api/v1/persistentvolumes", `{"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "v"}}`)
	assert.Contains(t, volume, `"name":"v","labels":{"`+memberLabel+`":"c1"}`)
}

func TestAThousandMachinesAreFiftyClustersOfTwenty(t *testing.T) {
	size := Size{Machines: 1000}
	clusters := size.clusters()
	require.Len(t, clusters, 50)
	for _, c := range clusters {
		assert.EqualValues(t, 20, c.machines)
	}
	tenants := size.tenants()
	require.Len(t, tenants, 10)
	assert.Equal(t, tenants[9].Name, clusters[49].tenant)
}
