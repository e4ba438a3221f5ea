package controlplane_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/internal/tunnel"
)

const agentName = "moorage-tunnel-agent"

func (c *cluster) authority(t *testing.T) (*pki.CA, *x509.CertPool) {
	t.Helper()
	data := c.secret(t, "-ca").Data
	ca, err := pki.ParseCA(pki.KeyPair{Cert: data["tls.crt"], Key: data["tls.key"]})
	require.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca.Cert)
	return ca, roots
}

func issue(t *testing.T, ca *pki.CA, leaf pki.Leaf) []tls.Certificate {
	t.Helper()
	pair, err := ca.Issue(leaf, time.Now())
	require.NoError(t, err)
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	require.NoError(t, err)
	return []tls.Certificate{certificate}
}

func (c *cluster) agents(t *testing.T) *appsv1.DaemonSet {
	t.Helper()
	agents, err := c.admin(t).AppsV1().DaemonSets("kube-system").Get(t.Context(), agentName, metav1.GetOptions{})
	require.NoError(t, err)
	return agents
}

// pull fetches the cluster's image as a worker does, whose hosts file has the name, and which trusts issuer's CA.
func (c *cluster) pull(t *testing.T, image string, issuer *cluster) error {
	t.Helper()
	_, roots := issuer.authority(t)
	transport := &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots},
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, netip.AddrPortFrom(c.address, v1alpha1.RegistryPort).String())
		},
	}
	defer transport.CloseIdleConnections()
	reference, err := name.NewDigest(image)
	require.NoError(t, err)
	pulled, err := remote.Image(reference, remote.WithTransport(transport))
	if err == nil {
		_, err = pulled.ConfigFile()
	}
	return err
}

func testImage(t *testing.T, a, b *cluster) {
	served := b.plane.Status.Image
	assert.Regexp(t, `^b\.`+b.namespace+`\.moorage\.internal:16999/moorage@sha256:[0-9a-f]{64}$`, served)
	assert.Equal(t, served, b.agents(t).Spec.Template.Spec.Containers[0].Image)
	assert.NoError(t, b.pull(t, served, b))
	assert.ErrorContains(t, b.pull(t, served, a), "unknown authority")

	const own = "registry.example.net/moorage:v1"
	b.change(t, b.plane, func() { b.plane.Spec.Image = own })
	assert.Equal(t, own, b.awaitReady(t).plane.Status.Image)
	assert.Equal(t, own, b.agents(t).Spec.Template.Spec.Containers[0].Image)
	assert.Error(t, b.pull(t, served, b))
	assert.NoError(t, a.pull(t, a.plane.Status.Image, a))
}

func testHost(t *testing.T, c *cluster) {
	before, local := c.processes(t), c.restConfig(t, "admin.conf").Host
	invalid := c.plane.DeepCopy()
	invalid.Spec.Host = "https://shop.example.net"
	assert.ErrorContains(t, c.Client.Patch(t.Context(), invalid, client.MergeFrom(c.plane)), "must be a host name")

	c.change(t, c.plane, func() { c.plane.Spec.Host = "shop.example.net" })
	config := c.awaitReady(t).restConfig(t, "admin.conf")
	assert.Equal(t, fmt.Sprint("https://shop.example.net:", c.plane.Spec.Port), config.Host)
	assert.Contains(t, string(c.secret(t, "-kubeconfig").Data["value"]), local)
	config.Host, config.ServerName = local, "shop.example.net"
	testkit.Eventually(t, func() error {
		_, err := kubernetes.NewForConfigOrDie(config).Discovery().ServerVersion()
		return err
	})
	assert.Equal(t, before, c.processes(t))
	c.change(t, c.plane, func() { c.plane.Spec.Host = "" })
	c.awaitReady(t)
}

// runAgent does what the DaemonSet's pod would, until the test ends.
func (c *cluster) runAgent(t *testing.T, node netip.Addr) {
	t.Helper()
	secret, err := c.admin(t).CoreV1().Secrets("kube-system").Get(t.Context(), agentName, metav1.GetOptions{})
	require.NoError(t, err)
	dir := t.TempDir()
	for key, data := range secret.Data {
		require.NoError(t, os.WriteFile(filepath.Join(dir, key), data, 0o600))
	}
	agent := tunnel.Agent{
		Server: strings.TrimPrefix(c.agents(t).Spec.Template.Spec.Containers[0].Args[1], "--server="), Node: node,
		Credentials: tunnel.Credentials{CAFile: dir + "/ca.crt", CertFile: dir + "/tls.crt", KeyFile: dir + "/tls.key"},
	}
	done := make(chan error)
	go func() { done <- agent.Run(t.Context()) }()
	t.Cleanup(func() { assert.NoError(t, <-done) })
}

