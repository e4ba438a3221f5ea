package gateway

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/gateway/protocol"
)

// fleetOf names each gateway by its traits, joined by dashes. Without any it is a current standby that is ready.
func fleetOf(names string) (f fleet) {
	for name := range strings.FieldsSeq(names) {
		machine := &v1alpha1.ProxmoxMachine{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.ProxmoxMachineSpec{ProviderID: "id"}}
		m := &member{machine: machine, contact: contact{Report: protocol.Report{Version: "1"}, heard: true}}
		var outcome error
		for trait := range strings.SplitSeq(name, "-") {
			switch trait {
			case "old":
				m.outdated = true
			case "holder":
				m.Holding = true
			case "unheard":
				m.contact = contact{}
			case "silent":
				m.contact = contact{silent: true}
			case "nohaproxy":
				m.BalancingError = "no haproxy"
			case "deleting":
				machine.DeletionTimestamp = new(metav1.Now())
			case "gone":
				outcome = condition.Blocked(v1alpha1.GuestGoneReason, "gone")
			case "quota":
				m.contact, machine.Spec.ProviderID, outcome = contact{}, "", condition.Blocked("QuotaExceeded", "full")
			}
		}
		condition.Set(machine, v1alpha1.ReadyCondition, outcome)
		f = append(f, m)
	}
	return f
}

func TestNoGatewayGoesWhileItIsNeeded(t *testing.T) {
	for _, test := range []struct {
		fleet    string
		replicas int
		surplus  string
	}{
		{"old-holder unheard", 1, ""},
		{"old-holder ready", 1, ""},
		{"old-holder nohaproxy", 1, ""},
		{"old holder", 1, "old"},
		{"old-silent holder", 1, "old-silent"},
		{"old old-holder ready unheard", 2, ""},
		{"old-quota holder unheard", 2, "old-quota"},
		{"old-holder quota", 1, ""},
		{"old-unheard quota", 1, ""},
		{"old-holder old quota quota", 2, "old"},
		{"old-holder old old-deleting quota quota quota", 3, ""},
		{"old holder quota", 2, "old"},
		{"ready holder", 1, "ready"},
		{"unheard unheard", 1, ""},
		{"holder silent ready", 2, "silent"},
		{"holder silent", 2, ""},
		{"holder gone-silent", 2, "gone-silent"},
	} {
		var got string
		if m := fleetOf(test.fleet).surplus(test.replicas); m != nil {
			got = m.machine.Name
		}
		assert.Equal(t, test.surplus, got, test.fleet)
	}
}

func TestEgressIsReadyWhileTrafficFlows(t *testing.T) {
	vpc := &appsv1.VirtualPrivateCloud{}
	for _, step := range []struct{ fleet, want string }{
		{"unheard unheard", "Unknown Starting"},
		{"holder unheard", "Unknown Starting"},
		{"holder ready", "True EgressReady"},
		{"unheard unheard", "True EgressReady"}, // Moorage has restarted.
		{"holder silent", "True GatewaySilent"},
		{"holder nohaproxy", "True StandbyFailed"},
		{"nohaproxy holder-nohaproxy", "True BalancerFailed"},
		{"old-holder quota quota", "True QuotaExceeded"},
		{"old holder ready", "True Replacing"},
		{"silent silent", "False GatewaySilent"},
	} {
		report(vpc, fleetOf(step.fleet).health(2, nil), nil)
		assert.Equal(t, step.want, string(egressReady(vpc).Status)+" "+egressReady(vpc).Reason, step.fleet)
	}
	added := []v1alpha1.ProxmoxNetwork{{ObjectMeta: metav1.ObjectMeta{Name: "prod.new"}}}
	assert.False(t, fleetOf("old-holder").health(1, added).served, "a subnet that no gateway is on")
}

func TestOnlyOtherTenantsGuestsAreForbidden(t *testing.T) {
	network := func(addresses, balancers string, dns ...string) []v1alpha1.TenantNetwork {
		return []v1alpha1.TenantNetwork{{Addressing: v1alpha1.Addressing{Addresses: []string{addresses}}, LoadBalancerAddresses: []string{balancers}, DNSServers: dns}}
	}
	own := network("198.51.100.0/30", "198.51.100.4/31", "198.51.100.6")
	others := append(network("198.51.100.0/28", "198.51.100.16/28"), network("2001:db8::/64", "2001:db8:1::1")...)
	got, err := forbid(own, others, "198.51.100.7")
	require.NoError(t, err)
	assert.Equal(t, []netip.Prefix{linkLocal, netip.MustParsePrefix("198.51.100.8/29")}, got)
}

func TestRoutesThatTheKernelWouldRefuseAreLeftOut(t *testing.T) {
	subnets := []protocol.Link{{Own: netip.MustParseAddr("10.0.0.64"), Floating: netip.MustParsePrefix("10.0.0.1/24")}}
	var wanted []appsv1.Route
	for _, via := range []string{"10.0.0.0", "10.0.0.1", "10.0.0.64", "10.0.0.255", "10.0.1.9", "169.254.0.2", "10.0.0.9", "10.0.0.10"} {
		wanted = append(wanted, appsv1.Route{CIDR: "2001:db8::/32", NextHopIP: via}, appsv1.Route{CIDR: "203.0.113.7/24", NextHopIP: via})
	}
	assert.Equal(t, []protocol.Route{{To: netip.MustParsePrefix("203.0.113.0/24"), Via: netip.MustParseAddr("10.0.0.9")}}, routes(wanted, subnets))
}

// A revision that changed with a release would replace every gateway.
func TestTheRevisionIsFixed(t *testing.T) {
	ca := newAuthority(t)
	ca.Cert = []byte("certificate")
	pl := plan{
		Way:   Way{Egress: v1alpha1.ZoneEgress{Image: "debian"}, Uplink: v1alpha1.TenantNetwork{Name: "default", Bridge: "vmbr0"}},
		reach: reach{endpoint: "198.51.100.1:16998"}, subnets: []v1alpha1.ProxmoxNetwork{{ObjectMeta: metav1.ObjectMeta{Name: "prod.workers"}}},
	}
	assert.Equal(t, "f1a1ba1c33", pl.revision(ca))
}
