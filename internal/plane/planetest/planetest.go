// Package planetest gives tests a real management plane. A package that uses it needs:
//
//	func TestMain(m *testing.M) { planetest.Main(m) }
package planetest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/plane"
	"moorage.dev/moorage/internal/scheme"
	"moorage.dev/moorage/internal/state"
	"moorage.dev/moorage/internal/testkit"
)

// Options says how much of a plane a test needs.
type Options struct {
	// ClusterAPI adds Cluster API's controllers and webhooks, and Kubernetes' garbage collector and namespace
	// controller. Without it there is only an API server, with all kinds and policies.
	ClusterAPI bool
	// Kubeadm adds the kubeadm bootstrap and control-plane providers to ClusterAPI.
	Kubeadm bool
	// Clock replaces the real one for certificates.
	Clock clock.WithTicker
}

// Env is a running plane.
type Env struct {
	// Config is an administrator's.
	Config *rest.Config
	// Client has no cache.
	Client client.Client
	// State is the plane's directory, with its kubeconfig.
	State *state.Dir
}

// Finder finds Kubernetes' programs and never fetches them.
var Finder = kubebin.Finder{Offline: true}

var shared struct {
	options Options
	once    sync.Once
	env     *Env
	err     error
	stop    func() error
}

// Main runs a package's tests, and stops the shared plane after them.
func Main(m *testing.M) { MainWith(m, Options{}) }

// MainWith is Main for a package whose shared plane needs more than an API server.
func MainWith(m *testing.M, options Options) {
	shared.options = options
	kubeproc.RunChild()
	var logs logBuffer
	ctrl.SetLogger(logs.logger())
	klog.SetLogger(logs.logger())
	code := m.Run()
	if shared.stop != nil {
		if err := shared.stop(); err != nil {
			fmt.Println("stopping the shared plane:", err)
			code = 1
		}
	}
	if code != 0 {
		fmt.Printf("log of the Kubernetes libraries:\n%s", &logs)
	}
	os.Exit(code)
}

// Start starts a plane that ends with the test.
func Start(t testing.TB, options Options) *Env {
	t.Helper()
	NeedPrograms(t)
	env, stop, err := start(t.Context(), t.TempDir(), options, Logger(t))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, stop()) })
	return env
}

// Shared returns the test binary's one plane, which has no Cluster API unless MainWith asks. What a test leaves in it stays.
func Shared(t testing.TB) *Env {
	t.Helper()
	NeedPrograms(t)
	shared.once.Do(func() {
		dir, err := os.MkdirTemp("", "moorage-plane")
		if shared.err = err; err != nil {
			return
		}
		var stop func() error
		if shared.env, stop, shared.err = start(t.Context(), dir, shared.options, ctrl.Log); shared.err == nil {
			shared.stop = func() error { return errors.Join(stop(), os.RemoveAll(dir)) }
		}
	})
	require.NoError(t, shared.err)
	return shared.env
}

var findPrograms = sync.OnceValue(func() error {
	_, err := Finder.Find(context.Background(), kubebin.DefaultVersion)
	return err
})

// NeedPrograms declares that the test runs a control plane.
func NeedPrograms(t testing.TB) {
	t.Helper()
	if err := findPrograms(); err != nil {
		testkit.Missing(t, "%v", err)
	}
}

func start(ctx context.Context, path string, options Options, log logr.Logger) (env *Env, stop func() error, err error) {
	dir, err := state.Open(path)
	if err != nil {
		return nil, nil, err
	}
	running, err := plane.Start(ctx, plane.Options{State: dir, Finder: Finder, Log: log, APIOnly: !options.ClusterAPI, WithoutKubeadm: !options.Kubeadm, Clock: options.Clock})
	if err != nil {
		return nil, nil, err
	}
	stop = func() error { return errors.Join(running.Err(), running.Stop()) }
	env = &Env{Config: running.RESTConfig(), State: dir}
	if env.Client, err = client.New(env.Config, client.Options{Scheme: scheme.New()}); err != nil {
		return nil, nil, errors.Join(err, stop())
	}
	return env, stop, nil
}

// Manager runs a manager with whatever setup adds to it, until stop is called or the test ends.
func (e *Env) Manager(t testing.TB, setup func(ctrl.Manager) error) (stop func()) {
	t.Helper()
	mgr, err := ctrl.NewManager(e.Config, ctrl.Options{
		Scheme:     scheme.New(),
		Logger:     Logger(t),
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	require.NoError(t, err)
	require.NoError(t, setup(mgr))

	// Not the test's context, which ends before the cleanups that may still need the controllers.
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		assert.NoError(t, mgr.Start(ctx), "running the manager")
	}()
	stop = func() { cancel(); <-stopped }
	t.Cleanup(stop)
	select {
	case <-mgr.Elected():
	case <-stopped:
		t.FailNow()
	}
	return stop
}

// Namespace creates a namespace and returns its name.
func (e *Env) Namespace(t testing.TB) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	require.NoError(t, e.Client.Create(t.Context(), namespace))
	return namespace.Name
}
