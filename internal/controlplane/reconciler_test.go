package controlplane_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/talos"
	"moorage.dev/moorage/internal/testkit"
)

var secretSuffixes = []string{"-ca", "-sa", "-talos", "-kubeconfig", "-admin-kubeconfig"}

// The steps share two clusters, because each takes seconds to start.
func TestTwoClusters(t *testing.T) {
	t.Parallel()
	in := install(t)
	squatter := listen(t, in.address, talos.TrustPort)
	a := in.create(t, "a")
	assert.Contains(t, a.await(t, "Ready", "TrustPortInUse"), squatter.Addr().String())
	require.NoError(t, squatter.Close())
	b := in.create(t, "b")
	a.awaitReady(t)
	b.awaitReady(t)
	assert.NotEqual(t, a.plane.Spec.Port, b.plane.Spec.Port)

	t.Run("Cluster API connects", func(t *testing.T) { testContract(t, a) })
	t.Run("kubeconfigs", func(t *testing.T) { testKubeconfigs(t, a) })
	t.Run("renewal", func(t *testing.T) { testRenewal(t, a) })
	t.Run("kubelet certificates", func(t *testing.T) { testKubelets(t, a, b) })
	t.Run("Talos certificates", func(t *testing.T) { testTrust(t, a, b) })
	t.Run("image", func(t *testing.T) { testImage(t, a, b) })
	t.Run("public name", func(t *testing.T) { testHost(t, a) })
	t.Run("tunnel", func(t *testing.T) { testTunnel(t, a, b) })
	t.Run("aggregation", func(t *testing.T) { testAggregation(t, a) })
	t.Run("OIDC", func(t *testing.T) { testOIDC(t, a) })
	t.Run("flags", func(t *testing.T) { testFlags(t, b) })
	t.Run("a program that dies", func(t *testing.T) { testCrash(t, b) })
	t.Run("a copy of the object", func(t *testing.T) { testCopy(t, a) })
	t.Run("a Secret's name is taken", func(t *testing.T) { testNameClash(t, a) })

	t.Run("deletion", func(t *testing.T) {
		require.Len(t, b.processes(t), 5)
		require.NoError(t, in.Client.Delete(t.Context(), b.object))
		in.awaitGone(t, b.plane)
		assert.Empty(t, b.processes(t))
		assert.NoDirExists(t, b.directory())
		var secrets corev1.SecretList
		require.NoError(t, in.Client.List(t.Context(), &secrets, client.MatchingLabels{clusterv1.ClusterNameLabel: "b"}))
		assert.Empty(t, secrets.Items)
		assert.Error(t, b.dialTrust(t, a, b.plane.Spec.ControlPlaneEndpoint.Host, in.address))
		assert.NoError(t, a.dialTrust(t, a, a.plane.Spec.ControlPlaneEndpoint.Host, in.address))
	})
	t.Run("a move keeps the data", func(t *testing.T) {
		in.change(t, a.object, func() { a.object.Spec.Paused = new(true) })
		a.await(t, "Paused", "Paused")
		in.change(t, a.plane, func() { a.plane.Annotations = map[string]string{"clusterctl.cluster.x-k8s.io/delete-for-move": ""} })
		require.NoError(t, in.Client.Delete(t.Context(), a.plane))
		in.awaitGone(t, a.plane)
		assert.Empty(t, a.processes(t))
		assert.DirExists(t, a.directory()+"/etcd")
		listen(t, in.address, talos.TrustPort)
	})
}

func testContract(t *testing.T, c *cluster) {
	testkit.Eventually(t, func() error {
		if err := c.Client.Get(t.Context(), client.ObjectKeyFromObject(c.object), c.object); err != nil {
			return err
		}
		for _, name := range []string{clusterv1.ClusterControlPlaneAvailableCondition, clusterv1.ClusterRemoteConnectionProbeCondition} {
			if !meta.IsStatusConditionTrue(c.object.Status.Conditions, name) {
				return fmt.Errorf("%s is %v", name, meta.FindStatusCondition(c.object.Status.Conditions, name))
			}
		}
		return nil
	})
	assert.Equal(t, clusterv1.APIEndpoint{Host: "a." + c.namespace + ".moorage.internal", Port: c.plane.Spec.Port}, c.object.Spec.ControlPlaneEndpoint)
	assert.Equal(t, new(true), c.plane.Status.ExternalManagedControlPlane)
	version, err := c.admin(t).Discovery().ServerVersion()
	require.NoError(t, err)
	assert.Equal(t, version.GitVersion, c.plane.Status.Version)
	service, err := c.admin(t).CoreV1().Services("default").Get(t.Context(), "kubernetes", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, "10.95.0.1", service.Spec.ClusterIP)
}

