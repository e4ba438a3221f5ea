package agent

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/gateway/protocol"
	"moorage.dev/moorage/internal/testkit"
)

func holding(r protocol.Report) bool { return r.Holding }

func TestAGatewayLeadsOutAndNotIn(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	g := s.newGateway(21)
	s.serve(s.listen(s.outside, ":80"), mirror)
	s.serve(s.listen(s.inside, ":80"), mirror)
	s.serve(s.listen(g.network, ":22"), mirror)
	s.await(s.inside, "198.51.100.50:80", "198.51.100.50 sees 198.51.100.100")

	s.configure(func(c *protocol.Config) {
		c.Forbidden = []netip.Prefix{prefix("198.51.100.48/29"), prefix("240.0.0.0/4")}
	}, g)
	_, err := s.get(s.inside, "198.51.100.50:80")
	require.ErrorIs(t, err, syscall.EHOSTUNREACH, "another tenant's guest")
	s.await(s.inside, "198.51.100.2:80", "198.51.100.2 sees 198.51.100.100")

	// The neighbour knows the way, and only the rules stand in it.
	require.NoError(t, s.outside.IP("route add 10.0.0.0/24 via 198.51.100.100"))
	for _, closed := range []string{"10.0.0.10:80", "198.51.100.21:22", "198.51.100.100:22"} {
		_, err := s.get(s.outside, closed)
		assert.Error(t, err, closed)
	}
	_, err = s.get(s.inside, "10.0.0.1:22")
	require.Error(t, err)
	require.NoError(t, g.network.Feed("flush ruleset", testkit.Program(t, "nft"), "-f", "-"))
	s.await(s.outside, "10.0.0.10:80", "10.0.0.10 sees 198.51.100.1")
}

func TestRoutesApplyToForwardedPacketsAlone(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	g := s.newGateway(21)
	routeOf := func(from string) string {
		output := filepath.Join(t.TempDir(), "route")
		require.NoError(t, g.network.Feed("", "sh", "-c", "ip route get "+from+" >"+output))
		text, err := os.ReadFile(output)
		require.NoError(t, err)
		return string(text)
	}
	s.configure(func(c *protocol.Config) {
		c.Routes = []protocol.Route{{To: prefix("203.0.113.0/24"), Via: addr("10.0.0.11")}, {To: prefix("0.0.0.0/0"), Via: addr("10.0.0.12")}}
	}, g)
	const forwarded = " from 10.0.0.10 iif eth1"
	assert.Contains(t, routeOf("203.0.113.9"+forwarded), "via 10.0.0.11")
	assert.Contains(t, routeOf("198.18.0.1"+forwarded), "via 10.0.0.12")
	assert.Contains(t, routeOf("198.51.100.2"+forwarded), "dev eth0")
	assert.Contains(t, routeOf("198.18.0.1"), "via 198.51.100.1")

	s.configure(func(c *protocol.Config) { c.Routes = nil }, g)
	assert.Contains(t, routeOf("203.0.113.9"+forwarded), "via 198.51.100.1")
	assert.Contains(t, routeOf("198.18.0.1"+forwarded), "via 198.51.100.1")
}

func balance(nodes ...string) func(*protocol.Config) {
	b := protocol.Balancer{Address: addr("198.51.100.200"), Forwarding: protocol.Forwarding{Ports: []protocol.Port{{Listen: 80, Node: 30080}}}}
	for _, node := range nodes {
		b.Nodes = append(b.Nodes, addr(node))
	}
	return func(c *protocol.Config) { c.Balancers = []protocol.Balancer{b} }
}

