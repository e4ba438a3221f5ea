package e2e

import (
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/addon/addontest"
	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/balancer"
	"moorage.dev/moorage/internal/selfimage"
	"moorage.dev/moorage/internal/sim/fabric"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/rig"
)

// serveCharts returns a repository on loopback. A chart with a folder in testdata/addons is that, and the others are empty.
func serveCharts(t *testing.T) string {
	t.Helper()
	var charts []addontest.Chart
	for _, wanted := range append(apps.Charts(), balancer.Chart()) {
		chart, folder := addontest.Chart{Name: wanted.Name, Version: wanted.Version}, filepath.Join("testdata/addons", wanted.Name)
		if _, err := os.Stat(folder); err == nil {
			chart.Files = addontest.Files(t, os.DirFS(folder))
		}
		if wanted == balancer.Chart() {
			addMetalLBKinds(t, chart)
		}
		charts = append(charts, chart)
	}
	return addontest.Serve(t, charts...).URL
}

// addMetalLBKinds takes MetalLB's own CRDs, so that what Moorage writes must fit them.
func addMetalLBKinds(t *testing.T, chart addontest.Chart) {
	t.Helper()
	module, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "go.universe.tf/metallb").Output()
	require.NoError(t, err)
	for name, text := range addontest.Files(t, os.DirFS(filepath.Join(strings.TrimSpace(string(module)), "config/crd/bases"))) {
		if strings.Contains(name, "ipaddresspools") || strings.Contains(name, "l2advertisements") {
			chart.Files["crds/"+name] = text
		}
	}
}

// imageMirror returns the registry that guests know as e2e.example: its URL for them, and its address for a push from here.
func imageMirror(sh *rig.Shell) (url, address string) {
	sh.T.Helper()
	url = sh.Run(management + `get proxmoxsites -o jsonpath='{.items[0].spec.registryMirrors.e2e\.example.endpoints[0]}'`)
	return url, strings.Replace(url, "http://"+fabric.MachineAddress, "127.0.0.1", 1)
}

// serveImages returns a registry that guests reach. It has one image, as pause:3.10 and as workload:v1: the program
// in ./workload as the entry point, with busybox, kube-proxy and nft.
func serveImages(t *testing.T) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "workload")
	output, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, "./workload").CombinedOutput()
	require.NoError(t, err, "%s", output)
	image, err := selfimage.Build(selfimage.Options{Executable: program, Programs: []string{"busybox", "kube-proxy", "nft"}})
	require.NoError(t, err)
	defer func() { require.NoError(t, image.Close()) }()
	if len(image.Missing) > 0 {
		testkit.Missing(t, "the pods need %s; docs/e2e.md lists the packages", strings.Join(image.Missing, " and "))
	}

	// Every address of the test's own network: the push goes to loopback, and pulls come from the guests.
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", ":0")
	require.NoError(t, err)
	server := &http.Server{Handler: registry.New(registry.Logger(log.New(io.Discard, "", 0)))}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	_, port, err := net.SplitHostPort(listener.Addr().String())
	require.NoError(t, err)
	for _, name := range []string{"pause:3.10", "workload:v1"} {
		_, err := image.Push(t.Context(), "127.0.0.1:"+port+"/"+name)
		require.NoError(t, err)
	}
	return "http://" + net.JoinHostPort(fabric.MachineAddress, port)
}
