package provider

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

// The cloud controller deletes a Node only for the reason GuestGone, which none of these may bring about.
var outages = []scenario{
	{name: "no token can see a running VM", run: func(s *scene) {
		s.up(shared)
		machine := s.running("worker")
		mend := s.withholdPool()
		blind := []string{"path", "/vms/1000", "roles", "NoAccess", "tokens", lab.InventoryToken}
		s.Admin("PUT", "/access/acl", blind...)
		s.Shows(machine, "MissingPrivilege", "VM.Audit")
		mend()
		s.Admin("PUT", "/access/acl", append(blind, "delete", "1")...)
		s.runs(machine)
	}},
	{name: "the API fails", run: func(s *scene) {
		s.up(shared)
		machine := s.running("worker")
		mend := s.Sim.Inject(sim.Fault{Status: http.StatusInternalServerError})
		s.Shows(s.Site(), "ProxmoxError", "500")
		s.nudge(machine)
		s.Shows(machine, "ProxmoxError", "500")
		mend()
		s.runs(machine)
	}},
	{name: "the API does not answer", run: func(s *scene) {
		s.up(shared)
		machine := s.running("worker")
		ready := machine.Status
		mend := s.Sim.Inject(sim.Fault{Drop: sim.DropBefore})
		s.Shows(s.Site(), "Unreachable")
		s.nudge(machine)
		s.Shows(s.ask("later"), "Unreachable")
		s.runs(machine)
		assert.Equal(s.T, ready, machine.Status)
		mend()
		s.runs(s.Machine("later"))
	}},
	{name: "the host with the only template is off", run: func(s *scene) {
		s.up(local)
		stranded := s.running("stranded")
		doomed := s.askFor("doomed", func(m *v1alpha1.ProxmoxMachineSpec) { m.Hosts = []string{"pve1"} })
		s.runs(doomed)
		assert.Equal(s.T, "pve1", stranded.Status.Zone)
		s.Sim.SetHostOnline("pve1", false)
		s.Shows(stranded, "HostUnreachable", "host pve1", "bring it back")
		s.Sim.ResetCalls()
		assert.ElementsMatch(s.T, []string{"pve2", "pve3"}, s.runs(s.ask("a"), s.ask("b")))
		assert.Empty(s.T, s.Calls("/nodes/pve1/"))
		s.Delete(doomed)
		s.Shows(doomed, "HostUnreachable", "595")
		assert.Len(s.T, s.Calls("/clone"), 2, "nothing on the dead host is made again")
		assert.Equal(s.T, []string{"pve1", "pve1"}, []string{s.vm(stranded).Host, s.vm(doomed).Host})
		s.Sim.SetHostOnline("pve1", true)
		s.runs(stranded)
		s.AwaitGone(doomed)
	}},
	{name: "the first host is listed as online and does not answer", sim: servedByLastHost(), run: func(s *scene) {
		s.Sim.Inject(sim.Fault{Path: "^/nodes/pve1/", Status: 595, Message: "No route to host"})
		s.up(shared)
		assert.ElementsMatch(s.T, []string{"pve2", "pve3"}, s.runs(s.ask("a"), s.ask("b")))
	}},
	{name: "one host fails its survey", run: func(s *scene) {
		s.Sim.Inject(sim.Fault{Path: "^/nodes/pve2/network", Status: http.StatusInternalServerError})
		s.up(shared)
		assert.ElementsMatch(s.T, []string{"pve1", "pve3"}, s.runs(s.ask("a"), s.ask("b")))
	}},
	{name: "a host without quorum proves no VM gone", run: func(s *scene) {
		s.Sim.SetHostOnline("pve3", false)
		s.up(shared)
		machine := s.running("worker")
		// The VM is unknown here, as one would be that was made after the host was cut off.
		s.Sim.SetQuorate(false)
		s.Sim.RemoveGuestConfig(lab.FirstVMID)
		s.Delete(machine)
		s.Shows(machine, "NoQuorum", "pvecm status")
		s.Sim.SetQuorate(true)
		s.AwaitGone(machine)
		for _, volume := range s.Sim.Snapshot().Volumes {
			if strings.Contains(volume.ID, "vm-1000-") {
				s.Admin("DELETE", "/nodes/pve1/storage/"+shared+"/content/"+volume.ID)
			}
		}
		s.Sim.SetHostOnline("pve3", true)
	}},
	{name: "a host goes off between a machine's placement and its clone", run: func(s *scene) {
		s.up(shared)
		mend := s.Sim.Inject(sim.Fault{Path: "/clone$", Status: 595, Message: "No route to host"})
		machine := s.askFor("worker", func(m *v1alpha1.ProxmoxMachineSpec) { m.Hosts = []string{"pve2", "pve3"} })
		s.Shows(machine, "HostUnreachable", "595")
		require.Equal(s.T, "pve2", machine.Spec.Placement.Host)
		s.Sim.PowerOffHost("pve2")
		testkit.Eventually(s.T, func() error {
			if err := s.Read(machine); err != nil || machine.Spec.Placement.Host != "pve2" {
				return err
			}
			return errors.New("the machine is still placed on pve2")
		})
		mend()
		assert.Equal(s.T, []string{"pve3"}, s.runs(machine))
		assert.Len(s.T, s.Sim.Snapshot().Guests, 2, "the template and one VM")
		assert.EqualValues(s.T, lab.FirstVMID, machine.Spec.Placement.VMID, "a late clone must collide")
	}},
	{name: "a VM is stopped, migrated and started by hand", run: func(s *scene) {
		s.up(shared)
		machine := s.running("worker")
		s.Admin("POST", vmPath(machine)+"/status/stop")
		s.Shows(machine, "Stopped", "qm start 1000")
		s.Admin("POST", vmPath(machine)+"/migrate", "target", "pve3")
		s.Admin("POST", lab.VMPath("pve3", lab.FirstVMID)+"/status/start")
		s.runs(machine)
		assert.Equal(s.T, "pve3", machine.Status.Zone)
	}},
}

// servedByLastHost is a site whose endpoint is pve3.
func servedByLastHost() sim.Options {
	topology := sim.DefaultTopology()
	slices.Reverse(topology.Hosts)
	return sim.Options{Topology: topology}
}

// nudge has a machine reconciled.
func (s *scene) nudge(machine *v1alpha1.ProxmoxMachine) {
	s.Edit(machine, func() { machine.Annotations = map[string]string{"nudged": machine.ResourceVersion} })
}
