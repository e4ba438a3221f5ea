package controlplane_test

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/controlplane"
	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/selfimage"
	"moorage.dev/moorage/internal/testkit"
)

func TestMain(m *testing.M) { planetest.Main(m) }

// installation is a management plane with Cluster API and this controller.
type installation struct {
	*planetest.Env
	dir, namespace string
	address        netip.Addr
	stop           func()
}

func install(t *testing.T) *installation {
	t.Helper()
	env := planetest.Start(t, planetest.Options{ClusterAPI: true})
	in := &installation{Env: env, dir: t.TempDir(), namespace: env.Namespace(t), address: testkit.Loopback(t)}
	in.start(t)
	return in
}

// start runs the controller until stop is called or the test ends.
func (in *installation) start(t *testing.T) {
	t.Helper()
	image := &selfimage.Options{Executable: testkit.Program(t, "sleep"), SpoolDir: t.TempDir()}
	in.stop = in.Manager(t, (&controlplane.Reconciler{Dir: in.dir, Finder: planetest.Finder, Image: image, DieWithParent: true}).SetupWithManager)
}

func (in *installation) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: in.namespace, Name: name}
}

// change patches an object, whatever its state now.
func (in *installation) change(t *testing.T, object client.Object, edit func()) {
	t.Helper()
	require.NoError(t, in.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object))
	patch := client.MergeFrom(object.DeepCopyObject().(client.Object))
	edit()
	require.NoError(t, in.Client.Patch(t.Context(), object, patch))
}

func (in *installation) awaitGone(t *testing.T, object client.Object) {
	t.Helper()
	testkit.Eventually(t, func() error {
		if err := in.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object); !apierrors.IsNotFound(err) {
			return errors.Join(fmt.Errorf("%s is still there", object.GetName()), err)
		}
		return nil
	})
}

type cluster struct {
	*installation
	object *clusterv1.Cluster
	plane  *v1alpha1.LocalControlPlane
}

func (in *installation) create(t *testing.T, name string, edits ...func(*v1alpha1.LocalControlPlaneSpec)) *cluster {
	t.Helper()
	c := &cluster{
		installation: in,
		object: &clusterv1.Cluster{ObjectMeta: in.named(name), Spec: clusterv1.ClusterSpec{
			ControlPlaneRef: clusterv1.ContractVersionedObjectReference{APIGroup: v1alpha1.GroupVersion.Group, Kind: "LocalControlPlane", Name: name},
			ClusterNetwork: clusterv1.ClusterNetwork{
				Pods:     clusterv1.NetworkRanges{CIDRBlocks: []string{"10.243.0.0/16"}},
				Services: clusterv1.NetworkRanges{CIDRBlocks: []string{"10.95.0.0/16"}},
			},
		}},
		plane: &v1alpha1.LocalControlPlane{
			ObjectMeta: in.named(name),
			Spec:       v1alpha1.LocalControlPlaneSpec{Version: kubebin.DefaultVersion, Address: in.address.String()},
		},
	}
	for _, edit := range edits {
		edit(&c.plane.Spec)
	}
	require.NoError(t, in.Client.Create(t.Context(), c.plane))
	require.NoError(t, in.Client.Create(t.Context(), c.object))
	return c
}

// await waits until a condition has a reason for the current spec, and returns its message.
func (c *cluster) await(t *testing.T, conditionType, reason string) (message string) {
	t.Helper()
	testkit.Eventually(t, func() error {
		if err := c.Client.Get(t.Context(), client.ObjectKeyFromObject(c.plane), c.plane); err != nil {
			return err
		}
		found := meta.FindStatusCondition(c.plane.Status.Conditions, conditionType)
		if found == nil || found.Reason != reason || found.ObservedGeneration != c.plane.Generation {
			return fmt.Errorf("%s is not %s but %v", conditionType, reason, found)
		}
		message = found.Message
		return nil
	})
	return message
}

func (c *cluster) awaitReady(t *testing.T) *cluster {
	t.Helper()
	c.await(t, "Ready", "Ready")
	return c
}

func (c *cluster) secret(t *testing.T, suffix string) *corev1.Secret {
	t.Helper()
	secret := &corev1.Secret{}
	require.NoError(t, c.Client.Get(t.Context(), client.ObjectKey{Namespace: c.namespace, Name: c.object.Name + suffix}, secret))
	return secret
}

func (c *cluster) restConfig(t *testing.T, key string) *rest.Config {
	t.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig(c.secret(t, "-admin-kubeconfig").Data[key])
	require.NoError(t, err)
	config.QPS = -1
	return config
}

func (c *cluster) admin(t *testing.T) kubernetes.Interface {
	t.Helper()
	return kubernetes.NewForConfigOrDie(c.restConfig(t, "admin.conf"))
}

func (c *cluster) directory() string { return filepath.Join(c.dir, c.plane.Spec.ID) }

// processes lists what runs in the cluster's directory, whether or not that still exists.
func (c *cluster) processes(t *testing.T) (pids []string) {
	t.Helper()
	if _, err := os.Stat("/proc/self/cwd"); err != nil {
		t.Skip("this test needs /proc")
	}
	links, err := filepath.Glob("/proc/[0-9]*/cwd")
	require.NoError(t, err)
	for _, link := range links {
		if target, _ := os.Readlink(link); strings.HasPrefix(target, c.directory()) {
			pids = append(pids, filepath.Base(filepath.Dir(link)))
		}
	}
	return pids
}

func (c *cluster) addMachine(t *testing.T, name string) *v1alpha1.ProxmoxMachine {
	t.Helper()
	machine := &v1alpha1.ProxmoxMachine{ObjectMeta: c.named(name)}
	machine.Labels = map[string]string{clusterv1.ClusterNameLabel: c.object.Name}
	require.NoError(t, c.Client.Create(t.Context(), machine))
	return machine
}

func (c *cluster) giveAddress(t *testing.T, machine *v1alpha1.ProxmoxMachine, address string) {
	t.Helper()
	machine.Status.Addresses = []clusterv1.MachineAddress{
		{Type: clusterv1.MachineHostName, Address: machine.Name}, {Type: clusterv1.MachineInternalIP, Address: address},
	}
	require.NoError(t, c.Client.Status().Update(t.Context(), machine))
}

func listen(t *testing.T, address netip.Addr, port uint16) net.Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", netip.AddrPortFrom(address, port).String())
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}
