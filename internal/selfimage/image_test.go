package selfimage

import (
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/testkit"
)

func build(t *testing.T) *Image {
	spool := t.TempDir()
	image, err := Build(Options{Programs: []string{"ls", "no-such-program"}, SpoolDir: spool})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, image.Close()) })
	left, err := os.ReadDir(spool)
	require.NoError(t, err)
	require.Empty(t, left)
	return image
}

func pull(reference string) (v1.Image, error) {
	parsed, err := name.ParseReference(reference)
	if err != nil {
		return nil, err
	}
	return remote.Image(parsed)
}

func TestWhatIsServedRunsWithNothingElse(t *testing.T) {
	image := build(t)
	assert.Equal(t, []string{"no-such-program"}, image.Missing)
	assert.Equal(t, image.Digest, build(t).Digest)
	handler, err := image.Handler()
	require.NoError(t, err)
	server := httptest.NewServer(handler)
	defer server.Close()
	repository := server.Listener.Addr().String() + "/" + Repository

	_, err = pull(repository + ":latest")
	require.ErrorContains(t, err, "404")
	_, err = image.Push(t.Context(), repository+":v1")
	require.Error(t, err, "the registry is read-only")
	pulled, err := pull(repository + "@" + image.Digest)
	require.NoError(t, err)
	root := t.TempDir()
	unpack := exec.CommandContext(t.Context(), testkit.Program(t, "tar"), "-x", "-C", root)
	unpack.Stdin = mutate.Extract(pulled)
	require.NoError(t, unpack.Run())

	testkit.Root(t)
	config, err := pulled.ConfigFile()
	require.NoError(t, err)
	for want, command := range map[string][]string{"ls\nmoorage\n": {"/usr/bin/ls", "/usr/bin"}, t.Name(): {Entrypoint, "-test.list", "."}} {
		run := &exec.Cmd{Path: command[0], Args: command, Env: config.Config.Env, Dir: "/", SysProcAttr: &syscall.SysProcAttr{Chroot: root}}
		output, err := run.CombinedOutput()
		require.NoError(t, err, "%s", output)
		assert.Contains(t, string(output), want)
	}
}

func TestPush(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	image := build(t)
	_, err := image.Push(t.Context(), "moorage")
	require.ErrorContains(t, err, "does not name a registry")
	pushed, err := image.Push(t.Context(), server.Listener.Addr().String()+"/infra/moorage:v1")
	require.NoError(t, err)
	assert.True(t, strings.HasSuffix(pushed, "/infra/moorage@"+image.Digest), pushed)
	_, err = pull(pushed)
	assert.NoError(t, err)
}
