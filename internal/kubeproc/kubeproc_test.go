package kubeproc

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/testkit"
)

func TestMain(m *testing.M) {
	RunChild()
	os.Exit(m.Run())
}

func testConfig(t *testing.T) Config {
	t.Helper()
	finder := kubebin.Finder{Dir: filepath.Dir(testkit.Program(t, "kube-apiserver")), Offline: true}
	binaries, err := finder.Find(t.Context(), kubebin.DefaultVersion)
	require.NoError(t, err)
	ca, err := pki.NewCA("test", time.Now())
	require.NoError(t, err)
	key, err := pki.NewKey()
	require.NoError(t, err)
	port, err := FreePort(t.Context(), localhost)
	require.NoError(t, err)
	return Config{
		Dir:      filepath.Join(t.TempDir(), strings.Repeat("longer than a socket's path ", 5)),
		Binaries: binaries, CA: ca, ServiceAccountKey: key, Port: port, DieWithParent: true,
	}
}

func start(t *testing.T, config Config) *ControlPlane {
	t.Helper()
	began := time.Now()
	cp, err := Start(t.Context(), config)
	require.NoError(t, err)
	t.Logf("ready after %s", time.Since(began))
	t.Cleanup(func() { assert.NoError(t, cp.Stop()) })
	return cp
}

func pids(cp *ControlPlane) (ids []int) {
	for _, p := range cp.processes {
		ids = append(ids, p.PID())
	}
	return ids
}

func TestLifecycle(t *testing.T) {
	ctx, config := t.Context(), testConfig(t)
	config.Controllers, config.Scheduler = []string{"*"}, true
	config.Kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	cp := start(t, config)
	restConfig, err := clientcmd.BuildConfigFromFlags("", config.Kubeconfig)
	require.NoError(t, err)
	core := coreclient.NewForConfigOrDie(restConfig)

	t.Log("The controller manager makes the pod's service account, and the scheduler finds it no node.")
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "kept"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "none"}}},
	}
	testkit.Eventually(t, func() error {
		_, err := core.Pods("default").Create(ctx, pod, metav1.CreateOptions{})
		return err
	})
	scheduled := func() error {
		pod, err := core.Pods("default").Get(ctx, "kept", metav1.GetOptions{})
		if err == nil && len(pod.Status.Conditions) == 0 {
			return errors.New("the scheduler has not seen the pod")
		}
		return err
	}
	testkit.Eventually(t, scheduled)
	require.NoError(t, cp.Health(ctx))

	t.Log("A second control plane in the same directory is refused.")
	_, err = Start(ctx, config)
	require.ErrorContains(t, err, "already supervised")
	require.NoError(t, cp.Health(ctx))

	t.Log("A new start adopts what is unchanged, and stops what is no longer wanted.")
	before := pids(cp)
	cp.Detach()
	config.Scheduler = false
	adopted := start(t, config)
	assert.Equal(t, before[:3], pids(adopted))
	assert.False(t, cp.processes[3].Running())

	t.Log("A start that fails leaves running what it adopted, and what it did not reach.")
	adopted.Detach()
	failing := config
	failing.BeforeControllers = func(context.Context, *rest.Config) error { return syscall.ENOSPC }
	_, err = Start(ctx, failing)
	require.ErrorIs(t, err, syscall.ENOSPC)
	adopted = start(t, config)
	assert.Equal(t, before[:3], pids(adopted))

	t.Log("Data outlives a stop.")
	require.NoError(t, adopted.Stop())
	assert.Error(t, adopted.Health(ctx))
	config.Controllers, config.RequireData = nil, true
	cp = start(t, config)
	testkit.Eventually(t, scheduled)
	require.NoError(t, cp.Stop())

	t.Log("Starts that would harm the data are refused.")
	foreign := config
	foreign.CA = testConfig(t).CA
	_, err = Start(ctx, foreign)
	assert.ErrorIs(t, err, ErrForeignData)
	for _, version := range []string{"v1.20.0", "v1.99.0"} {
		skewed := config
		skewed.Binaries.Version = version
		_, err = Start(ctx, skewed)
		assert.ErrorIs(t, err, ErrVersionSkew)
	}
	require.NoError(t, os.RemoveAll(config.Dir))
	_, err = Start(ctx, config)
	assert.ErrorIs(t, err, ErrDataLost)
}

func expiresAfter(t *testing.T, cp *ControlPlane, days int, after bool) func() error {
	return func() error {
		// Only the dates are read, and a certificate from the future would not verify.
		dialer := tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true}}
		conn, err := dialer.DialContext(t.Context(), "tcp", strings.TrimPrefix(cp.config.server(), "https://"))
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		expiry := conn.(*tls.Conn).ConnectionState().PeerCertificates[0].NotAfter
		if expiry.After(time.Now().AddDate(0, 0, days)) != after {
			return fmt.Errorf("the certificate expires on %s", expiry)
		}
		return nil
	}
}

func TestRenewalNeedsNoRestart(t *testing.T) {
	config := testConfig(t)
	cp := start(t, config)
	before := pids(cp)
	require.NoError(t, expiresAfter(t, cp, 400, false)())
	require.NoError(t, cp.config.renew(time.Now().AddDate(0, 0, 300)))
	testkit.Eventually(t, expiresAfter(t, cp, 400, true))
	assert.Equal(t, before, pids(cp))
}

func TestEtcdIsNotRestartedEmpty(t *testing.T) {
	config := testConfig(t)
	cp := start(t, config)
	require.NoError(t, os.Rename(filepath.Join(config.Dir, etcdData), filepath.Join(config.Dir, "aside")))
	assert.ErrorIs(t, cp.Health(t.Context()), ErrDataLost)
	running, err := os.FindProcess(cp.processes[0].PID())
	require.NoError(t, err)
	require.NoError(t, running.Kill())
	testkit.Eventually(t, func() error {
		if err := cp.processes[0].Err(); err == nil || !strings.Contains(err.Error(), ErrDataLost.Error()) {
			return fmt.Errorf("last exit: %w", err)
		}
		return nil
	})

	require.NoError(t, os.Rename(filepath.Join(config.Dir, "aside"), filepath.Join(config.Dir, etcdData)))
	testkit.Eventually(t, func() error { return cp.Health(t.Context()) })
}

func TestFailedStartsSayWhy(t *testing.T) {
	config := testConfig(t)
	config.APIServerFlags = []string{"--no-such-flag"}
	_, err := Start(t.Context(), config)
	require.ErrorContains(t, err, "unknown flag: --no-such-flag")
	assert.False(t, Running(config.Dir), "what a failed start launched is stopped")

	config.APIServerFlags = nil
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", config.Port))
	require.NoError(t, err)
	defer func() { _ = listener.Close() }()
	_, err = Start(t.Context(), config)
	require.ErrorIs(t, err, ErrPortInUse)

	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Start(canceled, config)
	require.ErrorIs(t, err, context.Canceled)
}
