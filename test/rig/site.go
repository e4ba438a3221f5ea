package rig

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/talosguest"
)

// Site is a simulator inside the test, which can therefore look into it.
type Site struct {
	*sim.Server
	// Factory is the URL of its Image Factory.
	Factory string
}

// StartSite gives the shell the variables that `moorage sim` would write. Its guests are simulated unless options has others.
func (s *Shell) StartSite(options sim.Options) *Site {
	s.T.Helper()
	if options.Guests == nil {
		guests := talosguest.New(talosguest.Options{})
		s.T.Cleanup(guests.Close)
		options.Guests = guests
	}
	server, err := sim.Start(options)
	require.NoError(s.T, err)
	s.T.Cleanup(server.Close)
	factory := httptest.NewServer(talosguest.Factory())
	s.T.Cleanup(factory.Close)

	s.Write("ca.pem", string(server.CAPEM()))
	id, secret := server.AdminToken()
	s.Env = append(s.Env, "PROXMOX_URL="+server.URL()+"/api2/json", "PROXMOX_TOKEN="+id, "PROXMOX_SECRET="+secret,
		"PROXMOX_CA_FILE="+filepath.Join(s.Dir, "ca.pem"), "MOORAGE_IMAGE_FACTORY="+factory.URL, "MOORAGE_ADDONS=skip")
	return &Site{Server: server, Factory: factory.URL}
}

// Writes lists the calls other than reads since ResetCalls, as token, method and path.
func (s *Site) Writes() []string {
	var writes []string
	for _, call := range s.Calls() {
		if call.Method != http.MethodGet {
			writes = append(writes, strings.Join([]string{call.TokenID, call.Method, call.Path}, " "))
		}
	}
	return writes
}

// Running returns the running guests whose names start with prefix.
func (s *Site) Running(prefix string) []sim.Guest {
	var guests []sim.Guest
	for _, g := range s.Snapshot().Guests {
		if g.Running && strings.HasPrefix(g.Config["name"], prefix) {
			guests = append(guests, g)
		}
	}
	return guests
}