func testKubeconfigs(t *testing.T, c *cluster) {
	for _, key := range []string{"admin.conf", "admin.svc", "super-admin.conf", "super-admin.svc"} {
		config := c.restConfig(t, key)
		config.ServerName = c.plane.Spec.ControlPlaneEndpoint.Host // as workers verify it
		_, err := kubernetes.NewForConfigOrDie(config).CoreV1().Secrets("").List(t.Context(), metav1.ListOptions{})
		assert.NoError(t, err, key)
	}
}

// testRenewal renews while an upgrade cannot start, which may go on for days.
func testRenewal(t *testing.T, c *cluster) {
	c.change(t, c.plane, func() { c.plane.Spec.Version = "v1.99" })
	c.await(t, "Ready", "VersionUnavailable")
	ctx, tokens := t.Context(), c.admin(t).CoreV1().Secrets("kube-system")
	tokenName := "bootstrap-token-" + string(c.secret(t, "-talos").Data[v1alpha1.TalosBootstrapTokenKey][:6])
	token, err := tokens.Get(ctx, tokenName, metav1.GetOptions{})
	require.NoError(t, err)
	token.Data["expiration"] = []byte(time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
	_, err = tokens.Update(ctx, token, metav1.UpdateOptions{})
	require.NoError(t, err)

	authority := c.secret(t, "-ca").Data
	ca, err := pki.ParseCA(pki.KeyPair{Cert: authority["tls.crt"], Key: authority["tls.key"]})
	require.NoError(t, err)
	leaf := pki.Leaf{CommonName: "kubernetes-admin", Groups: []string{"kubeadm:cluster-admins"}}
	aged, err := ca.Issue(leaf, time.Now().AddDate(0, 0, -300))
	require.NoError(t, err)
	secret, untouched := c.secret(t, "-admin-kubeconfig"), c.secret(t, "-kubeconfig")
	kubeconfig, err := clientcmd.Load(secret.Data["admin.conf"])
	require.NoError(t, err)
	user := kubeconfig.AuthInfos[kubeconfig.CurrentContext]
	user.ClientCertificateData, user.ClientKeyData = aged.Cert, aged.Key
	c.change(t, secret, func() { secret.Data["admin.conf"], err = clientcmd.Write(*kubeconfig) })
	require.NoError(t, err)

	testkit.Eventually(t, func() error {
		if !ca.Current(pki.ClientOf(c.secret(t, "-admin-kubeconfig").Data["admin.conf"]), leaf, time.Now()) {
			return errors.New("the certificate is not renewed")
		}
		extended, err := tokens.Get(ctx, tokenName, metav1.GetOptions{})
		require.NoError(t, err)
		require.Equal(t, token.Data["token-secret"], extended.Data["token-secret"])
		if expiry, err := time.Parse(time.RFC3339, string(extended.Data["expiration"])); err != nil || time.Until(expiry) < 12*time.Hour {
			return fmt.Errorf("the token expires at %s", extended.Data["expiration"])
		}
		return nil
	})
	assert.Equal(t, untouched.ResourceVersion, c.secret(t, "-kubeconfig").ResourceVersion)
	c.change(t, c.plane, func() { c.plane.Spec.Version = kubebin.DefaultVersion })
	c.awaitReady(t)
}

// dialTrust connects to the certificate service by a name, or by address if that is empty, and expects issuer's CA.
func (c *cluster) dialTrust(t *testing.T, issuer *cluster, name string, from netip.Addr) error {
	t.Helper()
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(issuer.secret(t, "-talos").Data[v1alpha1.TalosCACertKey]))
	dialer := tls.Dialer{
		NetDialer: &net.Dialer{LocalAddr: &net.TCPAddr{IP: from.AsSlice()}},
		Config:    &tls.Config{RootCAs: roots, ServerName: name, NextProtos: []string{"h2"}},
	}
	conn, err := dialer.DialContext(t.Context(), "tcp", netip.AddrPortFrom(c.address, talos.TrustPort).String())
	if err != nil {
		return err
	}
	return conn.Close()
}

func testTrust(t *testing.T, a, b *cluster) {
	for c, other := range map[*cluster]*cluster{a: b, b: a} {
		worker, host := testkit.Loopback(t), c.plane.Spec.ControlPlaneEndpoint.Host
		assert.NoError(t, c.dialTrust(t, c, host, worker))
		assert.Error(t, c.dialTrust(t, other, host, worker), "each cluster has its own authority")
		assert.Error(t, c.dialTrust(t, c, "", worker), "not a machine's address")
		c.giveAddress(t, c.addMachine(t, "talos-"+c.object.Name), worker.String())
		testkit.Eventually(t, func() error { return c.dialTrust(t, c, "", worker) })
	}
}

