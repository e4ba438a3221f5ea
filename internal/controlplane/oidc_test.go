package controlplane_test

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"moorage.dev/moorage/internal/controlplane"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/testkit"
)

func authentication(issuer string) string {
	return `{apiVersion: apiserver.config.k8s.io/v1beta1, kind: AuthenticationConfiguration,
jwt: [{issuer: {audiences: [shop], ` + issuer + `}, claimMappings: {username: {claim: email, prefix: ""}}}]}`
}

// The issuer is on loopback, where the API server could dial it itself.
func testOIDC(t *testing.T, c *cluster) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	encode := base64.RawURLEncoding.EncodeToString
	var connections atomic.Int32
	issuer := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"issuer": "https://%s", "jwks_uri": "https://%[1]s/keys", "keys": [{"kty": "RSA", "e": "AQAB", "n": %q}]}`, r.Host, encode(key.N.Bytes()))
	}))
	ca, _ := c.authority(t)
	issuer.TLS = &tls.Config{Certificates: issue(t, ca, pki.Leaf{Names: []string{"127.0.0.1"}})}
	issuer.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	issuer.StartTLS()
	defer issuer.Close()

	claims := fmt.Appendf(nil, `{"iss": %q, "aud": "shop", "email": "a@example.com", "exp": %d}`, issuer.URL, time.Now().Add(time.Hour).Unix())
	signed := encode([]byte(`{"alg": "RS256"}`)) + "." + encode(claims)
	sum := sha256.Sum256([]byte(signed))
	signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, sum[:])
	require.NoError(t, err)
	config := rest.AnonymousClientConfig(c.restConfig(t, "admin.conf"))
	config.BearerToken = signed + "." + encode(signature)
	var who *authenticationv1.SelfSubjectReview
	signIn := func() (err error) {
		who, err = kubernetes.NewForConfigOrDie(config).AuthenticationV1().SelfSubjectReviews().Create(t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
		return err
	}

	c.change(t, c.plane, func() {
		c.plane.Spec.APIServer.Authentication = authentication(fmt.Sprintf("url: %q, certificateAuthority: %q", issuer.URL, ca.Cert))
	})
	c.awaitReady(t)
	assert.ErrorContains(t, signIn(), "Unauthorized")
	assert.Zero(t, connections.Load(), "with no agent, nothing reaches the issuer")

	c.runAgent(t, netip.MustParseAddr("127.0.0.1"))
	testkit.Eventually(t, signIn)
	assert.Equal(t, "a@example.com", who.Status.UserInfo.Username)
}

func TestConfineAuthentication(t *testing.T) {
	valid := authentication(`url: "https://id.example.com", egressSelectorType: controlplane`)
	confined, err := controlplane.ConfineAuthentication(valid)
	require.NoError(t, err)
	assert.Contains(t, confined, "egressSelectorType: cluster")
	again, err := controlplane.ConfineAuthentication(confined)
	require.NoError(t, err)
	assert.Equal(t, confined, again)

	for text, why := range map[string]string{
		authentication(`url: "http://id.example.com"`):                                 "jwt[0].issuer.url: Invalid value: URL scheme must be https",
		authentication(`url: "https://kubernetes.default.svc.cluster.local"`):          "jwt[0].issuer.url",
		authentication(`url: "https://id.example.com", file: a`):                       `unknown field "file"`,
		strings.Replace(valid, "jwt:", "anonymous: {enabled: true}, jwt:", 1):          "--anonymous-auth",
		strings.Replace(valid, "AuthenticationConfiguration", "Config", 1):             "must have kind",
		strings.Replace(valid, `claim: email, prefix: ""`, `expression: "claims."`, 1): "claimMappings.username.expression",
		`{apiVersion: apiserver.config.k8s.io/v1, kind: AuthenticationConfiguration}`:  "names no issuer",
	} {
		_, err := controlplane.ConfineAuthentication(text)
		assert.ErrorContains(t, err, why)
	}
}
