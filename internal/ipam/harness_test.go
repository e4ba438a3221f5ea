package ipam

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/testkit"
)

func TestMain(m *testing.M) { planetest.Main(m) }

// A world is one namespace of a plane, with a segment of the same name.
type world struct {
	*testing.T
	env       *planetest.Env
	namespace string
	segment   string
}

func newWorld(t *testing.T) *world { return worldIn(t, planetest.Shared(t)) }

func worldIn(t *testing.T, env *planetest.Env) *world {
	namespace := env.Namespace(t)
	return &world{T: t, env: env, namespace: namespace, segment: namespace}
}

// neighbour is another namespace on the same segment.
func (w *world) neighbour() *world {
	other := worldIn(w.T, w.env)
	other.segment = w.segment
	return other
}

// A tap stands between the controller and the API server.
type tap func(next http.RoundTripper, req *http.Request) (*http.Response, error)

type tapped struct {
	tap  tap
	next http.RoundTripper
}

func (t tapped) RoundTrip(req *http.Request) (*http.Response, error) { return t.tap(t.next, req) }

func (w *world) run(taps ...tap) (stop func()) {
	env := *w.env
	env.Config = rest.CopyConfig(env.Config)
	env.Config.QPS = -1
	for _, tap := range taps {
		env.Config.Wrap(func(next http.RoundTripper) http.RoundTripper { return tapped{tap, next} })
	}
	return env.Manager(w, func(mgr ctrl.Manager) error {
		return (&Reconciler{Client: mgr.GetClient(), APIReader: mgr.GetAPIReader()}).SetupWithManager(mgr)
	})
}

func (w *world) writes(req *http.Request) bool {
	return req.Method != http.MethodGet && strings.Contains(req.URL.Path, "/"+w.namespace+"/")
}

func (w *world) create(obj client.Object) {
	w.Helper()
	obj.SetNamespace(w.namespace)
	require.NoError(w, w.env.Client.Create(w.Context(), obj))
}

func (w *world) get(obj client.Object) error {
	return w.env.Client.Get(w.Context(), client.ObjectKeyFromObject(obj), obj)
}

func (w *world) patch(obj client.Object, format string, args ...any) {
	w.Helper()
	require.NoError(w, w.env.Client.Patch(w.Context(), obj, client.RawPatch("application/merge-patch+json", fmt.Appendf(nil, format, args...))))
}

func (w *world) delete(obj client.Object) {
	w.Helper()
	require.NoError(w, w.env.Client.Delete(w.Context(), obj))
}

func (w *world) pool(name, parent string, first, last int) *v1alpha1.AddressPool {
	w.Helper()
	pool := newPool(w.namespace, name, w.segment, parent, first, last)
	w.create(pool)
	return pool
}

func (w *world) resize(pool *v1alpha1.AddressPool, first, last int) {
	w.Helper()
	w.patch(pool, `{"spec":{"addresses":["192.0.2.%d-192.0.2.%d"]}}`, first, last)
}

func newClaim(name, pool string) *ipamv1.IPAddressClaim {
	return &ipamv1.IPAddressClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       ipamv1.IPAddressClaimSpec{PoolRef: ipamv1.IPPoolReference{APIGroup: "moorage.dev", Kind: "AddressPool", Name: pool}},
	}
}

func (w *world) claim(name, pool string) *ipamv1.IPAddressClaim {
	w.Helper()
	claim := newClaim(name, pool)
	w.create(claim)
	return claim
}

// reaches waits for a reason of the Ready condition, and returns its message.
func (w *world) reaches(obj condition.Object, reason string) (message string) {
	w.Helper()
	testkit.Eventually(w, func() error {
		if err := w.get(obj); err != nil {
			return err
		}
		problem := condition.Of(obj)
		if problem == nil {
			problem = &condition.Problem{Reason: "Ready"}
		}
		if message = problem.Message; problem.Reason != reason {
			return fmt.Errorf("%s is %s, not %s: %s", obj.GetName(), problem.Reason, reason, message)
		}
		return nil
	})
	return message
}

func (w *world) served(claim *ipamv1.IPAddressClaim) *ipamv1.IPAddress {
	w.Helper()
	w.reaches(claim, "Ready")
	address := &ipamv1.IPAddress{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: claim.Status.AddressRef.Name}}
	require.NoError(w, w.get(address))
	return address
}

// take claims an address and returns it.
func (w *world) take(name, pool string) string {
	w.Helper()
	return w.served(w.claim(name, pool)).Spec.Address
}

func (w *world) gone(obj client.Object) {
	w.Helper()
	testkit.Eventually(w, func() error {
		if err := w.get(obj); !apierrors.IsNotFound(err) {
			return fmt.Errorf("%s is still there, with finalizers %v", obj.GetName(), obj.GetFinalizers())
		}
		return nil
	})
}

func (w *world) counts(pool *v1alpha1.AddressPool, total, used, free int64) {
	w.Helper()
	testkit.Eventually(w, func() error {
		if err := w.get(pool); err != nil {
			return err
		}
		if status := pool.Status; status.Total != total || status.Used != used || status.Free != free {
			return fmt.Errorf("status of %s is %+v", pool.Name, status)
		}
		return nil
	})
}

func (w *world) addresses() []string {
	w.Helper()
	var list ipamv1.IPAddressList
	require.NoError(w, w.env.Client.List(w.Context(), &list, client.InNamespace(w.namespace)))
	var texts []string
	for _, address := range list.Items {
		texts = append(texts, address.Spec.Address)
	}
	return texts
}

// restored returns obj as a backup tool would create it.
func restored[T client.Object](obj T) T {
	fresh := obj.DeepCopyObject().(T)
	fresh.SetUID("")
	fresh.SetResourceVersion("")
	fresh.SetOwnerReferences(nil)
	fresh.SetFinalizers(nil)
	return fresh
}

// lose deletes objects without any clean-up. The controller must not be running.
func (w *world) lose(objs ...client.Object) {
	w.Helper()
	for _, obj := range objs {
		w.patch(obj, `{"metadata":{"finalizers":null}}`)
		w.delete(obj)
	}
}