func testFlags(t *testing.T, c *cluster) {
	nodePortRangeHolds := func(name string) {
		_, err := c.admin(t).CoreV1().Services("default").Create(t.Context(), &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, Ports: []corev1.ServicePort{{Port: 80, NodePort: 30000}}},
		}, metav1.CreateOptions{})
		assert.ErrorContains(t, err, "20000-20100")
	}
	before, auditLog := c.processes(t), t.TempDir()+"/audit.log"
	accepted := []string{"--service-node-port-range=20000-20100"}
	c.change(t, c.plane, func() {
		c.plane.Spec.APIServer.ExtraArgs = append([]string{"--audit-log-path=" + auditLog}, accepted...)
		c.plane.Spec.APIServer.AdmissionControllers = []string{"AlwaysPullImages", "PodSecurityPolicy"}
	})
	message := c.awaitReady(t).await(t, v1alpha1.FlagsAcceptedCondition, "FlagsRefused")
	assert.Contains(t, message, `--audit-log-path, admission controller "PodSecurityPolicy"`)
	assert.NoFileExists(t, auditLog)
	nodePortRangeHolds("first")
	assert.Len(t, intersection(before, c.processes(t)), 4, "only the API server restarts")

	before = c.processes(t)
	c.change(t, c.plane, func() { c.plane.Spec.APIServer = v1alpha1.LocalAPIServer{ExtraArgs: []string{"--event-ttl=soon"}} })
	assert.Contains(t, c.await(t, "Ready", "StartFailed"), `invalid argument "soon" for "--event-ttl"`)
	c.await(t, "Available", "Available")
	nodePortRangeHolds("second")
	assert.Len(t, intersection(before, c.processes(t)), 4, "a bad flag stops only the API server")

	before = c.processes(t)
	c.change(t, c.plane, func() { c.plane.Spec.Host = "shop.example.net" })
	c.await(t, "Ready", "StartFailed")
	assert.Contains(t, c.restConfig(t, "admin.conf").Host, "shop.example.net")
	assert.Equal(t, before, c.processes(t), "another change does not try the flag again")

	c.change(t, c.plane, func() {
		c.plane.Spec.Host = ""
		c.plane.Spec.APIServer = v1alpha1.LocalAPIServer{ExtraArgs: accepted, AdmissionControllers: []string{"AlwaysPullImages"}}
	})
	c.awaitReady(t).await(t, v1alpha1.FlagsAcceptedCondition, v1alpha1.FlagsAcceptedCondition)
}

func intersection(a, b []string) (both []string) {
	for _, item := range a {
		if slices.Contains(b, item) {
			both = append(both, item)
		}
	}
	return both
}

func testCrash(t *testing.T, c *cluster) {
	for _, pid := range c.processes(t) {
		if name, _ := os.ReadFile("/proc/" + pid + "/comm"); strings.TrimSpace(string(name)) == "kube-scheduler" {
			id, err := strconv.Atoi(pid)
			require.NoError(t, err)
			require.NoError(t, syscall.Kill(id, syscall.SIGKILL))
		}
	}
	assert.Contains(t, c.await(t, "Available", "Unhealthy"), "kube-scheduler ended")
	c.awaitReady(t)
}

func testCopy(t *testing.T, c *cluster) {
	before := c.processes(t)
	copied := c.create(t, "copy", func(spec *v1alpha1.LocalControlPlaneSpec) { *spec = c.plane.Spec })
	assert.Contains(t, copied.await(t, "Ready", "DuplicateID"), c.namespace+"/a")
	require.NoError(t, c.Client.Delete(t.Context(), copied.object))
	c.awaitGone(t, copied.plane)
	assert.DirExists(t, c.directory())
	assert.Equal(t, before, c.processes(t))
}

func testNameClash(t *testing.T, c *cluster) {
	foreign := &corev1.Secret{ObjectMeta: c.named("clash-sa"), Data: map[string][]byte{"mine": {1}}}
	require.NoError(t, c.Client.Create(t.Context(), foreign))
	clash := c.create(t, "clash")
	assert.Contains(t, clash.await(t, "Ready", "SecretTaken"), "clash-sa")
	require.NoError(t, c.Client.Delete(t.Context(), clash.object))
	c.awaitGone(t, clash.plane)
	assert.Equal(t, foreign.ResourceVersion, clash.secret(t, "-sa").ResourceVersion)
}
