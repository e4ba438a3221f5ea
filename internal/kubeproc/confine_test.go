package kubeproc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"moorage.dev/moorage/internal/testkit"
)

func TestConfinement(t *testing.T) {
	if err := CanConfine(); err != nil {
		testkit.Missing(t, "this test needs namespaces: %v", err)
	}
	ctx, config := t.Context(), testConfig(t)
	var err error
	config.TunnelPort, err = FreePort(ctx, localhost)
	require.NoError(t, err)
	config.Confine, config.Controllers, config.Scheduler = true, []string{"*"}, true
	cp := start(t, config)
	assert.FileExists(t, filepath.Join(config.Dir, ConfinedFile))
	core := coreclient.NewForConfigOrDie(cp.RESTConfig())

	t.Log("A hostPath volume's deletion does not reach this machine.")
	victim, err := os.MkdirTemp("/tmp", "moorage-kept") // the only place from which Kubernetes deletes
	require.NoError(t, err)
	defer func() { _ = os.Remove(victim) }()
	_, err = core.PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: "host"},
		Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: victim}},
			Capacity:               corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1")},
			AccessModes:            []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			ClaimRef:               &corev1.ObjectReference{Namespace: "default", Name: "gone", UID: "gone"},

			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
		},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	testkit.Eventually(t, func() error {
		volumes, err := core.PersistentVolumes().List(ctx, metav1.ListOptions{})
		if err == nil && len(volumes.Items) > 0 && volumes.Items[0].Status.Phase != corev1.VolumeFailed {
			return errors.New("the deletion has not been tried")
		}
		return err
	})
	assert.DirExists(t, victim)

	require.NoError(t, cp.Health(ctx))
	sees := map[string]string{
		etcd: "etcd|sockets/etcd", tunnelServer: "pki/tunnel|sockets/tunnel", apiServer: "pki|sockets", controllerManager: "pki", scheduler: "pki",
	}
	require.Len(t, cp.processes, len(sees))
	for _, p := range cp.processes {
		assertUnprivileged(t, p.PID())
		own := regexp.MustCompile(fmt.Sprintf(`^(%s/(%s)/.*|usr/bin/%s|(usr/)?lib(64)?/.*\.so.*|etc/(ssl|pki)/.*)$`, regexp.QuoteMeta(config.Dir[1:]), sees[p.Name()], p.Name()))
		root := fmt.Sprintf("/proc/%d/root", p.PID())
		require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				require.Regexp(t, own, path, p.Name())
			}
			return err
		}))
		assert.ErrorIs(t, os.Mkdir(root+"/new", 0o700), syscall.EROFS)
		if p.Name() != etcd {
			assert.ErrorIs(t, os.Mkdir(root+config.Dir+"/pki/new", 0o700), syscall.EROFS)
		}
	}

	t.Log("The programs can read renewed certificates.")
	require.NoError(t, cp.config.renew(time.Now().AddDate(0, 0, 300)))
	testkit.Eventually(t, expiresAfter(t, cp, 400, true))

	t.Log("A Moorage at another path adopts them all.")
	before, original := pids(cp), executable
	defer func() { executable = original }()
	executable = filepath.Join(t.TempDir(), "upgraded")
	require.NoError(t, os.Symlink(original, executable))
	cp.Detach()
	assert.Equal(t, before, pids(start(t, config)))
}

func TestAPassingErrorIsNoVerdict(t *testing.T) {
	var verdict confinementVerdict
	temporary := filepath.Join(t.TempDir(), "later")
	t.Setenv("TMPDIR", temporary)
	require.ErrorIs(t, verdict.get(), ErrInconclusive)
	require.NoError(t, os.Mkdir(temporary, 0o700))
	assert.NotErrorIs(t, verdict.get(), ErrInconclusive)
	require.NoError(t, os.Remove(temporary))
	assert.NotErrorIs(t, verdict.get(), ErrInconclusive, "a verdict is kept")
}

func assertUnprivileged(t *testing.T, pid int) {
	t.Helper()
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid))
	require.NoError(t, err)
	require.NotEmpty(t, threads)
	for _, thread := range threads {
		status, err := os.ReadFile(thread)
		require.NoError(t, err)
		for line := range strings.Lines(string(status)) {
			switch fields := strings.Fields(line); {
			case fields[0] == "Uid:" || fields[0] == "Gid:" || fields[0] == "Groups:":
				assert.NotContains(t, fields, "0")
			case strings.HasPrefix(fields[0], "Cap"):
				assert.Equal(t, "0000000000000000", fields[1], fields[0])
			case fields[0] == "NoNewPrivs:":
				assert.Equal(t, "1", fields[1])
			}
		}
	}
}

func TestConfinementUnderAnOrdinaryUser(t *testing.T) {
	testkit.Root(t)
	const nobody = 65534
	home, err := os.MkdirTemp("", "moorage-user")
	require.NoError(t, err)
	defer func() { _ = os.RemoveAll(home) }()
	require.NoError(t, os.Chown(home, nobody, nobody))
	// Root's own directories may be closed to that user.
	for _, program := range []string{executable, testkit.Program(t, apiServer), testkit.Program(t, controllerManager), testkit.Program(t, scheduler)} {
		content, err := os.ReadFile(program)
		require.NoError(t, err)
		copied := filepath.Join(home, filepath.Base(program))
		require.NoError(t, errors.Join(os.WriteFile(copied, content, 0o700), os.Chown(copied, nobody, nobody)))
	}
	test := exec.CommandContext(t.Context(), filepath.Join(home, filepath.Base(executable)), "-test.run=^TestConfinement$", "-test.v")
	test.Dir, test.Env = home, []string{"PATH=" + home, "HOME=" + home, "TMPDIR=" + home}
	test.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	output, err := test.CombinedOutput()
	require.NoError(t, err, "%s", output)
	if !strings.Contains(string(output), "--- PASS") {
		testkit.Missing(t, "%s", output)
	}
}
