package doctor_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/doctor"
	"moorage.dev/moorage/internal/image"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

func TestMain(m *testing.M) { planetest.Main(m) }

// clinic is a site whose controllers run only when they are told to, so that nothing but the advice cures it.
type clinic struct {
	*lab.Lab
	address, cache string
	pending        map[string]sim.Bridge
}

func newClinic(t *testing.T) *clinic {
	testkit.Program(t, "kubectl")
	c := &clinic{Lab: lab.New(t, sim.Options{}), address: testkit.Loopback(t).String(), cache: t.TempDir(), pending: map[string]sim.Bridge{}}
	// Some of the doctor's calls are made with tokens that are refused.
	t.Cleanup(c.Sim.ResetCalls)
	s := c.Site()
	s.Spec.ControlPlaneAddress = c.address
	c.Create(s, c.Tenant("shared"))
	c.reconcile()
	c.AwaitReady(c.Site(), c.Tenant())
	return c
}

func (c *clinic) addImage() {
	c.Create(c.Image("shared"))
	stop := c.Env.Manager(c.T, func(mgr ctrl.Manager) error {
		return (&image.Reconciler{Client: mgr.GetClient(), APIReader: mgr.GetAPIReader(), Sites: site.NewRegistry(mgr.GetClient()), SpoolDir: c.T.TempDir()}).SetupWithManager(mgr)
	})
	c.AwaitReady(c.Image("shared"))
	stop()
}

// reconcile runs the site's controller once, and then each tenant's.
func (c *clinic) reconcile() {
	ctx, api := c.T.Context(), c.Env.Client
	sites := site.NewRegistry(api)
	_, err := (&site.Reconciler{Client: api, Sites: sites}).Reconcile(ctx, ctrl.Request{NamespacedName: client.ObjectKey{Name: c.Name}})
	var tenants v1alpha1.ProxmoxTenantList
	require.NoError(c.T, errors.Join(err, api.List(ctx, &tenants)))
	for _, t := range tenants.Items {
		if t.Spec.Site != c.Name {
			continue
		}
		_, err := (&tenant.Reconciler{Client: api, APIReader: api, Sites: sites}).Reconcile(ctx, ctrl.Request{NamespacedName: client.ObjectKey{Name: t.Name}})
		require.NoError(c.T, err)
	}
}

func (c *clinic) options() doctor.Options {
	return doctor.Options{API: c.Env.Client, Kubeconfig: c.Env.State.Kubeconfig(), Embedded: true}
}

// examine returns what the doctor prints. It also checks that a run changes nothing and shows no secret.
func (c *clinic) examine(options doctor.Options) string {
	c.Sim.ResetCalls()
	report, err := doctor.Run(c.T.Context(), options)
	require.NoError(c.T, err)
	assert.Empty(c.T, c.Writes())
	var output strings.Builder
	require.NoError(c.T, report.Print(&output))
	for _, finding := range report.Findings {
		assert.NotEmpty(c.T, finding.Fix, finding.Problem)
	}
	for _, id := range []string{lab.OperatorToken, lab.InventoryToken, c.TenantToken()} {
		if token, err := site.ReadToken(c.T.Context(), c.Env.Client, c.SecretOf(id)); err == nil {
			assert.NotContains(c.T, output.String(), token.Secret())
		}
	}
	return output.String()
}

// host runs lines as an administrator would, to seed a fault. NAME in them is the lab's.
func (c *clinic) host(lines ...string) {
	for _, line := range lines {
		c.onHost(strings.Fields(strings.ReplaceAll(line, "NAME", c.Name)))
	}
}

// change merges a spec into an object. NAME in it is the lab's.
func (c *clinic) change(object client.Object, spec string, args ...any) {
	patch := strings.ReplaceAll(fmt.Sprintf(`{"spec": {`+spec+`}}`, args...), "NAME", c.Name)
	require.NoError(c.T, c.Env.Client.Patch(c.T.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// network gives the tenant its usual network, changed.
func (c *clinic) network(change func(*v1alpha1.TenantNetwork)) {
	t := c.Tenant()
	usual := t.Spec.Networks[0]
	require.NoError(c.T, c.Read(t))
	change(&usual)
	t.Spec.Networks = []v1alpha1.TenantNetwork{usual}
	require.NoError(c.T, c.Env.Client.Update(c.T.Context(), t))
}
