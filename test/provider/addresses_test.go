package provider

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
)

var addresses = []scenario{
	{name: "every kind of address", sim: sim.Options{Guests: &booted}, run: addressKinds},
	{name: "another provider's pool", sim: sim.Options{Guests: &booted}, run: foreignPool},
	{name: "ranges overlap on one VLAN, and then on two", run: overlappingRanges},
	{name: "the API's address stays in the filter while the Cluster is missing", run: filterWithoutCluster},
	{name: "a claim deleted by hand keeps its address", run: claimDeletedByHand},
	{name: "standalone machines", sim: sim.Options{Guests: &booted}, run: standaloneMachines},
}

// secondNetwork has no gateway.
func secondNetwork() v1alpha1.TenantNetwork {
	return v1alpha1.TenantNetwork{Name: "storage", Bridge: "vmbr1", VLAN: 200, Addressing: v1alpha1.Addressing{Addresses: []string{"203.0.113.10-203.0.113.20"}, Prefix: 24}}
}

func internalIPs(machine *v1alpha1.ProxmoxMachine) (ips []string) {
	for _, address := range machine.Status.Addresses {
		if address.Type == clusterv1.MachineInternalIP {
			ips = append(ips, address.Address)
		}
	}
	return ips
}

func addressKinds(s *scene) {
	tenant := s.Tenant(shared)
	first := &tenant.Spec.Networks[0]
	first.DHCP, first.IPv6 = true, &v1alpha1.Addressing{Addresses: []string{"2001:db8::10-2001:db8::20"}, Prefix: 64, Gateway: "2001:db8::1"}
	tenant.Spec.Networks = append(tenant.Spec.Networks, secondNetwork(), v1alpha1.TenantNetwork{
		Name: "six", Bridge: "vmbr1", VLAN: 300, Addressing: v1alpha1.Addressing{Addresses: []string{"2001:db8:1::10-2001:db8:1::20"}, Prefix: 64, Gateway: "2001:db8:1::1"},
	}, v1alpha1.TenantNetwork{
		Name: "sibling", Bridge: "vmbr1", VLAN: 100, Addressing: v1alpha1.Addressing{Addresses: []string{"10.7.0.10"}, Prefix: 24, Gateway: "10.7.0.1"},
	})
	s.upWith(s.Site(), tenant, s.Image(shared))
	with := func(name string, nics ...v1alpha1.NIC) *v1alpha1.ProxmoxMachine {
		return s.askFor(name, func(m *v1alpha1.ProxmoxMachineSpec) { m.NICs = nics })
	}

	dual := with("dual", v1alpha1.NIC{Network: "storage", Routing: v1alpha1.Routing{Routes: []v1alpha1.Route{{To: "10.9.0.0/16", Via: "203.0.113.1"}}}}, v1alpha1.NIC{NodeIP: true, Metric: 50})
	seed := s.seed(dual)
	assert.Equal(s.T, []string{"198.51.100.10", "2001:db8::10", "203.0.113.10"}, internalIPs(dual))
	s.contains(seed, "to: 10.9.0.0/16 via: 203.0.113.1 eth1:", "to: 0.0.0.0/0 via: 198.51.100.1 metric: 50", "to: ::/0 via: 2001:db8::1 metric: 50",
		"node-ip: 198.51.100.10,2001:db8::10", "instance-id: "+dual.Spec.ID, "provider-id: "+dual.Spec.ProviderID)
	assert.Equal(s.T, 1, strings.Count(seed, "0.0.0.0/0"))

	six := with("six", v1alpha1.NIC{Network: "six"})
	mixed := with("mixed", v1alpha1.NIC{IPv4: v1alpha1.AddressFromDHCP, IPv6: v1alpha1.NoAddress}, v1alpha1.NIC{Network: "storage"})
	refused := with("refused", v1alpha1.NIC{Network: "storage", IPv4: v1alpha1.AddressFromDHCP})
	own := with("own", v1alpha1.NIC{IPv6: v1alpha1.NoAddress, AddressPoolRef: ipamv1.IPPoolReference{APIGroup: v1alpha1.GroupVersion.Group, Kind: "AddressPool", Name: "sibling"}})
	seed = s.seed(own)
	assert.Equal(s.T, []string{"10.7.0.10"}, internalIPs(own))
	s.contains(seed, "to: 0.0.0.0/0 via: 10.7.0.1")
	assert.Equal(s.T, 1, strings.Count(seed, "0.0.0.0/0"))
	assert.NotContains(s.T, seed, "198.51.100.")
	var claims ipamv1.IPAddressClaimList
	require.NoError(s.T, s.Env.Client.List(s.T.Context(), &claims, client.MatchingLabels{"moorage.dev/machine-id": own.Spec.ID}))
	assert.Len(s.T, claims.Items, 1, "nothing is claimed from the network's own pool")
	seed = s.seed(six)
	s.contains(seed, "- 2001:db8:1::10/64", "to: ::/0 via: 2001:db8:1::1")
	assert.NotContains(s.T, seed, "0.0.0.0")
	s.contains(s.seed(mixed), "dhcp4: true")
	assert.Equal(s.T, []string{"203.0.113.11"}, internalIPs(mixed))
	s.Shows(refused, "NotGranted", "network storage does not allow DHCP")
}

