package talosguest

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/talos"
	"moorage.dev/moorage/internal/testkit"
)

// cluster is a real control plane that takes Talos workers.
type cluster struct {
	kubernetes.Interface
	config kubeproc.Config
	plane  *kubeproc.ControlPlane
	worker talos.Worker
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	ctx, address := t.Context(), testkit.Loopback(t)
	binaries, err := kubebin.Finder{Dir: filepath.Dir(testkit.Program(t, "kube-apiserver")), Offline: true}.Find(ctx, kubebin.DefaultVersion)
	require.NoError(t, err)
	ca, err := pki.NewCA("test", time.Now())
	require.NoError(t, err)
	key, err := pki.NewKey()
	require.NoError(t, err)
	port, err := kubeproc.FreePort(ctx, address)
	require.NoError(t, err)

	c := &cluster{config: kubeproc.Config{
		Dir: t.TempDir(), Binaries: binaries, ListenAddress: address, Port: port, SANs: []string{"demo.example"}, CA: ca, ServiceAccountKey: key,
		Controllers:    []string{"certificatesigningrequest-signing-controller", "serviceaccount-controller"},
		APIServerFlags: []string{"--enable-bootstrap-token-auth"}, DieWithParent: true,
	}}
	c.start(t)
	t.Cleanup(func() { assert.NoError(t, c.plane.Stop()) })

	var domain *talos.TrustDomain
	c.worker, domain = newWorker(t, address)
	c.worker.EndpointPort, c.worker.KubernetesCA = port, ca.Cert
	serveTrust(t, address, domain, "demo.example", netip.Addr{})

	id, secret, _ := strings.Cut(c.worker.BootstrapToken, ".")
	_, err = c.CoreV1().Secrets("kube-system").Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "bootstrap-token-" + id}, Type: corev1.SecretTypeBootstrapToken,
		StringData: map[string]string{"token-id": id, "token-secret": secret, "usage-bootstrap-authentication": "true"},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	_, err = c.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "bootstrap"},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "system:node-bootstrapper"},
		Subjects:   []rbacv1.Subject{{Kind: "Group", Name: "system:bootstrappers"}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	return c
}

func (c *cluster) start(t *testing.T) {
	t.Helper()
	plane, err := kubeproc.Start(t.Context(), c.config)
	require.NoError(t, err)
	config := plane.RESTConfig()
	config.QPS = -1
	c.plane, c.Interface = plane, kubernetes.NewForConfigOrDie(config)
}

// decide waits for a node's request to a signer, rules on it, and returns who asked for what.
func (c *cluster) decide(t *testing.T, node, signer string, verdict certificatesv1.RequestConditionType) (user string, request *x509.CertificateRequest) {
	t.Helper()
	csrs := c.CertificatesV1().CertificateSigningRequests()
	testkit.Eventually(t, func() error {
		list, err := csrs.List(t.Context(), metav1.ListOptions{FieldSelector: "spec.signerName=" + signer})
		require.NoError(t, err)
		for _, csr := range list.Items {
			block, _ := pem.Decode(csr.Spec.Request)
			request, err = x509.ParseCertificateRequest(block.Bytes)
			require.NoError(t, err)
			if len(csr.Status.Conditions) == 0 && request.Subject.CommonName == "system:node:"+node {
				user = csr.Spec.Username
				csr.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{{Type: verdict, Status: corev1.ConditionTrue, Reason: "Test"}}
				_, err = csrs.UpdateApproval(t.Context(), csr.Name, &csr, metav1.UpdateOptions{})
				return err
			}
		}
		return fmt.Errorf("%s has no pending request to %s", node, signer)
	})
	return user, request
}

func (c *cluster) awaitReady(t *testing.T, name string) (node *corev1.Node) { //nolint:unparam // As its siblings do, it names the node.
	t.Helper()
	testkit.Eventually(t, func() (err error) {
		node, err = c.CoreV1().Nodes().Get(t.Context(), name, metav1.GetOptions{})
		if err == nil && !isReady(node) {
			err = errors.New("not Ready")
		}
		return err
	})
	return node
}

func isReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

func (c *cluster) patchStatus(t *testing.T, name, status string) {
	t.Helper()
	_, err := c.CoreV1().Nodes().Patch(t.Context(), name, types.MergePatchType, []byte(`{"status":`+status+`}`), metav1.PatchOptions{}, "status")
	require.NoError(t, err)
}

func (c *cluster) awaitLease(t *testing.T, name string, after time.Time) {
	t.Helper()
	testkit.Eventually(t, func() error {
		lease, err := c.CoordinationV1().Leases("kube-node-lease").Get(t.Context(), name, metav1.GetOptions{})
		if err == nil && (lease.Spec.RenewTime == nil || !lease.Spec.RenewTime.After(after)) {
			err = errors.New("not renewed")
		}
		return err
	})
}

