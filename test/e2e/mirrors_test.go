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
	"moorage.dev/moorage/internal/selfimage"
	"moorage.dev/moorage/internal/sim/fabric"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/rig"
)

// serveCharts returns a repository on loopback. A chart with a folder in testdata/addons is that, and the others are empty.
func serveCharts(t *testing.T) string {
	t.Helper()
	charts := []addontest.Chart{metalLBChart(t)}
	for _, wanted := range apps.Charts() {
		charts = append(charts, standInChart(t, wanted.Name, wanted.Version))
	}
	return addontest.Serve(t, charts...).URL
}

func standInChart(t *testing.T, name, version string) addontest.Chart {
	t.Helper()
	chart, folder := addontest.Chart{Name: name, Version: version}, filepath.Join("testdata/addons", name)
	if _, err := os.Stat(folder); err == nil {
		chart.Files = addontest.Files(t, os.DirFS(folder))
	}
	return chart
}

// metalLBChart takes its version and its CRDs from MetalLB's module, so what Moorage writes must fit those.
func metalLBChart(t *testing.T) addontest.Chart {
	t.Helper()
	module, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Version}} {{.Dir}}", "go.universe.tf/metallb").Output()
	require.NoError(t, err)
	version, dir, _ := strings.Cut(strings.TrimSpace(string(module)), " ")
	chart := standInChart(t, "metallb", strings.TrimPrefix(version, "v"))
	for name, text := range addontest.Files(t, os.DirFS(filepath.Join(dir, "config/crd/bases"))) {
		if strings.Contains(name, "ipaddresspools") || strings.Contains(name, "l2advertisements") {
			chart.Files["crds/"+name] = text
		}
	}
	return chart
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
