package cloud_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/cloud"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/testkit"
)

const uninitialized = "node.cloudprovider.kubernetes.io/uninitialized"

// fixture is a namespace with the controller running. One API server stands behind all of its clusters.
type fixture struct {
	*testing.T
	management, workload *planetest.Env
	namespace            string
}

func newFixture(t *testing.T, management, workload *planetest.Env) *fixture {
	management.Manager(t, func(mgr ctrl.Manager) error {
		clusters, err := cloud.NewClusterCache(t.Context(), mgr)
		if err != nil {
			return err
		}
		return (&cloud.Reconciler{Client: mgr.GetClient(), ClusterCache: clusters}).SetupWithManager(mgr)
	})
	return &fixture{T: t, management: management, workload: workload, namespace: management.Namespace(t)}
}

// connect makes a provisioned Cluster, and only then its kubeconfig, so that a first connection may fail.
func (f *fixture) connect(name string) *proxy {
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: name}, Spec: clusterv1.ClusterSpec{Paused: new(false)}}
	api, address := newProxy(f.T, f.workload.Config)
	kubeconfig, err := pki.Kubeconfig{Cluster: name, User: "admin", Server: address}.Marshal()
	require.NoError(f, err)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: name + "-kubeconfig"}, Data: map[string][]byte{"value": kubeconfig}}
	require.NoError(f, f.management.Client.Create(f.Context(), cluster))
	f.setStatus(cluster, func() { cluster.Status.Initialization.InfrastructureProvisioned = new(true) })
	require.NoError(f, f.management.Client.Create(f.Context(), secret))
	f.Cleanup(func() { assert.NoError(f, f.management.Client.Delete(context.Background(), cluster)) })
	return api
}

// machine makes a machine whose VM has not started.
func (f *fixture) machine(cluster string, edits ...func(*v1alpha1.ProxmoxMachine)) *v1alpha1.ProxmoxMachine {
	machine := &v1alpha1.ProxmoxMachine{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, GenerateName: "machine-", Labels: map[string]string{clusterv1.ClusterNameLabel: cluster}},
		Spec:       v1alpha1.ProxmoxMachineSpec{ID: uuid.NewString()},
	}
	for _, edit := range edits {
		edit(machine)
	}
	require.NoError(f, f.management.Client.Create(f.Context(), machine))
	f.setStatus(machine, func() {
		machine.Status.Region, machine.Status.Zone, machine.Status.InstanceType = "site", "pve1", "2c-4096m"
		machine.Status.Addresses = []clusterv1.MachineAddress{
			{Type: clusterv1.MachineHostName, Address: machine.Name}, {Type: clusterv1.MachineInternalIP, Address: "192.0.2.11"},
		}
	})
	return machine
}

func (f *fixture) start(machine *v1alpha1.ProxmoxMachine) {
	machine.Spec.ProviderID = "proxmox://" + machine.Spec.ID
	require.NoError(f, f.management.Client.Update(f.Context(), machine))
}

func (f *fixture) startedMachine(cluster string) *v1alpha1.ProxmoxMachine {
	machine := f.machine(cluster)
	f.start(machine)
	return machine
}

func (f *fixture) setStatus(object client.Object, edit func()) {
	edit()
	require.NoError(f, f.management.Client.Status().Update(f.Context(), object))
}

func (f *fixture) setReady(machine *v1alpha1.ProxmoxMachine, outcome error) {
	f.setStatus(machine, func() { condition.Set(machine, v1alpha1.ReadyCondition, outcome) })
}

// register makes a Node as a kubelet does, under a name that is no machine's.
func (f *fixture) register(systemUUID string, edits ...func(*corev1.Node)) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: uuid.NewString() + ".example.com"}}
	node.Spec.Taints = []corev1.Taint{{Key: uninitialized, Value: "true", Effect: corev1.TaintEffectNoSchedule}}
	node.Status.NodeInfo.SystemUUID = systemUUID
	for _, edit := range edits {
		edit(node)
	}
	require.NoError(f, f.workload.Client.Create(f.Context(), node))
	return node
}

func setNodeReady(node *corev1.Node, status corev1.ConditionStatus) {
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status}}
}

func hasTaint(node *corev1.Node, key string) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == key })
}

func (f *fixture) await(node *corev1.Node, want string, is func() bool) {
	f.Helper()
	testkit.Eventually(f, func() error {
		if err := f.workload.Client.Get(f.Context(), client.ObjectKeyFromObject(node), node); err != nil || is() {
			return err
		}
		return fmt.Errorf("node %s is not %s", node.Name, want)
	})
}

func (f *fixture) awaitInitialised(node *corev1.Node) {
	f.Helper()
	f.await(node, "initialised", func() bool { return !hasTaint(node, uninitialized) })
}

func (f *fixture) awaitDeleted(node *corev1.Node) {
	f.Helper()
	testkit.Eventually(f, func() error {
		if err := f.workload.Client.Get(f.Context(), client.ObjectKeyFromObject(node), node); err != nil {
			return client.IgnoreNotFound(err)
		}
		return errors.New("the Node exists")
	})
}

// assertUntouched lets the controller initialise two later Nodes in turn. Watches keep order, so by then it has had
// every earlier change before it for longer than a reconcile takes.
func (f *fixture) assertUntouched(nodes ...*corev1.Node) {
	f.Helper()
	for range 2 {
		f.awaitInitialised(f.register(f.startedMachine("a").Spec.ID))
	}
	for _, node := range nodes {
		now := &corev1.Node{}
		require.NoError(f, f.workload.Client.Get(f.Context(), client.ObjectKeyFromObject(node), now))
		assert.Equal(f, node.ResourceVersion, now.ResourceVersion, "Node %s was changed", node.Name)
	}
}

// proxy stands before the workload's API server, and counts or holds the controller's writes.
type proxy struct {
	next http.Handler

	mu         sync.Mutex
	writes     []string
	gate       chan struct{}
	held, most int
}

func newProxy(t *testing.T, config *rest.Config) (p *proxy, address string) {
	target, err := url.Parse(config.Host)
	require.NoError(t, err)
	next := httputil.NewSingleHostReverseProxy(target)
	next.ErrorLog = log.New(io.Discard, "", 0)
	next.Transport, err = rest.TransportFor(config)
	require.NoError(t, err)
	p = &proxy{next: next, gate: make(chan struct{})}
	p.resume()
	server := httptest.NewServer(p)
	t.Cleanup(func() { _ = server.Config.Close() }) // unlike server.Close, this does not wait for watches
	return p, server.URL
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		// The server notices that a caller has given up only once the body is read.
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		p.mu.Lock()
		p.writes = append(p.writes, r.URL.Path)
		p.held++
		p.most = max(p.most, p.held)
		gate := p.gate
		p.mu.Unlock()
		select {
		case <-gate:
		case <-r.Context().Done():
		}
		p.mu.Lock()
		p.held--
		p.mu.Unlock()
	}
	p.next.ServeHTTP(w, r)
}

func (p *proxy) stall() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.gate = make(chan struct{})
}

func (p *proxy) resume() {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.gate)
}

func (p *proxy) writesTo(node *corev1.Node) (count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, path := range p.writes {
		if strings.Contains(path, node.Name) {
			count++
		}
	}
	return count
}

func (p *proxy) mostHeld() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.most
}
