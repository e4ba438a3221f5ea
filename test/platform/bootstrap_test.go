package platform

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/talosguest"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
	"moorage.dev/moorage/test/rig"
)

// platformSite is a simulator whose tenant platform has a loopback subnet of the test's own.
type platformSite struct {
	*rig.Site
	guests  *talosguest.Guests
	address func(last byte) string
}

func startPlatformSite(sh *rig.Shell, topology sim.Topology) platformSite {
	t := sh.T
	guests := talosguest.New(talosguest.Options{})
	t.Cleanup(guests.Close)
	s := platformSite{Site: sh.StartSite(sim.Options{Guests: guests, Topology: topology}), guests: guests, address: lab.LoopbackSubnet(t)}
	t.Cleanup(func() {
		for _, vm := range lab.Guests(s.Server) {
			if t.Failed() {
				t.Logf("the console of VM %d:\n%s", vm.VMID, strings.Join(guests.Console(vm.VMID), "\n"))
			}
		}
	})
	return s
}

func (s platformSite) setup() string {
	return fmt.Sprintf("moorage setup --yes --tenant platform --vlan 42 --addresses %s-%s --prefix 24 --gateway none --control-plane-address 127.0.0.1", s.address(10), s.address(19))
}

// printed returns the VMs whose latest boot has printed a line.
func (s platformSite) printed(line string) []sim.Guest {
	return slices.DeleteFunc(lab.Guests(s.Server), func(vm sim.Guest) bool { return !slices.Contains(s.guests.Console(vm.VMID), line) })
}

func TestBootstrapKilledAtEveryStepMakesOneClusterThatManagesItself(t *testing.T) {
	t.Parallel()
	planetest.NeedPrograms(t)
	testkit.Program(t, "talosctl")
	sh := newShell(t)
	site := startPlatformSite(sh, sim.DefaultTopology())
	up := sh.Start("moorage up")
	sh.Run(site.setup() + " --addons install --chart-repository " + serveStandInCharts(t) + " --load-balancer-addresses " + site.address(30) + "-" + site.address(39))
	oldConfig, old := rig.Connect(t, filepath.Join(sh.State, "kubeconfig"))
	floating := site.address(15)
	sh.Write("management.yaml", "\ufeff"+strings.ReplaceAll(readFile(t, "../../examples/bootstrap/management.yaml")+
		"  address: "+floating+"\n  serviceSubnet: 10.111.0.0/16\n  charts: {cilium: {values: {operator: {replicas: 3}}}}\n", "\n", "\r\n"))

	k := &killer{sh: sh}
	k.front(oldConfig, "deadly.kubeconfig")
	kubeconfig := filepath.Join(sh.Dir, "management", "kubeconfig")
	secret := &corev1.Secret{}
	var firstSecrets []byte
	var fresh client.Client
	var manager *rig.Job
	var output string
	for completed := false; !completed; {
		output, completed = k.run("-f management.yaml --kubeconfig deadly.kubeconfig")
		if old.Get(t.Context(), client.ObjectKey{Namespace: "platform", Name: "management-talos"}, secret) == nil && firstSecrets == nil {
			firstSecrets = bytes.Clone(secret.Data["secrets.yaml"])
		}
		if fresh == nil && k.hasKilledAt("Waiting for Kubernetes") {
			_, fresh = rig.Connect(t, kubeconfig)
			playPods(t, fresh, k)
		}
		if k.deaths[len(k.deaths)-1] == "moorage-manager has 0" {
			assert.NotContains(t, sh.Run("kubectl --kubeconfig $MOORAGE_STATE/kubeconfig get proxmoxsites -o json"), v1alpha1.HandedOverAnnotation,
				"the site stays until the new manager's pods run")
		}
		if manager == nil && k.hasKilledAt("a change among proxmoxmachines") {
			site.ResetCalls()
			manager = startChartsManager(sh, kubeconfig)
		}
	}
	assert.Subset(t, k.deaths, []string{
		"creation 2, among secrets", "creation 5, among proxmoxmachines", "Starting etcd", hookEvent, "moorage-manager has 0", "a change among proxmoxsites",
	})
	t.Logf("killed %d times: %q", len(k.deaths), k.deaths)
	assert.Contains(t, output, "The new cluster manages ProxmoxSite proxmox")
	assert.NotContains(t, output, "warning")

	vms := lab.Guests(site.Server)
	require.Len(t, vms, 3)
	assert.ElementsMatch(t, []string{"pve1", "pve2", "pve3"}, []string{vms[0].Host, vms[1].Host, vms[2].Host})
	assert.Len(t, site.printed("bootstrapped etcd"), 1)
	assert.Equal(t, string(firstSecrets), readFile(t, filepath.Join(sh.Dir, "management", "secrets.yaml")))
	assert.Equal(t, "600 600 600 ", sh.Run(`stat -c %a management/* | tr '\n' ' '`))
	assert.Contains(t, readFile(t, kubeconfig), "https://"+floating+":6443")
	assert.Equal(t, 3, strings.Count(sh.Run("talosctl --talosconfig management/talosconfig etcd members"), "management-"))
	checkInstallation(t, fresh, site, floating)

	// The old plane's machines no longer stand for VMs.
	require.NoError(t, old.DeleteAllOf(t.Context(), &v1alpha1.ProxmoxMachine{}, client.InNamespace("platform")))
	testkit.Eventually(t, func() error { return countIs(t, old, &v1alpha1.ProxmoxMachineList{}, 0) })
	up.Stop()
	assert.Empty(t, site.Writes(), "the hand-over changes nothing in Proxmox")

	checkSameVMsAreManaged(t, fresh, site, floating)
	assert.NotContains(t, manager.Output(), "is forbidden")
	assert.Empty(t, site.Incidents())
}

