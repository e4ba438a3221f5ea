package provider

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
)

// keptTo waits until a machine's first NIC may use just these addresses.
func (s *scene) keptTo(machine *v1alpha1.ProxmoxMachine, want ...string) {
	s.T.Helper()
	testkit.Eventually(s.T, func() error {
		if nic := s.vm(machine).Config["net0"]; !strings.Contains(nic, "firewall=1") {
			return fmt.Errorf("%s does not pass through the firewall", nic)
		}
		return s.Filtered(vmPath(machine), want...)
	})
}

func (s *scene) balancerClaim(name, cluster string) *ipamv1.IPAddressClaim {
	claim := &ipamv1.IPAddressClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: name, Labels: map[string]string{v1alpha1.LoadBalancerLabel: "", clusterv1.ClusterNameLabel: cluster}},
		Spec:       ipamv1.IPAddressClaimSpec{PoolRef: ipamv1.IPPoolReference{APIGroup: v1alpha1.GroupVersion.Group, Kind: "AddressPool", Name: "default-lb"}},
	}
	s.Create(claim)
	testkit.Eventually(s.T, func() error {
		if err := s.Read(claim); err != nil || claim.Status.AddressRef.Name != "" {
			return err
		}
		return errors.New("the claim has no address")
	})
	return claim
}

func addressFilter(s *scene) {
	grant := s.Tenant(shared)
	grant.Spec.Networks[0].LoadBalancerAddresses = []string{"198.51.100.200-198.51.100.209"}
	s.upWith(s.Site(), grant, s.Image(shared))
	s.CreateCluster("other")
	early := s.running("early")
	assert.Empty(s.T, s.Calls("/firewall/"))

	s.Edit(grant, func() { grant.Spec.Networks[0].AddressFilter = true })
	s.keptTo(early, "198.51.100.10")
	warns := func(reason string) {
		s.AwaitCondition(grant, v1alpha1.AddressFilterCondition, func(c *metav1.Condition) bool { return c.Reason == reason && condition.Of(grant) == nil })
	}
	warns("FirewallOff")
	s.Admin("PUT", "/cluster/firewall/options", "enable", "1")
	s.Edit(grant, func() { grant.Spec.HighAvailability = true })
	warns(v1alpha1.AddressFilterCondition)

	ours, theirs := s.balancerClaim("web", "main"), s.balancerClaim("shop", "other")
	late := s.running("late")
	calls := s.Calls(vmPath(late))
	start := slices.IndexFunc(calls, func(c sim.Call) bool { return strings.HasSuffix(c.Path, "/status/start") })
	assert.False(s.T, slices.ContainsFunc(calls[start:], func(c sim.Call) bool { return c.Method != "GET" && strings.Contains(c.Path, "/firewall/") }), "set after the start")
	require.NoError(s.T, s.Filtered(vmPath(late), "198.51.100.11", "198.51.100.200"))
	s.keptTo(early, "198.51.100.10", "198.51.100.200")

	s.Delete(ours)
	s.Delete(theirs)
	s.keptTo(late, "198.51.100.11")

	s.Edit(grant, func() { grant.Spec.Networks[0].AddressFilter = false })
	testkit.Eventually(s.T, func() error {
		if err := s.Filtered(vmPath(late)); err == nil || !strings.Contains(err.Error(), "no such IPSet") {
			return fmt.Errorf("the set is still there: %w", err)
		}
		return nil
	})
}
