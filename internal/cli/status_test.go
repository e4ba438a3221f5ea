package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/internal/cli/status"
	"moorage.dev/moorage/internal/condition"
)

func secretYAML(name, key string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s, namespace: $NS}\nstringData: {%s: from %[1]s}\n", name, key)
}

func TestStatus(t *testing.T) {
	b := newBareAPI(t)
	empty := b.moorage("status -n $NS")
	assert.Empty(t, empty.succeeds())
	assert.Contains(t, empty.errOut.String(), "Nothing in namespace")

	b.moorage("apply -f -", shopYAML, poolYAML(1), tenantYAML("$NS", "lab")).succeeds()
	b.setReady("shop-md0", &appsv1.KubernetesNodes{}, condition.Blocked("NoImage", "no image; add one"))

	assert.Regexp(t, `^cluster \S+/shop +Progressing .*\n└─ pool shop-md0 +Blocked\n +! NoImage: no image; add one\n$`, b.moorage("status shop -n $NS").succeeds())
	assert.Contains(t, b.moorage("status").succeeds(), "tenant "+b.namespace)
	assert.Contains(t, b.moorage("status shpo -n $NS").fails(), "these exist: shop (-n "+b.namespace+")")
	assert.Equal(t, "shop\n:4\n", invoke(t, "", "__complete", "status", "--state", b.State.Path(), "-n", b.namespace, "").succeeds())

	var fromJSON, fromYAML status.Report
	require.NoError(t, json.Unmarshal([]byte(b.moorage("status shop -n $NS -o json").succeeds()), &fromJSON))
	require.NoError(t, yaml.UnmarshalStrict([]byte(b.moorage("status shop -n $NS -o yaml").succeeds()), &fromYAML))
	assert.Equal(t, fromJSON, fromYAML)
	assert.Equal(t, status.Blocked, fromJSON.Clusters[0].Children[0].State)
}

type countingTransport struct {
	http.RoundTripper
	calls *atomic.Int32
}

func (c countingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	c.calls.Add(1)
	return c.RoundTripper.RoundTrip(request)
}

func TestStatusCostsOneCallForEachKind(t *testing.T) {
	b := newBareAPI(t)
	var clusters []string
	for i := range 15 {
		clusters = append(clusters, strings.Replace(shopYAML, "shop", fmt.Sprint("shop", i), 1))
	}
	b.moorage("apply -f -", clusters...).succeeds()

	var calls atomic.Int32
	config := rest.CopyConfig(b.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return countingTransport{next, &calls} })
	c, err := client.New(config, client.Options{Scheme: b.Client.Scheme(), Mapper: b.Client.RESTMapper()})
	require.NoError(t, err)
	snapshot, err := status.Load(t.Context(), c, b.namespace)
	require.NoError(t, err)

	assert.Len(t, status.Build(snapshot).Clusters, 15)
	assert.EqualValues(t, 14, calls.Load())
}

func TestKubeconfig(t *testing.T) {
	b := newBareAPI(t)
	b.moorage("apply -f -", strings.Replace(shopYAML, "shop", "unique", 1), shopYAML, `apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: plain, namespace: $NS}
spec: {infrastructureRef: {apiGroup: moorage.dev, kind: ProxmoxCluster, name: plain}}
`, secretYAML("plain-kubeconfig", "value"), secretYAML("unique-kubeconfig", "value")).succeeds()
	b.moorage("apply -f -", strings.Replace(shopYAML, "$NS", b.Namespace(t), 1)).succeeds()

	assert.Equal(t, "from plain-kubeconfig", b.moorage("kubeconfig plain").succeeds())
	assert.Regexp(t, "several namespaces have a cluster shop; choose with -n: .*"+b.namespace, b.moorage("kubeconfig shop").fails())
	assert.Regexp(t, "there is no cluster nope in namespace .*; these exist: plain .*, shop .*, unique ", b.moorage("kubeconfig nope -n $NS").fails())
	assert.Regexp(t, "has no kubeconfig yet .*not looked at yet.*--wait", b.moorage("kubeconfig unique").fails())

	run := b.moorage("kubeconfig unique --wait")
	run.says("not looked at yet")
	b.moorage("apply -f -", secretYAML("kubernetes-unique-admin-kubeconfig", "admin.conf")).succeeds()
	assert.Equal(t, "from kubernetes-unique-admin-kubeconfig", run.succeeds())
}

func TestATenantNeedsOnlyItsOwnKinds(t *testing.T) {
	b := newBareAPI(t)
	b.moorage("apply -f - -n $NS", secretYAML("kubernetes-shop-admin-kubeconfig", "admin.conf"), `apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: tenant}
rules:
  - {apiGroups: [apps.cozystack.io], resources: ["*"], verbs: ["*"]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [kubernetes-shop-admin-kubeconfig], verbs: [get]}
`, `apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tenant}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenant}
subjects: [{kind: User, name: $NS}]
`).succeeds()
	config, err := clientcmd.LoadFromFile(b.State.Kubeconfig())
	require.NoError(t, err)
	current := config.Contexts[config.CurrentContext]
	current.Namespace, config.AuthInfos[current.AuthInfo].Impersonate = b.namespace, b.namespace
	file := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(*config, file))
	asTenant := " --kubeconfig " + file

	apply := b.moorage("apply -f - --wait"+asTenant, strings.Replace(shopYAML, ", namespace: $NS", "", 1))
	apply.says("not looked at yet")
	b.setReady("shop", &appsv1.Kubernetes{}, nil)
	apply.succeeds()

	show := b.moorage("status" + asTenant)
	assert.Regexp(t, `^cluster \S+/shop +Ready\n$`, show.succeeds())
	assert.Contains(t, show.errOut.String(), "only the kinds that these credentials may list")
	assert.Equal(t, "from kubernetes-shop-admin-kubeconfig", b.moorage("kubeconfig shop"+asTenant).succeeds())
	assert.Contains(t, b.moorage("apply -f -"+asTenant, tenantYAML("$NS", "lab")).fails(), "forbidden")
	b.moorage("delete cluster shop" + asTenant).succeeds()
}
