package provider

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/balancer"
	"moorage.dev/moorage/internal/cloud"
	"moorage.dev/moorage/internal/gateway"
	"moorage.dev/moorage/internal/gateway/protocol"
	"moorage.dev/moorage/internal/network"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/talosguest"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

func TestGatewaysAndLoadBalancers(t *testing.T) {
	planetest.Shared(t).Manager(t, func(mgr ctrl.Manager) error {
		c, live := mgr.GetClient(), mgr.GetAPIReader()
		sites := site.NewRegistry(c)
		clusters, err := cloud.NewClusterCache(t.Context(), mgr)
		if err != nil {
			return err
		}
		return errors.Join(
			lab.MachineControllers(t, mgr, sites),
			(&network.Reconciler{Client: c, APIReader: live, Sites: sites}).SetupWithManager(mgr),
			(&apps.VPCReconciler{Client: c, APIReader: live}).SetupWithManager(mgr),
			(&gateway.Reconciler{Client: c, APIReader: live}).SetupWithManager(mgr),
			(&balancer.Reconciler{Client: c, APIReader: live, ClusterCache: clusters}).SetupWithManager(mgr),
		)
	})
	var group sync.WaitGroup
	for name, run := range map[string]func(*egressScene){
		"subnets change": gatewaysFollowSubnets, "full quota": gatewaysRollWithinQuota, "refusals": gatewayRefusals, "load balancers": loadBalancers,
	} {
		group.Go(func() {
			t.Run(name, func(t *testing.T) {
				s := newEgressScene(t)
				run(s)
				s.tearDownNetworks()
			})
		})
	}
	group.Wait()
}

// egressScene has a zone whose gateways report in.
type egressScene struct {
	*scene
	site   *v1alpha1.ProxmoxSite
	tenant *v1alpha1.ProxmoxTenant
	zone   *v1alpha1.ProxmoxNetworkZone
}

func newEgressScene(t *testing.T) *egressScene {
	guests := talosguest.New(talosguest.Options{})
	t.Cleanup(guests.Close)
	factory := httptest.NewServer(talosguest.Factory())
	t.Cleanup(factory.Close)
	s := &egressScene{scene: &scene{lab.New(t, sim.Options{Guests: guests})}}
	s.site, s.tenant, s.zone = s.Site(), s.Tenant(shared), s.Zone("200-209")
	debian := s.Image(shared)
	debian.Spec.URL = factory.URL + talosguest.DebianImagePath
	s.site.Spec.ControlPlaneAddress, s.zone.Spec.Egress = testkit.Loopback(t).String(), &v1alpha1.ZoneEgress{Image: debian.Name}
	s.upWith(s.site, s.tenant, debian, s.zone)
	return s
}

func (s *egressScene) createVPC(replicas int32, subnets ...string) *appsv1.VirtualPrivateCloud {
	vpc := s.VPC("prod", subnets...)
	vpc.Spec.Egress = appsv1.Egress{Enabled: true, Replicas: replicas}
	s.Create(vpc)
	return vpc
}

// awaitEgress waits for the condition's status, reason and message to hold the words.
func (s *egressScene) awaitEgress(vpc *appsv1.VirtualPrivateCloud, words ...string) {
	s.T.Helper()
	testkit.Eventually(s.T, func() error {
		err := s.Read(vpc)
		c := meta.FindStatusCondition(vpc.Status.Conditions, appsv1.EgressReadyCondition)
		if c == nil || c.ObservedGeneration != vpc.Generation || !lab.HasAll(fmt.Sprint(c.Status, " ", c.Reason, " ", c.Message), words) {
			return errors.Join(err, fmt.Errorf("want %q, and have %+v", words, c))
		}
		return nil
	})
}

// awaitGateways waits until there are just so many, all running and none of them among the former.
func (s *egressScene) awaitGateways(count int, former ...v1alpha1.ProxmoxMachine) []v1alpha1.ProxmoxMachine {
	s.T.Helper()
	var machines v1alpha1.ProxmoxMachineList
	testkit.Eventually(s.T, func() error {
		err := s.Env.Client.List(s.T.Context(), &machines, client.InNamespace(s.Name), client.HasLabels{v1alpha1.GatewayLabel})
		for i := range machines.Items {
			m := &machines.Items[i]
			if err = errors.Join(err, s.Ready(m)); slices.ContainsFunc(former, func(f v1alpha1.ProxmoxMachine) bool { return f.Name == m.Name }) {
				return fmt.Errorf("%s is still there", m.Name)
			}
		}
		if len(machines.Items) != count {
			return errors.Join(err, fmt.Errorf("there are %d gateways", len(machines.Items)))
		}
		return err
	})
	return machines.Items
}

// fewestRunning replays the starts and stops since the last ResetCalls.
func (s *egressScene) fewestRunning(atFirst int) int {
	running, fewest := atFirst, atFirst
	changed := map[string]bool{}
	for _, call := range s.calls("POST ") {
		if changed[call.Path] {
			continue
		}
		switch changed[call.Path] = true; {
		case strings.HasSuffix(call.Path, "/status/start"):
			running++
		case strings.HasSuffix(call.Path, "/status/stop"):
			running--
		}
		fewest = min(fewest, running)
	}
	require.Equal(s.T, atFirst, running)
	require.NotEmpty(s.T, s.calls("/status/stop"))
	return fewest
}

