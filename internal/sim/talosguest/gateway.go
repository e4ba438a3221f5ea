package talosguest

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
)

const gatewayIdentityPath = "/etc/moorage/gateway.json"

// gatewayConfig is the part of a gateway's configuration that can be checked without forwarding anything.
type gatewayConfig struct {
	Version  string
	Retiring bool
	PeerKey  string
	Uplink   struct{ Own netip.Addr }
	Subnets  []struct{ Own netip.Addr }
}

type gatewayReport struct {
	Version      string `json:"version"`
	Received     string `json:"received"`
	Holding      bool   `json:"holding"`
	RoutingError string `json:"routingError,omitempty"`
}

// imitateGateway follows the management plane with the credential in the seed, as `moorage gateway` does. It forwards
// nothing.
func imitateGateway(ctx context.Context, g *guest, debian *Debian) error {
	file, found := debian.Files[gatewayIdentityPath]
	if !found || len(debian.Services) == 0 {
		return nil
	}
	var identity struct{ Endpoint, CA, Token string }
	roots := x509.NewCertPool()
	if json.Unmarshal([]byte(file.Content), &identity) != nil || !roots.AppendCertsFromPEM([]byte(identity.CA)) {
		return fmt.Errorf("%s is not a gateway's identity", gatewayIdentityPath)
	}
	endpoint, err := netip.ParseAddrPort(identity.Endpoint)
	if err != nil {
		return fmt.Errorf("cannot resolve %s: DNS is not simulated", identity.Endpoint)
	}
	client := &http.Client{Transport: &http.Transport{
		DialContext:     func(ctx context.Context, _, _ string) (net.Conn, error) { return g.dialLoopback(ctx, endpoint) },
		TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "gateways.moorage.internal"},
	}}
	defer client.CloseIdleConnections()
	var report gatewayReport
	self := &peer{}
	defer heartbeats.change(self, "", false)
	follow := func() error {
		call, cancel := context.WithCancel(ctx)
		defer cancel()
		report.Holding = heartbeats.watch(self, cancel)
		config, err := syncGateway(call, client, identity.Endpoint, identity.Token, report)
		if config == nil {
			if call.Err() != nil {
				return nil
			}
			return err
		}
		report = gatewayReport{Version: config.Version, Received: config.Version}
		for _, link := range append(config.Subnets, config.Uplink) {
			if !slices.Contains(g.network.addresses, link.Own) {
				config.PeerKey, report.RoutingError = "", fmt.Sprintf("no NIC has the address %s", link.Own)
			}
		}
		heartbeats.change(self, config.PeerKey, config.Retiring)
		g.printf("gateway has configuration %s", config.Version)
		return nil
	}
	for g.retry(ctx, "following the management plane", follow) {
		continue
	}
	return ctx.Err()
}

// syncGateway returns nil if there is no newer configuration.
func syncGateway(ctx context.Context, client *http.Client, endpoint, token string, report gatewayReport) (*gatewayConfig, error) {
	body, err := json.Marshal(report)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+endpoint+"/v1/sync", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	switch response.StatusCode {
	case http.StatusNoContent:
		return nil, nil
	case http.StatusOK:
		config := &gatewayConfig{}
		if err := json.NewDecoder(response.Body).Decode(config); err != nil {
			return nil, err
		}
		return config, nil
	}
	return nil, fmt.Errorf("%s answers %s", endpoint, response.Status)
}