// foreignPool plays an IPAM provider that, like Cluster API's own, deletes an IPAddress as soon as its claim is deleted.
func foreignPool(s *scene) {
	s.up(shared)
	pool := ipamv1.IPPoolReference{APIGroup: "ipam.cluster.x-k8s.io", Kind: "InClusterIPPool", Name: "nodes"}
	serve := func(name, ip string) (*v1alpha1.ProxmoxMachine, *ipamv1.IPAddressClaim, *ipamv1.IPAddress) {
		machine := s.askFor(name, func(m *v1alpha1.ProxmoxMachineSpec) { m.NICs = []v1alpha1.NIC{{AddressPoolRef: pool}} })
		key := s.Named(name + "-net0")
		claim := &ipamv1.IPAddressClaim{ObjectMeta: key}
		testkit.Eventually(s.T, func() error { return s.Read(claim) })
		require.Equal(s.T, pool, claim.Spec.PoolRef)
		address := &ipamv1.IPAddress{ObjectMeta: key, Spec: ipamv1.IPAddressSpec{
			ClaimRef: ipamv1.IPAddressClaimReference{Name: key.Name}, PoolRef: pool, Address: ip, Prefix: new(int32(24)), Gateway: "198.51.100.254",
		}}
		s.Create(address)
		claim.Status.AddressRef.Name = address.Name
		require.NoError(s.T, s.Env.Client.Status().Update(s.T.Context(), claim))
		return machine, claim, address
	}
	outside, _, stray := serve("outside", "198.51.100.200")
	s.Shows(outside, "NotGranted", "address 198.51.100.200")
	s.Delete(stray)

	machine, claim, address := serve("worker", "198.51.100.44")
	s.contains(s.seed(machine), "- 198.51.100.44/24", "via: 198.51.100.254")
	var claims ipamv1.IPAddressClaimList
	require.NoError(s.T, s.Env.Client.List(s.T.Context(), &claims, client.InNamespace(s.Name)))
	assert.Len(s.T, claims.Items, 2, "nothing is claimed from the network's own pool")
	s.Delete(claim)
	s.Delete(address)
	require.NoError(s.T, s.Read(address), "the address must stay for as long as the VM does")
}

func overlappingRanges(s *scene) {
	s.up(shared)
	tenant := s.Tenant()
	s.Edit(tenant, func() {
		second := tenant.Spec.Networks[0]
		second.Name, second.Addresses = "second", []string{"198.51.100.40-198.51.100.80"}
		tenant.Spec.Networks = append(tenant.Spec.Networks, second)
	})
	s.Shows(tenant, "Overlap")
	machine := s.askFor("worker", func(m *v1alpha1.ProxmoxMachineSpec) { m.NICs = []v1alpha1.NIC{{Network: "second"}} })
	s.Shows(machine, "Overlap", "198.51.100.40-198.51.100.50", "network second")
	assert.Empty(s.T, s.Calls("/clone"))

	s.Edit(tenant, func() { tenant.Spec.Networks[1].VLAN++ })
	s.runs(machine)
	assert.Equal(s.T, []string{"198.51.100.40"}, internalIPs(machine))
}

