package e2e

import (
	"fmt"
	"syscall"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim/fabric"
	"moorage.dev/moorage/test/rig"
)

const (
	router          = "198.18.0.2"
	scratchBalancer = "192.0.2.230"
	inScratch       = "kubectl --kubeconfig scratch.kubeconfig "
	pluginSocket    = "/plugin/csi.sock"
)

// runConformance makes every check. Three find something broken, and must say so before it is mended: the stand-ins for
// CoreDNS and MetalLB have no pod at first, and the node plugin's socket is hidden from the kubelet.
func runConformance(sh *rig.Shell, network *fabric.Fabric) {
	// The router lets this machine through to that one address, as an operator's would.
	require.NoError(sh.T, network.Network().Feed("insert rule ip router forward ip daddr "+scratchBalancer+" accept", "nft", "-f", "-"))
	sh.Run("ip route add " + scratchBalancer + " via " + router)
	// Growing a mounted ext4 takes CAP_SYS_RESOURCE, which not every root has.
	run := sh.Start("moorage conformance --vmids 19000-19002 --storage local-lvm --fstype xfs --bridge vmbr0 --prefix 24 --gateway 192.0.2.1 " +
		"--addresses 192.0.2.220-192.0.2.229 --load-balancer-addresses " + scratchBalancer + " --pod-image e2e.example/workload:v1 --timeout 5m")

	// Each of these waits has its own time limit.
	run.Says("of 2 nodes are Ready").Says("nodes: passed").Says("volume-attach: passed").Says("pod-network: passed")
	sh.Run("moorage -n conformance kubeconfig conformance >scratch.kubeconfig")
	node := sh.Run(inScratch + "get pod writer -o jsonpath={.spec.nodeName}")
	// The visitors are on the other node, so their questions cross the nodes' network.
	start := func(namespace, deployment string) {
		sh.Run(fmt.Sprintf(inScratch+`-n %s patch deployment %s -p '{"spec": {"replicas": 1, "template": {"spec": {"nodeName": %q}}}}'`, namespace, deployment, node))
	}
	sh.Write("mover.yaml", testdata(sh.T, "mover.yaml", "NODE", node))
	sh.Run(inScratch + "create --validate=false -f mover.yaml")
	move := func(from, to string) { sh.Await(inScratch+"exec mover -- busybox mv "+from+" "+to, "") }

	run.Says("pod-dns: pod by-name is Running and not Ready; the latest warning is Unhealthy")
	start("kube-system", "coredns")
	move(pluginSocket, pluginSocket+".hidden")

	run.Says("pod-dns: passed").Says("load-balancer-traffic: this machine gets no answer from " + scratchBalancer)
	sh.Await(inScratch+"-n metallb-system get deployment speaker", "")
	start("metallb-system", "speaker")

	run.Says("load-balancer-traffic: passed").Says("file-system-grow: the claim has 1Gi, not 2Gi; the latest warning is VolumeResizeFailed")
	move(pluginSocket+".hidden", pluginSocket)

	run.Says("file-system-grow: passed").Says("volume-delete: passed").Says("18 passed, 0 failed, 0 skipped")
	assert.NoError(sh.T, run.Signal(syscall.Signal(0)), "its exit code") // That signal is none: this only waits.
	sh.T.Log(run.Output())
}
