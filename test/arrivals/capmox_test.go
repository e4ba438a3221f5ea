package arrivals

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/convert"
	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/scheme"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

const oldVersion = convert.PeerGroup + "/v1alpha2"

// installOldKinds defines capmox's kinds, and a control plane with Talos's shape, with schemas that take anything.
func installOldKinds(t *testing.T, c client.Client) {
	for _, kind := range []string{"ProxmoxCluster." + convert.PeerGroup, "ProxmoxMachine." + convert.PeerGroup, "ProxmoxMachineTemplate." + convert.PeerGroup, "TalosControlPlane.controlplane.cluster.x-k8s.io"} {
		kind, group, _ := strings.Cut(kind, ".")
		create(t, c, "", `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.%[2]s, labels: {cluster.x-k8s.io/v1beta2: v1alpha2}}
spec:
  group: %[2]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[1]ss}
  versions: [{name: v1alpha2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, strings.ToLower(kind), group, kind)
	}
}

// oldInfrastructure is what is converted.
const oldInfrastructure = `apiVersion: infrastructure.cluster.x-k8s.io/v1alpha2
kind: ProxmoxCluster
metadata: {name: shop, finalizers: [proxmoxcluster.infrastructure.cluster.x-k8s.io]}
spec:
  controlPlaneEndpoint: {host: 198.51.100.5, port: 6443}
  ipv4Config: {addresses: [198.51.100.10-198.51.100.13], prefix: 24, gateway: 198.51.100.1}
  dnsServers: [198.51.100.2]
  allowedNodes: [pve1, pve2, pve3]
status: {initialization: {provisioned: true}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha2
kind: ProxmoxMachineTemplate
metadata: {name: nodes}
spec:
  template:
    spec: {templateID: 9000, storage: shared, numCores: 2, memoryMiB: 2048, network: {networkDevices: [{bridge: vmbr1, vlan: 100}]}}
`

const oldCluster = `apiVersion: v1
kind: Secret
metadata: {name: shop-kubeconfig, labels: {cluster.x-k8s.io/cluster-name: shop}}
stringData: {value: %q}
---
apiVersion: v1
kind: Secret
metadata: {name: bootstrap}
stringData: {value: "#cloud-config"}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha2
kind: TalosControlPlane
metadata: {name: shop}
spec:
  infrastructureTemplate: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha2, kind: ProxmoxMachineTemplate, name: nodes}
status: {initialization: {controlPlaneInitialized: true}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop}
spec:
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: TalosControlPlane, name: shop}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ProxmoxCluster, name: shop}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: workers}
spec:
  clusterName: shop
  replicas: 2
  selector: {}
  template:
    spec:
      clusterName: shop
      bootstrap: {dataSecretName: bootstrap}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ProxmoxMachineTemplate, name: nodes}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha2
kind: ProxmoxMachine
metadata:
  name: control
  annotations:
    cluster.x-k8s.io/cloned-from-name: nodes
    cluster.x-k8s.io/cloned-from-groupkind: ProxmoxMachineTemplate.infrastructure.cluster.x-k8s.io
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: control, labels: {cluster.x-k8s.io/control-plane: ""}}
spec:
  clusterName: shop
  bootstrap: {dataSecretName: bootstrap}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ProxmoxMachine, name: control}
