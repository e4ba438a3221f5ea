package provider

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

func TestNetworks(t *testing.T) {
	planetest.Shared(t).Manager(t, func(mgr ctrl.Manager) error { return networkControllers(t, mgr) })
	play := func(t *testing.T, run func(*scene)) {
		s := &scene{lab.New(t, sim.Options{})}
		run(s)
		s.tearDownNetworks()
	}
	t.Run("together", func(t *testing.T) {
		for name, run := range map[string]func(*scene){
			"two tenants": twoTenantsOneCIDR, "in use": subnetInUse, "refusals": subnetRefusals, "named": namedNetworks, "restore": restoredVPC,
			"address filter": addressFilter,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				play(t, run)
			})
		}
	})
	t.Run("200 subnets", func(t *testing.T) { play(t, manySubnets) })
	// Its kinds change what every VPC does.
	t.Run("Kube-OVN", func(t *testing.T) { play(t, withKubeOVN) })
}

// vlansOf lists the VLANs that Proxmox lets a tenant's token use.
func (s *scene) vlansOf(tenant string) (vlans []string) {
	for _, acl := range s.Sim.Snapshot().ACLs {
		if vlan, ok := strings.CutPrefix(acl.Path, site.BridgesPath+"/vmbr1/"); ok && acl.Principal == "moorage-tenant-"+tenant+"@pve!moorage" {
			vlans = append(vlans, vlan)
		}
	}
	slices.Sort(vlans)
	return vlans
}

// neighbour returns a second tenant, which has no network of its own.
func (s *scene) neighbour() *v1alpha1.ProxmoxTenant {
	other := s.Tenant(shared)
	other.Name, other.Spec.VMIDs, other.Spec.Networks = s.Name+"-b", v1alpha1.VMIDRange{First: 2000, Last: 2099}, nil
	s.T.Cleanup(s.Sim.ResetCalls) // The lab knows one tenant's token.
	return other
}

func (s *scene) onNetworks(name string, networks ...string) *v1alpha1.ProxmoxMachine {
	m := s.Machine(name)
	for _, network := range networks {
		m.Spec.NICs = append(m.Spec.NICs, v1alpha1.NIC{Network: network})
	}
	return s.CreateMachine(m)
}

func twoTenantsOneCIDR(s *scene) {
	// VLAN 100 is the first tenant's own.
	zone, other := s.Zone("100-102"), s.neighbour()
	s.upWith(s.Site(), s.Tenant(shared), other, zone)
	ours, theirs := s.VPC("prod", "a", "b"), s.VPC("prod", "a")
	theirs.Namespace = other.Name
	s.Create(ours)
	s.AwaitReady(ours)
	assert.Equal(s.T, []string{"100", "101", "102"}, s.vlansOf(s.Name))

	s.Create(theirs)
	s.Shows(theirs, "Exhausted", "subnet a", "no free VLAN")
	s.Shows(zone, "Exhausted", other.Name+"/prod.a")

	s.T.Log("While the right cannot be revoked, the VLAN goes to nobody else.")
	freed := ours.Status.Subnets[1].VLAN
	lift := s.Sim.Inject(sim.Fault{Method: "PUT", Path: "/access/acl", Status: 500, Message: "cfs is read-only"})
	s.Edit(ours, func() { ours.Spec.Subnets = ours.Spec.Subnets[:1] })
	s.Shows(ours, "ProxmoxError", "cfs is read-only")
	s.Shows(theirs, "Exhausted")
	lift()
	s.AwaitReady(ours, theirs, zone)
	assert.Equal(s.T, []string{fmt.Sprint(freed)}, s.vlansOf(other.Name))
	assert.Equal(s.T, []string{"100", fmt.Sprint(ours.Status.Subnets[0].VLAN)}, s.vlansOf(s.Name))
	assert.Equal(s.T, ours.Status.Subnets[0].VMRange, theirs.Status.Subnets[0].VMRange)
	assert.Equal(s.T, [3]int32{2, 2, 0}, [3]int32{zone.Status.TotalVLANs, zone.Status.AllocatedVLANs, zone.Status.FreeVLANs})

	s.T.Log("A grant cannot take a VLAN that the zone has given out.")
	grant := s.Tenant()
	s.Edit(grant, func() { grant.Spec.Networks[0].VLAN = freed })
	s.Shows(grant, "VLANTaken", "subnet a of VPC prod", other.Name)
	assert.NotContains(s.T, s.vlansOf(s.Name), fmt.Sprint(freed))
}

