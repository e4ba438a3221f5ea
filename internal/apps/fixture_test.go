package apps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/testkit"
)

// fixture is one tenant's namespace. The test plays the controllers of its site and its grant.
type fixture struct {
	*testing.T
	on        platform
	client    client.Client
	namespace string
	site      *v1alpha1.ProxmoxSite
	tenant    *v1alpha1.ProxmoxTenant
}

func setupApps(mgr ctrl.Manager) error {
	c := mgr.GetClient()
	return errors.Join(
		(&ClusterReconciler{Client: c}).SetupWithManager(mgr),
		(&PoolReconciler{Client: c}).SetupWithManager(mgr),
		(&ipam.Reconciler{Client: c, APIReader: mgr.GetAPIReader()}).SetupWithManager(mgr),
	)
}

func newFixture(t *testing.T, env *planetest.Env) *fixture {
	name := env.Namespace(t)
	return &fixture{
		T: t, client: env.Client, namespace: name,
		site: &v1alpha1.ProxmoxSite{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: v1alpha1.ProxmoxSiteSpec{
				Endpoints: []string{"127.0.0.1"}, OperatorTokenSecret: "none", ControlPlaneAddress: testkit.Loopback(t).String(),
				Addons: v1alpha1.SiteAddons{Skip: true},
			},
		},
		tenant: &v1alpha1.ProxmoxTenant{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: v1alpha1.ProxmoxTenantSpec{
				Site: name, Pool: "acme", VMIDs: v1alpha1.VMIDRange{First: 100, Last: 199}, Storages: []string{"local"}, Networks: slices.Clone(granted),
			},
		},
	}
}

func (f *fixture) grant() *fixture {
	f.create(f.site, f.tenant)
	f.report(f.site, nil)
	f.report(f.tenant, nil)
	for _, network := range granted {
		f.create(&v1alpha1.AddressPool{
			ObjectMeta: f.meta(network.Name),
			Spec:       v1alpha1.AddressPoolSpec{Addressing: network.Addressing, Segment: f.namespace + "/" + network.Bridge},
		})
	}
	return f
}

func (f *fixture) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: f.namespace, Name: name}
}

func (f *fixture) cluster(name string) *appsv1.Kubernetes {
	return &appsv1.Kubernetes{ObjectMeta: f.meta(name)}
}

func (f *fixture) pool(name string) *appsv1.KubernetesNodes {
	return &appsv1.KubernetesNodes{ObjectMeta: f.meta(name)}
}

func (f *fixture) create(objects ...client.Object) {
	f.Helper()
	for _, obj := range objects {
		require.NoError(f, f.client.Create(f.Context(), obj))
	}
}

func (f *fixture) delete(objects ...client.Object) {
	f.Helper()
	for _, obj := range objects {
		require.NoError(f, f.client.Delete(f.Context(), obj))
	}
}

// refresh starts from an empty object, because decoding keeps what the answer leaves out.
func (f *fixture) refresh(obj client.Object) error {
	key := client.ObjectKeyFromObject(obj)
	fresh := blank(obj)
	if err := f.client.Get(f.Context(), key, fresh); err != nil {
		return err
	}
	overwrite(obj, fresh)
	return nil
}

// apply does what a tenant does with a file.
func (f *fixture) apply(kind, name, spec string) {
	f.Helper()
	obj := object(f.T, kind, f.namespace, spec)
	obj.SetName(name)
	f.applyObject(obj)
}

func (f *fixture) applyObject(obj *unstructured.Unstructured) {
	f.Helper()
	obj = obj.DeepCopy()
	obj.SetNamespace(f.namespace)
	require.NoError(f, f.client.Apply(f.Context(), client.ApplyConfigurationFromUnstructured(obj), client.FieldOwner("tenant"), client.ForceOwnership))
}

func (f *fixture) edit(obj client.Object, spec string) {
	f.Helper()
	require.NoError(f, f.client.Patch(f.Context(), obj, specPatch(f.T, spec)))
}

func (f *fixture) report(obj condition.Object, problem error) {
	f.Helper()
	require.NoError(f, f.refresh(obj))
	before := obj.DeepCopyObject().(condition.Object)
	condition.Set(obj, v1alpha1.ReadyCondition, problem)
	require.NoError(f, condition.SaveStatus(f.Context(), f.client, before, obj))
}

// await waits for Ready to have the status, at the current generation, with "reason: message" holding text.
func (f *fixture) await(obj condition.Object, status metav1.ConditionStatus, text string) {
	f.Helper()
	testkit.Eventually(f.T, func() error {
		if err := f.refresh(obj); err != nil {
			return err
		}
		ready := meta.FindStatusCondition(obj.GetConditions(), v1alpha1.ReadyCondition)
		if ready == nil || ready.ObservedGeneration != obj.GetGeneration() || ready.Status != status || !strings.Contains(ready.Reason+": "+ready.Message, text) {
			return fmt.Errorf("%s %s is not %s with %q: %+v", kindOf(obj), obj.GetName(), status, text, ready)
		}
		return nil
	})
}