`

// world is the cluster shop, as capmox has left it.
type world struct {
	*lab.Lab
	management, workload client.Client
	cluster              *clusterv1.Cluster
	// vms are the control plane's, and then the two workers'. The last one's Node has the provider ID of a VMID.
	vms []oldVM
}

type oldVM struct {
	name, host, uuid, providerID, address string
	vmid                                  int
}

func (v oldVM) path() string { return lab.VMPath(v.host, v.vmid) }

func newWorld(t *testing.T) *world {
	l := lab.New(t, sim.Options{})
	// The lab expects neither an administrator's calls, nor a tenant's outside its VMIDs.
	t.Cleanup(l.Sim.ResetCalls)
	w := &world{Lab: l, management: l.Env.Client, cluster: &clusterv1.Cluster{ObjectMeta: l.Named("shop")}}
	id, secret := l.Sim.AdminToken()
	t.Setenv("PROXMOX_TOKEN", id)
	t.Setenv("PROXMOX_SECRET", secret)

	l.Foreign(func() { l.RunVM("pve1", 150) })
	l.Admin("POST", "/pools", "poolid", "old")
	l.MakeTemplate("pve1", 9000, "shared", "pool", lab.TemplatePool)
	create(t, w.management, l.Name, "%s", oldInfrastructure)
	create(t, w.management, l.Name, oldCluster, w.startWorkload())
	for i, machine := range w.machines(3) {
		w.provision(i, machine.Name)
	}
	for i, machine := range w.machines(3) {
		await(t, w.management, &machine, func(m *clusterv1.Machine) bool {
			return m.Spec.ProviderID != "" && m.Status.Initialization.InfrastructureProvisioned != nil && (m.Status.NodeRef.IsDefined() || i == 2)
		})
	}
	return w
}

// startWorkload runs the workload cluster's API with the controllers of volumes, and returns its kubeconfig.
func (w *world) startWorkload() string {
	t, dir := w.T, w.T.TempDir()
	config := kubeproc.Config{Dir: filepath.Join(dir, "api"), Kubeconfig: filepath.Join(dir, "kubeconfig"), ListenAddress: netip.MustParseAddr("127.0.0.1"), DieWithParent: true, Controllers: []string{
		"persistentvolume-binder-controller", "persistentvolume-attach-detach-controller", "persistentvolume-protection-controller",
		"persistentvolumeclaim-protection-controller", "serviceaccount-controller",
	}}
	config.ControllerManagerFlags = []string{"--pvclaimbinder-sync-period=1s"}
	var errs [4]error
	config.Binaries, errs[0] = planetest.Finder.Find(t.Context(), kubebin.DefaultVersion)
	config.CA, errs[1] = pki.NewCA("shop", time.Now())
	config.ServiceAccountKey, errs[2] = pki.NewKey()
	config.Port, errs[3] = kubeproc.FreePort(t.Context(), config.ListenAddress)
	require.Equal(t, [4]error{}, errs)
	running, err := kubeproc.Start(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, running.Stop()) })
	w.workload, err = client.New(running.RESTConfig(), client.Options{Scheme: scheme.New()})
	require.NoError(t, err)
	kubeconfig, err := os.ReadFile(config.Kubeconfig)
	require.NoError(t, err)
	return string(kubeconfig)
}

// machines waits until the cluster has so many, and returns them by name.
func (w *world) machines(count int) []clusterv1.Machine {
	w.T.Helper()
	var list clusterv1.MachineList
	testkit.Eventually(w.T, func() error {
		if err := w.management.List(w.T.Context(), &list, client.InNamespace(w.Name)); err != nil || len(list.Items) == count {
			return err
		}
		return fmt.Errorf("want %d Machines, and have %+v", count, list.Items)
	})
	return list.Items
}

func (w *world) old(kind, name string) *unstructured.Unstructured {
	return lab.Parse(w.T, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: %s}}", oldVersion, kind, w.Name, name))[0]
}

// provision does for a machine what capmox, the in-cluster IPAM provider and a kubelet would.
// The first is as CAPPX leaves one, with a fixed address.
func (w *world) provision(i int, name string) {
	t := w.T
	vm := oldVM{name: name, host: fmt.Sprint("pve", i+1), vmid: 101 + i, address: fmt.Sprint("198.51.100.", []int{11, 10, 13}[i])}
	w.Admin("POST", lab.VMPath("pve1", 9000)+"/clone", "newid", fmt.Sprint(vm.vmid), "name", name, "full", "1", "storage", "shared", "target", vm.host, "pool", "old", "description", "Ask Sam first.")
	w.Admin("POST", vm.path()+"/config", "cores", "2", "memory", "2048", "net0", "virtio,bridge=vmbr1,tag=100", "tags", "ip_net0_"+vm.address)
	if i == 0 {
		w.Admin("PUT", vm.path()+"/config", "cicustom", "user=local:snippets/"+name+"-user.yml", "ipconfig0", "ip="+vm.address+"/24,gw=198.51.100.1")
	}
	w.Admin("POST", vm.path()+"/status/start")
	vm.uuid = proxmox.ParseProperties(w.Sim.Snapshot().Guests[vm.vmid].Config["smbios1"])["uuid"]
	vm.providerID = "proxmox://" + vm.uuid

	machine := w.old("ProxmoxMachine", name)
	await(t, w.management, machine, func(m *unstructured.Unstructured) bool { return metav1.GetControllerOf(m) != nil })
	patch(t, w.management, machine, "{metadata: {finalizers: [proxmoxmachine.infrastructure.cluster.x-k8s.io]}, spec: {providerID: %q}, status: {initialization: {provisioned: true}}}", vm.providerID)
	if i == 0 {
		patch(t, w.management, machine, "{spec: {vmID: %d, node: %s}}", vm.vmid, vm.host)
	} else {
		patch(t, w.management, machine, "{spec: {virtualMachineID: %d}, status: {proxmoxNode: %s}}", vm.vmid, vm.host)
		w.oldAddress(name+"-net0-00-inet", vm.address, "shop", fmt.Sprintf("{apiVersion: %s, kind: ProxmoxMachine, name: %s, uid: %s, controller: true}", oldVersion, name, machine.GetUID()))
	}

	if i == 2 {
		vm.providerID = fmt.Sprint("proxmox://dc1/", vm.vmid)
	}
	create(t, w.workload, "", `apiVersion: v1
