package doctor

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// knock asks each endpoint for its version, all at once since a dead one takes seconds to fail.
func knock(ctx context.Context, endpoints []string, trust proxmox.Trust, token proxmox.Token) []error {
	errs := make([]error, len(endpoints))
	var group sync.WaitGroup
	for i, endpoint := range endpoints {
		group.Go(func() {
			connection, err := proxmox.Connect([]string{endpoint}, trust)
			if err == nil {
				_, err = connection.As(token).Version(ctx)
			}
			errs[i] = err
		})
	}
	group.Wait()
	return errs
}

// answers is true of a refused token too: that is Proxmox answering.
func answers(err error) bool { return err == nil || proxmox.Is(err, proxmox.Unauthorized) }

// fingerprints returns those of the endpoints' certificates. No certificate has the pin it uses, so the token is never sent.
func fingerprints(ctx context.Context, endpoints []string, token proxmox.Token) (found []string) {
	for _, err := range knock(ctx, endpoints, proxmox.Trust{Fingerprints: []string{strings.Repeat("00", 32)}}, token) {
		if fingerprint := proxmox.UntrustedFingerprint(err); fingerprint != "" && !slices.Contains(found, fingerprint) {
			found = append(found, fingerprint)
		}
	}
	return found
}

// enter checks the way to Proxmox, and the token that everything else is seen through.
func (v *visit) enter(ctx context.Context) bool {
	spec := v.site.Spec
	auditing := v.auditing()
	token, ok := v.readToken(ctx, auditing)
	if !ok {
		return false
	}
	trust := site.Trust(spec.TLS)
	if _, err := proxmox.Connect([]string{"localhost"}, trust); err != nil {
		v.add(checkTLS, Failure, v.String(), err.Error(), v.pin(ctx, token)...)
		return false
	}
	errs := knock(ctx, spec.Endpoints, trust, token)
	var working []string
	for i, err := range errs {
		if answers(err) {
			working = append(working, spec.Endpoints[i])
		}
	}
	// From the last, so that removing one leaves the others' places as they are.
	for i, err := range slices.Backward(errs) {
		switch {
		case answers(err):
		case proxmox.Is(err, proxmox.Untrusted):
			v.add(checkTLS, Failure, v.String(), fmt.Sprintf("spec.endpoints[%d]: %v", i, err), v.pin(ctx, token)...)
		default:
			v.deadEndpoint(i, err, len(working) > 0)
		}
	}
	if len(working) == 0 {
		return false
	}
	if trust.Insecure {
		v.add(checkTLS, Warning, v.String(), "insecureSkipVerify hands the tokens to anyone on the path", v.pin(ctx, token)...)
	}
	var err error
	if v.connection, err = proxmox.Connect(working, trust); err != nil {
		v.cannot(checkURL, v.String(), err)
		return false
	}
	v.auditor = v.connection.As(token)
	return v.admitAuditor(ctx, auditing)
}

func (v *visit) pin(ctx context.Context, token proxmox.Token) []Step {
	pins := fingerprints(ctx, v.site.Spec.Endpoints, token)
	if pins == nil {
		return []Step{note("Put the content of /etc/pve/pve-root-ca.pem in spec.tls.ca."), v.kubectl("edit", v.resource())}
	}
	// An endpoint that is down now keeps its pin.
	if len(pins) < len(v.site.Spec.Endpoints) {
		pins = slices.Compact(slices.Sorted(slices.Values(append(pins, v.site.Spec.TLS.Fingerprints...))))
	}
	return []Step{
		note("Go on only if `pvenode cert info` on the hosts shows the fingerprints below. If not, someone may be on the path."),
		v.patch(v.object, set("/spec/tls", v1alpha1.SiteTLS{Fingerprints: pins})),
	}
}

func (v *visit) deadEndpoint(i int, err error, othersWork bool) {
	endpoint, path := v.site.Spec.Endpoints[i], entry("endpoints", i)
	problem := fmt.Sprintf("spec.endpoints[%d]: %v", i, err)
	// An endpoint that does not parse may hold a password, so it is never repeated. It also stops the whole site.
	parsed, malformed := proxmox.ParseEndpoint(endpoint)
	switch likely := likelyEndpoint(endpoint); {
	case likely != "" && (malformed != nil || likely != parsed.String() && !proxmox.Is(err, proxmox.Unreachable)):
		v.add(checkURL, Failure, v.String(), problem, v.patch(v.object, replace(path, likely)))
	case malformed == nil && othersWork:
		v.add(checkURL, Warning, v.String(), problem, note("Bring that host back, or drop the endpoint:"), v.patch(v.object, provided(path, endpoint), remove(path)))
	default:
		v.add(checkURL, Failure, v.String(), problem,
			note("Check that the host is up, and that this machine may reach its port. If the URL is wrong, set URL to one such as https://pve1.example.net:8006."),
			v.patch(v.object, replace(path, textVariable("URL"))))
	}
}

// likelyEndpoint keeps only the host and the port.
func likelyEndpoint(endpoint string) string {
	u, err := url.Parse(strings.TrimSpace(endpoint))
	if err != nil || u.Hostname() == "" {
		return ""
	}
	likely, err := proxmox.ParseEndpoint(net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "8006")))
	if err != nil {
		return ""
	}
	return likely.String()
}
