package e2e

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"moorage.dev/moorage/internal/sim/fabric"
)

func TestClusterRunsPods(t *testing.T) {
	site, guests := startSite(t)
	newCluster(site, "shop", "{addons: {cilium: {enabled: false}}}").take([]step{
		{"kubelets join and wait for a CNI", joinWithoutCNI},
		{"the CNI add-on makes them Ready", installCNI},
		{"a pod runs Moorage's image", runOwnImage},
		{"a pod serves", startServer},
		{"only nodes open connections", dialDirectly},
		{"logs and exec", logsAndExec},
		{"admission webhook", callWebhook},
		{"APIService", callAggregatedAPI},
		{"a node restarts", restartNode},
		{"volumes grow, are copied and move", moveVolumes},
		{"moorage conformance notices what is broken, and passes once it is mended", func(c cluster) { runConformance(c.Shell, guests.Fabric()) }},
	})
}

const workers = 2

func joinWithoutCNI(c cluster) {
	c.setWorkers(workers)
	// The tunnel's agents need no CNI. Once they run, the nodes lack nothing else.
	c.Await("kubectl -n kube-system get daemonset moorage-tunnel-agent -o jsonpath='ready={.status.numberReady}.'", fmt.Sprintf("ready=%d.", workers))
	nodes := c.nodes()
	require.Len(c.T, nodes, workers)
	for _, node := range nodes {
		i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
		require.GreaterOrEqual(c.T, i, 0)
		assert.Equal(c.T, corev1.ConditionFalse, node.Status.Conditions[i].Status)
		assert.Contains(c.T, node.Status.Conditions[i].Message, "cni plugin not initialized")
		assert.Contains(c.T, node.Status.NodeInfo.ContainerRuntimeVersion, "containerd://")
		assert.Equal(c.T, "4Gi", node.Status.Capacity.Memory().String())
		assert.Equal(c.T, c.Run(management+"get proxmoxmachine "+node.Name+" -o jsonpath={.spec.id}"), node.Status.NodeInfo.SystemUUID)
	}
	assert.NotEqual(c.T, "True", c.Run(management+`get kubernetes shop -o jsonpath='{.status.conditions[?(@.type=="Ready")].status}'`))
}

func installCNI(c cluster) {
	c.setSpec("{addons: {cilium: {enabled: true}}}")
	c.Run(management + "wait --for condition=Ready --timeout 3m kubernetes/shop kubernetesnodes/shop-md0")
	assert.Len(c.T, c.ReadyNodes(c.name), workers)
}

func runOwnImage(c cluster) {
	image := c.controlPlane("status.image")
	require.Contains(c.T, image, c.controlPlane("spec.controlPlaneEndpoint.host"), "the management plane serves it")
	c.Run("kubectl run version --restart Never --image-pull-policy Always --image " + image + " -- version")
	c.awaitPod("version", corev1.PodSucceeded)
	assert.Equal(c.T, image, c.Run("kubectl get pod version -o jsonpath={.status.containerStatuses[0].imageID}"))
	c.Await("kubectl logs version", c.Run("moorage version"))
}

func startServer(c cluster) {
	c.Write("server.yaml", testdata(c.T, "server.yaml", "CA_BUNDLE", c.writeServingCertificate("tls", "server.default.svc")))
	c.Run(`kubectl -n kube-system get configmap extension-apiserver-authentication -o jsonpath={.data.requestheader-client-ca-file} >tls/front-proxy-ca.crt
		kubectl create secret generic server --from-file tls
		kubectl apply -f server.yaml`)
	c.awaitPod("server", corev1.PodRunning)
}

// dialDirectly tries from the network that the control plane is in, which is the test's.
func dialDirectly(c cluster) {
	targets := strings.Fields(c.Run(`kubectl get nodes -o jsonpath='{range .items[*]}{.status.addresses[?(@.type=="InternalIP")].address}:10250 {end}'
		kubectl get pod server -o jsonpath='{.status.podIP}:8443 '
		kubectl get service server -o jsonpath='{.spec.clusterIP}:443'`))
	require.Len(c.T, targets, workers+2)
	for _, target := range targets {
		_, err := new(net.Dialer).DialContext(c.T.Context(), "tcp", target)
		assert.ErrorIs(c.T, err, syscall.ENETUNREACH, target)
	}
	// A pod reaches them all, so they do listen. It reaches the control plane too.
	for _, target := range append(targets, fabric.MachineAddress+":"+c.controlPlane("spec.port")) {
		c.Await("kubectl exec server -- busybox nc -w 5 "+strings.Replace(target, ":", " ", 1), "")
	}
}

func logsAndExec(c cluster) {
	c.Await("kubectl logs server", "server is serving")
	assert.Equal(c.T, "server\nthere and back\n", c.Run("echo there and back | kubectl exec -i server -- busybox cat /etc/hostname -"))
	// Each node's kubelet, and not only the one that has that pod.
	for pod := range strings.FieldsSeq(c.Run("kubectl -n kube-system get pods -l app.kubernetes.io/name=moorage-tunnel-agent -o name")) {
		c.Await("kubectl -n kube-system logs "+pod, "Keeping a tunnel")
	}
}

func callWebhook(c cluster) {
	c.Await("! kubectl create quota probe --dry-run=server 2>&1", `admission webhook "refuse.e2e.example" denied the request: refused by server`)
}

func callAggregatedAPI(c cluster) {
	user := c.Run("kubectl auth whoami -o jsonpath={.status.userInfo.username}")
	c.Await("kubectl get --raw /apis/e2e.example/v1/greetings/hello", fmt.Sprintf(`{"from": "server", "to": %q}`, user))
}

// restartNode needs the kubelet's certificate to have lasted: the token gets no second one for a node that is Ready.
func restartNode(c cluster) {
	node := c.Run("kubectl get pod server -o jsonpath={.spec.nodeName}")
	bootID := "kubectl get node " + node + " -o jsonpath={.status.nodeInfo.bootID}"
	before := c.Run(bootID)
	vm := c.Run(management + "get proxmoxmachine " + node + " -o jsonpath=/nodes/{.spec.placement.host}/qemu/{.spec.placement.vmid}")
	c.Run(`curl -fsS -X POST --cacert "$PROXMOX_CA_FILE" -H "Authorization: PVEAPIToken=$PROXMOX_TOKEN=$PROXMOX_SECRET" ` +
		`"${PROXMOX_URL%/api2/json}/api2/json` + vm + `/status/reboot"`)
	c.Await(fmt.Sprintf(`id=$(%s); [ "$id" != %s ]`, bootID, before), "")
	callWebhook(c)
}
