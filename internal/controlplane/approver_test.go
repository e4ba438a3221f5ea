package controlplane_test

import (
	"context"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/testkit"
)

// request is a submitted certificate request.
type request struct {
	by   kubernetes.Interface
	name string
	key  []byte
}

// submit asks as a kubelet does: for a serving certificate if there are addresses, and else for a client's.
func submit(t *testing.T, by kubernetes.Interface, node string, addresses ...net.IP) request {
	t.Helper()
	keyPEM, err := pki.NewKey()
	require.NoError(t, err)
	key, err := keyutil.ParsePrivateKeyPEM(keyPEM)
	require.NoError(t, err)
	signer, usage, names := certificatesv1.KubeAPIServerClientKubeletSignerName, certificatesv1.UsageClientAuth, []string(nil)
	if len(addresses) > 0 {
		signer, usage, names = certificatesv1.KubeletServingSignerName, certificatesv1.UsageServerAuth, []string{node}
	}
	csrPEM, err := certutil.MakeCSR(key, &pkix.Name{CommonName: "system:node:" + node, Organization: []string{"system:nodes"}}, names, addresses)
	require.NoError(t, err)
	var csr *certificatesv1.CertificateSigningRequest
	testkit.Eventually(t, func() error { // the API server learns of a new token a moment after it is written
		csr, err = by.CertificatesV1().CertificateSigningRequests().Create(t.Context(), &certificatesv1.CertificateSigningRequest{
			ObjectMeta: metav1.ObjectMeta{GenerateName: "csr-"},
			Spec: certificatesv1.CertificateSigningRequestSpec{
				Request: csrPEM, SignerName: signer, Usages: []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, usage},
			},
		}, metav1.CreateOptions{})
		return err
	})
	return request{by: by, name: csr.Name, key: keyPEM}
}

func (r request) status(t *testing.T) certificatesv1.CertificateSigningRequestStatus {
	t.Helper()
	csr, err := r.by.CertificatesV1().CertificateSigningRequests().Get(t.Context(), r.name, metav1.GetOptions{})
	require.NoError(t, err)
	return csr.Status
}

// outcome waits until the request is signed or denied.
func (r request) outcome(t *testing.T) (status certificatesv1.CertificateSigningRequestStatus) {
	t.Helper()
	testkit.Eventually(t, func() error {
		status = r.status(t)
		if len(status.Certificate) == 0 && (len(status.Conditions) == 0 || status.Conditions[0].Type != certificatesv1.CertificateDenied) {
			return fmt.Errorf("%s is neither signed nor denied: %v", r.name, status.Conditions)
		}
		return nil
	})
	return status
}

func testKubelets(t *testing.T, c, other *cluster) {
	ctx, address := t.Context(), net.ParseIP("192.0.2.10")
	config := rest.AnonymousClientConfig(c.restConfig(t, "admin.conf"))
	withToken := rest.CopyConfig(config)
	withToken.BearerToken = string(c.secret(t, "-talos").Data[v1alpha1.TalosBootstrapTokenKey])
	bootstrap := kubernetes.NewForConfigOrDie(withToken)

	other.addMachine(t, "foreign")
	leaving := c.addMachine(t, "leaving")
	c.change(t, leaving, func() { leaving.Finalizers = []string{v1alpha1.Finalizer} })
	require.NoError(t, c.Client.Delete(ctx, leaving))
	defer c.change(t, leaving, func() { leaving.Finalizers = nil })
	c.addMachine(t, "sibling")

	t.Log("A request that comes before its machine is approved when that appears.")
	first := submit(t, bootstrap, "worker")
	machine := c.addMachine(t, "worker")
	config.CertData, config.KeyData = first.outcome(t).Certificate, first.key
	kubelet := kubernetes.NewForConfigOrDie(config)
	c.awaitJoinStep(t, machine, v1alpha1.KubeletCertificateApproved)

	t.Log("The Node authorizer and NodeRestriction hold the kubelet to its own Node.")
	ready := corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}}
	_, err := kubelet.CoreV1().Nodes().Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "sibling"}}, metav1.CreateOptions{})
	assert.ErrorContains(t, err, `node "worker" is not allowed to modify node "sibling"`)
	_, err = kubelet.CoreV1().Secrets("kube-system").List(ctx, metav1.ListOptions{})
	assert.True(t, apierrors.IsForbidden(err), err)
	_, err = kubelet.DiscoveryV1().EndpointSlices("default").List(ctx, metav1.ListOptions{})
	assert.NoError(t, err)
	_, err = kubelet.CoreV1().Nodes().Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "worker"}, Status: ready}, metav1.CreateOptions{})
	require.NoError(t, err)

	t.Log("Once the Node is Ready, the token cannot speak for it.")
	assert.Equal(t, "NodeAlreadyJoined", submit(t, bootstrap, "worker").outcome(t).Conditions[0].Reason)

	serving := submit(t, kubelet, "worker", address)
	refused := map[string]request{
		"no machine":                submit(t, bootstrap, "unknown"),
		"another cluster's machine": submit(t, bootstrap, "foreign"),
		"a machine being deleted":   submit(t, bootstrap, "leaving"),
		"serving, by the token":     submit(t, bootstrap, "worker", address),
		"another address":           submit(t, kubelet, "worker", address, net.ParseIP("192.0.2.11")),
		"not by a kubelet":          submit(t, c.admin(t), "sibling"),
	}
	// Requests are decided in order, so a later one that is signed shows that the earlier ones have been seen.
	assert.NotEmpty(t, submit(t, kubelet, "worker").outcome(t).Certificate, "a renewal")
	assert.Empty(t, serving.status(t).Conditions, "the machine has no address yet")
	c.giveAddress(t, machine, address.String())
	assert.NotEmpty(t, serving.outcome(t).Certificate)
	c.awaitJoinStep(t, machine, v1alpha1.ServingCertificateApproved)
	assert.NotEmpty(t, submit(t, bootstrap, "sibling").outcome(t).Certificate)
	for name, request := range refused {
		assert.Empty(t, request.status(t).Conditions, name)
	}
	testkit.Eventually(t, func() error { return hasPodRange(ctx, kubelet) })
}

func (c *cluster) awaitJoinStep(t *testing.T, machine *v1alpha1.ProxmoxMachine, want v1alpha1.JoinStep) {
	t.Helper()
	testkit.Eventually(t, func() error {
		err := c.Client.Get(t.Context(), client.ObjectKeyFromObject(machine), machine)
		if err == nil && machine.JoinStep() != want {
			return fmt.Errorf("the join step is %q", machine.JoinStep())
		}
		return err
	})
}

func hasPodRange(ctx context.Context, kubelet kubernetes.Interface) error {
	node, err := kubelet.CoreV1().Nodes().Get(ctx, "worker", metav1.GetOptions{})
	if err == nil && node.Spec.PodCIDR != "10.243.0.0/24" {
		return fmt.Errorf("the Node's pod range is %q", node.Spec.PodCIDR)
	}
	return err
}
