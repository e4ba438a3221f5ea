package provider

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/balancer"
	"moorage.dev/moorage/internal/cloud"
	"moorage.dev/moorage/internal/gateway"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/test/lab"
)

func TestGatewaysAndLoadBalancers(t *testing.T) {
	planetest.Shared(t).Manager(t, func(mgr ctrl.Manager) error {
		c, live := mgr.GetClient(), mgr.GetAPIReader()
		clusters, err := cloud.NewClusterCache(t.Context(), mgr)
		if err != nil {
			return err
		}
		return errors.Join(
			networkControllers(t, mgr),
			(&gateway.Reconciler{Client: c, APIReader: live}).SetupWithManager(mgr),
			(&balancer.Reconciler{Client: c, APIReader: live, ClusterCache: clusters}).SetupWithManager(mgr),
		)
	})
	subtests := lab.SideBySide(t)
	for name, run := range map[string]func(*egressScene){
		"subnets change": gatewaysFollowSubnets, "full quota": gatewaysRollWithinQuota, "refusals": gatewayRefusals, "load balancers": loadBalancers,
	} {
		subtests.Run(name, func(t *testing.T) {
			s := newEgressScene(t)
			run(s)
			s.tearDownNetworks()
		})
	}
	subtests.Wait()
}

func gatewaysFollowSubnets(s *egressScene) {
	vpc := s.createVPC(2, "workers", "spare")
	s.AwaitReady(vpc)
	first := s.awaitGateways(2)
	assert.NotEqual(s.T, first[0].Spec.Placement.Host, first[1].Spec.Placement.Host)

	s.Sim.ResetCalls()
	s.Edit(vpc, func() {
		vpc.Spec.Subnets[1].Name, vpc.Spec.Subnets[1].CIDR = "storage", "10.0.7.0/24"
		vpc.Spec.Routes = []appsv1.Route{{CIDR: "203.0.113.0/24", NextHopIP: "10.0.7.9"}}
	})
	s.AwaitGone(s.Network("prod", "spare"))
	s.awaitEgress(vpc, "True EgressReady")
	second := s.awaitGateways(2, first...)
	assert.Equal(s.T, 2, s.fewestRunning(2))
	assert.NotEqual(s.T, second[0].Spec.Placement.Host, second[1].Spec.Placement.Host)
	config := s.configOf(&second[0])
	assert.Equal(s.T, "[{203.0.113.0/24 10.0.7.9}]", fmt.Sprint(config.Routes))
	assert.Equal(s.T, "10.0.7.1/24 10.0.0.1/24", fmt.Sprint(config.Subnets[0].Floating, config.Subnets[1].Floating))
	assert.Equal(s.T, config.Uplink.Floating, s.configOf(&second[1]).Uplink.Floating)

	s.T.Log("While the VPC is paused, no gateway is replaced and no subnet removed.")
	subnets := slices.Clone(vpc.Spec.Subnets)
	s.Edit(vpc, func() { metav1.SetMetaDataAnnotation(&vpc.ObjectMeta, clusterv1.PausedAnnotation, "") })
	s.Shows(vpc, clusterv1.PausedReason)
	s.Delete(&second[0])
	s.AwaitGone(&second[0])
	s.Edit(vpc, func() { vpc.Spec.Subnets, vpc.Spec.Routes = subnets[:1], nil })
	s.awaitEgress(vpc, "waiting for 2 gateways")
	s.Shows(vpc, clusterv1.PausedReason)
	s.awaitGateways(1)
	s.AwaitReady(s.Network("prod", "storage"))
	s.Edit(vpc, func() {
		vpc.Spec.Subnets = subnets
		delete(vpc.Annotations, clusterv1.PausedAnnotation)
	})
	s.awaitGateways(2, second[0])
	s.Edit(vpc, func() { vpc.Spec.Egress.Enabled = false })
	s.awaitNone(&ipamv1.IPAddressList{}, client.InNamespace(s.Name))
	s.awaitGateways(0)
	s.AwaitReady(vpc)
	assert.Nil(s.T, meta.FindStatusCondition(vpc.Status.Conditions, appsv1.EgressReadyCondition))
}

func gatewaysRollWithinQuota(s *egressScene) {
	s.Edit(s.tenant, func() { s.tenant.Spec.Quota.Guests = new(int32(2)) })
	vpc := s.createVPC(2, "workers")
	s.AwaitReady(vpc)
	first := s.awaitGateways(2)
	s.Sim.ResetCalls()
	s.Edit(s.zone, func() { s.zone.Spec.Egress.MemoryMiB = 1024 })
	for _, m := range s.awaitGateways(2, first...) {
		assert.Equal(s.T, "1024", s.vm(&m).Config["memory"])
	}
	assert.Equal(s.T, 1, s.fewestRunning(2))

	s.T.Log("A plane that has handed the site over makes no more.")
	s.Edit(s.site, func() {
		metav1.SetMetaDataAnnotation(&s.site.ObjectMeta, v1alpha1.HandedOverAnnotation, "")
		s.site.Spec.Addons.ChartRepository = "http://127.0.0.1:1" // A change to the spec spares the wait for the next poll.
	})
	s.Shows(s.site, "HandedOver")
	s.Edit(vpc, func() { vpc.Spec.Egress.Replicas = 3 })
	s.awaitEgress(vpc)
	var machines v1alpha1.ProxmoxMachineList
	require.NoError(s.T, s.Env.Client.List(s.T.Context(), &machines, client.InNamespace(s.Name)))
	assert.Len(s.T, machines.Items, 2)
	s.Edit(vpc, func() { vpc.Spec.Egress.Replicas = 2 })
	s.awaitEgress(vpc)
	s.Edit(s.site, func() { s.site.Annotations, s.site.Spec.Addons.ChartRepository = nil, "" })
	s.AwaitReady(s.site)
}

func gatewayRefusals(s *egressScene) {
	vpc := s.VPC("prod", "workers")
	vpc.Spec.Subnets[0].CIDR, vpc.Spec.Egress.Enabled = "198.51.100.128/25", true
	s.Create(vpc)
	s.awaitEgress(vpc, "False SubnetOverlap", "subnet workers (198.51.100.128/25) overlaps network default (198.51.100.0/24)")
	s.Edit(s.site, func() { s.site.Spec.ControlPlaneAddress = "" })
	s.awaitEgress(vpc, "False NoEndpoint", "controlPlaneAddress")
	s.Edit(s.zone, func() { s.zone.Spec.Egress.Network = "transit" })
	s.awaitEgress(vpc, "False NoUplink", "named transit")
	s.awaitGateways(0)
}
