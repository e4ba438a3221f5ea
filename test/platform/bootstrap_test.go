package platform

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/scheme"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/talosguest"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/rig"
)

// killer runs `moorage bootstrap`, and kills it the first time that each thing happens.
type killer struct {
	sh *rig.Shell

	mu      sync.Mutex
	process *os.Process
	// deaths are what it was killed at.
	deaths []string
}

// at kills the run, and reports whether it did.
func (k *killer) at(event string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.process == nil || slices.Contains(k.deaths, event) {
		return false
	}
	k.deaths = append(k.deaths, event)
	_ = k.process.Kill()
	k.process = nil
	return true
}

func (k *killer) hasKilledAt(event string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Contains(k.deaths, event)
}

// deadlyLine matches the start of a step, and the wait for Moorage's pods.
var deadlyLine = regexp.MustCompile(`^\[ *\d+s\] (?:([^:]+)$|Installing Moorage: (moorage-manager has 0))`)

// killedWithin are steps that have a kill further in. One at their start too would cost a run of all the charts before them.
var killedWithin = []string{"Installing Kamaji", "Installing Moorage", "Handing ProxmoxSite proxmox over"}

// run reports whether the command came to its end.
func (k *killer) run(arguments string) (output string, completed bool) {
	t := k.sh.T
	cmd := exec.CommandContext(t.Context(), "sh", "-c", "exec moorage bootstrap --timeout 5m "+arguments+" 2>&1")
	cmd.Dir, cmd.Env = k.sh.Dir, append(os.Environ(), k.sh.Env...)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	k.mu.Lock()
	err = cmd.Start()
	k.process = cmd.Process
	k.mu.Unlock()
	require.NoError(t, err)
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		output += lines.Text() + "\n"
		if match := deadlyLine.FindStringSubmatch(lines.Text()); match != nil && !slices.Contains(killedWithin, match[1]) {
			k.at(match[1] + match[2])
		}
	}
	err = cmd.Wait()
	require.True(t, err == nil || !cmd.ProcessState.Exited(), "bootstrap failed:\n%s", output)
	return output, err == nil
}

// front writes a kubeconfig through which each write to the plane takes effect, and the run dies before it hears so.
func (k *killer) front(plane *rest.Config, file string) {
	t := k.sh.T
	target, err := url.Parse(plane.Host)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(plane)
	require.NoError(t, err)
	creations := 0
	var counting sync.Mutex
	proxy.ModifyResponse = func(response *http.Response) error {
		counting.Lock()
		defer counting.Unlock()
		switch r := response.Request; {
		case r.URL.Query().Has("dryRun"):
		case response.StatusCode == http.StatusCreated:
			creations++
			k.at(fmt.Sprintf("creation %d, among %s", creations, filepath.Base(r.URL.Path)))
		case r.Method == http.MethodPatch:
			k.at("a change among " + filepath.Base(filepath.Dir(r.URL.Path)))
		}
		return nil
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	require.NoError(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"c": {Server: server.URL}}, Contexts: map[string]*clientcmdapi.Context{"c": {Cluster: "c"}}, CurrentContext: "c",
	}, filepath.Join(k.sh.Dir, file)))
}

func connect(t *testing.T, kubeconfig string) (*rest.Config, client.Client) {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(t, err)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	c, err := client.New(config, client.Options{Scheme: scheme.New()})
	require.NoError(t, err)
	return config, c
}

// platformSite is a simulator whose tenant platform has a loopback subnet of the test's own.
type platformSite struct {
	*rig.Site
	guests *talosguest.Guests
	subnet netip.Prefix
}

func startPlatformSite(sh *rig.Shell, topology sim.Topology) platformSite {
	t := sh.T
	guests := talosguest.New(talosguest.Options{})
	t.Cleanup(guests.Close)
	s := platformSite{Site: sh.StartSite(sim.Options{Guests: guests, Topology: topology}), guests: guests, subnet: netip.PrefixFrom(testkit.Loopback(t), 24).Masked()}
	t.Cleanup(func() {
		for _, vm := range s.vms() {
			if t.Failed() {
				t.Logf("the console of VM %d:\n%s", vm.VMID, strings.Join(guests.Console(vm.VMID), "\n"))
			}
		}
	})
	return s
}

func (s platformSite) address(last int) string {
	return fmt.Sprint(strings.TrimSuffix(s.subnet.Addr().String(), "0"), last)
}

func (s platformSite) setup() string {
	return fmt.Sprintf("moorage setup --yes --tenant platform --vlan 42 --addresses %s-%s --prefix 24 --gateway none --control-plane-address 127.0.0.1", s.address(10), s.address(19))
}

func (s platformSite) vms() (vms []sim.Guest) {
	for _, guest := range s.Snapshot().Guests {
		if !guest.Template {
			vms = append(vms, guest)
		}
	}
	return vms
}

// printed returns the VMs whose latest boot has printed a line.
func (s platformSite) printed(line string) []sim.Guest {
	return slices.DeleteFunc(s.vms(), func(vm sim.Guest) bool { return !slices.Contains(s.guests.Console(vm.VMID), line) })
}

func TestBootstrapKilledAtEveryStepMakesOneClusterThatManagesItself(t *testing.T) {
	t.Parallel()
	planetest.NeedPrograms(t)
	testkit.Program(t, "talosctl")
	sh := newShell(t)
	site := startPlatformSite(sh, sim.DefaultTopology())
	up := sh.Start("moorage up")
	sh.Run(site.setup() + " --addons install --chart-repository " + serveStandInCharts(t) + " --load-balancer-addresses " + site.address(30) + "-" + site.address(39))
	oldConfig, old := connect(t, filepath.Join(sh.State, "kubeconfig"))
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
			_, fresh = connect(t, kubeconfig)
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

	vms := site.vms()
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
	token := strings.TrimSpace(sh.Run("kubectl --kubeconfig " + kubeconfig + " -n moorage-system create token moorage-manager"))
	config, err := clientcmd.LoadFromFile(kubeconfig)
	require.NoError(sh.T, err)
	for name := range config.AuthInfos {
		config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: token}
	}
	require.NoError(sh.T, clientcmd.WriteToFile(*config, filepath.Join(sh.Dir, "manager.kubeconfig")))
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
	assert.Len(t, site.vms(), 3)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