func subnetInUse(s *scene) {
	zone, vpc := s.Zone("200-209"), s.VPC("prod", "a", "b")
	zone.Spec.MTU, zone.Spec.StaticAssignments = 1400, []v1alpha1.StaticAssignment{{Namespace: s.Name, VPC: "prod", Subnet: "b", VLAN: 300}}
	s.upWith(s.Site(), s.Tenant(shared), s.Image(shared), zone, vpc)
	worker := s.onNetworks("worker", "prod.a", "prod.b")
	s.runs(worker)
	assert.True(s.T, lab.HasAll(s.vm(worker).Config["net0"], []string{"bridge=vmbr1", "tag=200", "mtu=1400"}), s.vm(worker).Config["net0"])
	assert.Contains(s.T, s.vm(worker).Config["net1"], "tag=300")
	assert.Equal(s.T, "10.0.0.64", worker.Status.Addresses[1].Address)

	require.NoError(s.T, s.Read(vpc))
	overlay := vpc.DeepCopy()
	overlay.Spec.Subnets[1].Proxmox = nil
	assert.ErrorContains(s.T, s.Env.Client.Patch(s.T.Context(), overlay, client.MergeFrom(vpc)), "cannot be dropped")

	s.Edit(vpc, func() { vpc.Spec.Subnets = vpc.Spec.Subnets[:1] })
	s.Shows(vpc, "InUse", "subnet b of VPC prod", "worker")
	s.Edit(vpc, func() { vpc.Spec.Subnets = s.VPC("prod", "a", "b").Spec.Subnets })
	s.AwaitReady(vpc)

	s.Delete(vpc)
	s.Shows(vpc, "InUse", "worker")
	assert.Equal(s.T, []string{"100", "200", "300"}, s.vlansOf(s.Name))
	s.Delete(worker)
	s.AwaitGone(vpc)
	assert.Equal(s.T, []string{"100"}, s.vlansOf(s.Name))
}

func subnetRefusals(s *scene) {
	grant, vpc, zone := s.Tenant(shared), s.VPC("prod", "a", "b"), s.Zone("200-209")
	grant.Spec.Quota.Subnets, vpc.Annotations = new(int32(1)), map[string]string{"moorage.dev/vlans": `{"a": 205, "b": 206}`}
	zone.Spec.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"private": "yes"}}
	s.upWith(s.Site(), grant, zone)
	s.Create(vpc)
	s.Shows(vpc, "ZoneNotFound", "no zone has VLANs for this namespace")
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Name}}
	s.Edit(namespace, func() { namespace.Labels["private"] = "yes" })
	s.Shows(vpc, "QuotaExceeded", "quota.subnets")
	beyond := s.Network("prod", "b")
	require.NoError(s.T, s.Read(beyond))
	assert.Zero(s.T, beyond.Spec.VLAN, "a note must keep no VLAN from other tenants beyond the quota")
	s.Edit(grant, func() { grant.Spec.Quota.Subnets = nil })
	s.AwaitReady(vpc)

	s.Edit(vpc, func() { vpc.Spec.Egress.Enabled = true })
	s.Shows(vpc, "EgressUnavailable", "spec.egress")
	s.Edit(vpc, func() {
		vpc.Spec.Egress.Enabled = false
		vpc.Spec.Subnets = append(vpc.Spec.Subnets, appsv1.Subnet{Name: "wide", CIDR: "10.0.0.0/16", Proxmox: &appsv1.SubnetProxmox{}})
	})
	s.Shows(vpc, "Overlap", "subnet wide", "10.0.0.0/24 of subnet a")

	plain, twin, second := s.Zone("300"), s.Zone("400"), s.VPC("second", "a")
	plain.Name, plain.Spec.Bridge, twin.Name = s.Name+"-plain", "vmbr0", s.Name+"-twin"
	s.Create(plain, twin)
	s.Shows(plain, "BridgeUnusable", "VLAN-aware bridge vmbr0")
	s.Shows(twin, "BridgeTaken", "older zone "+zone.Name)
	s.Create(second)
	s.Shows(second, "ZoneAmbiguous", plain.Name)

	s.Edit(grant, func() { grant.Spec.Networks[0].LoadBalancerAddresses = []string{"198.51.100.50-198.51.100.60"} })
	s.Shows(grant, "InvalidAddresses", "loadBalancerAddresses", "overlap")
}

