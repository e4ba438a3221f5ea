package setup

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/site"
)

func TestMain(m *testing.M) { planetest.Main(m) }

// script answers each flag's questions in turn, and otherwise takes the proposal.
type script struct {
	answers  map[string][]string
	rejected []string
}

func (s *script) Ask(q Question) (string, error) {
	if answers := s.answers[q.Flag]; len(answers) > 0 {
		s.answers[q.Flag] = answers[1:]
		return answers[0], nil
	}
	if q.Proposal == "" {
		return "", errors.New("no answer for --" + q.Flag)
	}
	return q.Proposal, nil
}

func (s *script) Reject(err error) error {
	if s.rejected = append(s.rejected, err.Error()); s.answers == nil {
		return err
	}
	return nil
}

type stock struct {
	*sim.Server
	t          *testing.T
	connection *proxmox.Connection
	admin      proxmox.Token
}

func newStock(t *testing.T) *stock {
	server, err := sim.Start(sim.Options{})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	s := &stock{Server: server, t: t}
	s.connection, err = proxmox.Connect([]string{server.URL()}, proxmox.Trust{CA: string(server.CAPEM())})
	require.NoError(t, err)
	s.admin, err = proxmox.NewToken(server.AdminToken())
	require.NoError(t, err)
	return s
}

func (s *stock) plan(store client.Client, r Request, operator *script) (*Plan, error) {
	r.Site, r.Tenant, r.Endpoints = "lab", cmp.Or(r.Tenant, "acme"), []string{s.URL()}
	return Make(s.t.Context(), s.connection, s.admin, store, r, operator)
}

func (s *stock) do(method, path string, params url.Values) {
	_, err := s.Do(method, path, params)
	require.NoError(s.t, err)
}

const spare = "192.0.2.100-192.0.2.199"

func TestTheHostsSupplyAllButTheAddresses(t *testing.T) {
	s := newStock(t)
	s.do("POST", "/nodes/pve1/qemu", url.Values{"vmid": {"10500"}})
	before := s.Snapshot()
	plan, err := s.plan(nil, Request{Addresses: spare}, &script{})
	require.NoError(t, err)
	assert.Equal(t, v1alpha1.ProxmoxTenantSpec{
		Site: "lab", Pool: "moorage-acme", VMIDs: v1alpha1.VMIDRange{First: 11000, Last: 11999}, Storages: []string{"shared"}, DefaultImage: "lab-talos",
		Networks: []v1alpha1.TenantNetwork{{
			Name: "default", Bridge: "vmbr0", DNSServers: []string{"192.0.2.53"},
			Addressing: v1alpha1.Addressing{Addresses: []string{spare}, Prefix: 24, Gateway: "192.0.2.1"},
		}},
	}, plan.Tenant.Spec)
	assert.Equal(t, "127.0.0.1", plan.Site.Spec.ControlPlaneAddress)
	assert.Equal(t, before, s.Snapshot(), "planning changes nothing")
}

func TestAWrongAnswerIsAskedForAgain(t *testing.T) {
	operator := &script{answers: map[string][]string{
		"bridge": {"vmbr9", "vmbr1"}, "vlan": {"0", "42"}, "addresses": {"198.51.100.10-198.51.100.20, 198.51.100.30"},
		"prefix": {"/24"}, "gateway": {"203.0.113.1", "198.51.100.1"}, "dns": {"none"},
		"load-balancer-addresses": {"198.51.100.30-198.51.100.40", "198.51.100.31-198.51.100.40"},
	}}
	plan, err := newStock(t).plan(nil, Request{}, operator)
	require.NoError(t, err)
	assert.Len(t, operator.rejected, 4)
	assert.Equal(t, v1alpha1.TenantNetwork{Name: "default", Bridge: "vmbr1", VLAN: 42, Addressing: v1alpha1.Addressing{
		Addresses: []string{"198.51.100.10-198.51.100.20", "198.51.100.30"}, Prefix: 24, Gateway: "198.51.100.1",
	}, LoadBalancerAddresses: []string{"198.51.100.31-198.51.100.40"}}, plan.Tenant.Spec.Networks[0])
}