func TestJoin(t *testing.T) {
	const (
		name     = "worker-100"
		client   = certificatesv1.KubeAPIServerClientKubeletSignerName
		serving  = certificatesv1.KubeletServingSignerName
		approved = certificatesv1.CertificateApproved
		lost     = `{"conditions":[{"type":"Ready","status":"Unknown"}]}`
	)
	ctx, c, guests := t.Context(), newCluster(t), newGuests(t)
	v := newVM(100, c.worker)
	v.worker.NodeLabels = map[string]string{"pool": "a"}
	v.worker.NodeTaints = []talos.Taint{{Key: "gpu", Value: "true", Effect: "NoExecute"}}
	v.worker.Kubelet = talos.Kubelet{KubeReserved: talos.Reservation{CPU: "100m", Memory: "256Mi"}, EvictionHardMemory: "25%"}

	t.Log("A guest bootstraps with the token and registers as a kubelet with an external cloud provider does.")
	guests.PowerOn(v.machine(t))
	user, _ := c.decide(t, name, client, approved)
	assert.Equal(t, "system:bootstrap:"+c.worker.BootstrapToken[:6], user)
	node := c.awaitReady(t, name)
	assert.Empty(t, node.Spec.ProviderID)
	assert.Subset(t, node.Spec.Taints, []corev1.Taint{
		{Key: "node.cloudprovider.kubernetes.io/uninitialized", Value: "true", Effect: "NoSchedule"}, {Key: "gpu", Value: "true", Effect: "NoExecute"},
	})
	assert.Equal(t, v.UUID, node.Status.NodeInfo.SystemUUID)
	assert.Equal(t, "v1.34.3", node.Status.NodeInfo.KubeletVersion)
	assert.Equal(t, "4Gi 2432Mi 1850m", fmt.Sprint(node.Status.Capacity.Memory(), node.Status.Allocatable.Memory(), node.Status.Allocatable.Cpu()))
	c.awaitLease(t, name, time.Time{})
	testkit.Eventually(t, func() error {
		if labels := c.awaitReady(t, name).Labels; labels["pool"] != "a" || labels[corev1.LabelHostname] != name {
			return fmt.Errorf("labels are %v", labels)
		}
		return nil
	})

	t.Log("Its serving certificate follows the Node's addresses.")
	user, request := c.decide(t, name, serving, approved)
	assert.Equal(t, "system:node:worker-100 [worker-100] [192.0.2.10]", fmt.Sprint(user, " ", request.DNSNames, request.IPAddresses))
	awaitConsole(t, guests, 100, "got the kubelet's serving certificate")
	c.patchStatus(t, name, `{"addresses":[{"type":"InternalIP","address":"192.0.2.11"}]}`)
	_, request = c.decide(t, name, serving, approved)
	assert.Equal(t, "[192.0.2.11]", fmt.Sprint(request.IPAddresses))

	t.Log("A wrong token, a wrong CA or a denial gives no Node, and a forbidden label is refused.")
	wrongToken, wrongCA, denied, mislabelled := newVM(101, c.worker), newVM(102, c.worker), newVM(103, c.worker), newVM(104, c.worker)
	wrongToken.worker.BootstrapToken, wrongCA.worker.KubernetesCA = talos.NewToken(), c.worker.TalosCA
	mislabelled.worker.NodeLabels, mislabelled.editSeed = map[string]string{"kubernetes.it/role": "a"}, [2]string{".it/role", ".io/role"}
	for _, other := range []vm{wrongToken, wrongCA, denied, mislabelled} {
		guests.PowerOn(other.machine(t))
	}
	c.decide(t, "worker-103", client, certificatesv1.CertificateDenied)
	c.decide(t, "worker-104", client, approved)
	for vmid, want := range map[int]string{101: "Unauthorized", 102: "unknown authority", 103: "was denied", 104: "not allowed to modify labels"} {
		awaitConsole(t, guests, vmid, want)
		guests.PowerOff(vmid)
	}
	nodes, err := c.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	require.NoError(t, err)
	assert.Len(t, nodes.Items, 2)

	t.Log("It outlives the API server, which comes back signing certificates that are soon due.")
	require.NoError(t, c.plane.Stop())
	c.config.ControllerManagerFlags = []string{"--cluster-signing-duration=78s"}
	c.start(t)
	restarted := time.Now()
	c.patchStatus(t, name, lost)
	c.awaitReady(t, name)
	c.awaitLease(t, name, restarted)

	t.Log("It lets a deleted pod go.")
	pods := c.CoreV1().Pods("default")
	testkit.Eventually(t, func() error {
		_, err := pods.Create(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p"}, Spec: corev1.PodSpec{
			NodeName: name, Containers: []corev1.Container{{Name: "c", Image: "none"}},
		}}, metav1.CreateOptions{})
		return err
	})
	require.NoError(t, pods.Delete(ctx, "p", metav1.DeleteOptions{}))
	testkit.Eventually(t, func() error {
		if _, err := pods.Get(ctx, "p", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return errors.Join(errors.New("the pod is not gone"), err)
		}
		return nil
	})

	t.Log("Powered off, it is silent. Powered on, it needs neither its seed nor an approval.")
	guests.PowerOff(100)
	guests.running.Wait()
	c.patchStatus(t, name, lost)
	unseeded := v.machine(t)
	unseeded.Disks = unseeded.Disks[:1]
	guests.PowerOn(unseeded)
	rebooted := c.awaitReady(t, name)
	assert.Equal(t, node.UID, rebooted.UID)
	assert.NotEqual(t, node.Status.NodeInfo.BootID, rebooted.Status.NodeInfo.BootID)
	assert.Equal(t, "192.0.2.11", rebooted.Status.Addresses[0].Address)

	t.Log("A client certificate that is due is renewed with itself.")
	guests.PowerOn(newVM(105, c.worker).machine(t))
	c.decide(t, "worker-105", client, approved)
	user, _ = c.decide(t, "worker-105", client, approved)
	assert.Equal(t, "system:node:worker-105", user)
}
