package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/nsguest"
	"moorage.dev/moorage/internal/sim/sandbox"
	"moorage.dev/moorage/internal/sim/talosguest"
	"moorage.dev/moorage/internal/testkit"
)

// privateSite has two tenants whose subnets are both 10.0.0.0/24. acme has a cluster there, behind two gateways.
type privateSite struct {
	cluster
	guests *nsguest.Guests
	// These stand for a machine on the gateways' uplink, and for a guest in each subnet.
	outside, inAcme, inGlobex *sandbox.Network
	// node and balancer are an address and a port.
	node, balancer string
}

func TestPrivateSubnet(t *testing.T) {
	if os.Getenv(envGuests) == "namespaces" {
		testkit.Program(t, "haproxy")
		testkit.Program(t, "/usr/bin/python3")
	}
	sh, guests := startSite(t)
	sh.Run("moorage setup --yes --tenant globex --addresses 192.0.2.220-192.0.2.239 --addons install")
	sh.Write("private.yaml", testdata(t, "private.yaml", "DEBIAN_URL", sh.Run(`printf %s "$MOORAGE_IMAGE_FACTORY"`)+talosguest.DebianImagePath))
	sh.Run("moorage apply -f private.yaml")
	s := &privateSite{guests: guests, cluster: newCluster(sh, "shop", "{proxmox: {network: {vpc: prod, subnet: workers}}}")}
	s.setWorkers(1)
	for _, namespace := range []string{tenant, "globex"} {
		s.until(namespace+"'s VPC is Ready", management+"-n "+namespace+" wait --for condition=Ready --timeout 20s virtualprivatecloud/prod", "")
	}
	s.outside = s.plug(sim.NIC{Bridge: "vmbr0"}, 20, "192.0.2")
	s.inAcme, s.inGlobex = s.plug(s.subnetOf(tenant), 201, "10.0.0"), s.plug(s.subnetOf("globex"), 202, "10.0.0")

	here := func(run func()) func(cluster) { return func(c cluster) { s.cluster = c; run() } }
	s.take([]step{
		{"a kubelet joins through the gateway", here(s.join)},
		{"a LoadBalancer address reaches a pod", here(s.balance)},
		{"tenants with one CIDR cannot reach each other", here(s.isolate)},
		{"the addresses move when a gateway dies", here(s.failOver)},
	})
}

func (s *privateSite) subnetOf(namespace string) sim.NIC {
	vlan, err := strconv.Atoi(s.Run(management + "-n " + namespace + " get proxmoxnetwork prod.workers -o jsonpath={.status.vlan}"))
	require.NoError(s.T, err)
	return sim.NIC{Bridge: "vmbr1", VLAN: vlan}
}

// plug adds a host that tells callers their address, on port 80.
func (s *privateSite) plug(nic sim.NIC, host int, subnet string) *sandbox.Network {
	t := s.T
	network := plugHost(t, s.guests.Fabric(), nic, subnet, host)
	listener, err := network.Listen(t.Context(), ":80")
	require.NoError(t, err)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(w, netip.MustParseAddrPort(r.RemoteAddr).Addr())
	})}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return network
}

func (s *privateSite) get(from *sandbox.Network, address string, patience time.Duration) (string, error) {
	client := &http.Client{Timeout: patience, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return from.Dial(ctx, netip.MustParseAddrPort(address))
		},
	}}
	request, err := http.NewRequestWithContext(s.T.Context(), http.MethodGet, "http://"+address+"/hostname", nil)
	require.NoError(s.T, err)
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	return strings.TrimSpace(string(body)), err
}

func (s *privateSite) answers(from *sandbox.Network, address, want string) {
	s.T.Helper()
	s.wait(address+" answers "+want, func() error {
		got, err := s.get(from, address, time.Second/2)
		if err == nil && got != want {
			err = fmt.Errorf("it answers %q", got)
		}
		return err
	})
}

func (s *privateSite) egressAddress(namespace string) string {
	return s.Run(management + "-n " + namespace + " get ipaddresses.ipam.cluster.x-k8s.io gateway.prod.default -o jsonpath={.spec.address}")
}

