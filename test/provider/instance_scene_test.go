package provider

import (
	"strings"

	"github.com/stretchr/testify/require"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/machine"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

func (s *scene) upForInstances(edits ...func(*v1alpha1.ProxmoxTenantSpec)) *v1alpha1.ProxmoxTenant {
	t := s.Tenant(local, shared)
	t.Spec.ArchiveStorages, t.Spec.Networks[0].DNSServers = []string{"local"}, []string{"198.51.100.2", "198.51.100.3"}
	for _, edit := range edits {
		edit(&t.Spec)
	}
	s.upWithout(s.Site(), t, s.Image(local))
	return t
}

// upWithout is upWith, without a cluster.
func (s *scene) upWithout(objects ...condition.Object) {
	for _, object := range objects {
		s.Create(object)
	}
	s.AwaitReady(objects...)
}

// replicas waits for an instance, and returns its guests.
func (s *scene) replicas(i *v1alpha1.ProxmoxInstance) (guests []sim.Guest) {
	s.T.Helper()
	testkit.Eventually(s.T, func() error { return s.Runs(i) })
	for _, replica := range i.Status.Guests {
		guest := s.Sim.Snapshot().Guests[int(replica.VMID)]
		require.True(s.T, guest.Running)
		require.Empty(s.T, guest.Pending)
		require.Equal(s.T, replica.Host, guest.Host)
		guests = append(guests, guest)
	}
	return guests
}

func (s *scene) start(i *v1alpha1.ProxmoxInstance) sim.Guest {
	s.T.Helper()
	s.Create(i)
	return s.replicas(i)[0]
}

func (s *scene) end(i *v1alpha1.ProxmoxInstance) {
	s.T.Helper()
	s.Delete(i)
	testkit.Eventually(s.T, func() error { return s.Ended(i) })
}

// tenantDisks returns the sizes, in MiB, of the disks in the tenant's range.
func (s *scene) tenantDisks() (sizes []int64) {
	for _, volume := range s.Sim.Snapshot().Volumes {
		if volume.Owner >= lab.FirstVMID && volume.Owner <= lab.LastVMID {
			sizes = append(sizes, volume.Size>>20)
		}
	}
	return sizes
}

func (s *scene) usage() machine.Usage {
	usage, err := machine.UsageOf(s.T.Context(), s.Env.Client, s.Name)
	require.NoError(s.T, err)
	return usage
}

func (s *scene) machineNamed(name string) *v1alpha1.ProxmoxMachine {
	m := &v1alpha1.ProxmoxMachine{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: name}}
	require.NoError(s.T, s.Read(m))
	return m
}

// published returns what the Service of the instance db resolves to.
func (s *scene) published() map[string]string {
	slice, addresses := &discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: "instance-db"}}, map[string]string{}
	require.NoError(s.T, s.Read(slice))
	require.Equal(s.T, "instance-db", slice.Labels[discoveryv1.LabelServiceName])
	for _, endpoint := range slice.Endpoints {
		if *endpoint.Conditions.Ready {
			addresses[*endpoint.Hostname] = strings.Join(endpoint.Addresses, ",")
		}
	}
	return addresses
}

func (s *scene) tearDownInstances() {
	s.deleteAll(&v1alpha1.ProxmoxInstanceList{}, client.InNamespace(s.Name))
	var holders v1alpha1.ProxmoxMachineList
	require.NoError(s.T, s.Env.Client.List(s.T.Context(), &holders, client.InNamespace(s.Name)))
	for i := range holders.Items {
		s.edit(&holders.Items[i], func() {
			for j := range holders.Items[i].Spec.Replica().Disks {
				holders.Items[i].Spec.Replica().Disks[j].Keep = false
			}
		})
	}
	s.awaitNone(&holders, client.InNamespace(s.Name))
}
