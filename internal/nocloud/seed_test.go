package nocloud_test

import (
	"bytes"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/diskfs/go-diskfs/backend/file"
	"github.com/diskfs/go-diskfs/filesystem/iso9660"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/nocloud"
)

func nic(mac string, addresses ...string) nocloud.NIC {
	n := nocloud.NIC{MAC: mac}
	for _, a := range addresses {
		if strings.Contains(a, "/") {
			n.Addresses = append(n.Addresses, netip.MustParsePrefix(a))
		} else {
			n.Gateways = append(n.Gateways, netip.MustParseAddr(a))
		}
	}
	return n
}

func seed(nics ...nocloud.NIC) nocloud.Seed {
	return nocloud.Seed{InstanceID: "1234", Hostname: "worker-1", UserData: []byte("secret: 1\n"), NICs: nics}
}

// read builds the seed's image and returns one file of it.
func read(t *testing.T, s nocloud.Seed, name string) string {
	t.Helper()
	image, err := s.Image()
	require.NoError(t, err)
	require.Zero(t, len(image)%4096)
	require.Equal(t, "cidata"+strings.Repeat(" ", 26), string(image[16*2048+40:][:32]))

	path := filepath.Join(t.TempDir(), "seed.iso")
	require.NoError(t, os.WriteFile(path, image, 0o600))
	storage, err := file.OpenFromPath(path, true)
	require.NoError(t, err)
	defer func() { require.NoError(t, storage.Close()) }()
	iso, err := iso9660.Read(storage, 0, 0, 2048)
	require.NoError(t, err)
	f, err := iso.OpenFile(name, os.O_RDONLY)
	require.NoError(t, err)
	content, err := io.ReadAll(f)
	require.NoError(t, err)
	return string(content)
}

func TestUserDataArrivesUnchanged(t *testing.T) {
	for _, size := range []int{0, 1, 2047, 2048, 2049, 4096, nocloud.MaxUserData} {
		s := seed()
		s.UserData = bytes.Repeat([]byte("\xef\r\n\x00x"), size)[:size]
		assert.True(t, string(s.UserData) == read(t, s, "user-data"), "%d bytes", size)
	}
}

func TestMetaDataStaysText(t *testing.T) {
	s := seed()
	s.Hostname = "no"
	assert.Equal(t, "instance-id: \"1234\"\nlocal-hostname: \"no\"\nhostname: \"no\"\n", read(t, s, "meta-data"))
}

func TestNetworkConfig(t *testing.T) {
	const a, b = "BC:24:11:00:00:0A", "bc:24:11:00:00:0b"
	jumbo := nic(b, "198.51.100.7/24")
	jumbo.MTU = 9000
	for name, c := range map[string]struct {
		nics []nocloud.NIC
		want string
	}{
		"no NIC": {nil, `{}`},
		"IPv6 only": {[]nocloud.NIC{nic(a, "2001:db8:1::10/64", "2001:db8:1::1")}, `
  eth0: {match: {macaddress: "bc:24:11:00:00:0a"}, addresses: ["2001:db8:1::10/64"], nameservers: {addresses: ["2001:db8::53"]},
    routes: [{to: "::/0", via: "2001:db8:1::1", metric: 100}]}`},
		"a storage network has no default route": {[]nocloud.NIC{nic(a, "192.0.2.10/24", "192.0.2.1"), jumbo}, `
  eth0: {match: {macaddress: "bc:24:11:00:00:0a"}, addresses: [192.0.2.10/24], nameservers: {addresses: ["2001:db8::53"]},
    routes: [{to: 0.0.0.0/0, via: 192.0.2.1, metric: 100}]}
  eth1: {match: {macaddress: "bc:24:11:00:00:0b"}, addresses: [198.51.100.7/24], mtu: 9000}`},
		"gateways outside the subnet, on the second NIC": {[]nocloud.NIC{nic(a), nic(b, "192.0.2.10/32", "2001:db8::10/64", "198.51.100.1", "fe80::1")}, `
  eth0: {match: {macaddress: "bc:24:11:00:00:0a"}}
  eth1: {match: {macaddress: "bc:24:11:00:00:0b"}, addresses: [192.0.2.10/32, "2001:db8::10/64"], nameservers: {addresses: ["2001:db8::53"]},
    routes: [{to: 0.0.0.0/0, via: 198.51.100.1, metric: 101, on-link: true}, {to: "::/0", via: "fe80::1", metric: 101}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			s := seed(c.nics...)
			s.DNSServers = []netip.Addr{netip.MustParseAddr("2001:db8::53")}
			assert.YAMLEq(t, "version: 2\nethernets: "+c.want, read(t, s, "network-config"))
		})
	}
}

// cloud-init reads YAML 1.1, where this MAC address would be a number in base 60.
func TestAllDigitMACIsQuoted(t *testing.T) {
	assert.Contains(t, read(t, seed(nic("52:54:00:12:34:56")), "network-config"), `"52:54:00:12:34:56"`)
}

func TestRefusals(t *testing.T) {
	const mac = "bc:24:11:00:00:0a"
	for want, change := range map[string]func(*nocloud.Seed){
		"instance id is empty":      func(s *nocloud.Seed) { s.InstanceID = "" },
		"not a DNS name":            func(s *nocloud.Seed) { s.Hostname = "a\nb: c" },
		"at most 63":                func(s *nocloud.Seed) { s.Hostname = strings.Repeat("a", 64) },
		"limit is 1 MiB":            func(s *nocloud.Seed) { s.UserData = make([]byte, nocloud.MaxUserData+1) },
		"DNS server":                func(s *nocloud.Seed) { s.DNSServers = []netip.Addr{{}} },
		"not a MAC address":         func(s *nocloud.Seed) { s.NICs[0].MAC = "" },
		"MTU 1 ":                    func(s *nocloud.Seed) { s.NICs[0].MTU = 1 },
		"not a usable address":      func(s *nocloud.Seed) { s.NICs[0].Addresses = []netip.Prefix{{}} },
		"same MAC address":          func(s *nocloud.Seed) { s.NICs = append(s.NICs, nic(strings.ToUpper(mac))) },
		"no address of that family": func(s *nocloud.Seed) { s.NICs[0] = nic(mac, "192.0.2.10/24", "2001:db8::1") },
		"second of its family":      func(s *nocloud.Seed) { s.NICs[0] = nic(mac, "192.0.2.10/24", "192.0.2.1", "192.0.2.2") },
	} {
		s := seed(nic(mac))
		change(&s)
		_, err := s.Image()
		assert.ErrorContains(t, err, want)
	}
}

func TestNothingIsLeftOnDisk(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	_, err := seed().Image()
	require.NoError(t, err)
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}
