package proxmox_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/sim"
)

var (
	anyCertificate = proxmox.Trust{Insecure: true}
	vm             = proxmox.VM{Host: "pve1", ID: 100}
)

func simulator(t *testing.T) *sim.Server {
	t.Helper()
	server, err := sim.Start(sim.Options{})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	return server
}

// connect returns a client with the simulator's administrator's token.
func connect(t *testing.T, server *sim.Server, trust proxmox.Trust, endpoints ...string) *proxmox.Client {
	t.Helper()
	connection, err := proxmox.Connect(endpoints, trust)
	require.NoError(t, err)
	token, err := proxmox.NewToken(server.AdminToken())
	require.NoError(t, err)
	return connection.As(token)
}

func quiet(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	return server
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := quiet(t, handler)
	server.StartTLS()
	return server.URL
}

// answering serves one answer to everything. Unlike net/http, it sends the status line as it is given.
func answering(t *testing.T, status, body string) string {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		conn, _, err := http.NewResponseController(w).Hijack()
		if assert.NoError(t, err) {
			_, _ = io.WriteString(conn, "HTTP/1.1 "+status+"\r\nConnection: close\r\n\r\n"+body)
			_ = conn.Close()
		}
	})
}

// down is an endpoint that no request reaches. It keeps its port, which a closed one might lose to another program.
func down(t *testing.T) string {
	server := quiet(t, nil)
	go func() {
		for conn, err := server.Listener.Accept(); err == nil; conn, err = server.Listener.Accept() {
			_ = conn.Close()
		}
	}()
	return "https://" + server.Listener.Addr().String()
}

func failure(t *testing.T, err error) *proxmox.Error {
	t.Helper()
	var typed *proxmox.Error
	require.ErrorAs(t, err, &typed)
	return typed
}