kind: Node
metadata:
  name: %[1]s
  labels: {topology.kubernetes.io/region: dc1, topology.kubernetes.io/zone: %[2]s, node.kubernetes.io/instance-type: 2VCPU-2GB}
  annotations: {volumes.kubernetes.io/controller-managed-attach-detach: "true"}
spec: {providerID: %[3]q}
status: {nodeInfo: {systemUUID: %[4]q}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: %[1]s}
spec: {drivers: [{name: csi.moorage.dev, nodeID: %[4]q}]}
`, name, vm.host, vm.providerID, vm.uuid)
	w.vms = append(w.vms, vm)
}

func (w *world) oldAddress(name, address, cluster, owner string) []*unstructured.Unstructured {
	objects := create(w.T, w.management, w.Name, `apiVersion: ipam.cluster.x-k8s.io/v1beta2
kind: IPAddressClaim
metadata: {name: %[1]s, labels: {cluster.x-k8s.io/cluster-name: %[3]s}, ownerReferences: [%[4]s]}
spec: {poolRef: {apiGroup: ipam.cluster.x-k8s.io, kind: InClusterIPPool, name: shop-v4-icip}}
---
apiVersion: ipam.cluster.x-k8s.io/v1beta2
kind: IPAddress
metadata: {name: %[1]s}
spec: {address: %[2]s, prefix: 24, claimRef: {name: %[1]s}, poolRef: {apiGroup: ipam.cluster.x-k8s.io, kind: InClusterIPPool, name: shop-v4-icip}}
`, name, address, cluster, owner)
	require.NoError(w.T, w.management.Status().Patch(w.T.Context(), objects[0], lab.MergePatch(w.T, "{status: {addressRef: {name: "+name+"}}}")))
	return objects
}

func (w *world) node(vm oldVM) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: vm.name}}
}

// pod stands for a program that runs in the workload cluster, or for a user of claims.
func (w *world) pod(name, image, node string, claims ...string) (remove func()) {
	var volumes, mounts string
	for _, claim := range claims {
		volumes += fmt.Sprintf("{name: %s, persistentVolumeClaim: {claimName: %[1]s}},", claim)
		mounts += fmt.Sprintf("{name: %s, mountPath: /%[1]s},", claim)
	}
	pod := create(w.T, w.workload, "default", "{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {nodeName: %q, volumes: [%s], containers: [{name: a, image: %q, volumeMounts: [%s]}]}}",
		name, node, volumes, "registry.invalid/"+image, mounts)[0]
	return func() { require.NoError(w.T, w.workload.Delete(w.T.Context(), pod, client.GracePeriodSeconds(0))) }
}
