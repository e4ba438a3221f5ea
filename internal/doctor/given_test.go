package doctor_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

// The administrator makes two tokens and a template, and all else comes from the doctor's advice.
func TestASiteWithoutAnOperator(t *testing.T) {
	testkit.Program(t, "kubectl")
	c := &clinic{Lab: lab.Bare(t), cache: t.TempDir()}
	issue := func(user string) []string {
		c.host("pveum user add " + user)
		var issued struct{ Value string }
		require.NoError(t, json.Unmarshal(c.onHost(strings.Fields("pveum user token add "+user+" moorage --privsep 1")), &issued))
		return []string{"TOKEN=" + user + "!moorage", "SECRET=" + issued.Value, "VMID=9000"}
	}
	reader, worker := issue("reader@pve"), issue("k8s@pve")
	c.host("pveum acl modify / --roles PVEAuditor --users reader@pve --tokens reader@pve!moorage", "pvesh create /nodes/pve1/qemu --vmid 9000")
	c.Admin("POST", lab.VMPath("pve1", 9000)+"/template")

	place, grant := c.Site(), c.Tenant("shared", "local-lvm")
	place.Spec.OperatorTokenSecret, place.Spec.InventoryTokenSecret, place.Spec.ControlPlaneAddress = "", "reader-"+c.Name, ""
	grant.Spec.Pool, grant.Spec.Existing = "k8s", &v1alpha1.ExistingAccess{TokenSecret: "k8s-" + c.Name, SeedStorage: "k8s-seed"}
	c.Create(place, grant)

	options := c.options()
	options.Site = c.Name
	follow := func(want string, variables []string) {
		c.reconcile()
		output := c.examine(options)
		require.Regexp(t, "(?m)^"+want, output)
		assert.NotRegexp(t, "moorage setup|delete secret|ProxmoxImage", output)
		c.paste(output, variables...)
	}
	follow(`failure \[token\] Secret reader`, reader)
	follow(`failure \[pools\].*no template pool`, worker)
	follow(`failure \[pools\].*no storage k8s-seed`, worker)
	follow(`failure \[token\] Secret k8s`, worker)
	follow(`failure \[privileges\] token k8s@pve`, worker)

	c.host("pvesh create /nodes/pve1/qemu --vmid 1050 --pool k8s --net0 virtio,bridge=vmbr1")
	c.reconcile()
	c.AwaitReady(place, grant)
	require.Empty(t, c.examine(options))

	c.host("pveum acl modify /vms --roles PVEVMAdmin --users k8s@pve --tokens k8s@pve!moorage")
	follow(`warning \[privileges\].*more than it needs`, nil)
	c.host("pveum user token remove k8s@pve moorage")
	follow(`failure \[token\] token k8s@pve`, nil)
	c.reconcile()
	assert.Empty(t, c.examine(options))
}
