package provider

import (
	"strings"

	"github.com/stretchr/testify/require"
	discoveryv1 "k8s.io/api/discovery/v1"

	"moorage.dev/moorage/api/v1alpha1"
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
	s.upWithoutCluster(s.Site(), t, s.Image(local))
	return t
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

func (s *scene) machineNamed(name string) *v1alpha1.ProxmoxMachine {
	m := &v1alpha1.ProxmoxMachine{ObjectMeta: s.Named(name)}
	require.NoError(s.T, s.Read(m))
	return m
}

// published returns what the Service of the instance db resolves to.
func (s *scene) published() map[string]string {
	slice, addresses := &discoveryv1.EndpointSlice{ObjectMeta: s.Named("instance-db")}, map[string]string{}
	require.NoError(s.T, s.Read(slice))
	require.Equal(s.T, "instance-db", slice.Labels[discoveryv1.LabelServiceName])
	for _, endpoint := range slice.Endpoints {
		if *endpoint.Conditions.Ready {
			addresses[*endpoint.Hostname] = strings.Join(endpoint.Addresses, ",")
		}
	}
	return addresses
}
