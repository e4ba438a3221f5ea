package provider

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metallbv1 "go.universe.tf/metallb/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

// workload is a tenant's cluster, of which only the API server is there.
type workload struct {
	*egressScene
	cluster *clusterv1.Cluster
	api     client.Client
	// metalLB reads with MetalLB's own types.
	metalLB client.Client
}

func (s *egressScene) connect(name string, env *planetest.Env) *workload {
	w := &workload{egressScene: s, api: env.Client, cluster: &clusterv1.Cluster{ObjectMeta: s.Named(name)}}
	kubeconfig, err := os.ReadFile(env.State.Kubeconfig())
	require.NoError(s.T, err)
	s.Create(&corev1.Secret{ObjectMeta: s.Named(name + "-kubeconfig"), Data: map[string][]byte{"value": kubeconfig}})
	s.Edit(w.cluster, func() { w.cluster.Finalizers = []string{clusterv1.ClusterFinalizer} })
	w.cluster.Status.Initialization.InfrastructureProvisioned = new(true)
	require.NoError(s.T, s.Env.Client.Status().Update(s.T.Context(), w.cluster))

	scheme := runtime.NewScheme()
	require.NoError(s.T, metallbv1.AddToScheme(scheme))
	w.metalLB, err = client.New(env.Config, client.Options{Scheme: scheme})
	require.NoError(s.T, err)
	return w
}

func (w *workload) addNode(name, network string) *v1alpha1.ProxmoxMachine {
	m := w.Machine(name)
	m.Labels[clusterv1.ClusterNameLabel], m.Spec.NICs = w.cluster.Name, []v1alpha1.NIC{{Network: network}}
	m.Spec.Image.Name = w.Name
	w.runs(w.CreateMachine(m))
	return m
}

// installMetalLB stands in for the add-on, with the CRDs of the module that has MetalLB's types.
func (w *workload) installMetalLB() {
	dir, err := exec.CommandContext(w.T.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "go.universe.tf/metallb").Output()
	require.NoError(w.T, err)
	require.NoError(w.T, w.api.Create(w.T.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "metallb-system"}}))
	for _, kind := range []string{"ipaddresspools", "l2advertisements"} {
		text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "config/crd/bases/metallb.io_"+kind+".yaml"))
		require.NoError(w.T, err)
		crd := &apiextensionsv1.CustomResourceDefinition{}
		require.NoError(w.T, yaml.Unmarshal(text, crd))
		require.NoError(w.T, w.api.Create(w.T.Context(), crd))
	}
}

func (w *workload) expose(name string, edits ...func(*corev1.ServiceSpec)) *corev1.Service {
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Name: "web", Port: 80}}},
	}
	for _, edit := range edits {
		edit(&service.Spec)
	}
	require.NoError(w.T, w.api.Create(w.T.Context(), service))
	return service
}

func (w *workload) change(service *corev1.Service, change func()) {
	before := service.DeepCopy()
	change()
	require.NoError(w.T, w.api.Patch(w.T.Context(), service, client.MergeFrom(before)))
}

// standing reads a Service, and returns its condition's reason and message, and its address.
func (w *workload) standing(service *corev1.Service) (text, address string) {
	key := client.ObjectKeyFromObject(service)
	*service = corev1.Service{}
	require.NoError(w.T, w.api.Get(w.T.Context(), key, service))
	if c := meta.FindStatusCondition(service.Status.Conditions, "moorage.dev/LoadBalancerReady"); c != nil {
		text = c.Reason + ": " + c.Message
	}
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		address += ingress.IP
	}
	return text, address
}

func (w *workload) says(service *corev1.Service, words ...string) (address string) {
	w.T.Helper()
	testkit.Eventually(w.T, func() error {
		var text string
		if text, address = w.standing(service); !lab.HasAll(text, words) {
			return fmt.Errorf("want %q of %s, and have %q", words, service.Name, text)
		}
		return nil
	})
	return address
}

var metalLBKey = client.ObjectKey{Namespace: "metallb-system", Name: "moorage"}

func (w *workload) announces(addresses ...string) {
	w.T.Helper()
	testkit.Eventually(w.T, func() error {
		pool := &metallbv1.IPAddressPool{}
		err := client.IgnoreNotFound(w.metalLB.Get(w.T.Context(), metalLBKey, pool))
		if got := strings.ReplaceAll(strings.Join(pool.Spec.Addresses, " "), "/32", ""); got != strings.Join(addresses, " ") {
			return errors.Join(err, fmt.Errorf("MetalLB has %q, not %q", got, addresses))
		}
		if len(addresses) > 0 {
			assert.Equal(w.T, new(false), pool.Spec.AutoAssign)
		}
		return err
	})
}

// mortal lets a plane be stopped before its test ends.
type mortal struct {
	testing.TB
	cleanups []func()
}

func (m *mortal) Cleanup(f func()) { m.cleanups = append(m.cleanups, f) }

func (m *mortal) end() {
	for _, f := range slices.Backward(m.cleanups) {
		f()
	}
	m.cleanups = nil
}
