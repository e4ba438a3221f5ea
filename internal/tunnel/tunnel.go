// Package tunnel is Konnectivity: a server beside an API server, and agents on the workers that dial it. The API
// server's own connections leave through those agents.
package tunnel

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"time"
)

// AgentName is the common name of the one client certificate that the server accepts.
const AgentName = "moorage:tunnel-agent"

const (
	// Each side pings an idle peer, so that a dead worker is not chosen for long, and no NAT forgets the connection.
	pingInterval, pingTimeout = 15 * time.Second, 10 * time.Second
	handshakeTimeout          = 10 * time.Second
	// These are Konnectivity's defaults, in packets.
	serverBuffer, agentBuffer = 10, 150
)

// Credentials are PEM files. The certificate is read again for each connection, so a renewal restarts nothing.
type Credentials struct {
	CAFile, CertFile, KeyFile string
}

func (c Credentials) authority() (*x509.CertPool, error) {
	text, err := os.ReadFile(c.CAFile)
	pool := x509.NewCertPool()
	if err == nil && !pool.AppendCertsFromPEM(text) {
		err = fmt.Errorf("%s holds no certificate", c.CAFile)
	}
	return pool, err
}

func (c Credentials) certificate() (*tls.Certificate, error) {
	certificate, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	return &certificate, err
}
