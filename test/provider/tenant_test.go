package provider

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

var tenants = []scenario{
	{name: "Proxmox confines the tenant's token", run: confineToken},
	{name: "an existing pool, template and token", run: func(s *scene) { providerOnly(&scene{lab.Bare(s.T)}) }},
	{name: "machines outside the grant", run: func(s *scene) {
		tenant := s.Tenant(shared)
		tenant.Spec.Hosts = []string{"pve1"}
		s.upWith(s.Site(), tenant, s.Image(shared))
		s.Sim.ResetCalls()
		storage, host, network := s.Machine("storage"), s.Machine("host"), s.Machine("network")
		storage.Spec.Storage, host.Spec.Hosts, network.Spec.NICs = local, []string{"pve2"}, []v1alpha1.NIC{{Network: "backup"}}
		s.Shows(s.CreateMachine(storage), "NotGranted", "storage local-lvm", "which has: shared")
		s.Shows(s.CreateMachine(host), "NotGranted", "host pve2", "which has: pve1")
		s.Shows(s.CreateMachine(network), "NotGranted", "network backup", "which has: default")
		assert.Empty(s.T, s.Writes())
		s.Edit(tenant, func() { tenant.Spec.Hosts, tenant.Spec.Storages = nil, []string{shared, local} })
		s.runs(storage, host)
	}},
	{name: "more that lies outside the grant", run: outsideTheGrant},
	{name: "the tenant's token is revoked by hand", run: func(s *scene) {
		s.up(shared)
		s.running("first")
		revoked := s.Token(s.TenantToken())
		s.Admin("DELETE", "/access/users/"+s.TenantUser()+"/token/moorage")
		s.running("second")
		assert.NotEqual(s.T, revoked.Secret(), s.Token(s.TenantToken()).Secret())
	}},
	{name: "a tenant outlasts what is in it", run: func(s *scene) {
		s.up(shared)
		machine, tenant := s.running("worker"), s.Tenant()
		s.RunVM("pve1", 200, "pool", s.Pool())
		s.Delete(tenant)
		s.Shows(tenant, "InUse", "cluster main, machine worker")
		s.Delete(machine)
		s.Delete(&v1alpha1.ProxmoxCluster{ObjectMeta: s.Named("main")})
		s.Shows(tenant, "InUse", "cannot remove pool "+s.Pool(), "move what Moorage did not make")
		s.DestroyVM("pve1", 200)
		s.AwaitGone(tenant)
	}},
	{name: "a narrowed grant loses its rights while it is blocked", run: func(s *scene) {
		s.up(shared)
		tenant := s.Tenant()
		s.Edit(tenant, func() { tenant.Spec.Storages = []string{"misspelt"} })
		s.Shows(tenant, "StorageNotFound", "misspelt")
		for _, acl := range s.Sim.Snapshot().ACLs {
			assert.NotEqual(s.T, "/storage/"+shared, acl.Path, "%s keeps %s", acl.Principal, acl.Role)
		}
	}},
	{name: "a tenant with guests is not made afresh where it is unknown", run: func(s *scene) {
		s.up(shared)
		machine, tenant := s.running("worker"), s.Tenant()
		s.Admin("DELETE", "/access/users/"+s.TenantUser())
		s.DestroyVM(machine.Spec.Placement.Host, int(machine.Spec.Placement.VMID))
		s.Admin("DELETE", "/pools", "poolid", s.Pool())
		s.Shows(tenant, "AnotherCluster", "spec.endpoints", "pveum pool add "+s.Pool())
		s.Shows(machine, "TokenRefused")
		_, comment, _ := strings.Cut(condition.Of(tenant).Message, "--comment ")
		s.Admin("POST", "/pools", "poolid", s.Pool(), "comment", strings.Trim(comment, "'"))
		s.Shows(machine, v1alpha1.GuestGoneReason)
	}},
	{name: "a tenant takes over no pool", run: func(s *scene) {
		s.Foreign(func() { s.Admin("POST", "/pools", "poolid", "production") })
		tenant := s.Tenant(shared)
		tenant.Spec.Pool = "production"
		s.Create(s.Site(), tenant)
		s.Shows(tenant, "NameTaken", "pool production exists")
		s.Delete(tenant)
		s.AwaitGone(tenant)
		assert.Empty(s.T, s.Writes())
	}},
}