func TestRefusals(t *testing.T) {
	s := newStock(t)
	s.do("POST", "/pools", url.Values{"poolid": {"production"}})
	for want, request := range map[string]Request{
		"no answer for --addresses":              {},
		"no answer for --prefix":                 {Addresses: "198.51.100.10"},
		"no answer for --vlan":                   {Addresses: spare, Bridge: "vmbr1"},
		"would see every VLAN":                   {Addresses: spare, Bridge: "vmbr1", VLAN: "0"},
		`"5000" is not a VLAN`:                   {Addresses: spare, VLAN: "5000"},
		"use one of: vmbr0, vmbr1":               {Addresses: spare, Bridge: "eth0"},
		"192.0.2.12 is the address of host pve2": {Addresses: "192.0.2.12"},
		"is the address of this machine":         {Addresses: spare, ControlPlaneAddress: "192.0.2.150"},
		"--addresses: cannot read":               {Addresses: "192.0.2"},
		"192.0.2.53 is among the guests":         {Addresses: "192.0.2.50-192.0.2.60"},
		"overlaps the guests' addresses":         {Addresses: spare, LoadBalancerAddresses: "192.0.2.199-192.0.2.210"},
		"in the guests' subnet 192.0.2.0/24":     {Addresses: spare, LoadBalancerAddresses: "198.51.100.7"},
		"is the address of a DNS server":         {Addresses: spare, LoadBalancerAddresses: "192.0.2.50-192.0.2.60"},
		"holds no address":                       {Addresses: ","},
		"use one of: local-lvm, shared":          {Addresses: spare, Storage: "local"},
		`--dns: "dns.example.net" is not`:        {Addresses: spare, DNS: "dns.example.net"},
		"the pool production exists":             {Addresses: spare, Pool: "production"},
		"--vmids":                                {Addresses: spare, VMIDs: "100"},
		"overlap 9900-9999":                      {Addresses: spare, VMIDs: "9000-9950"},
	} {
		_, err := s.plan(nil, request, &script{})
		assert.ErrorContains(t, err, want)
	}

	s.do("POST", "/pools", url.Values{"poolid": {"moorage-templates"}, "comment": {"mine"}})
	_, err := s.plan(nil, Request{Addresses: spare}, &script{})
	require.ErrorContains(t, err, "Moorage did not make it")
	s.do("DELETE", "/pools", url.Values{"poolid": {"moorage-templates"}})

	s.do("POST", "/access/users", url.Values{"userid": {"moorage-operator@pve"}})
	_, err = s.plan(nil, Request{Addresses: spare}, &script{})
	require.ErrorContains(t, err, "setup did not make it")

	s.admin, err = s.connection.As(s.admin).CreateToken(t.Context(), "moorage-operator@pve", "weak")
	require.NoError(t, err)
	_, err = s.plan(nil, Request{Addresses: spare}, &script{})
	assert.ErrorContains(t, err, "pveum acl modify / --roles Administrator")
}

// Wherever a setup is cut short, the next one ends with working tokens, and the one after that has nothing to do.
func TestAnInterruptedSetupIsFinishedByTheNext(t *testing.T) {
	store := planetest.Shared(t).Client
	for cut, steps := 0, 1; cut <= steps; cut++ {
		s := newStock(t)
		plan := func() *Plan {
			plan, err := s.plan(store, Request{Addresses: spare}, &script{})
			require.NoError(t, err)
			return plan
		}
		first := plan()
		steps = len(first.Steps)
		require.NoError(t, site.Take(t.Context(), first.Steps[:cut]))
		second := plan()
		require.NoError(t, second.Take(t.Context()))
		for _, a := range second.accounts() {
			token, err := site.ReadToken(t.Context(), store, a.secret)
			require.NoError(t, err)
			require.NoError(t, site.CheckRights(t.Context(), s.connection.As(token), a.rights), "cut after %d steps", cut)
		}
		require.Empty(t, plan().Steps)
		require.Len(t, s.Snapshot().Tokens, 3, "the administrator's, and one for each account")
	}
}

