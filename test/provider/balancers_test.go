package provider

import (
	"errors"
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metallbv1 "go.universe.tf/metallb/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/testkit"
)

const served = "LoadBalancerReady"

// The steps share their clusters, and each needs those before it.
func loadBalancers(s *egressScene) {
	life := &mortal{TB: s.T}
	s.T.Cleanup(life.end)
	w := s.connect("main", planetest.Start(life, planetest.Options{}))
	web := w.expose("web")
	w.says(web, "WaitingForNodes")
	node := w.addNode("routed", "")
	announceOnOwnNetwork(w, web)
	shareAQuota(w)
	forwardThroughGateway(w, web, node)

	life.end()
	s.Delete(w.cluster)
	s.awaitNone(&ipamv1.IPAddressClaimList{}, client.HasLabels{v1alpha1.LoadBalancerLabel})
	s.Edit(w.cluster, func() { w.cluster.Finalizers = nil })
}

func announceOnOwnNetwork(w *workload, web *corev1.Service) {
	classed := w.expose("classed", func(spec *corev1.ServiceSpec) { spec.LoadBalancerClass = new("example.com/own") })
	w.says(web, "NoAddressPool", "network default", "loadBalancerAddresses")
	testkit.Eventually(w.T, func() error {
		var events corev1.EventList
		if err := w.api.List(w.T.Context(), &events, client.MatchingFields{"involvedObject.name": "web", "reason": "NoAddressPool", "type": "Warning"}); len(events.Items) != 1 {
			return errors.Join(err, fmt.Errorf("%d events", len(events.Items)))
		}
		return nil
	})
	// The tenant's own controller serves this one, before the operator grants addresses.
	own := w.expose("own")
	w.says(own, "NoAddressPool")
	own.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: "203.0.113.9"}}
	require.NoError(w.T, w.api.Status().Update(w.T.Context(), own))
	testkit.Eventually(w.T, func() error {
		if text, _ := w.standing(own); text != "" {
			return errors.New(text)
		}
		return nil
	})

	w.Edit(w.tenant, func() { w.tenant.Spec.Networks[0].LoadBalancerAddresses = []string{"198.51.100.200-198.51.100.201"} })
	assert.Empty(w.T, w.says(web, "NoMetalLB", "skips add-ons"))
	// No controller of add-ons runs here, and nothing listens there.
	w.Edit(w.site, func() { w.site.Spec.Addons = v1alpha1.SiteAddons{ChartRepository: "http://127.0.0.1:1"} })
	w.says(web, "ClusterAddon main-metallb")
	addon := &v1alpha1.ClusterAddon{ObjectMeta: w.Named("main-metallb")}
	require.NoError(w.T, w.Read(addon))
	assert.Equal(w.T, "http://127.0.0.1:1", addon.Spec.Chart.Repository)
	w.installMetalLB()
	assert.Equal(w.T, "198.51.100.200", w.says(web, served))
	advertisement := &metallbv1.L2Advertisement{}
	require.NoError(w.T, w.metalLB.Get(w.T.Context(), metalLBKey, advertisement))
	assert.Equal(w.T, metallbv1.L2AdvertisementSpec{IPAddressPools: []string{"moorage"}}, advertisement.Spec)

	dns := w.expose("dns", func(spec *corev1.ServiceSpec) { spec.Ports[0].Protocol = corev1.ProtocolUDP })
	w.says(dns, served)
	w.announces("198.51.100.200", "198.51.100.201")
	late := w.expose("late")
	w.says(late, "NoAddress", "default-lb is exhausted")
	w.change(dns, func() { dns.Spec.Type = corev1.ServiceTypeClusterIP })
	assert.Equal(w.T, "198.51.100.201", w.says(late, served))
	require.NoError(w.T, w.api.Delete(w.T.Context(), late))
	w.announces("198.51.100.200")

	for service, want := range map[*corev1.Service]string{classed: "", dns: "", own: "203.0.113.9"} {
		text, address := w.standing(service)
		assert.Equal(w.T, want, text+address, service.Name)
	}
}

