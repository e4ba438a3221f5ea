package plane_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/plane"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/scheme"
	"moorage.dev/moorage/internal/state"
	"moorage.dev/moorage/internal/testkit"
)

// upVariable makes a copy of the test binary run a plane in the directory it names, for a test to kill.
const upVariable = "MOORAGE_TEST_UP"

func TestMain(m *testing.M) {
	kubeproc.RunChild()
	if path := os.Getenv(upVariable); path != "" {
		ctrl.SetLogger(logr.Discard())
		dir, err := state.Open(path)
		if err == nil {
			_, err = plane.Start(context.Background(), plane.Options{State: dir, Finder: planetest.Finder})
		}
		if err == nil {
			_, err = os.Stdin.Read(make([]byte, 1)) // until the test ends
		}
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	planetest.Main(m)
}

func newOptions(t *testing.T) plane.Options {
	t.Helper()
	planetest.NeedPrograms(t)
	dir, err := state.Open(t.TempDir())
	require.NoError(t, err)
	return plane.Options{State: dir, Finder: planetest.Finder, Log: planetest.Logger(t), WithoutKubeadm: true}
}

func start(t *testing.T, options plane.Options) *plane.Plane {
	t.Helper()
	p, err := plane.Start(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, p.Stop()) })
	return p
}

func readKubeconfig(t *testing.T, dir *state.Dir) (*rest.Config, client.Client) {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", dir.Kubeconfig())
	require.NoError(t, err)
	c, err := client.New(config, client.Options{Scheme: scheme.New()})
	require.NoError(t, err)
	return config, c
}

func listen(t *testing.T, config *rest.Config) (net.Listener, error) {
	return new(net.ListenConfig).Listen(t.Context(), "tcp", strings.TrimPrefix(config.Host, "https://"))
}

func TestAKilledPlaneStartsAgainWithEverything(t *testing.T) {
	t.Parallel()
	options := newOptions(t)
	executable, err := os.Executable()
	require.NoError(t, err)
	up := exec.CommandContext(t.Context(), executable)
	up.Env, up.Stderr = append(os.Environ(), upVariable+"="+options.State.Path()), t.Output()
	_, err = up.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, up.Start())
	testkit.Eventually(t, func() error { _, err := os.Stat(options.State.Kubeconfig()); return err })

	// No retry: the kubeconfig means that the kinds and webhooks work.
	_, c := readKubeconfig(t, options.State)
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "kept"}}
	cluster.Spec.InfrastructureRef = reference("ProxmoxCluster", "kept")
	require.NoError(t, c.Create(t.Context(), cluster))

	_, err = plane.Start(t.Context(), options)
	require.ErrorIs(t, err, state.ErrLocked)
	assert.ErrorContains(t, err, fmt.Sprint("process ", up.Process.Pid))
	require.FileExists(t, options.State.Kubeconfig(), "a refused start disturbs nothing")

	require.NoError(t, up.Process.Kill())
	require.Error(t, up.Wait())
	options.Progress = func(string) { assert.NoFileExists(t, options.State.Kubeconfig()) }
	p := start(t, options)

	// The first run's kubeconfig still works, and so do the webhooks that this write passes through.
	testkit.Eventually(t, func() error { return c.Get(t.Context(), client.ObjectKeyFromObject(cluster), cluster) })
	change(t, c, cluster, func() { cluster.Spec.Paused = new(true) })
	require.NoError(t, p.Err())
}

func TestStopAndStartAgain(t *testing.T) {
	t.Parallel()
	options := newOptions(t)
	options.APIOnly = true
	p := start(t, options)
	first, c := readKubeconfig(t, options.State)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: "kept"}}
	require.NoError(t, c.Create(t.Context(), secret))
	assert.Contains(t, first.Host, "//127.0.0.1:")

	require.NoError(t, p.Stop())
	<-p.Done()
	require.NoError(t, p.Err())
	assert.NoFileExists(t, options.State.Kubeconfig())

	t.Log("with its port taken, it moves")
	stranger, err := listen(t, first)
	require.NoError(t, err, "Stop frees the port")
	go func() {
		for connection, err := stranger.Accept(); err == nil; connection, err = stranger.Accept() {
			_ = connection.Close()
		}
	}()
	p = start(t, options)
	require.NoError(t, stranger.Close())
	second, c := readKubeconfig(t, options.State)
	assert.NotEqual(t, first.Host, second.Host)
	require.NoError(t, c.Get(t.Context(), client.ObjectKeyFromObject(secret), secret))
	require.NoError(t, p.Stop())

	t.Log("with a part lost, it does not start afresh")
	for part, want := range map[string]string{"identity.json": "identity.json is missing", "api": kubeproc.ErrDataLost.Error()} {
		path := filepath.Join(options.State.Plane(), part)
		require.NoError(t, os.Rename(path, path+".aside"))
		_, err = plane.Start(t.Context(), options)
		require.ErrorContains(t, err, want)
		require.NoError(t, os.Rename(path+".aside", path))
	}
}

func TestAnInterruptedStartLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	options := newOptions(t)
	for _, step := range []string{"Starting etcd", "Installing", "Starting Cluster API"} {
		ctx, cancel := context.WithCancel(t.Context())
		options.Progress = func(message string) {
			if strings.HasPrefix(message, step) {
				cancel()
			}
		}
		_, err := plane.Start(ctx, options)
		cancel()
		require.ErrorIs(t, err, context.Canceled, step)
		assert.NoFileExists(t, options.State.Kubeconfig())
	}
	config, err := clientcmd.BuildConfigFromFlags("", filepath.Join(options.State.Plane(), "admin.kubeconfig"))
	require.NoError(t, err)
	listener, err := listen(t, config)
	require.NoError(t, err)
	require.NoError(t, listener.Close())
}

// change patches an object.
func change(t *testing.T, c client.Client, object client.Object, edit func()) {
	t.Helper()
	patch := client.MergeFrom(object.DeepCopyObject().(client.Object))
	edit()
	require.NoError(t, c.Patch(t.Context(), object, patch))
}

// changeStatus patches an object's status.
func changeStatus(t *testing.T, c client.Client, object client.Object, edit func()) {
	t.Helper()
	patch := client.MergeFrom(object.DeepCopyObject().(client.Object))
	edit()
	require.NoError(t, c.Status().Patch(t.Context(), object, patch))
}

// await reads an object until it is as wanted.
func await(t *testing.T, c client.Client, object client.Object, want string, is func() bool) {
	t.Helper()
	testkit.Eventually(t, func() error {
		if err := c.Get(t.Context(), client.ObjectKeyFromObject(object), object); err != nil || is() {
			return err
		}
		return fmt.Errorf("%s is not %s", object.GetName(), want)
	})
}

func awaitGone(t *testing.T, c client.Client, object client.Object) {
	t.Helper()
	testkit.Eventually(t, func() error {
		if err := c.Get(t.Context(), client.ObjectKeyFromObject(object), object); err != nil {
			return client.IgnoreNotFound(err)
		}
		return errors.New(object.GetName() + " exists")
	})
}

func reference(kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: v1alpha1.GroupVersion.Group, Kind: kind, Name: name}
}
