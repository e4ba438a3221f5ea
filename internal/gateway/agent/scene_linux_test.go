package agent

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/gateway/protocol"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/sim/sandbox"
	"moorage.dev/moorage/internal/testkit"
)

// envDir makes the test binary a gateway that keeps its files there.
const envDir = "MOORAGE_TEST_GATEWAY"

func TestMain(m *testing.M) {
	dir := os.Getenv(envDir)
	if dir == "" {
		os.Exit(m.Run())
	}
	fmt.Println("ended:", Run(context.Background(), Options{
		Identity: filepath.Join(dir, "identity"), DataDir: dir, RunDir: filepath.Join(dir, "run"), Log: slog.Default(),
		Program: "old", Installer: filepath.Join(dir, "installer"),
	}))
}

var (
	addr, prefix = netip.MustParseAddr, netip.MustParsePrefix
	addrPort     = netip.MustParseAddrPort
)

// scene is two segments, each one namespace that has all of that segment's hosts, with gateways between them.
//
//	outside: 198.51.100.1 (the plane), .2, .50        inside: 10.0.0.10, .11
type scene struct {
	*testing.T
	outside, inside *sandbox.Network
	identity        protocol.Identity
	plane           *http.Server

	mu      sync.Mutex
	ports   int
	configs map[string]protocol.Config
	reports map[string]protocol.Report
}

func newScene(t *testing.T) *scene {
	if err := sandbox.Check("haproxy"); err != nil {
		testkit.Missing(t, "%v", err)
	}
	s := &scene{T: t, configs: map[string]protocol.Config{}, reports: map[string]protocol.Report{}}
	s.outside = s.segment("198.51.100.1/24", "198.51.100.2/24", "198.51.100.50/24")
	s.inside = s.segment("10.0.0.10/24", "10.0.0.11/24")
	require.NoError(t, s.inside.IP("route add default via 10.0.0.1"))

	ca, err := pki.NewCA("test", time.Now())
	require.NoError(t, err)
	pair, err := ca.Issue(pki.Leaf{Names: []string{protocol.ServerName}}, time.Now())
	require.NoError(t, err)
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	require.NoError(t, err)
	s.identity = protocol.Identity{Endpoint: "198.51.100.1:16998", CA: string(ca.Cert)}
	s.plane = s.serve(tls.NewListener(s.listen(s.outside, s.identity.Endpoint), &tls.Config{Certificates: []tls.Certificate{certificate}}), s.sync)
	return s
}

func (s *scene) segment(addresses ...string) *sandbox.Network {
	network, err := sandbox.NewNetwork()
	require.NoError(s, err)
	s.Cleanup(func() { assert.NoError(s, network.Close()) })
	commands := []string{"link add segment address 02:00:00:00:00:01 up type bridge"}
	for _, address := range addresses {
		commands = append(commands, "address add "+address+" dev segment")
	}
	require.NoError(s, network.IP(commands...))
	return network
}

func (s *scene) listen(network *sandbox.Network, address string) net.Listener {
	listener, err := network.Listen(s.Context(), address)
	require.NoError(s, err)
	return listener
}

func (s *scene) serve(listener net.Listener, handler http.HandlerFunc) *http.Server {
	server := &http.Server{Handler: handler, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)}
	go func() { _ = server.Serve(listener) }()
	s.Cleanup(func() { _ = server.Close() })
	return server
}

// mirror answers with the address that was called, and the caller's.
func mirror(w http.ResponseWriter, r *http.Request) {
	called := addrPort(r.Context().Value(http.LocalAddrContextKey).(net.Addr).String())
	_, _ = fmt.Fprintf(w, "%s sees %s", called.Addr(), addrPort(r.RemoteAddr).Addr())
}

// sync takes a gateway's name for its token.
func (s *scene) sync(w http.ResponseWriter, r *http.Request) {
	var report protocol.Report
	if json.NewDecoder(r.Body).Decode(&report) != nil {
		return
	}
	name := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	s.mu.Lock()
	s.reports[name] = report
	config := s.configs[name]
	s.mu.Unlock()
	if config.Version != report.Received {
		_ = json.NewEncoder(w).Encode(config)
		return
	}
	sleep(r.Context(), 100*time.Millisecond)
	w.WriteHeader(http.StatusNoContent)
}