// One server on loopback is a kubelet and both kinds of webhook. The API server could dial it itself.
func testTunnel(t *testing.T, c, other *cluster) {
	ctx, admin := t.Context(), c.admin(t)
	ca, roots := c.authority(t)
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller := "nobody"
		if len(r.TLS.PeerCertificates) > 0 {
			caller = r.TLS.PeerCertificates[0].Subject.CommonName
		}
		if r.URL.Path == "/webhook" {
			w.WriteHeader(http.StatusInternalServerError) // whose body the API server quotes
		}
		_, _ = fmt.Fprintf(w, "answered %s", caller)
	}))
	server.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	server.TLS = &tls.Config{Certificates: issue(t, ca, pki.Leaf{Names: []string{"127.0.0.1"}}), ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	defer server.Close()

	objects, err := client.New(c.restConfig(t, "admin.conf"), client.Options{})
	require.NoError(t, err)
	bundle, err := yaml.Marshal(ca.Cert)
	require.NoError(t, err)
	values := strings.NewReplacer("PORT", fmt.Sprint(server.Listener.Addr().(*net.TCPAddr).Port), "BUNDLE", strings.TrimSpace(string(bundle)))
	create := func(manifest string) error {
		object := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal([]byte(values.Replace(manifest)), object))
		return objects.Create(ctx, object)
	}
	for _, manifest := range []string{
		`{apiVersion: v1, kind: Node, metadata: {name: far}, spec: {podCIDR: 10.243.200.0/24},
  status: {addresses: [{type: InternalIP, address: 127.0.0.1}], daemonEndpoints: {kubeletEndpoint: {Port: PORT}}}}`,
		`{apiVersion: v1, kind: Pod, metadata: {name: app, namespace: default}, spec: {nodeName: far, containers: [{name: c, image: none}]}}`,
		`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: hook}, webhooks: [{name: a.example.com,
  admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "https://127.0.0.1:PORT/webhook", caBundle: BUNDLE},
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [limitranges], operations: [CREATE]}]}]}`,
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.example.com}, spec: {
  group: example.com, scope: Cluster, names: {kind: Thing, plural: things},
  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "https://127.0.0.1:PORT/webhook", caBundle: BUNDLE}}},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}},
    {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}]}}`,
	} {
		testkit.Eventually(t, func() error { return create(manifest) })
	}
	rest := admin.CoreV1().RESTClient()
	read := func(path string) string {
		body, err := rest.Get().AbsPath(path).DoRaw(ctx)
		return fmt.Sprint(string(body), err)
	}
	calls := []struct {
		call   func() string
		answer string
	}{
		{func() string { return read("/api/v1/namespaces/default/pods/app/log") }, "answered kube-apiserver-kubelet-client"},
		{func() string {
			return fmt.Sprint(create(`{apiVersion: v1, kind: LimitRange, metadata: {generateName: a, namespace: default}}`))
		}, "answered nobody"},
		{func() string {
			return fmt.Sprint(create(`{apiVersion: example.com/v2, kind: Thing, metadata: {generateName: a}}`))
		}, "answered nobody"},
	}
	says := func(call func() string, want string) {
		t.Helper()
		testkit.Eventually(t, func() error {
			if got := call(); !strings.Contains(got, want) {
				return errors.New(got)
			}
			return nil
		})
	}
	for _, step := range calls {
		says(step.call, "No agent available")
	}
	assert.Zero(t, connections.Load(), "the API server dials nothing itself")

	foreign, _ := other.authority(t)
	for who, certificates := range map[string][]tls.Certificate{
		"no certificate":          nil,
		"a kubelet":               issue(t, ca, pki.Leaf{CommonName: "system:node:far"}),
		"another cluster's agent": issue(t, foreign, pki.Leaf{CommonName: tunnel.AgentName}),
	} {
		dialer := tls.Dialer{Config: &tls.Config{RootCAs: roots, Certificates: certificates, NextProtos: []string{"h2"}}}
		conn, err := dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(c.address, uint16(c.plane.Spec.TunnelPort)).String())
		require.NoError(t, err)
		_, err = io.ReadFull(conn, make([]byte, 1))
		assert.ErrorContains(t, err, "remote error: tls", who)
		_ = conn.Close()
	}

	c.runAgent(t, netip.MustParseAddr("127.0.0.1"))
	for _, step := range calls {
		says(step.call, step.answer)
	}

	t.Log("A kubelet must have a certificate from the cluster.")
	stranger := httptest.NewUnstartedServer(http.NotFoundHandler())
	stranger.TLS = &tls.Config{Certificates: issue(t, foreign, pki.Leaf{Names: []string{"127.0.0.1"}})}
	stranger.StartTLS()
	defer stranger.Close()
	patch := fmt.Sprintf(`{"status":{"daemonEndpoints":{"kubeletEndpoint":{"Port":%d}}}}`, stranger.Listener.Addr().(*net.TCPAddr).Port)
	_, err = admin.CoreV1().Nodes().PatchStatus(ctx, "far", []byte(patch))
	require.NoError(t, err)
	says(calls[0].call, "unknown authority")
	require.NoError(t, objects.Delete(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "far"}}))
}

// An APIService's endpoints cannot be on loopback, so this checks only what an aggregated server would.
func testAggregation(t *testing.T, c *cluster) {
	published, err := c.admin(t).CoreV1().ConfigMaps("kube-system").Get(t.Context(), "extension-apiserver-authentication", metav1.GetOptions{})
	require.NoError(t, err)
	file := c.directory() + "/pki/front-proxy-client.pem"
	proxy, err := tls.LoadX509KeyPair(file, file)
	require.NoError(t, err)
	verify := func(key string) error {
		roots := x509.NewCertPool()
		require.True(t, roots.AppendCertsFromPEM([]byte(published.Data[key])))
		_, err := proxy.Leaf.Verify(x509.VerifyOptions{Roots: roots, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
		return err
	}
	assert.NoError(t, verify("requestheader-client-ca-file"))
	assert.Error(t, verify("client-ca-file"), "the cluster's own authority cannot make a front proxy")
	assert.JSONEq(t, `["`+proxy.Leaf.Subject.CommonName+`"]`, published.Data["requestheader-allowed-names"])
}
