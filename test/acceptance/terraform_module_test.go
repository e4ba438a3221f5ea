package acceptance

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/rig"
)

const requireProvider = "terraform {\n  required_providers {\n    moorage = { source = \"moorage.dev/moorage/moorage\" }\n  }\n}\n"

// installProvider builds it into a mirror, as docs/terraform.md says, and leaves OpenTofu no other source.
func installProvider(t *testing.T, sh *rig.Shell) {
	testkit.Program(t, "tofu")
	mirror := t.TempDir()
	build := exec.CommandContext(context.Background(), "go", "install", "moorage.dev/moorage/cmd/terraform-provider-moorage")
	build.Env = append(os.Environ(), "GOBIN="+filepath.Join(mirror, "moorage.dev/moorage/moorage/0.1.0", runtime.GOOS+"_"+runtime.GOARCH))
	output, err := build.CombinedOutput()
	require.NoError(t, err, string(output))
	sh.Write("tofurc", fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror))
	sh.Env = append(sh.Env, "TF_CLI_CONFIG_FILE="+filepath.Join(sh.Dir, "tofurc"), "TF_CLI_ARGS=-no-color", "TF_INPUT=0", "KUBE_CONFIG_PATH=", "KUBE_HOST=", "KUBE_TOKEN=", "KUBE_CTX=")
}

// module is a directory in which OpenTofu runs.
type module struct{ *rig.Shell }

func newModule(t *testing.T, installation *rig.Shell, config string) module {
	m := module{&rig.Shell{T: t, Dir: t.TempDir(), State: installation.State, Env: slices.Clone(installation.Env)}}
	m.configure(config)
	m.Run("tofu init")
	return m
}

func (m module) configure(config string) {
	if !strings.Contains(config, "required_providers") {
		config = requireProvider + config
	}
	m.Write("main.tf", config)
}

func (m module) apply() string { m.T.Helper(); return m.Run("tofu apply -auto-approve") }

func (m module) plansNothing() { m.T.Helper(); m.Run("tofu plan -detailed-exitcode") }

// fails returns what OpenTofu said, with its line breaks undone.
func (m module) fails(command string) string {
	m.T.Helper()
	_, err := m.Try(command)
	require.Error(m.T, err, command)
	return strings.Join(strings.Fields(err.Error()), " ")
}

// attribute returns one attribute of the state's only resource of a type, as JSON.
func (m module) attribute(resourceType, name string) string {
	m.T.Helper()
	var state struct {
		Resources []struct {
			Mode, Type string
			Instances  []struct{ Attributes map[string]json.RawMessage }
		}
	}
	require.NoError(m.T, json.Unmarshal([]byte(m.Run("cat terraform.tfstate")), &state))
	for _, resource := range state.Resources {
		if resource.Mode == "managed" && resource.Type == resourceType {
			return string(resource.Instances[0].Attributes[name])
		}
	}
	require.FailNow(m.T, "the state has no "+resourceType)
	return ""
}

// tap stands between the provider and the management API. It returns a function that gives the spec that was last written.
func (m module) tap() (lastSpec func() string) {
	config, err := clientcmd.BuildConfigFromFlags("", filepath.Join(m.State, "kubeconfig"))
	require.NoError(m.T, err)
	target, err := url.Parse(config.Host)
	require.NoError(m.T, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(config)
	require.NoError(m.T, err)

	var mu sync.Mutex
	var last struct{ Spec json.RawMessage }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if r.Method == http.MethodPatch || r.Method == http.MethodPut {
			mu.Lock()
			_ = json.Unmarshal(body, &last)
			mu.Unlock()
		}
		proxy.ServeHTTP(w, r)
	}))
	m.T.Cleanup(server.Close)
	m.Env = append(m.Env, "KUBE_HOST="+server.URL)
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return string(last.Spec)
	}
}