func filterWithoutCluster(s *scene) {
	tenant := s.Tenant(shared)
	tenant.Spec.Networks[0].AddressFilter = true
	s.upWith(s.Site(), tenant, s.Image(shared))
	infra := &v1alpha1.ProxmoxCluster{ObjectMeta: s.Named("main")}
	s.Edit(infra, func() {
		infra.Spec.ControlPlaneEndpoint.Host, infra.Spec.ControlPlaneEndpoint.Port = "198.51.100.50", 6443
	})
	machine := s.Machine("control")
	machine.Labels[clusterv1.MachineControlPlaneLabel] = ""
	s.runs(s.CreateMachine(machine))
	s.keptTo(machine, "198.51.100.10", "198.51.100.50")

	s.Delete(&clusterv1.Cluster{ObjectMeta: s.Named("main")})
	s.AwaitCondition(machine, v1alpha1.AddressFilterCondition, func(c *metav1.Condition) bool { return c.Reason == "WaitingForCluster" })
	assert.NoError(s.T, s.Filtered(vmPath(machine), "198.51.100.10", "198.51.100.50"))
}

func claimDeletedByHand(s *scene) {
	tenant := s.Tenant(shared)
	tenant.Spec.Networks[0].Addresses = []string{"198.51.100.10"}
	s.upWith(s.Site(), tenant, s.Image(shared))
	first := s.running("first")
	s.Delete(&ipamv1.IPAddressClaim{ObjectMeta: s.Named("first-net0")})
	second := s.ask("second")
	s.Shows(second, "NoAddress")

	hold := make(chan struct{})
	s.Sim.Inject(sim.Fault{Method: "DELETE", Path: vmPath(first), HoldTask: hold})
	s.Delete(first)
	s.AwaitCalls("DELETE "+vmPath(first), 1)
	require.NoError(s.T, s.Read(&ipamv1.IPAddress{ObjectMeta: s.Named("first-net0")}))
	close(hold)
	s.runs(second)
	assert.Equal(s.T, []string{"198.51.100.10"}, internalIPs(second))
}

func standaloneMachines(s *scene) {
	gatewayImage := s.Image(shared)
	gatewayImage.Name += "-debian"
	zone := &v1alpha1.ProxmoxNetworkZone{ObjectMeta: metav1.ObjectMeta{Name: s.Name}, Spec: v1alpha1.ProxmoxNetworkZoneSpec{
		Site: s.Name, Bridge: "vmbr1", Egress: &v1alpha1.ZoneEgress{Image: gatewayImage.Name},
	}}
	s.Create(zone)
	defer s.Delete(zone)
	tenant := s.Tenant(shared)
	s.upWith(s.Site(), tenant, s.Image(shared), gatewayImage)
	assert.Equal(s.T, s.Name, s.running("default").Spec.Placement.Image, "the gateways' image is no candidate for the default")

	s.Edit(tenant, func() { tenant.Spec.Images = []string{s.Name} })
	s.Shows(s.askFor("node", func(m *v1alpha1.ProxmoxMachineSpec) { m.Image.Name = gatewayImage.Name }), "NotGranted", "image "+gatewayImage.Name)
	var pair []*v1alpha1.ProxmoxMachine
	for i := range 2 {
		machine := s.Machine(fmt.Sprint("gateway-", i))
		machine.Labels, machine.Spec.Standalone = nil, &v1alpha1.Standalone{UserDataSecret: "gateway", Group: "pair"}
		machine.Spec.Image.Name, machine.Spec.NICs = gatewayImage.Name, []v1alpha1.NIC{{NoDefaultRoute: true}}
		s.Create(machine)
		s.Shows(machine, "WaitingForBootstrapData", "Secret gateway")
		pair = append(pair, machine)
	}
	s.Create(&corev1.Secret{ObjectMeta: s.Named("gateway"), StringData: map[string]string{
		"format": "ignition", "value": `{"ignition":{"version":"3.4.0"}}`,
	}})
	hosts := s.runs(pair...)
	assert.NotEqual(s.T, hosts[0], hosts[1])
	s.contains(s.seed(pair[0]), `"path":"/etc/systemd/network/00-eth0.network"`, base64.StdEncoding.EncodeToString([]byte("gateway-0\n")))
}
