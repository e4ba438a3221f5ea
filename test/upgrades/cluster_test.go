package upgrades

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/talosguest"
	"moorage.dev/moorage/internal/talos"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

const (
	// The cluster starts one minor of each behind Moorage's defaults.
	oldKubernetes, oldTalos = "v1.33", "v1.12.6"
	// Every host has a local storage of its own, and only pve1 has the other.
	everywhere, onlyOnPVE1 = "local-lvm", "nvme"
)

// shop is a cluster of two workers and two volumes, which fill its tenant's quotas.
type shop struct {
	*lab.Lab
	installation
	tenant   *v1alpha1.ProxmoxTenant
	oldImage *v1alpha1.ProxmoxImage
	cluster  *appsv1.Kubernetes
	pool     *appsv1.KubernetesNodes
	// config and api reach the cluster as its administrator.
	config *rest.Config
	api    client.Client
}

func (in installation) testSecondYear(t *testing.T) {
	if _, err := planetest.Finder.Find(t.Context(), oldKubernetes); err != nil {
		testkit.Missing(t, "%v", err)
	}
	s := in.openShop(t)
	s.upgrade(t)
	s.age(t)
}

func (in installation) openShop(t *testing.T) *shop {
	guests, topology := talosguest.New(talosguest.Options{}), sim.DefaultTopology()
	t.Cleanup(guests.Close)
	topology.Storages = append(topology.Storages, sim.Storage{Name: onlyOnPVE1, Type: "lvmthin", Hosts: []string{"pve1"}})
	s := &shop{Lab: lab.New(t, sim.Options{Topology: topology, Guests: guests}), installation: in}
	site, newImage := s.Site(), in.talosImage(s.Lab, everywhere, talos.DefaultVersion)
	site.Spec.ControlPlaneAddress, site.Spec.MoorageImage = testkit.Loopback(t).String(), "registry.invalid/moorage:v1"
	s.tenant, s.oldImage = s.Tenant(everywhere, onlyOnPVE1), in.talosImage(s.Lab, everywhere, oldTalos)
	s.tenant.Spec.DefaultImage, s.tenant.Spec.Hosts = newImage.Name, []string{"pve1", "pve2"}
	s.tenant.Spec.Quota.Guests, s.tenant.Spec.Quota.Cores = new(int32(2)), new(int32(2))
	s.tenant.Spec.Quota.Memory, s.tenant.Spec.Quota.Disk = new(resource.MustParse("8Gi")), new(resource.MustParse("40Gi"))
	s.tenant.Spec.VolumeQuotas = []v1alpha1.VolumeQuota{{Size: resource.MustParse("2Gi")}}
	s.oldImage.Spec.KeepUnusedHours = new(int32(0))
	s.cluster = &appsv1.Kubernetes{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: "shop"},
		Spec:       appsv1.KubernetesSpec{Version: oldKubernetes, Talos: appsv1.Talos{Version: oldTalos}},
	}
	s.pool = &appsv1.KubernetesNodes{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: "shop-md0"},
		Spec:       appsv1.KubernetesNodesSpec{Cluster: "shop", MinReplicas: 2},
	}
	s.Create(site, s.tenant, s.oldImage, newImage, s.cluster, s.pool)
	s.AwaitReady(s.pool, s.cluster)
	s.connect()
	s.awaitNodes(2, oldKubernetes, oldTalos)
	return s
}

func (s *shop) secret(name string) map[string][]byte {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: name}}
	require.NoError(s.T, s.Read(secret))
	return secret.Data
}

func (s *shop) connect() {
	var err error
	s.config, err = clientcmd.RESTConfigFromKubeConfig(s.secret(apps.KubeconfigSecretName(s.cluster.Name))[apps.KubeconfigKey])
	require.NoError(s.T, err)
	s.config.QPS = -1
	s.api, err = client.New(s.config, client.Options{})
	require.NoError(s.T, err)
}

// awaitNodes waits until the cluster has just so many nodes, all of these releases.
func (s *shop) awaitNodes(count int, kubernetes, talosVersion string) {
	s.T.Helper()
	testkit.Eventually(s.T, func() error {
		var nodes corev1.NodeList
		if err := s.api.List(s.T.Context(), &nodes); err != nil {
			return err
		}
		for _, node := range nodes.Items {
			if info := node.Status.NodeInfo; !strings.HasPrefix(info.KubeletVersion, kubernetes+".") || !strings.Contains(info.OSImage, talosVersion) {
				return fmt.Errorf("node %s runs %s on %s; the pool: %w", node.Name, info.KubeletVersion, info.OSImage, s.Ready(s.pool))
			}
		}
		if len(nodes.Items) != count {
			return fmt.Errorf("there are %d nodes; the pool: %w", len(nodes.Items), s.Ready(s.pool))
		}
		return nil
	})
}