// startChartsManager stands for the chart's pod, and has its ServiceAccount's rights.
func startChartsManager(sh *rig.Shell, kubeconfig string) *rig.Job {
	writeManagerKubeconfig(sh, kubeconfig)
	manager := sh.Start("moorage manager --kubeconfig manager.kubeconfig --spool-dir . --lease-duration 10m")
	sh.T.Cleanup(func() {
		if sh.T.Failed() {
			sh.T.Logf("the manager:\n%s", manager.Output())
		}
	})
	return manager
}

func checkInstallation(t *testing.T, c client.Client, site platformSite, floating string) {
	get := func(namespace, name string, object client.Object) {
		require.NoError(t, c.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, object))
	}
	var values corev1.ConfigMap
	var cilium struct {
		K8sServiceHost string
		Operator       struct {
			Replicas    int
			RollOutPods bool
		}
	}
	get(metav1.NamespaceSystem, "cilium-values", &values)
	require.NoError(t, json.Unmarshal([]byte(values.Data["values"]), &cilium))
	assert.Equal(t, floating, cilium.K8sServiceHost)
	assert.Equal(t, 3, cilium.Operator.Replicas, "the file's values win")
	assert.True(t, cilium.Operator.RollOutPods, "and leave the others")

	pool := foreignObject("cilium.io/v2", "CiliumLoadBalancerIPPool")
	get("", "moorage", pool)
	assert.Equal(t, map[string]any{"blocks": []any{map[string]any{"start": site.address(30), "stop": site.address(39)}}}, pool.Object["spec"])

	var dns corev1.Service
	get(metav1.NamespaceSystem, "kube-dns", &dns)
	assert.Equal(t, "10.111.0.10", dns.Spec.ClusterIP)

	var hook corev1.Pod
	get("kamaji-system", hookPod, &hook)
	assert.Equal(t, corev1.PodSucceeded, hook.Status.Phase, "an install that was cut short has run its hook")
}

func checkSameVMsAreManaged(t *testing.T, c client.Client, site platformSite, floating string) {
	var machines v1alpha1.ProxmoxMachineList
	require.NoError(t, c.List(t.Context(), &machines))
	require.Len(t, machines.Items, 3)
	for _, machine := range machines.Items {
		assert.Nil(t, condition.Of(&machine))
		assert.Contains(t, site.Snapshot().Guests[int(machine.Spec.Placement.VMID)].Config["smbios1"], machine.Spec.ID)
	}
	var claim ipamv1.IPAddressClaim
	var address ipamv1.IPAddress
	require.NoError(t, c.Get(t.Context(), client.ObjectKey{Namespace: "platform", Name: "management-api"}, &claim))
	require.NoError(t, c.Get(t.Context(), client.ObjectKey{Namespace: "platform", Name: claim.Status.AddressRef.Name}, &address))
	assert.Equal(t, floating, address.Spec.Address, "no other guest can be given the floating address")

	// The floating address moves on, and through it the manager starts the VM that had it.
	took := "took the floating address " + floating
	holder := site.printed(took)[0]
	_, err := site.Do(http.MethodPost, fmt.Sprintf("/nodes/%s/qemu/%d/status/stop", holder.Host, holder.VMID), nil)
	require.NoError(t, err)
	testkit.Eventually(t, func() error {
		holders := site.printed(took)
		if len(holders) != 1 || holders[0].VMID == holder.VMID || len(site.Running("management-")) != 3 {
			return fmt.Errorf("%d VMs run, and %d have had the address", len(site.Running("management-")), len(holders))
		}
		return countIs(t, c, &corev1.NodeList{}, 3)
	})
	assert.Len(t, lab.Guests(site.Server), 3)
}

func countIs(t *testing.T, c client.Client, list client.ObjectList, want int) error {
	if err := c.List(t.Context(), list); err != nil || meta.LenList(list) == want {
		return err
	}
	return fmt.Errorf("%T has %d items, not %d", list, meta.LenList(list), want)
}