// configure changes the Config of each gateway, and waits until they have acted on it.
func (s *scene) configure(change func(*protocol.Config), gateways ...*guest) {
	s.Helper()
	version := time.Now().String()
	for _, g := range gateways {
		s.mu.Lock()
		config := s.configs[g.name]
		change(&config)
		config.Version = version
		s.configs[g.name] = config
		s.mu.Unlock()
	}
	for _, g := range gateways {
		s.awaitReport(g, func(r protocol.Report) bool { return r.Version == version && r.RoutingError+r.BalancingError == "" })
	}
}

func (s *scene) report(g *guest) protocol.Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reports[g.name]
}

func (s *scene) awaitReport(g *guest, wanted func(protocol.Report) bool) {
	s.Helper()
	testkit.Eventually(s, func() error {
		if report := s.report(g); !wanted(report) {
			return fmt.Errorf("%s reports %+v", g.name, report)
		}
		return nil
	})
}

// guest is a gateway, with the address .N on both segments.
type guest struct {
	name, dir string
	n         int
	network   *sandbox.Network
	powerOff  func()
}

func (s *scene) newGateway(n int, peers ...int) *guest {
	// A Unix socket's path must be short.
	dir, err := os.MkdirTemp("", "gateway")
	require.NoError(s, err)
	g := &guest{name: fmt.Sprint("gateway-", n), n: n, dir: dir}
	s.Cleanup(func() {
		if s.Failed() {
			s.Logf("%s:\n%s", g.name, g.console())
		}
		assert.NoError(s, os.RemoveAll(dir))
	})
	identity := s.identity
	identity.Token = g.name
	text, err := json.Marshal(identity)
	require.NoError(s, err)
	require.NoError(s, os.WriteFile(filepath.Join(dir, "identity"), text, 0o600))
	config := protocol.Config{
		Version: "first", Name: g.name, PeerKey: []byte("key"),
		Uplink:  protocol.Link{Own: addr(fmt.Sprint("198.51.100.", n)), Floating: prefix("198.51.100.100/24")},
		Subnets: []protocol.Link{{Own: addr(fmt.Sprint("10.0.0.", n)), Floating: prefix("10.0.0.1/24")}},
	}
	for _, peer := range peers {
		config.Peers = append(config.Peers, addr(fmt.Sprint("198.51.100.", peer)), addr(fmt.Sprint("10.0.0.", peer)))
	}
	s.mu.Lock()
	s.configs[g.name] = config
	s.mu.Unlock()
	s.boot(g)
	return g
}

func (g *guest) console() string {
	text, _ := os.ReadFile(filepath.Join(g.dir, "console"))
	return string(text)
}

func (s *scene) boot(g *guest) {
	network, err := sandbox.NewNetwork()
	require.NoError(s, err)
	s.ports++
	port := fmt.Sprint("port", s.ports)
	for i, segment := range []*sandbox.Network{s.outside, s.inside} {
		require.NoError(s, segment.IP(fmt.Sprintf("link add %s master segment up type veth peer name eth%d netns %s", port, i, network.Path())))
	}
	require.NoError(s, network.IP("link set eth0 up", "link set eth1 up", fmt.Sprintf("address add 198.51.100.%d/24 dev eth0", g.n),
		fmt.Sprintf("address add 10.0.0.%d/24 dev eth1", g.n), "route add default via 198.51.100.1 metric 100"))
	require.NoError(s, os.RemoveAll(filepath.Join(g.dir, "run")))
	console, err := os.Create(filepath.Join(g.dir, "console"))
	require.NoError(s, err)

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		_ = network.Run(ctx, sandbox.Command{
			Args: []string{"sh", "-c", `while :; do "$0"; done`, os.Args[0]}, Env: append(os.Environ(), envDir+"="+g.dir), Output: console,
		})
	})
	g.network, g.powerOff = network, sync.OnceFunc(func() {
		cancel()
		running.Wait()
		assert.NoError(s, s.outside.IP("link delete "+port))
		assert.NoError(s, s.inside.IP("link delete "+port))
		assert.NoError(s, network.Close())
		assert.NoError(s, console.Close())
	})
	s.Cleanup(g.powerOff)
}

// get fetches a page, with the patience that a dropped packet needs to show.
func (s *scene) get(from *sandbox.Network, address string) (string, error) {
	client := &http.Client{Timeout: time.Second, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return from.Dial(ctx, addrPort(address)) },
	}}
	request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, "http://"+address, nil)
	require.NoError(s, err)
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func (s *scene) await(from *sandbox.Network, address, want string) {
	s.Helper()
	testkit.Eventually(s, func() error {
		got, err := s.get(from, address)
		if err == nil && !strings.HasPrefix(got, want) {
			err = fmt.Errorf("%s answers %q, not %q", address, got, want)
		}
		return err
	})
}