// shareAQuota has two clusters reach for it at the same moment. The management API stands in for the second.
func shareAQuota(w *workload) {
	const quota, each = 4, 5
	w.CreateCluster("other")
	other := w.connect("other", w.Env)
	node := other.addNode("other", "")
	setQuota := func(count int32) {
		w.Edit(w.tenant, func() {
			w.tenant.Spec.Quota.LoadBalancers, w.tenant.Spec.Networks[0].LoadBalancerAddresses = &count, []string{"198.51.100.200-198.51.100.220"}
		})
	}
	setQuota(1)
	services := map[*corev1.Service]*workload{}
	for i := range each {
		for _, in := range []*workload{w, other} {
			service := in.expose(fmt.Sprint("s", i))
			services[service] = in
			in.says(service, "QuotaExceeded", "quota of 1")
		}
	}
	setQuota(quota)
	testkit.Eventually(w.T, func() error {
		refused := 0
		for service, in := range services {
			if text, _ := in.standing(service); strings.Contains(text, "quota of 4") {
				refused++
			}
		}
		if refused != 2*each-(quota-1) {
			return fmt.Errorf("%d are refused", refused)
		}
		return nil
	})
	var claims ipamv1.IPAddressClaimList
	require.NoError(w.T, w.Env.Client.List(w.T.Context(), &claims, client.HasLabels{v1alpha1.LoadBalancerLabel}))
	assert.Len(w.T, claims.Items, quota)

	for service, in := range services {
		require.NoError(w.T, in.api.Delete(w.T.Context(), service))
	}
	w.announces("198.51.100.200")
	w.Delete(other.cluster)
	w.Delete(node)
	w.awaitNone(&ipamv1.IPAddressClaimList{}, client.MatchingLabels{clusterv1.ClusterNameLabel: "other", v1alpha1.LoadBalancerLabel: "true"})
	w.Edit(other.cluster, func() { other.cluster.Finalizers = nil })
}

func forwardThroughGateway(w *workload, web *corev1.Service, routed *v1alpha1.ProxmoxMachine) {
	vpc := w.createVPC(1, "workers")
	w.AwaitReady(vpc)
	gateway := &w.awaitGateways(1)[0]
	forwards := func(nodes ...*v1alpha1.ProxmoxMachine) {
		w.T.Helper()
		var addresses []string
		for _, node := range nodes {
			addresses = append(addresses, node.Status.Addresses[1].Address)
		}
		want := fmt.Sprintf("[{198.51.100.200 %v {[{80 %d}] 0 [] false}}]", addresses, web.Spec.Ports[0].NodePort)
		testkit.Eventually(w.T, func() error {
			if got := fmt.Sprint(w.configOf(gateway).Balancers); got != want {
				return fmt.Errorf("the gateway has %s, not %s", got, want)
			}
			return nil
		})
	}
	first := w.addNode("first", "prod.workers")
	testkit.Eventually(w.T, func() error {
		advertisement := &metallbv1.L2Advertisement{}
		if err := w.metalLB.Get(w.T.Context(), metalLBKey, advertisement); !strings.Contains(fmt.Sprint(advertisement.Spec.NodeSelectors), "In [routed]") {
			return errors.Join(err, fmt.Errorf("any node may announce: %+v", advertisement.Spec))
		}
		return nil
	})
	w.Delete(routed)
	forwards(first)
	w.announces()
	second := w.addNode("second", "prod.workers")
	forwards(first, second)
	w.Delete(first)
	forwards(second)
	assert.Equal(w.T, "198.51.100.200", w.says(web, served))
	assert.Equal(w.T, new(corev1.LoadBalancerIPModeProxy), web.Status.LoadBalancer.Ingress[0].IPMode)

	w.change(web, func() {
		web.Spec.Ports = append(web.Spec.Ports, corev1.ServicePort{Name: "quic", Port: 443, Protocol: corev1.ProtocolUDP})
	})
	assert.Equal(w.T, "198.51.100.200", w.says(web, "Unsupported", "port 443 is UDP"))
	forwards(second)
	w.Delete(second)
}
