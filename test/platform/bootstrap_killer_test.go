package platform

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"moorage.dev/moorage/test/rig"
)

// killer runs `moorage bootstrap`, and kills it the first time that each thing happens.
type killer struct {
	sh *rig.Shell

	mu      sync.Mutex
	process *os.Process
	// deaths are what it was killed at.
	deaths []string
}

// at kills the run, and reports whether it did.
func (k *killer) at(event string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.process == nil || slices.Contains(k.deaths, event) {
		return false
	}
	k.deaths = append(k.deaths, event)
	_ = k.process.Kill()
	k.process = nil
	return true
}

func (k *killer) hasKilledAt(event string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Contains(k.deaths, event)
}

// deadlyLine matches the start of a step, and the wait for Moorage's pods.
var deadlyLine = regexp.MustCompile(`^\[ *\d+s\] (?:([^:]+)$|Installing Moorage: (moorage-manager has 0))`)

// killedWithin are steps that have a kill further in. One at their start too would cost a run of all the charts before them.
var killedWithin = []string{"Installing Kamaji", "Installing Moorage", "Handing ProxmoxSite proxmox over"}

// run reports whether the command came to its end.
func (k *killer) run(arguments string) (output string, completed bool) {
	t := k.sh.T
	cmd := exec.CommandContext(t.Context(), "sh", "-c", "exec moorage bootstrap --timeout 5m "+arguments+" 2>&1")
	cmd.Dir, cmd.Env = k.sh.Dir, append(os.Environ(), k.sh.Env...)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	k.mu.Lock()
	err = cmd.Start()
	k.process = cmd.Process
	k.mu.Unlock()
	require.NoError(t, err)
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		output += lines.Text() + "\n"
		if match := deadlyLine.FindStringSubmatch(lines.Text()); match != nil && !slices.Contains(killedWithin, match[1]) {
			k.at(match[1] + match[2])
		}
	}
	err = cmd.Wait()
	require.True(t, err == nil || !cmd.ProcessState.Exited(), "bootstrap failed:\n%s", output)
	return output, err == nil
}

// front writes a kubeconfig through which each write to the plane takes effect, and the run dies before it hears so.
func (k *killer) front(plane *rest.Config, file string) {
	t := k.sh.T
	target, err := url.Parse(plane.Host)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(plane)
	require.NoError(t, err)
	creations := 0
	var counting sync.Mutex
	proxy.ModifyResponse = func(response *http.Response) error {
		counting.Lock()
		defer counting.Unlock()
		switch r := response.Request; {
		case r.URL.Query().Has("dryRun"):
		case response.StatusCode == http.StatusCreated:
			creations++
			k.at(fmt.Sprintf("creation %d, among %s", creations, filepath.Base(r.URL.Path)))
		case r.Method == http.MethodPatch:
			k.at("a change among " + filepath.Base(filepath.Dir(r.URL.Path)))
		}
		return nil
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	require.NoError(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"c": {Server: server.URL}}, Contexts: map[string]*clientcmdapi.Context{"c": {Cluster: "c"}}, CurrentContext: "c",
	}, filepath.Join(k.sh.Dir, file)))
}