func confineToken(s *scene) {
	foreign := proxmox.VM{Host: "pve1", ID: 200}
	s.Foreign(func() {
		s.Admin("POST", "/pools", "poolid", "production")
		s.RunVM(foreign.Host, foreign.ID, "pool", "production", "scsi1", shared+":1")
		require.NoError(s.T, s.Sim.Upload("pve1", "moorage-import", "appliance.raw", strings.NewReader(strings.Repeat("x", 4096))))
	})
	foreignDisk := proxmox.ParseProperties(s.Sim.Snapshot().Guests[foreign.ID].Config["scsi1"])[""]
	tenant := s.Tenant(shared, local)
	s.upWith(s.Site(), tenant, s.Image(shared))
	own, template := proxmox.VM{Host: s.running("worker").Status.Zone, ID: lab.FirstVMID}, proxmox.VM{Host: "pve1", ID: 9900}

	connection, err := proxmox.Connect([]string{s.Endpoint}, proxmox.Trust{CA: string(s.Sim.CAPEM())})
	require.NoError(s.T, err)
	ctx, api := s.T.Context(), connection.As(s.Token(s.TenantToken()))
	set := func(key, value string) error { return api.Configure(ctx, own, proxmox.Config{key: value}) }
	require.NoError(s.T, set("net1", "virtio,bridge=vmbr1,tag=100"))
	require.NoError(s.T, set("scsi1", local+":1"))

	s.Edit(tenant, func() { tenant.Spec.Storages = []string{shared} })
	testkit.Eventually(s.T, func() error {
		if _, err := api.Volumes(ctx, own.Host, local); !proxmox.Is(err, proxmox.Forbidden) {
			return fmt.Errorf("the storage that left the grant is not refused: %w", err)
		}
		return nil
	})
	_, readErr := api.Config(ctx, foreign)
	newVM := proxmox.VM{Host: "pve1", ID: lab.LastVMID}
	for name, err := range map[string]error{
		"read another's VM":       readErr,
		"stop another's VM":       api.Stop(ctx, foreign),
		"destroy another's VM":    api.Destroy(ctx, foreign),
		"clone another's VM":      api.Clone(ctx, foreign, proxmox.Clone{Target: newVM, Pool: s.Pool(), Name: "copy", FullOn: shared}),
		"create in another pool":  api.Create(ctx, newVM, "production", nil),
		"change a template":       api.Configure(ctx, template, proxmox.Config{"name": "mine"}),
		"destroy a template":      api.Destroy(ctx, template),
		"attach another's disk":   set("scsi2", foreignDisk),
		"use another storage":     set("scsi2", local+":1"),
		"join another VLAN":       set("net2", "virtio,bridge=vmbr1,tag=101"),
		"join the trunk":          set("net2", "virtio,bridge=vmbr1"),
		"join another bridge":     set("net2", "virtio,bridge=vmbr0"),
		"delete another's upload": api.DeleteImportFile(ctx, proxmox.ImportFile{Host: "pve1", Storage: "moorage-import", Name: "appliance.raw"}),
		"grant itself a role":     api.Grant(ctx, s.TenantToken(), "MoorageGuests", "/pool/production", true),
	} {
		assert.True(s.T, proxmox.Is(err, proxmox.Forbidden), "%s: %v", name, err)
	}
	s.Admin("PUT", lab.VMPath(own.Host, own.ID)+"/config", "delete", "scsi1", "force", "1") // It would stop the VM's deletion.
	s.Sim.ResetCalls()                                                                      // These were not Moorage's.
}

func outsideTheGrant(s *scene) {
	s.up(shared)
	s.Sim.ResetCalls()
	for name, c := range map[string]struct {
		config        v1alpha1.MachineConfig
		reason, words string
	}{
		"device": {v1alpha1.MachineConfig{Devices: []v1alpha1.Device{{Mapping: "gpu"}}}, "NotGranted", "device gpu"},
		"disk":   {v1alpha1.MachineConfig{Disks: []v1alpha1.Disk{{Name: "a", Size: resource.MustParse("1Gi"), Storage: local}}}, "NotGranted", "storage local-lvm"},
		"vmids":  {v1alpha1.MachineConfig{VMIDs: &v1alpha1.VMIDRange{First: 1090, Last: 1100}}, "NotGranted", "VMIDs 1090-1100"},
		"ha":     {v1alpha1.MachineConfig{HighAvailability: true}, "NotGranted", "Proxmox HA"},
		"trunk":  {v1alpha1.MachineConfig{NICs: []v1alpha1.NIC{{Trunks: []string{"other"}}}}, "NotGranted", "network other"},
		"ipv6":   {v1alpha1.MachineConfig{NICs: []v1alpha1.NIC{{IPv6: v1alpha1.AddressFromPool}}}, "NotGranted", "no IPv6 addresses"},
		"size":   {v1alpha1.MachineConfig{Disks: []v1alpha1.Disk{{Name: "a", Size: resource.MustParse("-1Gi")}}}, "InvalidMachine", "disk a"},
		"vrf":    {v1alpha1.MachineConfig{VRFs: []v1alpha1.VRF{{Name: "blue", Table: 10, NICs: []int32{1}}}}, "InvalidMachine", "NIC 1 does not exist"},
	} {
		s.Shows(s.askFor(name, func(m *v1alpha1.ProxmoxMachineSpec) { m.MachineConfig = c.config }), c.reason, c.words)
	}
	assert.Empty(s.T, s.Writes())

	for words, config := range map[string]v1alpha1.MachineConfig{
		"sockets must divide": {Cores: 3, Sockets: 2},
		"balloonMiB":          {BalloonMiB: new(int32(8192))},
		"stamps":              {Description: "moorage/1 installation=x"},
		"at most one NIC":     {NICs: []v1alpha1.NIC{{NodeIP: true}, {NodeIP: true}}},
	} {
		m := s.Machine("malformed")
		m.Spec.MachineConfig = config
		assert.ErrorContains(s.T, s.Env.Client.Create(s.T.Context(), m), words)
	}
}
