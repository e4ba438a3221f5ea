package agent

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"moorage.dev/moorage/internal/gateway/protocol"
)

const (
	maxConfigBytes = 32 << 20
	dialTimeout    = 5 * time.Second
)

// plane is the management plane, as one gateway may call it.
type plane struct {
	protocol.Identity
	client *http.Client
}

func dialPlane(identityFile string) (*plane, error) {
	text, err := os.ReadFile(identityFile)
	if err != nil {
		return nil, err
	}
	p, roots := &plane{}, x509.NewCertPool()
	if err := json.Unmarshal(text, &p.Identity); err != nil || !roots.AppendCertsFromPEM([]byte(p.CA)) {
		return nil, fmt.Errorf("%s is not the identity that Moorage puts in a gateway's seed", identityFile)
	}
	p.client = &http.Client{Timeout: protocol.SyncWait + 2*dialTimeout, Transport: &http.Transport{
		DialContext:     (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: protocol.ServerName, MinVersion: tls.VersionTLS13},
	}}
	return p, nil
}

// sync returns nil if the gateway has the latest Config.
func (p *plane) sync(ctx context.Context, report protocol.Report) (*protocol.Config, error) {
	body, err := json.Marshal(report)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+p.Endpoint+protocol.SyncPath, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+p.Token)
	response, err := p.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	switch response.StatusCode {
	case http.StatusNoContent:
		return nil, nil
	case http.StatusOK:
		config := &protocol.Config{}
		if err := json.NewDecoder(io.LimitReader(response.Body, maxConfigBytes)).Decode(config); err != nil {
			return nil, err
		}
		return config, nil
	}
	return nil, fmt.Errorf("%s answers %s", p.Endpoint, response.Status)
}

// follow keeps one call open, and starts another whenever there is something new to report.
func (a *agent) follow(ctx context.Context, p *plane) {
	var logged string
	for ctx.Err() == nil {
		s, changed := a.current()
		report := s.Report
		report.Program = a.Program
		if config := a.config.Load(); config != nil {
			report.Received, report.Offered = config.Version, config.Program
		}
		call, cancel := context.WithCancel(ctx)
		go func() {
			select {
			case <-changed:
				cancel()
			case <-call.Done():
			}
		}()
		config, err := p.sync(call, report)
		interrupted := call.Err() != nil
		cancel()
		if config != nil {
			err, interrupted = a.accept(config), false
		}
		if interrupted {
			continue
		}
		if err != nil && err.Error() != logged {
			a.Log.Warn("Cannot follow the management plane; forwarding goes on", "error", err)
		}
		if logged = text(err); err != nil {
			sleep(ctx, time.Second)
		}
	}
}
