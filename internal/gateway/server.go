package gateway

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"syscall"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	"moorage.dev/moorage/internal/gateway/protocol"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/selfimage"
	"moorage.dev/moorage/internal/tcp"
)

const (
	maxReportBytes = 4 << 10
	readTimeout    = 10 * time.Second
	// downloadTimeout lets a program of 200 MB through at 1 Mbit/s.
	downloadTimeout = 30 * time.Minute
)

// server gives each gateway its own Config, and the program. It listens only once a VPC needs it.
type server struct {
	roster   *roster
	spoolDir string

	mu        sync.Mutex
	stopped   bool
	listeners map[netip.AddrPort]*http.Server
	authority authority
	pair      pki.KeyPair

	building sync.Mutex
	bundle   *selfimage.Bundle
}

// listen does nothing if the server is already reached at the address. For one that is not this machine's, as behind
// NAT, it listens on all.
func (s *server) listen(ctx context.Context, at netip.AddrPort, ca authority) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.authority = ca
	everywhere := netip.AddrPortFrom(netip.IPv4Unspecified(), at.Port())
	if s.stopped || s.listeners[at] != nil || s.listeners[everywhere] != nil {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", at.String())
	if errors.Is(err, syscall.EADDRNOTAVAIL) || err != nil && at == everywhere {
		s.closeListeners() // They cannot stand beside one on every address.
		at = everywhere
		listener, err = new(net.ListenConfig).Listen(ctx, "tcp", at.String())
	}
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+protocol.SyncPath, s.sync)
	mux.HandleFunc("GET "+protocol.ProgramPath, s.program)
	web := &http.Server{
		Handler: mux, TLSConfig: &tls.Config{MinVersion: tls.VersionTLS13, GetCertificate: s.certificate},
		ReadTimeout: readTimeout, WriteTimeout: downloadTimeout, MaxHeaderBytes: maxReportBytes, Protocols: new(http.Protocols),
		ErrorLog: log.New(io.Discard, "", 0), // Any guest could fill the log with failed handshakes.
	}
	web.Protocols.SetHTTP1(true) // The limit on connections is then one on calls too.
	s.listeners[at] = web
	go func() {
		if err := web.ServeTLS(tcp.LimitCallers(listener), "", ""); !errors.Is(err, http.ErrServerClosed) {
			ctrl.Log.Error(err, "The gateways' service stopped", "address", at)
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.listeners, at)
		}
	}()
	return nil
}

func (s *server) closeListeners() {
	for _, web := range s.listeners {
		_ = web.Close()
	}
	clear(s.listeners)
}

// Start waits for the manager to stop.
func (s *server) Start(ctx context.Context) error {
	<-ctx.Done()
	s.mu.Lock()
	s.stopped = true
	s.closeListeners()
	s.mu.Unlock()
	s.building.Lock()
	defer s.building.Unlock()
	if s.bundle == nil {
		return nil
	}
	return s.bundle.Close()
}

func (s *server) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.authority.Serve(&s.pair, pki.Leaf{CommonName: protocol.ServerName, Names: []string{protocol.ServerName}}, time.Now())
}

// admit answers the request itself, and returns nil, unless it is a gateway's.
func (s *server) admit(w http.ResponseWriter, r *http.Request) (*entry, protocol.Config, <-chan struct{}) {
	e, config, changed := s.roster.find(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	if e == nil {
		w.Header().Set("Connection", "close")
		http.Error(w, "no gateway has this token", http.StatusUnauthorized)
	}
	return e, config, changed
}

func (s *server) sync(w http.ResponseWriter, r *http.Request) {
	e, config, changed := s.admit(w, r)
	if e == nil {
		return
	}
	var report protocol.Report
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxReportBytes))
	if err != nil || json.Unmarshal(body, &report) != nil {
		http.Error(w, "the report is not JSON of at most 4 KiB", http.StatusBadRequest)
		return
	}
	s.roster.note(e, contact{Report: report, heard: true})
	var program string
	// Only a gateway that was given a program needs to hear of another. Without one to offer, it keeps its own.
	if report.Program != "" {
		if bundle, err := s.build(); err == nil {
			program = bundle.Digest
		}
	}
	if config.Version == report.Received && program == report.Offered {
		select {
		case <-changed:
			if e, config, _ = s.admit(w, r); e == nil {
				return
			}
		case <-time.After(protocol.SyncWait):
			w.WriteHeader(http.StatusNoContent)
			return
		case <-r.Context().Done():
			return
		}
	}
	config.Program = program
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(config) // The gateway asks again.
}

func (s *server) program(w http.ResponseWriter, r *http.Request) {
	if e, _, _ := s.admit(w, r); e == nil {
		return
	}
	bundle, err := s.build()
	if err != nil {
		ctrl.Log.Error(err, "Cannot pack Moorage for a gateway")
		http.Error(w, "Moorage cannot pack its program; its log says why", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/x-tar")
	w.Header().Set(protocol.DigestHeader, bundle.Digest)
	http.ServeContent(w, r, "", time.Time{}, bundle.Content())
}

// build repeats only an attempt that failed.
func (s *server) build() (_ *selfimage.Bundle, err error) {
	s.building.Lock()
	defer s.building.Unlock()
	if s.bundle == nil {
		s.bundle, err = selfimage.NewBundle(s.spoolDir)
	}
	return s.bundle, err
}