// configOf asks for a gateway's configuration as the gateway does, with what its seed holds. It passes for the holder.
func (s *egressScene) configOf(m *v1alpha1.ProxmoxMachine) (config protocol.Config) {
	secret := &corev1.Secret{}
	require.NoError(s.T, s.Env.Client.Get(s.T.Context(), client.ObjectKey{Namespace: s.Name, Name: m.Spec.Standalone.UserDataSecret}, secret))
	var seed struct {
		Files []struct{ Content string } `json:"write_files"`
	}
	var identity protocol.Identity
	require.NoError(s.T, yaml.Unmarshal(secret.Data["value"], &seed))
	require.NoError(s.T, json.Unmarshal([]byte(seed.Files[0].Content), &identity))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(identity.CA))
	request, err := http.NewRequestWithContext(s.T.Context(), http.MethodPost, "https://"+identity.Endpoint+protocol.SyncPath, strings.NewReader(`{"version": "any", "holding": true}`))
	require.NoError(s.T, err)
	request.Header.Set("Authorization", "Bearer "+identity.Token)
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: protocol.ServerName}}
	response, err := transport.RoundTrip(request)
	require.NoError(s.T, err)
	defer func() { _ = response.Body.Close() }()
	require.NoError(s.T, json.NewDecoder(response.Body).Decode(&config))
	return config
}

func gatewaysFollowSubnets(s *egressScene) {
	vpc := s.createVPC(2, "workers", "spare")
	s.AwaitReady(vpc)
	first := s.awaitGateways(2)
	assert.NotEqual(s.T, first[0].Spec.Placement.Host, first[1].Spec.Placement.Host)

	s.Sim.ResetCalls()
	s.edit(vpc, func() {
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
	s.edit(vpc, func() { metav1.SetMetaDataAnnotation(&vpc.ObjectMeta, clusterv1.PausedAnnotation, "") })
	s.Shows(vpc, clusterv1.PausedReason)
	s.Delete(&second[0])
	s.AwaitGone(&second[0])
	s.edit(vpc, func() { vpc.Spec.Subnets, vpc.Spec.Routes = subnets[:1], nil })
	s.awaitEgress(vpc, "waiting for 2 gateways")
	s.Shows(vpc, clusterv1.PausedReason)
	s.awaitGateways(1)
	s.AwaitReady(s.Network("prod", "storage"))
	s.edit(vpc, func() {
		vpc.Spec.Subnets = subnets
		delete(vpc.Annotations, clusterv1.PausedAnnotation)
	})
	s.awaitGateways(2, second[0])
	s.edit(vpc, func() { vpc.Spec.Egress.Enabled = false })
	s.awaitNone(&ipamv1.IPAddressList{}, client.InNamespace(s.Name))
	s.awaitGateways(0)
	s.AwaitReady(vpc)
	assert.Nil(s.T, meta.FindStatusCondition(vpc.Status.Conditions, appsv1.EgressReadyCondition))
}

func gatewaysRollWithinQuota(s *egressScene) {
	s.edit(s.tenant, func() { s.tenant.Spec.Quota.Guests = new(int32(2)) })
	vpc := s.createVPC(2, "workers")
	s.AwaitReady(vpc)
	first := s.awaitGateways(2)
	s.Sim.ResetCalls()
	s.edit(s.zone, func() { s.zone.Spec.Egress.MemoryMiB = 1024 })
	for _, m := range s.awaitGateways(2, first...) {
		assert.Equal(s.T, "1024", s.vm(&m).Config["memory"])
	}
	assert.Equal(s.T, 1, s.fewestRunning(2))

	s.T.Log("A plane that has handed the site over makes no more.")
	s.edit(s.site, func() {
		metav1.SetMetaDataAnnotation(&s.site.ObjectMeta, v1alpha1.HandedOverAnnotation, "")
		s.site.Spec.Addons.ChartRepository = "http://127.0.0.1:1" // A change to the spec spares the wait for the next poll.
	})
	s.Shows(s.site, "HandedOver")
	s.edit(vpc, func() { vpc.Spec.Egress.Replicas = 3 })
	s.awaitEgress(vpc)
	var machines v1alpha1.ProxmoxMachineList
	require.NoError(s.T, s.Env.Client.List(s.T.Context(), &machines, client.InNamespace(s.Name)))
	assert.Len(s.T, machines.Items, 2)
	s.edit(vpc, func() { vpc.Spec.Egress.Replicas = 2 })
	s.awaitEgress(vpc)
	s.edit(s.site, func() { s.site.Annotations, s.site.Spec.Addons.ChartRepository = nil, "" })
	s.AwaitReady(s.site)
}

func gatewayRefusals(s *egressScene) {
	vpc := s.VPC("prod", "workers")
	vpc.Spec.Subnets[0].CIDR, vpc.Spec.Egress.Enabled = "198.51.100.128/25", true
	s.Create(vpc)
	s.awaitEgress(vpc, "False SubnetOverlap", "subnet workers (198.51.100.128/25) overlaps network default (198.51.100.0/24)")
	s.edit(s.site, func() { s.site.Spec.ControlPlaneAddress = "" })
	s.awaitEgress(vpc, "False NoEndpoint", "controlPlaneAddress")
	s.edit(s.zone, func() { s.zone.Spec.Egress.Network = "transit" })
	s.awaitEgress(vpc, "False NoUplink", "named transit")
	s.awaitGateways(0)
}
