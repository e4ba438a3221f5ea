package nocloud_test

import (
	"encoding/base64"
	"encoding/json"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/nocloud"
)

// routed has DHCP on one NIC, and another in a VRF.
func routed() nocloud.Seed {
	subnet := netip.MustParsePrefix
	leased, fixed := nic("bc:24:11:00:00:0a"), nic("bc:24:11:00:00:0b", "198.51.100.7/24", "198.51.100.1")
	leased.DHCP4, leased.NoDHCPRoutes = true, true
	leased.Rules = []nocloud.Rule{{To: subnet("10.1.0.0/16"), Table: 7, Priority: 20}}
	fixed.Metric, fixed.Routes = 50, []nocloud.Route{{To: subnet("10.2.3.4/16")}}
	s := seed(leased, fixed)
	s.VRFs = []nocloud.VRF{{Name: "blue", Table: 500, NICs: []int{1}, Routing: nocloud.Routing{Rules: []nocloud.Rule{{From: subnet("198.51.100.0/24")}}}}}
	s.DNSServers, s.SearchDomains = []netip.Addr{netip.MustParseAddr("198.51.100.53")}, []string{"example.com"}
	s.ProviderID, s.KubernetesVersion = "proxmox://1234", "v1.34.2"
	s.NodeAddresses = []netip.Addr{netip.MustParseAddr("198.51.100.7"), netip.MustParseAddr("2001:db8::7"), netip.MustParseAddr("198.51.100.8")}
	return s
}

func TestCloudInitGetsRoutingAndMetadata(t *testing.T) {
	assert.YAMLEq(t, `
version: 2
ethernets:
  eth0:
    match: {macaddress: "bc:24:11:00:00:0a"}
    dhcp4: true
    dhcp4-overrides: {route-metric: 100, use-routes: false}
    routing-policy: [{to: 10.1.0.0/16, table: 7, priority: 20}]
  eth1:
    match: {macaddress: "bc:24:11:00:00:0b"}
    addresses: [198.51.100.7/24]
    routes: [{to: 0.0.0.0/0, via: 198.51.100.1, metric: 50}, {to: 10.2.0.0/16, scope: link}]
    nameservers: {addresses: [198.51.100.53], search: [example.com]}
vrfs:
  blue: {table: 500, interfaces: [eth1], routing-policy: [{from: 198.51.100.0/24, table: 500}]}
`, read(t, routed(), "network-config"))
	assert.YAMLEq(t, `{instance-id: "1234", local-hostname: worker-1, hostname: worker-1, provider-id: "proxmox://1234", kubernetes-version: v1.34.2,
  local-ipv4: 198.51.100.7, local-ipv6: "2001:db8::7", node-ip: "198.51.100.7,2001:db8::7"}`, read(t, routed(), "meta-data"))
}

func TestIgnitionGetsItAllAsFiles(t *testing.T) {
	for version, filesystem := range map[string]string{"2.3.0": "root", "3.4.0": ""} {
		s := routed()
		s.Ignition = true
		s.UserData = []byte(`{"ignition":{"version":"` + version + `"},"passwd":{"users":[{"name":"core"}]},
			"storage":{"files":[{"filesystem":"` + filesystem + `","path":"/etc/hostname","contents":{"source":"data:;base64,b3du"}}]}}`)
		var config struct {
			Passwd  json.RawMessage
			Storage struct {
				Files []struct {
					Filesystem, Path string
					Contents         struct{ Source string }
				}
			}
		}
		require.NoError(t, json.Unmarshal([]byte(read(t, s, "user-data")), &config))
		assert.JSONEq(t, `{"users":[{"name":"core"}]}`, string(config.Passwd))
		files := map[string]string{}
		for _, file := range config.Storage.Files {
			content, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(file.Contents.Source, "data:;base64,"))
			require.NoError(t, err)
			assert.Equal(t, filesystem, file.Filesystem)
			files[strings.TrimPrefix(file.Path, "/etc/systemd/network/")] = strings.Join(strings.Fields(string(content)), " ")
		}
		assert.Equal(t, map[string]string{
			"/etc/hostname": "own",
			"/etc/proxmox-env": "COREOS_CUSTOM_HOSTNAME=worker-1 COREOS_CUSTOM_INSTANCE_ID=1234 COREOS_CUSTOM_PROVIDER_ID=proxmox://1234 " +
				"COREOS_CUSTOM_PRIVATE_IPV4=198.51.100.7 COREOS_CUSTOM_PRIVATE_IPV6=2001:db8::7 COREOS_CUSTOM_NODE_IP=198.51.100.7,2001:db8::7",
			"00-eth0.network": "[Match] PermanentMACAddress=bc:24:11:00:00:0a [Link] [Network] DHCP=ipv4 [DHCPv4] RouteMetric=100 UseRoutes=no UseGateway=no " +
				"[RoutingPolicyRule] To=10.1.0.0/16 Table=7 Priority=20",
			"00-eth1.network": "[Match] PermanentMACAddress=bc:24:11:00:00:0b [Link] [Network] VRF=blue Address=198.51.100.7/24 DNS=198.51.100.53 Domains=example.com " +
				"[Route] Destination=0.0.0.0/0 Gateway=198.51.100.1 Metric=50 [Route] Destination=10.2.0.0/16 Scope=link",
			"00-vrf-blue.netdev":  "[NetDev] Name=blue Kind=vrf [VRF] Table=500",
			"00-vrf-blue.network": "[Match] Name=blue [RoutingPolicyRule] From=198.51.100.0/24 Table=500",
		}, files)
		assert.Equal(t, "version: 1\nconfig: []\n", read(t, s, "network-config"))
	}
}

func TestRefusesWhatNoGuestCouldUse(t *testing.T) {
	const talos = "version: v1alpha1\nmachine:\n  token: secret\n"
	for want, change := range map[string]func(*nocloud.Seed){
		"a VRF does not reach Talos":            func(s *nocloud.Seed) { s.UserData = []byte(talos) },
		"a routing policy does not reach Talos": func(s *nocloud.Seed) { s.UserData, s.VRFs = []byte(talos), nil },
		"not an Ignition configuration":         func(s *nocloud.Seed) { s.Ignition = true },
		"is in another VRF":                     func(s *nocloud.Seed) { s.VRFs = append(s.VRFs, nocloud.VRF{Name: "red", Table: 9, NICs: []int{1}}) },
		"not one for a device":                  func(s *nocloud.Seed) { s.VRFs[0].Name = "a\n[Network]" },
		"needs a table on a NIC":                func(s *nocloud.Seed) { s.NICs[0].Rules[0].Table = 0 },
		"of one family":                         func(s *nocloud.Seed) { s.NICs[1].Routes[0].Via = netip.MustParseAddr("fe80::1") },
		"search domain":                         func(s *nocloud.Seed) { s.SearchDomains = []string{"a b"} },
	} {
		s := routed()
		change(&s)
		_, err := s.Image()
		require.ErrorAs(t, err, &nocloud.InvalidError{}, want)
		assert.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}
}
