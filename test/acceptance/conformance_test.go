package acceptance

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
	"moorage.dev/moorage/test/rig"
)

const conformance = "moorage conformance --vmids 19000-19009 --storage shared --bridge vmbr1 --vlan 190 --prefix 24 --gateway 198.51.100.1 " +
	"--addresses 198.51.100.10-198.51.100.19 --load-balancer-addresses 198.51.100.20 --junit report.xml --timeout 3m"

// outcomes reads the JUnit report into "passed", "failed: REASON" or "skipped: REASON" by check.
func outcomes(sh *rig.Shell) map[string]string {
	type message struct {
		Text string `xml:"message,attr"`
	}
	var report struct {
		Cases []struct {
			Name    string   `xml:"name,attr"`
			Failure *message `xml:"failure"`
			Skipped *message `xml:"skipped"`
		} `xml:"testsuite>testcase"`
	}
	require.NoError(sh.T, xml.Unmarshal([]byte(sh.Run("cat report.xml")), &report))
	all := map[string]string{}
	for _, c := range report.Cases {
		switch all[c.Name] = "passed"; {
		case c.Failure != nil:
			all[c.Name] = "failed: " + c.Failure.Text
		case c.Skipped != nil:
			all[c.Name] = "skipped: " + c.Skipped.Text
		}
	}
	return all
}

// One installation is checked, has its tokens rotated, and is removed, beside somebody else's VM.
func TestConformanceRotationAndUninstall(t *testing.T) {
	sh := rig.NewShell(t)
	site := sh.StartSite(sim.Options{})
	_, err := site.Do("POST", "/nodes/pve1/qemu", url.Values{"vmid": {"19010"}, "name": {"mail"}, "scsi0": {"shared:1"}})
	require.NoError(t, err)
	require.NoError(t, site.AddArchive("pve1", "local", "debian.tar.zst"))
	beforeSetup := site.Snapshot()
	sh.Start("moorage up")
	sh.Run("moorage setup --yes --tenant acme --storage shared --addresses 192.0.2.100-192.0.2.199 --control-plane-address " + testkit.Loopback(t).String())

	rotateTokens(sh, site)
	runConformance(sh, site)
	uninstallBesideWorkloads(sh, site, beforeSetup)
}

// runConformance ends runs in every way, after each of which Proxmox must be as it was.
func runConformance(sh *rig.Shell, site *rig.Site) {
	t, beforeRuns := sh.T, site.Snapshot()
	t.Log("a run on what is not scratch")
	site.ResetCalls()
	_, err := sh.Try(conformance + " --name acme")
	require.ErrorContains(t, err, "no conformance run made it")
	_, err = sh.Try(conformance + " --name other --vmids 19005-19015")
	require.ErrorContains(t, err, "have the VMIDs 19010")
	assert.Empty(t, site.Writes())

	// Each run that gets as far as its cluster starts a control plane, so those that need not are held before it.
	t.Log("a run that is interrupted, one that loses its terminal, one that is killed, and one beside that")
	mend := site.Inject(sim.Fault{Method: "POST", Path: "/token/", Status: http.StatusInternalServerError, Message: "held back"})
	require.ErrorContains(t, sh.Start(conformance).Says("held back").Signal(syscall.SIGINT), "130")
	assert.Subset(t, outcomes(sh), map[string]string{"tenant": "failed: interrupted", "cleanup": "passed"})
	assert.Equal(t, beforeRuns, site.Snapshot())
	hangUp := syscall.SIGHUP
	if signal.Ignored(hangUp) {
		hangUp = syscall.SIGTERM // The run would inherit that.
	}
	// Its output has no reader by the time that it cleans up.
	sh.Run(fmt.Sprintf("mkfifo pipe; %s >pipe 2>&1 & grep -q 'held back' pipe; kill -%d $!; wait $! || true", conformance, hangUp))
	assert.Subset(t, outcomes(sh), map[string]string{"tenant": "failed: interrupted", "cleanup": "passed"})
	assert.Equal(t, beforeRuns, site.Snapshot())
	killed := sh.Start(conformance).Says("held back")
	_, err = sh.Try(conformance)
	require.ErrorContains(t, err, "another run is using the tenant")
	require.Error(t, killed.Signal(syscall.SIGKILL))
	assert.Contains(t, site.Snapshot().Pools, "moorage-conformance")
	mend()

	t.Log("the next one, on a site whose VMs do not start")
	mend = site.Inject(sim.Fault{Path: "/status/start$", TaskError: "KVM virtualisation configured, but not available"})
	_, err = sh.Try(conformance + " --patience 5s")
	require.ErrorContains(t, err, "1 of 18 checks failed")
	broken := outcomes(sh)
	assert.Regexp(t, "^failed: .*KVM virtualisation", broken["nodes"])
	assert.Equal(t, "skipped: the check nodes failed", broken["volume-move"])
	assert.Equal(t, beforeRuns, site.Snapshot())
	mend()

	t.Log("a whole run")
	sh.Run(conformance)
	whole := outcomes(sh)
	for check, outcome := range whole {
		want := "passed"
		if strings.HasPrefix(check, "pod-") || check == "load-balancer-traffic" || check == "file-system-grow" {
			want = "skipped: the nodes are simulated, and run no pods"
		}
		assert.Equal(t, want, outcome, check)
	}
	assert.Len(t, whole, 18)
	assert.Equal(t, beforeRuns, site.Snapshot())
	for _, call := range site.Calls() {
		if vmid := lab.Target(call); vmid != 0 && call.Method != "GET" {
			assert.True(t, vmid >= 19000 && vmid <= 19009, "%s %s", call.Method, call.Path)
		}
	}

}