func (f *fixture) awaitGone(obj client.Object) {
	f.Helper()
	testkit.Eventually(f.T, func() error {
		err := f.refresh(obj)
		if err == nil {
			return fmt.Errorf("still there: %+v", obj)
		}
		return client.IgnoreNotFound(err)
	})
}

// made lists what has the label, as "Kind name", from the given kinds or else from all that Moorage makes.
func (f *fixture) made(label, value string, lists ...client.ObjectList) (names []string) {
	f.Helper()
	if len(lists) == 0 {
		lists = slices.Concat(f.on.deletionStages()...)
	}
	objects, err := listAll(f.Context(), f.client, scope{client.InNamespace(f.namespace), client.MatchingLabels{label: value}}, lists...)
	require.NoError(f, err)
	for _, obj := range objects {
		names = append(names, kindOf(obj)+" "+obj.GetName())
	}
	return names
}

// guests stands for Proxmox and Talos: each ProxmoxMachine runs at once, and has a Ready Node in its cluster.
type guests struct{ client client.Client }

// stuckAnnotation keeps a ProxmoxMachine from being deleted.
const stuckAnnotation = "example.com/stuck"

func (g guests) setup(mgr ctrl.Manager) error {
	return errors.Join(
		ctrl.NewControllerManagedBy(mgr).For(&v1alpha1.ProxmoxCluster{}).Complete(reconcile.AsReconciler(g.client, provisioner(g))),
		ctrl.NewControllerManagedBy(mgr).For(&v1alpha1.ProxmoxMachine{}).Complete(reconcile.AsReconciler(g.client, g)),
	)
}

type provisioner guests

func (p provisioner) Reconcile(ctx context.Context, cluster *v1alpha1.ProxmoxCluster) (ctrl.Result, error) {
	before := cluster.DeepCopy()
	cluster.Status.Initialization.Provisioned = new(true)
	return condition.Finish(ctx, p.client, before, cluster, nil)
}

func (g guests) Reconcile(ctx context.Context, vm *v1alpha1.ProxmoxMachine) (ctrl.Result, error) {
	before := vm.DeepCopy()
	result, err := condition.Finish(ctx, g.client, before, vm, g.run(ctx, vm))
	if result.IsZero() {
		result.RequeueAfter = 10 * time.Second // the kubelet's heartbeat
	}
	return result, err
}

func (g guests) run(ctx context.Context, vm *v1alpha1.ProxmoxMachine) error {
	switch {
	case deleting(vm) && vm.Annotations[stuckAnnotation] != "":
		return condition.Blocked("HostUnreachable", "host pve1 does not answer")
	case deleting(vm):
		return release(ctx, g.client, vm)
	case vm.Spec.Storage == "elsewhere":
		return condition.Blocked("NotGranted", "storage elsewhere is not granted")
	}
	err := condition.Save(ctx, g.client, vm, func() {
		vm.Finalizers, vm.Spec.ProviderID = []string{v1alpha1.Finalizer}, "proxmox://"+string(vm.UID)
	})
	if err != nil {
		return err
	}
	vm.Status.Initialization.Provisioned = new(true)
	if err := g.heartbeat(ctx, vm); err != nil {
		return condition.Waiting("Booting", "%v", err).Polled()
	}
	return nil
}

func (g guests) heartbeat(ctx context.Context, vm *v1alpha1.ProxmoxMachine) error {
	c, err := connect(ctx, g.client, vm.Namespace, vm.Labels[ClusterLabel])
	if err != nil {
		return err
	}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: vm.Name}, Spec: corev1.NodeSpec{ProviderID: vm.Spec.ProviderID}}
	if err := c.Create(ctx, node); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	before := node.DeepCopy()
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Now()}}
	// Without these Cluster API never counts the machine as available.
	for _, pressure := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: pressure, Status: corev1.ConditionFalse})
	}
	return c.Status().Patch(ctx, node, client.MergeFrom(before))
}

// connect reaches a tenant's cluster the way the kubeconfig command does.
func connect(ctx context.Context, c client.Reader, namespace, cluster string) (client.Client, error) {
	var secret corev1.Secret
	if err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: KubeconfigSecretName(cluster)}, &secret); err != nil {
		return nil, err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(secret.Data[KubeconfigKey])
	if err != nil {
		return nil, err
	}
	return client.New(config, client.Options{})
}

func (f *fixture) machines(pool string) []clusterv1.Machine {
	f.Helper()
	var list clusterv1.MachineList
	require.NoError(f, f.client.List(f.Context(), &list, client.InNamespace(f.namespace), client.MatchingLabels{PoolLabel: pool}))
	return list.Items
}
