package proxmox_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/proxmox"
)

func TestEveryFormOfTheURLReachesTheAPI(t *testing.T) {
	server := simulator(t)
	url := server.URL()
	for _, endpoint := range []string{url, url + "/", url + "/api2/json", url + "/api2/json/", strings.TrimPrefix(url, "https://"), url + "/#v1:0:18"} {
		version, err := connect(t, server, anyCertificate, endpoint).Version(t.Context())
		require.NoError(t, err, endpoint)
		assert.Regexp(t, `^9\.`, version)
	}
}

func TestTrust(t *testing.T) {
	server, other := simulator(t), simulator(t)
	ca, pin := string(server.CAPEM()), server.Fingerprint()
	for name, trust := range map[string]proxmox.Trust{
		"CA":                 {CA: ca},
		"CA in a bundle":     {CA: "\ufeff" + string(other.CAPEM()) + ca},
		"fingerprint":        {Fingerprints: []string{other.Fingerprint(), pin}},
		"pasted fingerprint": {Fingerprints: []string{strings.ToLower(strings.ReplaceAll(pin, ":", "")) + "\n"}},
		"opt-out":            {Insecure: true},
	} {
		_, err := connect(t, server, trust, server.URL()).Version(t.Context())
		assert.NoError(t, err, name)
	}

	server.ResetCalls()
	for name, trust := range map[string]proxmox.Trust{
		"default":                     {},
		"another CA":                  {CA: string(other.CAPEM())},
		"another fingerprint":         {Fingerprints: []string{other.Fingerprint()}},
		"a fingerprint outranks a CA": {CA: ca, Fingerprints: []string{other.Fingerprint()}},
		"a pin outranks the opt-out":  {Insecure: true, Fingerprints: []string{other.Fingerprint()}},
	} {
		// The refusal is reported in preference to the host that is down.
		_, err := connect(t, server, trust, down(t), server.URL()).Version(t.Context())
		assert.Equal(t, pin, proxmox.UntrustedFingerprint(err), "%s: %v", name, err)
	}
	assert.Empty(t, server.Calls(), "the token went to an untrusted server")

	_, err := proxmox.Connect([]string{server.URL()}, proxmox.Trust{CA: "/etc/pve/pve-root-ca.pem"})
	assert.ErrorContains(t, err, "no PEM certificate")
	_, err = proxmox.Connect([]string{server.URL()}, proxmox.Trust{Fingerprints: []string{"AB:CD"}})
	assert.ErrorContains(t, err, "not a SHA-256 fingerprint")
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	server := simulator(t)
	redirecting := serve(t, http.RedirectHandler(server.URL()+"/api2/json/version", http.StatusTemporaryRedirect).ServeHTTP)
	_, err := connect(t, server, anyCertificate, redirecting).Version(t.Context())
	assert.Equal(t, http.StatusTemporaryRedirect, failure(t, err).Status)
	assert.Empty(t, server.Calls())
}

func TestNoErrorHoldsASecret(t *testing.T) {
	server := simulator(t)
	id, secret := server.AdminToken()
	token, err := proxmox.NewToken(" "+id, secret+"\n")
	require.NoError(t, err)
	assert.Equal(t, secret, token.Secret())
	assert.NotContains(t, fmt.Sprintf("%v %+v %#v %q", token, token, token, token), secret)

	errorOf := func(_ any, err error) error { return err }
	asking := func(endpoint string) error {
		return errorOf(connect(t, server, anyCertificate, endpoint).Version(t.Context()))
	}
	for name, err := range map[string]error{
		"whole token as the id":       errorOf(proxmox.NewToken(id+"="+secret, secret)),
		"id and secret swapped":       errorOf(proxmox.NewToken(secret, id)),
		"secret with a comment":       errorOf(proxmox.NewToken(id, secret+" # lab")),
		"password in the endpoint":    errorOf(proxmox.ParseEndpoint("https://root:" + secret + "@pve.example")),
		"whole token as the endpoint": errorOf(proxmox.ParseEndpoint(id + "=" + secret)),
		"echo in the status line":     asking(answering(t, "400 bad header "+secret, "")),
		"echo in the body":            asking(answering(t, "400 Bad Request", `{"errors":{"authorization":"`+secret+`"}}`)),
		"echo in a broken answer":     asking(answering(t, secret, "")),
		"no answer":                   asking(down(t)),
	} {
		require.Error(t, err, name)
		assert.NotContains(t, fmt.Sprintf("%v %#v", err, err), secret, name)
	}
}