func TestASecondSetupChangesOnlyWhatItIsTold(t *testing.T) {
	store, s := planetest.Shared(t).Client, newStock(t)
	first, err := s.plan(store, Request{Addresses: spare, DNS: "none"}, &script{})
	require.NoError(t, err)
	first.Tenant.Spec.Hosts = []string{"pve2"}
	first.Site.Spec.Endpoints = []string{"127.0.0.2", s.URL() + "/api2/json"}
	first.Site.Spec.TLS.Fingerprints = []string{s.Fingerprint()}
	for _, object := range first.Objects() {
		require.NoError(t, store.Create(t.Context(), object))
		defer func() { assert.NoError(t, store.Delete(t.Context(), object)) }()
	}
	assert.Equal(t, defaultTemplates, schemaDefaults(t, store))

	second, err := s.plan(store, Request{Storage: "local-lvm"}, &script{})
	require.NoError(t, err)
	first.Tenant.Spec.Storages = []string{"local-lvm", "shared"}
	assert.Equal(t, first.Tenant.Spec, second.Tenant.Spec)
	assert.Equal(t, first.Image.Spec, second.Image.Spec)
	assert.Equal(t, first.Site.Spec, second.Site.Spec)

	_, err = s.plan(store, Request{Tenant: "other", Addresses: "192.0.2.199-192.0.2.210"}, &script{})
	assert.ErrorContains(t, err, "tenant acme has "+spare)
}

func TestSetupAsksForNothingThatIsNotNeeded(t *testing.T) {
	store, s := planetest.Shared(t).Client, newStock(t)
	first, err := s.plan(store, Request{Addresses: spare}, &script{})
	require.NoError(t, err)
	require.NotEmpty(t, first.Site.Spec.ControlPlaneAddress)
	first.Tenant.Spec.Networks, first.Tenant.Spec.Storages = nil, []string{"local-lvm", "shared"}
	s.do("POST", "/pools", url.Values{"poolid": {first.Tenant.Spec.Pool}})
	system := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.SystemNamespace}}
	require.NoError(t, client.IgnoreAlreadyExists(store.Create(t.Context(), system)))
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: system.Name, Name: "moorage-manager"}}
	for _, object := range []client.Object{first.Tenant, lease} {
		require.NoError(t, store.Create(t.Context(), object))
		defer func() { assert.NoError(t, store.Delete(t.Context(), object)) }()
	}

	second, err := s.plan(store, Request{}, &script{})
	require.NoError(t, err)
	assert.Equal(t, first.Tenant.Spec, second.Tenant.Spec, "a tenant without networks is not a new one")
	assert.Empty(t, second.Site.Spec.ControlPlaneAddress, "a manager needs none")

	third, err := s.plan(store, Request{Addresses: spare, ControlPlaneAddress: "192.0.2.5"}, &script{})
	require.NoError(t, err)
	assert.Equal(t, []string{spare}, third.Tenant.Spec.Networks[0].Addresses)
	assert.Equal(t, "192.0.2.5", third.Site.Spec.ControlPlaneAddress)
}

func schemaDefaults(t *testing.T, store client.Client) v1alpha1.SiteTemplates {
	bare := &v1alpha1.ProxmoxSite{Spec: v1alpha1.ProxmoxSiteSpec{Endpoints: []string{"127.0.0.1"}, OperatorTokenSecret: "none"}}
	bare.Name = "bare"
	require.NoError(t, store.Create(t.Context(), bare, client.DryRunAll))
	return bare.Spec.Templates
}

func TestFreeBlockIsTheFirstThatOverlapsNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		taken := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) v1alpha1.VMIDRange {
			first := rapid.Int32Range(9000, 15000).Draw(t, "first")
			return v1alpha1.VMIDRange{First: first, Last: first + rapid.Int32Range(0, 1500).Draw(t, "length")}
		}), 0, 6).Draw(t, "taken")
		want := int32(site.FirstTenantVMID)
		for slices.ContainsFunc(taken, func(r v1alpha1.VMIDRange) bool { return r.First < want+vmidsPerTenant && r.Last >= want }) {
			want += vmidsPerTenant
		}
		assert.Equal(t, v1alpha1.VMIDRange{First: want, Last: want + vmidsPerTenant - 1}, freeBlock(taken))
	})
}