func namedNetworks(s *scene) {
	grant, zone := s.Tenant(shared), s.Zone()
	settings := v1alpha1.NetworkSettings{Addressing: grant.Spec.Networks[0].Addressing, LoadBalancerAddresses: []string{"198.51.100.200"}}
	grant.Spec.Networks, zone.Spec.Networks = nil, []v1alpha1.NamedNetwork{{Namespace: s.Name, Name: "office", VLAN: 42, NetworkSettings: settings}}
	s.upWith(s.Site(), grant, s.Image(shared), zone)
	worker := s.onNetworks("worker", "office")
	s.runs(worker)
	assert.Contains(s.T, s.vm(worker).Config["net0"], "tag=42")
	s.AwaitReady(&v1alpha1.AddressPool{ObjectMeta: s.Named("office-lb")})
	s.Shows(s.ask("nowhere"), "NotGranted", "no default network", "office")

	s.Edit(zone, func() { zone.Spec.Networks = nil })
	s.Shows(zone, "InUse", "network office", "worker")
	assert.Equal(s.T, []string{"42"}, s.vlansOf(s.Name))
	s.Delete(worker)
	s.AwaitGone(&v1alpha1.ProxmoxNetwork{ObjectMeta: s.Named("office")})
	assert.Empty(s.T, s.vlansOf(s.Name))
}

// A backup may hold the VPC alone. Its subnets must not get the lowest VLANs, but those that they had.
func restoredVPC(s *scene) {
	first, vpc := s.VPC("first", "a"), s.VPC("prod", "a", "b")
	s.upWith(s.Site(), s.Tenant(shared), s.Zone("200-209"), first)
	s.onNetworks("early", "wrong.a")
	s.Create(vpc)
	s.AwaitReady(vpc)
	backup := s.VPC("prod", "a", "b")
	backup.Annotations = vpc.Annotations
	had := slices.Clone(vpc.Status.Subnets)
	for _, gone := range []*appsv1.VirtualPrivateCloud{first, vpc.DeepCopy()} {
		s.Delete(gone)
		s.AwaitGone(gone)
	}
	s.Create(backup)
	s.AwaitReady(backup)
	assert.Equal(s.T, had, backup.Status.Subnets)

	s.T.Log("A copy asks for the same VLANs, and gets others.")
	twin := s.VPC("twin", "a", "b")
	twin.Annotations = backup.Annotations
	s.Create(twin)
	s.AwaitReady(twin)
	assert.Equal(s.T, []string{"100", "200", "201", "202", "203"}, s.vlansOf(s.Name))
	require.NoError(s.T, s.Read(backup))
	assert.Equal(s.T, had, backup.Status.Subnets)

	s.T.Log("So does one that asks for what the zone does not offer, though a machine waits for it.")
	wrong := s.VPC("wrong", "a")
	wrong.Annotations = map[string]string{"moorage.dev/vlans": `{"a": 999}`}
	s.Create(wrong)
	s.AwaitReady(wrong)
	assert.EqualValues(s.T, 204, wrong.Status.Subnets[0].VLAN)
}

func manySubnets(s *scene) {
	const vpcs, each = 10, 20
	zone := s.Zone("200-399")
	s.upWith(s.Site(), s.Tenant(shared), zone)
	s.Sim.ResetCalls()
	names := make([]string, each)
	for i := range names {
		names[i] = fmt.Sprint("s", i)
	}
	var all []*appsv1.VirtualPrivateCloud
	for i := range vpcs {
		all = append(all, s.VPC(fmt.Sprint("v", i), names...))
		s.Create(all[i])
	}
	var vlans []string
	for _, vpc := range all {
		s.AwaitReady(vpc)
		for _, subnet := range vpc.Status.Subnets {
			vlans = append(vlans, fmt.Sprint(subnet.VLAN))
		}
	}
	assert.ElementsMatch(s.T, append(vlans, "100"), s.vlansOf(s.Name))
	assert.Len(s.T, vlans, vpcs*each)
	assert.Len(s.T, s.Writes(), vpcs*each, "one write for each VLAN")
	assert.Less(s.T, len(s.Calls("GET /access/")), vpcs*each, "the reads are shared")
	s.T.Logf("%d subnets cost %d reads of /access", len(vlans), len(s.Calls("GET /access/")))
	testkit.Eventually(s.T, func() error {
		if err := s.Read(zone); err != nil || zone.Status.AllocatedVLANs != vpcs*each {
			return errors.Join(err, fmt.Errorf("the zone says %+v", zone.Status))
		}
		return nil
	})
}
