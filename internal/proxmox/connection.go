// Package proxmox is a thin client for the Proxmox VE API. Its errors keep the HTTP status and a task's failure,
// because telling "gone" from "forbidden" from "unknown" is what keeps other people's guests safe.
package proxmox

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	apiPath     = "/api2/json"
	defaultPort = "8006"
	dialTimeout = 4 * time.Second
	// answerTimeout outlasts the 30 s after which pveproxy gives up on a request, so a call that we abandon has ended.
	answerTimeout = 45 * time.Second
)

// Connection is the way to one Proxmox cluster, shared by all its tokens.
type Connection struct {
	observer  Observer
	endpoints []string
	// preferred indexes the endpoint that answered last.
	preferred atomic.Int64
	http      *http.Client
	// lastRunning holds, by type, for how long the latest task was seen running.
	lastRunning sync.Map
}

// Connect checks the endpoints and the trust settings. It makes no request.
func Connect(endpoints []string, trust Trust) (*Connection, error) {
	if len(endpoints) == 0 {
		return nil, errors.New("no endpoint is given")
	}
	tlsConfig, err := trust.config()
	if err != nil {
		return nil, err
	}
	c := &Connection{http: &http.Client{
		Transport: &http.Transport{
			DialContext:           (&net.Dialer{Timeout: dialTimeout, KeepAlive: 15 * time.Second}).DialContext,
			TLSClientConfig:       tlsConfig,
			TLSHandshakeTimeout:   2 * dialTimeout,
			ResponseHeaderTimeout: answerTimeout,
			MaxIdleConnsPerHost:   16,
			// pveproxy closes an idle connection after 5 s, and a write that races with that cannot be repeated.
			IdleConnTimeout: 3 * time.Second,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for _, endpoint := range endpoints {
		base, err := ParseEndpoint(endpoint)
		if err != nil {
			return nil, err
		}
		c.endpoints = append(c.endpoints, base.String())
	}
	return c, nil
}

// ParseEndpoint accepts a host or a URL, with or without a port or /api2/json, and returns the URL without that suffix.
func ParseEndpoint(endpoint string) (*url.URL, error) {
	text := strings.TrimSpace(endpoint)
	if address, err := netip.ParseAddr(text); err == nil && address.Is6() {
		text = "[" + text + "]"
	}
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	switch {
	// Neither message repeats the endpoint, which may hold a password or be a pasted token.
	case err != nil || u.Hostname() == "":
		return nil, errors.New("an endpoint is not a URL; write it as https://HOST:8006")
	case u.User != nil:
		return nil, errors.New("an endpoint holds a user name or a token; write it as https://HOST:8006, and give the token separately")
	case u.Scheme != "https":
		return nil, fmt.Errorf("the endpoint for %s uses %s; Proxmox serves its API over https only", u.Hostname(), u.Scheme)
	}
	port := cmp.Or(u.Port(), defaultPort)
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return nil, fmt.Errorf("the endpoint for %s has a port outside 1-65535; Proxmox listens on %s", u.Hostname(), defaultPort)
	}
	// A query or fragment is what a browser's address bar adds.
	path := strings.TrimRight(u.Path, "/")
	for strings.HasSuffix(path, apiPath) {
		path = strings.TrimRight(strings.TrimSuffix(path, apiPath), "/")
	}
	return &url.URL{Scheme: "https", Host: net.JoinHostPort(u.Hostname(), port), Path: path}, nil
}
