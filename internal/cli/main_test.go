package cli

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/testkit"
)

func TestMain(m *testing.M) { planetest.Main(m) }

// stream can be read while a command writes to it.
type stream struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *stream) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// invocation is one run of moorage.
type invocation struct {
	t           *testing.T
	out, errOut stream
	interrupt   context.CancelFunc
	done        chan struct{}
	code        int
}

func invoke(t *testing.T, stdin string, args ...string) *invocation {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	run := &invocation{t: t, interrupt: cancel, done: make(chan struct{})}
	go func() {
		defer close(run.done)
		run.code = Run(ctx, args, strings.NewReader(stdin), &run.out, &run.errOut)
	}()
	t.Cleanup(func() { <-run.done })
	return run
}

// succeeds waits for the end, and returns stdout.
func (r *invocation) succeeds() string {
	r.t.Helper()
	<-r.done
	require.Zero(r.t, r.code, r.errOut.String())
	return r.out.String()
}

// fails waits for the end, and returns stderr.
func (r *invocation) fails() string {
	r.t.Helper()
	<-r.done
	require.Equal(r.t, exitFailure, r.code, r.out.String()+r.errOut.String())
	return r.errOut.String()
}

// says waits until either stream has text.
func (r *invocation) says(text string) {
	r.t.Helper()
	testkit.Eventually(r.t, func() error {
		ended := !r.running()
		all := r.out.String() + r.errOut.String()
		if strings.Contains(all, text) {
			return nil
		}
		require.False(r.t, ended, "ended without %q:\n%s", text, all)
		return fmt.Errorf("no %q in:\n%s", text, all)
	})
}

func (r *invocation) running() bool {
	select {
	case <-r.done:
		return false
	default:
		return true
	}
}

// bareAPI is an API server with no controller, so that a test sets each status itself, and a namespace of the test's own.
type bareAPI struct {
	*planetest.Env
	t         *testing.T
	namespace string
}

func newBareAPI(t *testing.T) *bareAPI {
	t.Helper()
	env := planetest.Shared(t)
	t.Parallel()
	return &bareAPI{Env: env, t: t, namespace: env.Namespace(t)}
}

// moorage runs a command line. $NS in it, or in stdin, stands for the test's namespace.
func (b *bareAPI) moorage(line string, stdin ...string) *invocation {
	b.t.Helper()
	expand := strings.NewReplacer("$NS", b.namespace).Replace
	return invoke(b.t, expand(strings.Join(stdin, "---\n")), append(strings.Fields(expand(line)), "--state", b.State.Path())...)
}

func (b *bareAPI) get(name string, object client.Object) error {
	return b.Client.Get(b.t.Context(), client.ObjectKey{Namespace: b.namespace, Name: name}, object)
}

// change edits an object as a controller would.
func (b *bareAPI) change(name string, object client.Object, edit func()) {
	b.t.Helper()
	require.NoError(b.t, retry.RetryOnConflict(retry.DefaultRetry, func() error {
		require.NoError(b.t, b.get(name, object))
		edit()
		return b.Client.Update(b.t.Context(), object)
	}))
}

func (b *bareAPI) setReady(name string, object condition.Object, outcome error) {
	b.t.Helper()
	require.NoError(b.t, b.get(name, object))
	condition.Set(object, v1alpha1.ReadyCondition, outcome)
	require.NoError(b.t, b.Client.Status().Update(b.t.Context(), object))
}

const shopYAML = `apiVersion: apps.cozystack.io/v1alpha1
kind: Kubernetes
metadata: {name: shop, namespace: $NS}
`

func poolYAML(replicas int) string {
	return fmt.Sprintf(`apiVersion: apps.cozystack.io/v1alpha1
kind: KubernetesNodes
metadata: {name: shop-md0, namespace: $NS}
spec: {cluster: shop, minReplicas: %d}
`, replicas)
}

func tenantYAML(name, site string) string {
	return fmt.Sprintf(`apiVersion: moorage.dev/v1alpha1
kind: ProxmoxTenant
metadata: {name: %s}
spec:
  site: %s
  vmids: {first: 100, last: 200}
  storages: [fast]
  networks: [{name: lan, bridge: vmbr0, addresses: [192.0.2.0/28], prefix: 24}]
`, name, site)
}