func (s *privateSite) join() {
	s.until("the cluster is Ready", management+"wait --for condition=Ready --timeout 20s kubernetes/shop kubernetesnodes/shop-md0", "")
	s.Run("kubectl wait --for condition=Ready --all nodes")
	require.Len(s.T, s.nodes(), 1)
	s.node = s.Run(`kubectl get nodes -o jsonpath='{.items[0].status.addresses[?(@.type=="InternalIP")].address}'`)
	require.True(s.T, strings.HasPrefix(s.node, "10.0.0."), s.node)
}

func (s *privateSite) balance() {
	s.Run(`kubectl run web --image e2e.example/workload:v1 --command -- busybox httpd -f -p 8080 -h /etc
		kubectl expose pod web --type LoadBalancer --port 80 --target-port 8080 --overrides '{"spec": {"externalTrafficPolicy": "Local"}}'`)
	s.until("the Service has an address", "kubectl get service web -o jsonpath={.status.loadBalancer.ingress[0].ip}", "192.0.2.200")
	s.balancer = "192.0.2.200:80"
	s.node += ":" + s.Run("kubectl get service web -o jsonpath={.spec.ports[0].nodePort}")
	s.answers(s.outside, s.balancer, "web")
	s.until("the pod leads out, under the VPC's address", "kubectl exec web -- busybox wget -qO- http://192.0.2.20", s.egressAddress(tenant))
	assert.NotContains(s.T, s.Run(management+"get clusteraddons -o name"), "metallb")
}

func (s *privateSite) isolate() {
	// Each of these is there to be reached.
	s.answers(s.inAcme, s.node, "web")
	s.answers(s.inAcme, "10.0.0.201:80", "10.0.0.201")
	s.answers(s.inGlobex, "192.0.2.20:80", s.egressAddress("globex"))
	s.answers(s.inGlobex, s.balancer, "web")

	require.NoError(s.T, s.outside.IP("route add 10.0.0.0/24 via "+s.egressAddress(tenant)))
	for name, attempt := range map[string]struct {
		from *sandbox.Network
		to   string
	}{
		"globex to acme's node": {s.inGlobex, s.node}, "globex to acme's guest": {s.inGlobex, "10.0.0.201:80"},
		"acme to globex's guest": {s.inAcme, "10.0.0.202:80"}, "the uplink to acme's node": {s.outside, s.node},
	} {
		_, err := s.get(attempt.from, attempt.to, time.Second)
		assert.Error(s.T, err, name)
	}
	_, err := s.get(s.inGlobex, s.egressAddress(tenant)+":80", time.Minute)
	assert.ErrorIs(s.T, err, syscall.EHOSTUNREACH, "globex's gateway refuses the way to acme's addresses")
}

// holds reads a gateway's console.
func (s *privateSite) holds(vmid int) bool {
	states := slices.DeleteFunc(s.guests.Console(vmid), func(line string) bool { return !strings.Contains(line, "holding=") })
	return len(states) > 0 && strings.Contains(states[len(states)-1], "holding=true")
}

func (s *privateSite) failOver() {
	// Far above the two seconds that it should take, and below the time in which a neighbour would ask again by itself.
	const limit = 15 * time.Second
	egress := s.egressAddress(tenant)
	var holders, standbys []int
	for text := range strings.FieldsSeq(s.Run(management + "get proxmoxmachines -l moorage.dev/gateway=prod -o jsonpath='{.items[*].spec.placement.vmid}'")) {
		vmid, err := strconv.Atoi(text)
		require.NoError(s.T, err)
		if s.holds(vmid) {
			holders = append(holders, vmid)
		} else {
			standbys = append(standbys, vmid)
		}
	}
	require.Len(s.T, holders, 1)
	require.Len(s.T, standbys, 1)

	died := time.Now()
	s.guests.PowerOff(holders[0])
	s.wait("the other gateway has taken over", func() error {
		if !s.holds(standbys[0]) {
			return errors.New("it stands by")
		}
		return nil
	})
	s.answers(s.outside, s.balancer, "web")
	s.answers(s.inAcme, "192.0.2.20:80", egress)
	s.T.Logf("the addresses moved in %s", time.Since(died).Round(100*time.Millisecond))
	assert.Less(s.T, time.Since(died), limit)
}