func TestALoadBalancerFollowsItsNodes(t *testing.T) {
	t.Parallel()
	const frontend = "198.51.100.200:80"
	s := newScene(t)
	g := s.newGateway(21)
	s.serve(s.listen(s.inside, ":30080"), mirror)
	s.serve(s.listen(g.network, ":22"), mirror)
	edit := func(change func(*protocol.Balancer)) {
		s.configure(func(c *protocol.Config) {
			b := c.Balancers[0]
			change(&b)
			c.Balancers = []protocol.Balancer{b}
		}, g)
	}
	s.configure(balance("10.0.0.10"), g)
	s.await(s.outside, frontend, "10.0.0.10 sees 10.0.0.21")
	s.await(s.inside, frontend, "10.0.0.10")
	_, err := s.get(s.outside, "198.51.100.200:22")
	require.Error(t, err, "a port that is not the Service's")

	open, err := s.outside.Dial(t.Context(), addrPort(frontend))
	require.NoError(t, err)
	defer func() { _ = open.Close() }()
	ask := func(request string) {
		_, err := io.WriteString(open, request)
		require.NoError(t, err)
	}
	ask("GET / HTTP/1.1\r\nHost: test\r\n\r\n")
	_, err = open.Read(make([]byte, 1))
	require.NoError(t, err)

	s.configure(balance("10.0.0.10", "10.0.0.11"), g)
	s.await(s.outside, frontend, "10.0.0.11")
	s.await(s.outside, frontend, "10.0.0.10")

	// The program is replaced too, and the connection from before both changes lives on.
	require.NoError(t, os.WriteFile(filepath.Join(g.dir, "installer"), []byte("#!/bin/sh\nrm \"$0\" && [ \"$*\" = 'install new' ]\n"), 0o700))
	s.configure(func(c *protocol.Config) { c.Program = "new" }, g)
	testkit.Eventually(t, func() error {
		if !strings.Contains(g.console(), "ended: <nil>") {
			return fmt.Errorf("the program runs on:\n%s", g.console())
		}
		return nil
	})
	s.configure(func(c *protocol.Config) { c.Program = "" }, g)
	ask("GET / HTTP/1.0\r\n\r\n")
	answers, err := io.ReadAll(open)
	require.NoError(t, err)
	assert.Equal(t, 2, strings.Count(string(answers), "10.0.0.10 sees"))

	// Only .11 has a pod.
	s.serve(s.listen(s.inside, ":30999"), func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/healthz" || r.Context().Value(http.LocalAddrContextKey).(net.Addr).String() != "10.0.0.11:30999" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	edit(func(b *protocol.Balancer) { b.HealthPort = 30999 })
	testkit.Eventually(t, func() error {
		for range 6 {
			if got, err := s.get(s.outside, frontend); !strings.HasPrefix(got, "10.0.0.11") {
				return fmt.Errorf("got %q, %w", got, err)
			}
		}
		return nil
	})

	edit(func(b *protocol.Balancer) {
		b.Sticky, b.Sources = true, []netip.Prefix{prefix("2001:db8::/32"), prefix("10.0.0.0/24")}
	})
	s.await(s.inside, frontend, "10.0.0.11")
	_, err = s.get(s.outside, frontend)
	require.Error(t, err, "from outside the source ranges")

	s.configure(func(c *protocol.Config) { c.Balancers = nil }, g)
	assert.Error(t, g.network.Feed("", "sh", "-c", "ip address | grep 198.51.100.200"), "the address is given up")
}

func TestTheAddressesMoveWithoutThePlane(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	old, next := s.newGateway(21, 22), s.newGateway(22, 21)
	s.serve(s.listen(s.outside, ":80"), mirror)
	s.serve(s.listen(s.inside, ":30080"), mirror)
	servedBy := func(g *guest) {
		t.Helper()
		s.await(s.outside, "198.51.100.200:80", fmt.Sprint("10.0.0.10 sees 10.0.0.", g.n))
		s.await(s.inside, "198.51.100.2:80", "198.51.100.2 sees 198.51.100.100")
	}
	s.configure(balance("10.0.0.10"), old, next)
	for _, roles := range [][2]*guest{{old, next}, {next, old}} {
		s.configure(func(c *protocol.Config) { c.Retiring = c.Name != roles[0].name }, old, next)
		s.awaitReport(roles[0], holding)
		s.awaitReport(roles[1], func(r protocol.Report) bool { return !r.Holding })
		servedBy(roles[0])
	}

	require.NoError(t, s.plane.Close())
	next.powerOff()
	servedBy(old)
	old.powerOff()
	s.boot(next)
	servedBy(next)

	s.boot(old)
	require.NoError(t, next.network.IP("link set eth0 down"))
	servedBy(old)
}

func TestAMissingHAProxyIsReported(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Symlink(testkit.Program(t, "sh"), filepath.Join(dir, "sh")))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "apt-get"), []byte("#!/bin/sh\necho \"E: no mirror for $*\"; exit 100\n"), 0o700))
	t.Setenv("PATH", dir)
	var config protocol.Config
	require.NoError(t, haproxy{dir}.ensure(t.Context(), config.Balancers), "routing alone needs none")
	balance()(&config)
	err := haproxy{dir}.ensure(t.Context(), config.Balancers)
	assert.ErrorContains(t, err, "the image lacks haproxy")
	assert.ErrorContains(t, err, "E: no mirror for -q update")
}
