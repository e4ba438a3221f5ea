package sim

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"syscall"
)

var (
	errNotLoopback = errors.New("the simulator downloads only from loopback addresses")
	errHTTPStatus  = errors.New("the server refused")
)

func wgetExitCode(err error) int {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return 5
	} else if errors.Is(err, errHTTPStatus) {
		return 8
	}
	return 4
}

// requireLoopback accepts no name but localhost, so that not even a DNS query leaves the machine.
func requireLoopback(host string) error {
	if address, _ := netip.ParseAddr(host); host != "localhost" && !address.IsLoopback() {
		return errNotLoopback
	}
	return nil
}

type loopbackOnly struct{ http.RoundTripper }

func (t loopbackOnly) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := requireLoopback(r.URL.Hostname()); err != nil {
		return nil, err
	}
	return t.RoundTripper.RoundTrip(r)
}

// fetch runs without the server's lock.
func (c *call) fetch(name string) (*file, error) {
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		host, _, err := net.SplitHostPort(address)
		return cmp.Or(err, requireLoopback(host))
	}}
	client := http.Client{Transport: loopbackOnly{&http.Transport{
		DialContext: dialer.DialContext, DisableKeepAlives: true, DisableCompression: true,
		TLSClientConfig: &tls.Config{InsecureSkipVerify: !c.params.flagOr("verify-certificates", true)},
	}}}
	req, err := http.NewRequestWithContext(c.ctx, http.MethodGet, c.params["url"], http.NoBody)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%w: %s", errHTTPStatus, response.Status)
	}
	return readFile(response.Body, name, c.params["checksum-algorithm"])
}
