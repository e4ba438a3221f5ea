package pki_test

import (
	"crypto/tls"
	"crypto/x509"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/keyutil"

	"moorage.dev/moorage/internal/pki"
)

const day = 24 * time.Hour

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func newCA(t *testing.T) *pki.CA {
	t.Helper()
	ca, err := pki.NewCA("test", now)
	require.NoError(t, err)
	return ca
}

func issue(t *testing.T, ca *pki.CA, leaf pki.Leaf) pki.KeyPair {
	t.Helper()
	pair, err := ca.Issue(leaf, now)
	require.NoError(t, err)
	return pair
}

func TestCertificatesServeOnePurpose(t *testing.T) {
	ca := newCA(t)
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(ca.Cert))
	verify := func(pair pki.KeyPair, name string, usage x509.ExtKeyUsage) error {
		parsed, err := tls.X509KeyPair(pair.Cert, pair.Key)
		require.NoError(t, err)
		_, err = parsed.Leaf.Verify(x509.VerifyOptions{
			Roots: roots, DNSName: name, CurrentTime: now, KeyUsages: []x509.ExtKeyUsage{usage},
		})
		return err
	}
	server := issue(t, ca, pki.Leaf{CommonName: "api", Names: []string{"api.example", "192.0.2.1"}})
	assert.NoError(t, verify(server, "api.example", x509.ExtKeyUsageServerAuth))
	assert.NoError(t, verify(server, "192.0.2.1", x509.ExtKeyUsageServerAuth))
	assert.Error(t, verify(server, "other.example", x509.ExtKeyUsageServerAuth))
	assert.Error(t, verify(server, "", x509.ExtKeyUsageClientAuth))

	client := issue(t, ca, pki.Leaf{CommonName: "admin"})
	assert.NoError(t, verify(client, "", x509.ExtKeyUsageClientAuth))
	assert.Error(t, verify(client, "", x509.ExtKeyUsageServerAuth))
}

func TestCurrent(t *testing.T) {
	ca := newCA(t)
	leaf := pki.Leaf{CommonName: "api", Groups: []string{"long-name", "z"}, Names: []string{"b", "a", "::1", "a"}}
	pair := issue(t, ca, leaf)
	assert.True(t, ca.Current(pair, leaf, now.Add(240*day)))

	assert.False(t, ca.Current(pair, leaf, now.Add(245*day)), "in its last third")
	assert.False(t, ca.Current(pair, leaf, now.Add(-day)), "not yet valid")
	assert.False(t, newCA(t).Current(pair, leaf, now), "another authority")
	assert.False(t, ca.Current(pki.KeyPair{Cert: pair.Cert, Key: ca.Key}, leaf, now), "another key")
	assert.False(t, ca.Current(pki.KeyPair{}, leaf, now), "missing")
	for _, changed := range []pki.Leaf{
		{CommonName: "other", Groups: leaf.Groups, Names: leaf.Names},
		{CommonName: "api", Names: leaf.Names},
		{CommonName: "api", Groups: leaf.Groups, Names: []string{"a", "::1"}},
		{CommonName: "api", Groups: leaf.Groups, Names: []string{"a", "b", "::2"}},
	} {
		assert.False(t, ca.Current(pair, changed, now), "%v", changed)
	}
}

func TestUnusableAuthorities(t *testing.T) {
	ca := newCA(t)
	_, err := pki.ParseCA(issue(t, ca, pki.Leaf{CommonName: "leaf"}))
	assert.ErrorContains(t, err, "may not sign")
	_, err = pki.ParseCA(pki.KeyPair{Cert: ca.Cert, Key: newCA(t).Key})
	assert.ErrorContains(t, err, "does not match")
	_, err = ca.Issue(pki.Leaf{CommonName: "late"}, now.AddDate(11, 0, 0))
	assert.ErrorContains(t, err, "expired on 2039")
}

func TestServiceAccountKey(t *testing.T) {
	key, err := pki.NewKey()
	require.NoError(t, err)
	public, err := pki.PublicKey(key)
	require.NoError(t, err)
	// This is how kube-apiserver reads either.
	want, err := keyutil.ParsePublicKeysPEM(key)
	require.NoError(t, err)
	got, err := keyutil.ParsePublicKeysPEM(public)
	require.NoError(t, err)
	assert.Equal(t, want, got)
	assert.NotContains(t, string(public), "PRIVATE")
}

func TestKubeconfig(t *testing.T) {
	ca := newCA(t)
	client := issue(t, ca, pki.Leaf{CommonName: "admin"})
	data, err := pki.Kubeconfig{Cluster: "c", User: "u", Server: "https://c.example:1", CACert: ca.Cert, Client: client}.Marshal()
	require.NoError(t, err)
	config, err := clientcmd.RESTConfigFromKubeConfig(data)
	require.NoError(t, err)
	assert.Equal(t, "https://c.example:1", config.Host)
	assert.Equal(t, ca.Cert, config.CAData)
	assert.Equal(t, client, pki.ClientOf(data))
	for _, broken := range []string{"", "{", "current-context: x"} {
		assert.Zero(t, pki.ClientOf([]byte(broken)))
	}
}
