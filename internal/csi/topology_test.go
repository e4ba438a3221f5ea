package csi

import (
	"testing"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

func TestVolumesGoByHostWhereZonesAreGroups(t *testing.T) {
	racks := zones{"rack": {"pve1", "pve2"}}
	assert.Equal(t, []string{"pve2"}, racks.hostsOf(&spec.Topology{Segments: map[string]string{ZoneKey: "rack", v1alpha1.HostLabel: "pve2"}}))
	assert.Equal(t, []string{"pve1", "pve2", "pve3"}, racks.hostsOf(
		&spec.Topology{Segments: map[string]string{ZoneKey: "rack"}}, &spec.Topology{Segments: map[string]string{ZoneKey: "pve3"}}, nil))

	grant := &tenant.Grant{Tenant: &v1alpha1.ProxmoxTenant{}, Site: &site.Site{Object: &v1alpha1.ProxmoxSite{Spec: v1alpha1.ProxmoxSiteSpec{Region: "here"}}}}
	inventory := &site.Inventory{Hosts: map[string]site.Host{"pve1": {}, "pve2": {Storages: map[string]site.Storage{"fast": {}}}}}
	for key, z := range map[string]zones{v1alpha1.HostLabel: racks, ZoneKey: nil} {
		accessible := z.accessible(grant, inventory, "fast")
		require.Len(t, accessible, 1)
		assert.Equal(t, map[string]string{RegionKey: "here", key: "pve2"}, accessible[0].GetSegments())
	}
}
