package upgrades

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/apps"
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
	guests := talosguest.New(talosguest.Options{})
	t.Cleanup(guests.Close)
	topology := lab.WithStorages(sim.Storage{Name: onlyOnPVE1, Type: "lvmthin", Hosts: []string{"pve1"}})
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
		ObjectMeta: s.Named("shop"),
		Spec:       appsv1.KubernetesSpec{Version: oldKubernetes, Talos: appsv1.Talos{Version: oldTalos}},
	}
	s.pool = &appsv1.KubernetesNodes{
		ObjectMeta: s.Named("shop-md0"),
		Spec:       appsv1.KubernetesNodesSpec{Cluster: "shop", MinReplicas: 2},
	}
	s.Create(site, s.tenant, s.oldImage, newImage, s.cluster, s.pool)
	s.AwaitReady(s.pool, s.cluster)
	s.connect()
	s.awaitNodes(2, oldKubernetes, oldTalos)
	return s
}

func (s *shop) secret(name string) map[string][]byte {
	secret := &corev1.Secret{ObjectMeta: s.Named(name)}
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
	volume := &v1alpha1.ProxmoxVolume{ObjectMeta: s.Named(handle)}
	require.NoError(s.T, s.Read(volume))
	return &volume.Spec
}
