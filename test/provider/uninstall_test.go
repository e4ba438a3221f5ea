package provider

import (
	"context"
	"net/http"
	"reflect"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/handover"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/uninstall"
	"moorage.dev/moorage/test/lab"
)

var uninstalls = []scenario{
	{name: "an uninstall that is cut short after every write", run: uninstallInPieces},
	{name: "an uninstall beside a second installation", run: uninstallBesideAnother},
	{name: "an uninstall that keeps the guests, on Proxmox VE 8", sim: version8, run: uninstallKeepingGuests},
	{name: "an uninstall leaves what others need", run: uninstallAmongStrangers},
	{name: "given tokens are replaced by hand, and outlast an uninstall", run: func(s *scene) { replaceGivenToken(&scene{lab.Bare(s.T)}) }},
}

// uninstaller reads the site afresh, as the command does.
func (s *scene) uninstaller(keepGuests bool) *uninstall.Uninstaller {
	object := s.Site()
	require.NoError(s.T, s.Read(object))
	administered, err := site.Administered(object, s.AdminToken())
	require.NoError(s.T, err)
	return &uninstall.Uninstaller{Client: s.Env.Client, Site: administered, KeepGuests: keepGuests}
}

func (s *scene) uninstall(keepGuests bool) (stays string) {
	s.T.Helper()
	plan, err := s.uninstaller(keepGuests).Run(s.T.Context(), func(string) {})
	require.NoError(s.T, err)
	if !keepGuests {
		s.forgotten()
	}
	s.Sim.ResetCalls() // The lab allows no administrator.
	return strings.Join(plan.Stays, "\n")
}

// forgotten requires the site to be gone from the management API, and stands in for its garbage collector.
func (s *scene) forgotten() {
	require.NoError(s.T, s.Gone(s.Site()))
	require.NoError(s.T, s.Gone(s.Tenant()))
	s.deleteAll(&ipamv1.IPAddressClaimList{}, client.InNamespace(s.Name))
}

// asSetupLeavesIt marks the lab's users as setup would.
func (s *scene) asSetupLeavesIt() {
	for _, user := range []string{site.OperatorUser, site.InventoryUser} {
		s.Admin("PUT", "/access/users/"+user, "comment", site.UserComment)
	}
}

// guarded runs a machine with all that Moorage adds beside a VM: HA entries and an address filter.
func (s *scene) guarded() *v1alpha1.ProxmoxMachine {
	s.asSetupLeavesIt()
	s.AllowHA()
	grant, machine := s.Tenant(shared), s.Machine("guarded")
	grant.Spec.HighAvailability, grant.Spec.Networks[0].AddressFilter = true, true
	machine.Spec.HighAvailability, machine.Spec.AutoStart = true, nil
	s.upWith(s.Site(), grant, s.Image(shared))
	s.runs(s.CreateMachine(machine))
	require.Len(s.T, s.Sim.Snapshot().HA, 2)
	return machine
}

func uninstallInPieces(s *scene) {
	s.Foreign(func() { s.RunVM("pve1", lab.FirstVMID) })
	s.guarded()
	// This one is left half made, with its seed uploaded.
	s.Sim.Inject(sim.Fault{Method: "POST", Path: "/config$", TokenID: s.TenantToken(), Status: http.StatusInternalServerError})
	s.Shows(s.ask("unfinished"), "ProxmoxError")
	require.NoError(s.T, s.Sim.Upload("pve2", "moorage-seed-"+s.Name, "moorage-"+strings.Repeat("0", 36)+"-1050.raw", strings.NewReader("seed")))

	runs := 0
	for skip := 0; ; runs++ {
		before := s.Sim.Snapshot()
		mend := s.Sim.Inject(sim.Fault{Method: "POST|PUT|DELETE", TokenID: s.AdminToken().ID(), Skip: skip, Count: 1, Drop: sim.DropAfter})
		_, err := s.uninstaller(false).Run(s.T.Context(), func(string) {})
		if mend(); err == nil {
			break
		}
		require.True(s.T, proxmox.Is(err, proxmox.Unreachable), "%v", err)
		// Stopping a stopped VM is a write that gets no further.
		if skip++; !reflect.DeepEqual(before, s.Sim.Snapshot()) {
			skip = 0
		}
	}
	assert.Greater(s.T, runs, 25)
	s.forgotten()
	assert.Equal(s.T, lab.Bare(s.T).Own(), s.Own())
	s.Sim.ResetCalls()
}

func uninstallBesideAnother(s *scene) {
	s.asSetupLeavesIt()
	s.up(shared)
	s.running("worker")
	other := &scene{lab.Bare(s.T)}
	pristine := other.Own()
	other.Sim, other.Endpoint, other.Fingerprint = s.Sim, s.Endpoint, s.Fingerprint
	admin, templates := s.uninstaller(false).Site.Operator, v1alpha1.SiteTemplates{Pool: lab.TemplatePool}
	for id, rights := range map[string][]site.Right{lab.OperatorToken: site.OperatorRights(templates), lab.InventoryToken: site.InventoryRights()} {
		user := proxmox.UserOf(id)
		steps := site.TokenSteps(admin, proxmox.User{ID: user}, "second", func(ctx context.Context, token proxmox.Token) error {
			return site.WriteToken(ctx, s.Env.Client, other.SecretOf(id), token)
		})
		require.NoError(s.T, site.Take(s.T.Context(), append(steps, site.GrantSteps(admin, nil, user+"!second", rights)...)))
	}
	grant := other.Tenant(shared)
	grant.Spec.DefaultImage = other.Name
	other.upWith(other.Site(), grant, other.Image(shared))
	theirs := other.vm(other.running("worker"))

	assert.Contains(s.T, s.uninstall(false), "another installation needs them")
	assert.Equal(s.T, theirs, s.Sim.Snapshot().Guests[theirs.VMID])
	assert.Len(s.T, s.Sim.Snapshot().Guests, 2, "their machine and their template")
	other.running("later")
	assert.Empty(s.T, other.uninstall(false))
	assert.Equal(s.T, pristine, s.Own())
}

