package provider

import (
	"fmt"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/machine"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

// The default topology's storages for disks.
const local, shared = "local-lvm", "shared"

// scene is a lab whose objects the manager keeps.
type scene struct{ *lab.Lab }

// up makes all that a machine needs.
func (s *scene) up(storage string) {
	s.T.Helper()
	s.upWith(s.Site(), s.Tenant(storage), s.Image(storage))
}

// upWith makes the objects and the cluster main, and waits until all are Ready.
func (s *scene) upWith(objects ...condition.Object) {
	s.T.Helper()
	s.upWithoutCluster(objects...)
	s.AwaitReady(s.CreateCluster("main"))
}

func (s *scene) upWithoutCluster(objects ...condition.Object) {
	s.T.Helper()
	for _, object := range objects {
		s.Create(object)
	}
	s.AwaitReady(objects...)
}

func (s *scene) ask(name string) *v1alpha1.ProxmoxMachine { return s.CreateMachine(s.Machine(name)) }

// askFor creates a machine with these changes to its description.
func (s *scene) askFor(name string, change func(*v1alpha1.ProxmoxMachineSpec)) *v1alpha1.ProxmoxMachine {
	machine := s.Machine(name)
	change(&machine.Spec)
	return s.CreateMachine(machine)
}

func (s *scene) running(name string) *v1alpha1.ProxmoxMachine {
	s.T.Helper()
	machine := s.ask(name)
	s.runs(machine)
	return machine
}

// runs waits for each machine to be Ready, with a running VM of its own. It returns their hosts.
func (s *scene) runs(machines ...*v1alpha1.ProxmoxMachine) (hosts []string) {
	s.T.Helper()
	for _, machine := range machines {
		s.AwaitReady(machine)
		vm := s.vm(machine)
		require.True(s.T, vm.Running)
		require.Contains(s.T, vm.Config["smbios1"], machine.Spec.ID)
		hosts = append(hosts, vm.Host)
	}
	return hosts
}

func (s *scene) vm(machine *v1alpha1.ProxmoxMachine) sim.Guest {
	return s.Sim.Snapshot().Guests[int(machine.Spec.Placement.VMID)]
}

func vmPath(machine *v1alpha1.ProxmoxMachine) string {
	return lab.VMPath(machine.Spec.Placement.Host, int(machine.Spec.Placement.VMID))
}

// template makes a template by hand, in the pool that tenants may clone from.
func (s *scene) template(host string, vmid int, tags string, params ...string) {
	s.Foreign(func() {
		s.MakeTemplate(host, vmid, local, append([]string{"tags", tags, "pool", lab.TemplatePool}, params...)...)
	})
}

func (s *scene) contains(text string, parts ...string) {
	s.T.Helper()
	for _, part := range parts {
		assert.Contains(s.T, text, part)
	}
}

// askWith asks for everything at once, as one manifest does.
func (s *scene) askWith(site *v1alpha1.ProxmoxSite, tenant *v1alpha1.ProxmoxTenant, image *v1alpha1.ProxmoxImage) *v1alpha1.ProxmoxMachine {
	s.Create(site, tenant, image)
	s.CreateCluster("main")
	return s.ask("worker")
}

func (s *scene) usage() machine.Usage {
	usage, err := machine.UsageOf(s.T.Context(), s.Env.Client, s.Name)
	require.NoError(s.T, err)
	return usage
}

func (s *scene) awaitZone(m *v1alpha1.ProxmoxMachine, zone string) {
	s.T.Helper()
	testkit.Eventually(s.T, func() error {
		if err := s.Ready(m); err != nil || m.Status.Zone == zone {
			return err
		}
		return fmt.Errorf("machine %s is in zone %s", m.Name, m.Status.Zone)
	})
}
