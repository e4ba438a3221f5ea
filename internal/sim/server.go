package sim

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// Options configure a simulator. The zero value is DefaultTopology on a free loopback port, without latency.
type Options struct {
	Topology Topology
	// Listen defaults to 127.0.0.1:0.
	Listen  string
	Latency Latency
	// Guests, if set, plays the guests. It may also be a DiskHypervisor.
	Guests Hypervisor
}

// Server is a simulated Proxmox cluster. Its state is in memory.
type Server struct {
	// major is the version of Proxmox VE.
	major       int
	latency     Latency
	hypervisor  Hypervisor
	routes      []route
	identity    certificates
	adminSecret string
	started     time.Time
	url         string
	http        *http.Server
	closing     context.Context
	cancel      context.CancelFunc
	// delivering keeps the hypervisor's events in order. It is taken before mu.
	delivering sync.Mutex

	// mu guards all that follows. Handlers and tasks run holding it, and let go only to wait.
	mu        sync.Mutex
	cluster   string
	hosts     []*host
	storages  map[string]*Storage
	media     map[mediumKey]*medium
	guests    map[int]*guest
	fileLocks map[lockKey]*fileLock
	access    accessConfig
	mappings  map[string]values
	sdn       sdnConfig
	firewalls map[*guest]*firewall
	ha        haConfig
	manager   haManager
	noQuorum  bool
	tasks     taskTable
	stats     statistics
	faults    []*activeFault
	calls     []Call
	incidents []Incident
	// keepsDevices holds the VMIDs that refuse a PCI unplug.
	keepsDevices map[int]bool
	// events wait to be delivered to the hypervisor.
	events []func()
}

// Start serves a new cluster until Close.
func Start(options Options) (*Server, error) {
	s, err := newServer(options)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(s.closing, "tcp", cmp.Or(options.Listen, "127.0.0.1:0"))
	if err != nil {
		s.cancel()
		return nil, fmt.Errorf("simulator: %w; choose another address to listen on", err)
	}
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	if s.identity, err = newCertificates(address.IP); err != nil {
		s.cancel()
		_ = listener.Close()
		return nil, fmt.Errorf("simulator: making certificates: %w", err)
	}
	s.url = "https://" + address.String()
	// Like pveproxy this offers HTTP/1.1 only, which is what carries an error's text in the status line.
	s.serve(tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{s.identity.leaf}, MinVersion: tls.VersionTLS12}))
	return s, nil
}

func newServer(options Options) (*Server, error) {
	topology := options.Topology
	if len(topology.Hosts) == 0 && len(topology.Storages) == 0 {
		topology = DefaultTopology()
		topology.Version = options.Topology.Version
	}
	if err := topology.validate(); err != nil {
		return nil, err
	}
	major := cmp.Or(topology.Version, 9)
	s := &Server{
		latency: options.Latency, hypervisor: options.Guests, major: major, routes: allRoutes(major), started: time.Now(),
		cluster: topology.Cluster, storages: map[string]*Storage{}, media: map[mediumKey]*medium{},
		guests: map[int]*guest{}, fileLocks: map[lockKey]*fileLock{}, keepsDevices: map[int]bool{}, access: newAccessConfig(major),
		mappings: map[string]values{}, ha: haConfig{resources: map[int]values{}, groups: map[string]values{}},
		manager: haManager{states: map[int]string{}, requested: map[int]*host{}, busy: map[int]bool{}, tried: map[int]bool{}},
		sdn:     sdnConfig{zones: map[string]string{}, vnets: map[string]vnet{}}, firewalls: map[*guest]*firewall{},
		tasks: taskTable{byUPID: map[string]*task{}},
	}
	s.closing, s.cancel = context.WithCancel(context.Background())
	s.adminSecret = s.access.secrets[adminToken]
	if len(topology.Hosts) > 1 {
		s.cluster = cmp.Or(s.cluster, "sim")
	}
	for _, h := range topology.Hosts {
		h.Bridges, h.DNS = slices.Clone(h.Bridges), slices.Clone(h.DNS)
		s.hosts = append(s.hosts, &host{Host: h})
	}
	for _, storage := range topology.Storages {
		s.storages[storage.Name] = new(storage.withDefaults())
	}
	return s, nil
}

func (s *Server) serve(listener net.Listener) {
	s.http = &http.Server{
		Handler:           s.Handler(),
		ReadHeaderTimeout: time.Minute,
		// Clients that distrust the certificate are expected, and not worth a log line each.
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
	go func() { _ = s.http.Serve(listener) }()
}

// URL is the address of the server, without /api2/json.
func (s *Server) URL() string { return s.url }

// CAPEM is the certificate that signed the server's.
func (s *Server) CAPEM() []byte { return slices.Clone(s.identity.caPEM) }

// Fingerprint is the SHA-256 of the server's certificate, written as Proxmox does: AB:CD:...
func (s *Server) Fingerprint() string { return s.identity.fingerprint }

// AdminToken is a token with the Administrator role on /. It is not root@pam.
func (s *Server) AdminToken() (id, secret string) { return adminToken, s.adminSecret }

// Handler serves the API, for a second endpoint or a wrapper. An error's text reaches the status line
// only if the ResponseWriter can be hijacked.
func (s *Server) Handler() http.Handler { return http.HandlerFunc(s.serveHTTP) }

// Close stops serving, interrupts the running tasks and powers off the guests.
func (s *Server) Close() {
	s.cancel()
	_ = s.http.Close()
	s.WaitIdle()
	s.lock()
	defer s.mu.Unlock()
	for _, id := range sortedKeys(s.guests) {
		if g := s.guests[id]; g != nil && g.running() {
			s.powerOff(g)
		}
	}
}

// lock takes mu, and first runs a statistics round that fell due while nothing could change.
func (s *Server) lock() {
	s.mu.Lock()
	s.collectDueStatistics()
}

// unlocked runs f without mu. Anything may have changed when it returns.
func (s *Server) unlocked(f func()) {
	s.mu.Unlock()
	defer s.lock()
	f()
}
