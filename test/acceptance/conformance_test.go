package acceptance

import (
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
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
	beforeSetup := site.Snapshot()
	sh.Start("moorage up")
	sh.Run("moorage setup --yes --tenant acme --storage shared --addresses 192.0.2.100-192.0.2.199 --control-plane-address " + testkit.Loopback(t).String())

	t.Log("rotation")
	first := slices.Collect(maps.Keys(site.Snapshot().Tokens))
	sh.Run(management + `patch proxmoxsite proxmox --type merge -p '{"spec": {"tokenRotation": {"overlapSeconds": 2}}}'`)
	_, err = sh.Try("PROXMOX_SECRET=wrong moorage rotate site")
	require.ErrorContains(t, err, "is not accepted")
	assert.Equal(t, 3, strings.Count(sh.Run("moorage rotate site; moorage rotate tenant acme"), "the one before it is revoked"))
	beforeRuns := site.Snapshot()
	assert.Len(t, beforeRuns.Tokens, len(first))
	for _, id := range first {
		_, valid := beforeRuns.Tokens[id]
		assert.Equal(t, !strings.HasPrefix(id, "moorage-"), valid, id)
	}
	assert.NotContains(t, sh.Run("moorage doctor"), "token moorage-")

	t.Log("a run on what is not scratch")
	site.ResetCalls()
	_, err = sh.Try(conformance + " --name acme")
	require.ErrorContains(t, err, "no conformance run made it")
	_, err = sh.Try(conformance + " --name other --vmids 19005-19015")
	require.ErrorContains(t, err, "have the VMIDs 19010")
	assert.Empty(t, site.Writes())

	t.Log("a run that is killed, and the next one")
	hold := make(chan struct{})
	site.Inject(sim.Fault{Path: "/clone$", Count: 1, HoldTask: hold})
	killed := sh.Start(conformance)
	testkit.Eventually(t, func() error {
		if len(site.Running("kubernetes-conformance")) == 0 {
			return errors.New("no worker runs: " + killed.Output())
		}
		return nil
	})
	require.Error(t, killed.Signal(syscall.SIGKILL))
	close(hold)
	sh.Run(conformance)
	for check, outcome := range outcomes(sh) {
		want := "passed"
		if strings.HasPrefix(check, "pod-") || check == "load-balancer-traffic" || check == "file-system-grow" {
			want = "skipped: the nodes are simulated, and run no pods"
		}
		assert.Equal(t, want, outcome, check)
	}
	assert.Len(t, outcomes(sh), 17)
	assert.Equal(t, beforeRuns, site.Snapshot())
	for _, call := range site.Calls() {
		if vmid := lab.Target(call); vmid != 0 && call.Method != "GET" {
			assert.True(t, vmid >= 19000 && vmid <= 19009, "%s %s", call.Method, call.Path)
		}
	}

	t.Log("a site whose VMs do not start")
	mend := site.Inject(sim.Fault{Path: "/status/start$", TaskError: "KVM virtualisation configured, but not available"})
	_, err = sh.Try(conformance + " --patience 5s")
	require.ErrorContains(t, err, "1 of 17 checks failed")
	broken := outcomes(sh)
	assert.Regexp(t, "^failed: .*KVM virtualisation", broken["nodes"])
	assert.Equal(t, "skipped: the check nodes failed", broken["volume-move"])
	assert.Equal(t, beforeRuns, site.Snapshot())
	mend()

	t.Log("an interrupted run")
	interrupted := sh.Start(conformance).Says("tenant: passed")
	require.ErrorContains(t, interrupted.Signal(syscall.SIGINT), "130")
	assert.Equal(t, "passed", outcomes(sh)["cleanup"])
	assert.Equal(t, beforeRuns, site.Snapshot())

	t.Log("uninstall, with a cluster and its volume")
	sh.Write("cluster.yaml", strings.ReplaceAll(blog("minReplicas: 1"), "tenant-acme", "acme"))
	sh.Write("volume.yaml", read(t, "examples/demo-volume.yaml"))
	sh.Run("moorage apply -f cluster.yaml --wait; moorage kubeconfig blog > blog.kubeconfig; kubectl --kubeconfig blog.kubeconfig create -f volume.yaml")
	testkit.Eventually(t, func() error {
		if worker := site.Running("kubernetes-blog")[0]; !strings.Contains(fmt.Sprint(worker.Config), "wwn=") {
			return fmt.Errorf("no volume in %v", worker.Config)
		}
		return nil
	})
	site.ResetCalls()
	assert.Contains(t, sh.Run("moorage uninstall --dry-run"), "would delete Kubernetes acme/blog")
	_, err = sh.Try("moorage uninstall")
	require.ErrorContains(t, err, "nothing was changed")
	assert.Empty(t, site.Writes())
	sh.Run("moorage uninstall --yes --timeout 3m")
	assert.Equal(t, beforeSetup, site.Snapshot())
	assert.Empty(t, site.Incidents())
	sh.Await(management+"get -A -o name moorage,cluster-api,ipaddresses.ipam.cluster.x-k8s.io | wc -l | sed s/^/left=/", "left=0")
	sh.Run("moorage uninstall")
}