func uninstallKeepingGuests(s *scene) {
	machine := s.guarded()
	vm := s.vm(machine)
	require.NoError(s.T, s.Filtered(vmPath(machine), "198.51.100.10"))
	assert.Contains(s.T, s.uninstall(true), "guest 9900 (ProxmoxImage "+s.Name+"): guest 1000 needs its disk")

	s.Shows(s.Site(), site.UninstallingReason)
	s.Shows(s.ask("another"), site.UninstallingReason)
	vm.Pool = ""
	assert.Equal(s.T, vm, s.vm(machine))
	assert.Error(s.T, s.Filtered(vmPath(machine), "198.51.100.10"))
	pristine := lab.Bare(s.T).Own()
	for key := range s.Own() {
		if pristine[key] == "" {
			assert.Regexp(s.T, "^guest (1000|9900)$|^volume shared:", key)
		}
	}
	assert.Empty(s.T, s.Writes())

	assert.Empty(s.T, s.uninstall(false))
	assert.Equal(s.T, pristine, s.Own())
}

func uninstallAmongStrangers(s *scene) {
	s.asSetupLeavesIt()
	s.up(shared)
	machine, taken := s.running("worker"), s.running("taken")
	s.Admin("POST", "/pools", "poolid", "mine")
	s.Admin("PUT", "/pools", "poolid", "mine", "vms", "1001", "allow-move", "1")
	s.Admin("POST", lab.VMPath("pve1", 9900)+"/clone", "newid", "201")
	s.Foreign(func() {
		s.Admin("POST", vmPath(machine)+"/clone", "newid", "200", "pool", s.Pool(), "full", "1")
		s.Admin("POST", "/access/users", "userid", "colleague@pve")
		s.Admin("PUT", "/access/acl", "path", "/vms/200", "roles", site.GuestsRole.Name, "users", "colleague@pve")
		require.NoError(s.T, s.Sim.Upload("pve3", "moorage-import", "appliance.raw", strings.NewReader("disk")))
	})
	refused := func(words string) {
		s.Sim.ResetCalls()
		_, err := s.uninstaller(false).Run(s.T.Context(), func(string) {})
		assert.ErrorContains(s.T, err, words)
		assert.Empty(s.T, s.Writes())
	}
	s.Admin("PUT", vmPath(machine)+"/config", "protection", "1")
	refused("guest 1000 (ProxmoxMachine " + s.Name + "/worker) is protected")
	s.Admin("PUT", vmPath(machine)+"/config", "protection", "0")
	s.Edit(machine, func() { machine.Labels[handover.ManagementLabel] = "hq" })
	refused("are a management cluster")
	s.Edit(machine, func() { delete(machine.Labels, handover.ManagementLabel) })
	s.Admin("PUT", vmPath(machine)+"/config", "scsi5", shared+":1")
	refused("VM 1000 has disks that Moorage did not add")
	s.Admin("PUT", vmPath(machine)+"/config", "delete", "scsi5")
	refused("unused0")
	s.Admin("PUT", vmPath(machine)+"/config", "delete", "unused0")
	place := s.Site()
	require.NoError(s.T, s.Read(place))
	takeover := site.TakeoverPool(place.Spec.InstallationID, 1)
	s.Admin("POST", "/pools", "poolid", takeover)
	refused("restored from a backup")
	s.Edit(place, func() { metav1.SetMetaDataAnnotation(&place.ObjectMeta, site.TakeoverAnnotation, "1") })
	s.Sim.SetHostOnline("pve3", false)
	refused("guests on pve3")
	s.Sim.SetHostOnline("pve3", true)

	stays := s.uninstall(false)
	for _, line := range []string{"/taken): it was moved to the pool mine", "guest 201 needs its disk", "pool " + s.Pool() + ": guest 200", "role MoorageGuests: colleague@pve", "import/appliance.raw"} {
		assert.Contains(s.T, stays, line)
	}
	after := s.Sim.Snapshot()
	assert.Len(s.T, after.Guests, 4)
	assert.True(s.T, s.vm(taken).Running)
	assert.NotContains(s.T, after.Pools, takeover)
	assert.Len(s.T, after.Roles, 1)

	// The rest is the operator's to remove.
	s.Evict(s.Pool())
	s.Admin("DELETE", "/pools", "poolid", s.Pool())
	s.DestroyVM("pve1", 201)
	s.DestroyVM(taken.Spec.Placement.Host, 1001)
	s.Admin("DELETE", lab.VMPath("pve1", 9900))
}
