package acceptance

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/talosguest"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
	"moorage.dev/moorage/test/rig"
)

const zoneForTheSamples = `apiVersion: moorage.dev/v1alpha1
kind: ProxmoxNetworkZone
metadata: {name: default}
spec:
  site: proxmox
  bridge: vmbr1
  mtu: 1400
  vlanRanges: [200-299]
  staticAssignments: [{namespace: tenant-acme, vpc: prod, subnet: storage, vlan: 300}]
  egress: {image: debian}
  networks:
    - {namespace: tenant-acme, name: workers, vlan: 120, addresses: [10.120.0.10-10.120.0.99], prefix: 24, gateway: 10.120.0.1}
`

// Cozystack's samples apply as they are.
func TestClustersOnPrivateNetworks(t *testing.T) {
	samples, err := filepath.Abs("../testdata/cozystack")
	require.NoError(t, err)
	sh := rig.NewShell(t)
	sh.Env = append(sh.Env, "SAMPLES="+samples)
	topology := lab.WithStorages(sim.Storage{Name: "acme-volumes", Type: "lvmthin"}, sim.Storage{Name: "acme-system", Type: "dir", Path: "/mnt/acme", Content: []string{"images"}, Shared: true})
	site := sh.StartSite(sim.Options{Topology: topology})
	sh.Start("moorage up")
	sh.Run("moorage setup --yes --tenant tenant-acme --pool acme --storage shared --bridge vmbr1 --vlan 42 --addresses 10.42.0.100-10.42.0.199 " +
		"--prefix 24 --gateway 10.42.0.1 --control-plane-address " + testkit.Loopback(t).String())
	talos := sh.Run(management + "get proxmoximages -o jsonpath={.items[0].metadata.name}")
	sh.Run(management + `patch proxmoxtenant tenant-acme --type merge -p '{"spec": {"defaultImage": "` + talos + `", "storages": ["shared", "acme-volumes", "acme-system"]}}'`)
	sh.Write("operator/zone.yaml", zoneForTheSamples)
	sh.Write("operator/image.yaml", "apiVersion: moorage.dev/v1alpha1\nkind: ProxmoxImage\nmetadata: {name: debian}\n"+
		"spec: {site: proxmox, storage: shared, url: "+site.Factory+talosguest.DebianImagePath+"}\n")
	sh.Run("moorage apply -f operator --wait")

	t.Log("Without egress the cluster says so, and no VM is made for it.")
	sh.Run(`sed 's/enabled: true/enabled: false/' $SAMPLES/vpc-with-egress.yaml | moorage apply -f - -f $SAMPLES/cluster-on-vpc.yaml`)
	sh.Await(management+`-n tenant-acme get kubernetes orders -o jsonpath='{.status.conditions[?(@.type=="Ready")].message}'`, "no way to their control plane")
	assert.Empty(t, site.Running(""))

	sh.Run("moorage apply -f $SAMPLES/vpc-with-egress.yaml -f $SAMPLES/cluster-named-network.yaml")
	sh.Run(management + "-n tenant-acme wait --for=condition=Ready --timeout=5m virtualprivatecloud/prod kubernetes/orders kubernetes/staging")
	for cluster, want := range map[string]struct {
		nodes   int
		address string
		nics    map[string]string
	}{
		"orders":  {3, `^198\.51\.100\.(6[4-9]|7\d)$`, map[string]string{"net0": "mtu=1400,tag=200", "net1": "mtu=1400,tag=300"}},
		"staging": {1, `^10\.120\.0\.10$`, map[string]string{"net0": "mtu=1400,tag=120"}},
	} {
		// Not through the cluster's kubeconfig, which names the sample's public host.
		addresses := strings.Fields(sh.Run(management + "-n tenant-acme get proxmoxmachines -l cluster.x-k8s.io/cluster-name=kubernetes-" + cluster +
			" -o jsonpath='{.items[*].status.addresses[1].address}'"))
		assert.Equal(t, strconv.Itoa(want.nodes), sh.Run(management+"-n tenant-acme get kubernetes "+cluster+" -o jsonpath={.status.readyReplicas}"))
		guests := site.Running("kubernetes-" + cluster)
		require.Len(t, addresses, want.nodes)
		require.Len(t, guests, want.nodes)
		for i, address := range addresses {
			assert.Regexp(t, want.address, address)
			for key, properties := range want.nics {
				assert.Contains(t, guests[i].Config[key], "bridge=vmbr1,"+properties)
			}
		}
	}

	sh.Run("moorage delete -f $SAMPLES/vpc-with-egress.yaml -f $SAMPLES/cluster-on-vpc.yaml -f $SAMPLES/cluster-named-network.yaml --timeout 4m")
	sh.Run("moorage delete -f operator/zone.yaml")
	assert.Empty(t, site.Running(""))
	assert.Empty(t, sh.Run(management+"get -A proxmoxnetworks,ipaddresses.ipam.cluster.x-k8s.io -o name"))
	for _, acl := range site.Snapshot().ACLs {
		assert.NotRegexp(t, `/vmbr1/\d{3}$`, acl.Path)
	}
}
