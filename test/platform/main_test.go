// Package platform tests Moorage as it is run and shipped for Kubernetes: the manager, tenants' access, and the packages.
package platform

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/addon"
	"moorage.dev/moorage/internal/cli"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/test/rig"
)

// TestMain is also the moorage program, when it is run by that name, which saves linking it again.
func TestMain(m *testing.M) {
	kubeproc.RunChild()
	addon.RunChild()
	if filepath.Base(os.Args[0]) == "moorage" {
		os.Exit(cli.Main())
	}
	planetest.Main(m)
}

// newShell has moorage on its PATH, the checkout in $ROOT, and no way to any cluster but the test's.
func newShell(t *testing.T) *rig.Shell {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	bin := t.TempDir()
	require.NoError(t, os.Symlink(self, filepath.Join(bin, "moorage")))
	sh := &rig.Shell{T: t, Dir: t.TempDir(), State: t.TempDir()}
	sh.Env = []string{
		"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"), "ROOT=" + root, "MOORAGE_STATE=" + sh.State,
		"KUBECONFIG=" + filepath.Join(sh.Dir, "none"), "KUBERNETES_SERVICE_HOST=", "KUBECACHEDIR=" + t.TempDir(),
	}
	return sh
}

// refused requires that a script fail, and say why.
func refused(sh *rig.Shell, script, why string) {
	sh.T.Helper()
	assert.Contains(sh.T, sh.Run("! "+script+" 2>&1"), why)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
