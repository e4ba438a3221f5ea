package acceptance

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/talos"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
	"moorage.dev/moorage/test/rig"
)

const schematicWithoutAgent = "376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba"

// One installation goes through a cluster's whole life, beside a second cluster and somebody else's VM.
func TestLifecycle(t *testing.T) {
	sh := rig.NewShell(t)
	topology := lab.WithStorages(sim.Storage{Name: "acme-volumes", Type: "lvmthin"})
	site := sh.StartSite(sim.Options{Topology: topology})
	_, err := site.Do("POST", "/nodes/pve1/qemu", url.Values{"vmid": {"10001"}, "name": {"mail"}, "scsi0": {"shared:1"}})
	require.NoError(t, err)

	up := sh.Start("moorage up")
	setup := "moorage setup --yes --tenant tenant-acme --pool acme --vmids 10000-10099 --vlan 42 --addresses 192.0.2.100-192.0.2.199 " +
		"--prefix 24 --gateway 192.0.2.1 --control-plane-address " + testkit.Loopback(t).String()
	sh.Run(setup)
	sh.Write("image.yaml", fmt.Sprintf("apiVersion: moorage.dev/v1alpha1\nkind: ProxmoxImage\nmetadata: {name: plain}\nspec: {site: proxmox, storage: shared, url: %q}\n",
		talos.ImageURL(site.Factory, schematicWithoutAgent, talos.DefaultVersion)))
	sh.Run("moorage apply -f image.yaml --wait")
	objects := func() string {
		return sh.Run(management + "get -n tenant-acme -o name secrets,ipaddressclaims,ipaddresses.ipam.cluster.x-k8s.io,moorage,cluster-api")
	}
	emptySite, emptyNamespace := site.Snapshot(), objects()
	site.ResetCalls()

	t.Log("two clusters side by side")
	sh.Write("shop.yaml", strings.Replace(read(t, "test/testdata/cozystack/cluster-raw-bridge.yaml"), "v1.35", "v1.34", 1))
	applyBlog := func(pool string) []corev1.Node {
		sh.Write("blog.yaml", blog(pool))
		sh.Run("moorage apply -f blog.yaml --wait --timeout 4m")
		return sh.ReadyNodes("blog")
	}
	sh.Run("moorage apply -f shop.yaml --wait --timeout 4m")
	first := applyBlog("minReplicas: 1, proxmox: {templateTags: [cozystack]}")
	require.Len(t, first, 1)
	shop := names(sh.ReadyNodes("shop"))
	require.Len(t, shop, 2)
	for _, vm := range site.Running("kubernetes-shop") {
		assert.Equal(t, "acme", vm.Pool)
		assert.Contains(t, []string{"pve1", "pve2"}, vm.Host)
		assert.Contains(t, vm.Config["net0"], "bridge=vmbr0,tag=42")
		assert.Equal(t, "4 8192", vm.Config["cores"]+" "+vm.Config["memory"])
		assert.Equal(t, "socket", vm.Config["serial0"])
	}

	t.Log("scaling")
	grown := applyBlog("minReplicas: 3, proxmox: {templateTags: [cozystack]}")
	assert.Len(t, grown, 3)
	assert.Contains(t, names(grown), first[0].Name)
	small := applyBlog("minReplicas: 1, proxmox: {templateTags: [cozystack]}")
	require.Len(t, small, 1)
	assert.Len(t, site.Running("kubernetes-blog"), 1)

	t.Log("another size, and then an image without the guest agent")
	larger := applyBlog("minReplicas: 1, instanceType: u1.large, proxmox: {templateTags: [cozystack]}")
	require.Len(t, larger, 1)
	assert.NotEqual(t, names(small), names(larger))
	assert.Equal(t, "u1.large", larger[0].Labels[corev1.LabelInstanceTypeStable])
	plain := applyBlog("minReplicas: 1, instanceType: u1.large, proxmox: {templateTags: [schematic-37656798]}")
	require.Len(t, plain, 1)
	assert.NotEqual(t, names(larger), names(plain))
	require.Len(t, site.Running("kubernetes-blog"), 1)
	assert.Contains(t, site.Running("kubernetes-blog")[0].Config["scsi0"], "base-9901-")
	for _, write := range site.Writes() {
		require.True(t, strings.HasPrefix(write, "moorage-tenant-tenant-acme@pve!"), "made with another token: %s", write)
	}

	t.Log("the same again, also after a crash")
	site.ResetCalls()
	require.Error(t, up.Signal(syscall.SIGKILL))
	sh.Start("moorage up").Says("Moorage is running")
	sh.Run(setup)
	assert.Equal(t, 4, strings.Count(sh.Run("moorage apply -f shop.yaml -f blog.yaml --wait"), "unchanged"))
	assert.Equal(t, shop, names(sh.ReadyNodes("shop")))
	assert.Empty(t, site.Writes())

	t.Log("deletion")
	sh.Run("moorage delete -f blog.yaml --timeout 4m")
	assert.Equal(t, shop, names(sh.ReadyNodes("shop")))
	sh.Run("moorage delete cluster shop -n tenant-acme --timeout 4m; moorage delete pool shop-md0 -n tenant-acme")
	assert.Equal(t, emptySite, site.Snapshot())
	assert.Equal(t, emptyNamespace, objects())
	assert.Empty(t, rig.ProcessesIn(filepath.Join(sh.State, "clusters")))
	assert.Empty(t, sh.Run(`ls -A "$MOORAGE_STATE/clusters"`))

	for secret := range strings.FieldsSeq(sh.Run(management + `get secrets -n moorage-system -o go-template='{{range .items}}{{with .data.token_secret}}{{base64decode .}} {{end}}{{end}}'; echo $PROXMOX_SECRET`)) {
		assert.NotContains(t, sh.Run(`cat "$MOORAGE_STATE"/logs/*`), secret)
	}
}