func (s *shop) machines() []v1alpha1.ProxmoxMachine {
	var machines v1alpha1.ProxmoxMachineList
	require.NoError(s.T, s.Env.Client.List(s.T.Context(), &machines, client.InNamespace(s.Name)))
	return machines.Items
}

func (s *shop) volume(handle string) *v1alpha1.ProxmoxVolumeSpec {
	volume := &v1alpha1.ProxmoxVolume{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: handle}}
	require.NoError(s.T, s.Read(volume))
	return &volume.Spec
}

// upgrade moves Kubernetes and Talos up in one edit, under two databases with local volumes and a disruption budget.
func (s *shop) upgrade(t *testing.T) {
	defer runPods(t, s.api)()
	handles := map[string]string{}
	for _, storage := range []string{onlyOnPVE1, everywhere} {
		handles[storage] = startDatabase(t, s.api, storage)
		s.WriteDisk(s.volume(handles[storage]).Holder, "orders on "+storage)
	}
	require.Equal(t, "pve2", s.volume(handles[everywhere]).Holder.Host)
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "db"},
		Spec:       policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt32(2)), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}}},
	}
	require.NoError(t, s.api.Create(t.Context(), budget))

	// The hardest case: the only node that reaches one volume goes first, and its host is now the least attractive.
	pinned := awaitDatabase(t, s.api, onlyOnPVE1)
	first := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: pinned.Spec.NodeName}}
	unmarked := first.DeepCopy()
	first.Annotations = map[string]string{clusterv1.DeleteMachineAnnotation: ""}
	require.NoError(t, s.Env.Client.Patch(t.Context(), first, client.MergeFrom(unmarked)))
	s.Foreign(func() { s.RunVM("pve1", 100, "memory", "65536", "cores", "16") })
	edit(t, s.Env.Client, s.tenant, "hosts: [pve1, pve2, pve3]")
	s.Sim.ResetCalls()

	t.Log("The control plane moves first. A budget that allows no disruption then holds the first drain, and is named.")
	edit(t, s.Env.Client, s.cluster, fmt.Sprintf("version: %s, talos: {version: %s}", kubebin.DefaultVersion, talos.DefaultVersion))
	s.Shows(s.cluster, "DrainBlocked", first.Name, "Pod default/"+pinned.Name, "disruption budget db")
	server, err := discovery.NewDiscoveryClientForConfigOrDie(s.config).ServerVersion()
	require.NoError(t, err)
	assert.Contains(t, server.GitVersion, kubebin.DefaultVersion+".")
	s.awaitNodes(2, oldKubernetes, oldTalos)
	assert.Equal(t, pinned.UID, awaitDatabase(t, s.api, onlyOnPVE1).UID)

	t.Log("With one disruption allowed, the nodes are replaced in turn.")
	edit(t, s.api, budget, "minAvailable: 1")
	testkit.Eventually(t, func() error {
		if err := s.Read(first); err != nil {
			return client.IgnoreNotFound(err)
		}
		return fmt.Errorf("machine %s is still there: %w", first.Name, s.Ready(s.pool))
	})
	awaitDatabase(t, s.api, onlyOnPVE1)
	s.awaitNodes(2, kubebin.DefaultVersion, talos.DefaultVersion)
	s.AwaitReady(s.pool, s.cluster)
	for storage, handle := range handles {
		pod, volume := awaitDatabase(t, s.api, storage), s.volume(handle)
		require.NotNil(t, volume.Attachment)
		assert.Equal(t, pod.Spec.NodeName, volume.Attachment.Machine)
		s.DiskHolds(volume.Holder, "orders on "+storage)
	}
	assert.NoError(t, s.NoIncident())
	assert.Equal(t, []string{"destroy", "clone", "destroy", "clone"}, s.workersMadeAndDestroyed(handles), "never more than the quota, and each machine once")

	t.Log("The old release's templates go.")
	awaitCollected(s.Lab, s.oldImage, "Collected")
	for _, guest := range s.Sim.Snapshot().Guests {
		assert.NotContains(t, guest.Config["name"], s.oldImage.Name)
	}
}

func (s *shop) workersMadeAndDestroyed(handles map[string]string) (steps []string) {
	holders := map[int]bool{}
	for _, handle := range handles {
		holders[int(s.volume(handle).Holder.VMID)] = true
	}
	for _, call := range s.Sim.Calls() {
		switch vmid := lab.Target(call); {
		case call.Status != http.StatusOK || vmid < lab.FirstVMID || vmid > lab.LastVMID || holders[vmid]:
		case strings.HasSuffix(call.Path, "/clone"):
			steps = append(steps, "clone")
		case call.Method == http.MethodDelete && strings.HasSuffix(call.Path, fmt.Sprint("/qemu/", vmid)):
			steps = append(steps, "destroy")
		}
	}
	return steps
}
