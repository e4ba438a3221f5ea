package gateway

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/gateway/protocol"
	"moorage.dev/moorage/internal/selfimage"
	"moorage.dev/moorage/internal/testkit"
)

// release is an archive whose program is a script, and the digest that it is served with.
type release struct {
	archive []byte
	digest  string
}

func newRelease(t *testing.T, script string) *release {
	var archive bytes.Buffer
	w, program := tar.NewWriter(&archive), "#!/bin/sh\n"+script
	require.NoError(t, w.WriteHeader(&tar.Header{Name: selfimage.Entrypoint[1:], Mode: 0o755, Size: int64(len(program))}))
	_, err := w.Write([]byte(program))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return &release{archive.Bytes(), fmt.Sprintf("%x", sha256.Sum256(archive.Bytes()))}
}

func TestTheLauncherRunsOnlyWhatThePlaneVouchesFor(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the launcher needs GNU's sync")
	}
	python, ca := testkit.Program(t, "python3"), newAuthority(t)
	var offered atomic.Pointer[release]
	plane := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, protocol.ProgramPath+" Bearer token", r.URL.Path+" "+r.Header.Get("Authorization"))
		w.Header().Set(protocol.DigestHeader, offered.Load().digest)
		_, _ = w.Write(offered.Load().archive)
	}))
	plane.TLS = &tls.Config{GetCertificate: (&server{authority: ca}).certificate}
	plane.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	plane.StartTLS()
	defer plane.Close()

	dir := t.TempDir()
	script := strings.NewReplacer("/etc/moorage", dir, "/var/lib/moorage", dir).Replace(launcher)
	launch := func(trusted authority, args ...string) string {
		identity, err := json.Marshal(protocol.Identity{Endpoint: plane.Listener.Addr().String(), CA: string(trusted.Cert), Token: "token"})
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "gateway.json"), identity, 0o600))
		output, err := exec.CommandContext(t.Context(), python, append([]string{"-c", script}, args...)...).CombinedOutput()
		return fmt.Sprint(string(output), err)
	}
	first, second, broken := newRelease(t, `echo first "$@"`), newRelease(t, "echo second"), newRelease(t, "exit 1")
	offered.Store(first)
	assert.Contains(t, launch(newAuthority(t)), "certificate verify failed")
	assert.Contains(t, launch(ca), fmt.Sprintf("first gateway --identity %s/gateway.json --program %s --installer", dir, first.digest))

	assert.Contains(t, launch(ca, "install", second.digest), "serves "+first.digest+", not")
	offered.Store(&release{second.archive[:600], second.digest})
	assert.Contains(t, launch(ca, "install", second.digest), "does not have the digest")
	offered.Store(broken)
	assert.Contains(t, launch(ca, "install", broken.digest), "non-zero exit status")
	assert.Contains(t, launch(ca), "first gateway", "after three updates that failed")

	offered.Store(second)
	assert.Equal(t, "<nil>", launch(ca, "install", second.digest))
	plane.Close()
	assert.Equal(t, "second\n<nil>", launch(ca), "without the plane")
	assert.NoDirExists(t, filepath.Join(dir, "programs", broken.digest))
}
