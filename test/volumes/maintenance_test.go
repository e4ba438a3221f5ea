package volumes

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

// silentForHours spares a test the wait until Kubernetes, and then a health check, would give up on a Node.
const silentForHours = `{status: {conditions: [{type: Ready, status: Unknown, lastTransitionTime: "2020-01-01T00:00:00Z"}]}}`

// successor waits until a cluster has its other Nodes and one more in place of the one that went, and returns that.
func (c api) successor(before []string, gone string) (next string) {
	c.Helper()
	testkit.Eventually(c, func() error {
		now := c.nodes()
		added := slices.DeleteFunc(slices.Clone(now), func(node string) bool { return slices.Contains(before, node) })
		if len(now) != len(before) || len(added) != 1 || slices.Contains(now, gone) {
			return fmt.Errorf("the Nodes were %v, and are %v", before, now)
		}
		next = added[0]
		return nil
	})
	c.await("Node", next, "{.spec.taints}", "")
	return next
}

func testDrain(t *testing.T, w *world) {
	// What an earlier step left of b's could be on any host.
	for _, kind := range []string{"Pod", "VolumeSnapshot", pvc} {
		w.b.remove(kind)
	}
	for _, kind := range []string{"ProxmoxSnapshot", "ProxmoxVolume"} {
		w.plane.in("b").await(kind, "", "{.items[*].metadata.name}", "")
	}
	c, nodes := w.a, w.a.nodes()
	host := w.vmOf(t, nodes[0]).Host
	c.claim("local", "1Gi", "storageClassName: local-lvm")
	c.claim("data", "1Gi", "storageClassName: shared")
	c.pod("before", nodes[0], "local", "data")
	volumes := map[string]string{}
	for _, claim := range []string{"local", "data"} {
		volume, handle := c.bound(claim)
		w.assertOn(c, volume, handle, nodes[0])
		w.write(t, handle, handle)
		volumes[volume] = handle
	}

	t.Log("Tenant b may use no other host, and its health check would replace any machine.")
	staying := w.b.nodes()[0]
	if vm := w.vmOf(t, staying); vm.Host != host {
		w.asAdmin(t, "POST", fmt.Sprintf("/nodes/%s/qemu/%d/migrate", vm.Host, vm.VMID), url.Values{"target": {host}, "online": {"1"}})
	}
	w.plane.in("b").await("ProxmoxMachine", staying, "{.spec.placement.host}", host)
	w.plane.patch("ProxmoxTenant", "b", "{spec: {hosts: ["+host+"]}}")
	w.plane.in("b").patch("KubernetesNodes", "main-md0", `{spec: {health: {maxUnhealthy: "100%"}}}`)
	elsewhere := w.vmOf(t, nodes[1])

	left, err := w.sh.Try("moorage host drain " + host + " --timeout 3m")
	require.ErrorContains(t, err, "1 of Moorage's guests cannot leave")
	assert.Regexp(t, `machine +b +`+staying+` .*not among the tenant's hosts`, left)
	next := c.successor(nodes, nodes[0])

	w.site.PowerOffHost(host)
	w.b.patchStatus("Node", staying, silentForHours)
	c.pod("after", next, "local", "data")
	for volume, handle := range volumes {
		w.assertOn(c, volume, handle, next)
		w.holds(t, handle, handle)
	}
	w.sh.Await("moorage host list | tr -s ' '", host+" false Draining")
	w.site.SetHostOnline(host, true)
	w.sh.Run("moorage host undrain " + host)

	w.b.await("Node", staying, `{.status.conditions[?(@.type=="Ready")].status}`, "True")
	w.sh.Await(`kubectl --kubeconfig "$MOORAGE_STATE/kubeconfig" -n b get machine `+staying+
		` -o jsonpath='[{.metadata.deletionTimestamp}{.metadata.annotations.cluster\.x-k8s\.io/skip-remediation}]'`, "[]")
	assert.Equal(t, []string{staying}, w.b.nodes())
	assert.ElementsMatch(t, []string{nodes[1], next}, c.nodes())
	assert.Equal(t, elsewhere, w.vmOf(t, nodes[1]))
	w.plane.patch("ProxmoxTenant", "b", "{spec: {hosts: null}}")
	w.clear(c)
}

func testFence(t *testing.T, w *world) {
	c, nodes := w.a, w.a.nodes()
	// The other tenant's worker is to have no part in this.
	if w.vmOf(t, nodes[0]).Host == w.vmOf(t, w.b.nodes()[0]).Host {
		slices.Reverse(nodes)
	}
	dead := w.vmOf(t, nodes[0])
	c.claim("data", "1Gi", "storageClassName: shared")
	c.pod("before", nodes[0], "data")
	volume, handle := c.bound("data")
	w.assertOn(c, volume, handle, nodes[0])
	w.write(t, handle, "written before the crash")
	c.awaitPart("Node", nodes[0], "{.status.volumesInUse}", handle)
	vms := len(lab.Guests(w.site.Server))

	w.site.PowerOffHost(dead.Host)
	w.sh.Run("moorage host fence " + dead.Host + " --wait=false")
	t.Log("The operator's word alone replaces no Node that is Ready.")
	w.plane.await("ProxmoxMachine", nodes[0], `{.status.conditions[?(@.type=="Evacuated")].reason}`, "WaitingForNode")
	c.patchStatus("Node", nodes[0], `{status: {conditions: [{type: Ready, status: Unknown}]}}`)
	left := w.sh.Run("moorage host fence " + dead.Host + " --timeout 3m")
	assert.Regexp(t, `machine +a +`+nodes[0]+` +`+strconv.Itoa(dead.VMID)+` .* is destroyed`, left)
	next := c.successor(nodes, nodes[0])
	// Kubernetes would collect the pod of the deleted Node within a minute.
	w.sh.Run("kubectl --kubeconfig a-main.kubeconfig delete pod before --force --ignore-not-found")
	c.pod("after", next, "data")
	w.assertOn(c, volume, handle, next)

	w.site.SetHostOnline(dead.Host, true)
	w.plane.await("ProxmoxMachine", "", "{range .items[*]}x{end}", "xx")
	w.plane.await("ProxmoxVolume", handle, "{.spec.formerHolders}", "")
	w.sh.Run("moorage host undrain " + dead.Host)
	w.assertOn(c, volume, handle, next)
	w.holds(t, handle, "written before the crash")
	assert.NotContains(t, w.site.Snapshot().Guests, dead.VMID)
	assert.Len(t, lab.Guests(w.site.Server), vms)
	assert.ElementsMatch(t, []string{nodes[1], next}, c.nodes())
	w.clear(c)
}
