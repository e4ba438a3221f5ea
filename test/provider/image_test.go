package provider

import (
	"fmt"

	"github.com/stretchr/testify/assert"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/test/lab"
)

var images = []scenario{
	{name: "templates are chosen by a subset of their tags", run: func(s *scene) {
		s.template("pve1", 9001, "talos;v1.11;prod", "agent", "1")
		s.template("pve1", 9002, "talos;v1.12;prod")
		s.upWith(s.Site(), s.Tenant(local))
		several, none := s.askByTags("several", "talos", "prod"), s.askByTags("none", "debian")
		candidates := "template 9001 [prod talos v1.11], template 9002 [prod talos v1.12]"
		s.Shows(several, "ImageAmbiguous", candidates, "add a tag")
		s.Shows(none, "ImageNotFound", "[debian]", candidates)

		s.template("pve2", 9003, "debian;v13")
		s.Edit(several, func() { several.Spec.Image.Tags = []string{"Talos", "v1.11"} })
		s.runs(several, none)
		assert.EqualValues(s.T, 9001, several.Spec.Placement.Template.VMID)
		assert.EqualValues(s.T, 9003, none.Spec.Placement.Template.VMID)
		// No guest agent is asked, even where the template expects one.
		assert.Empty(s.T, s.Calls("/agent"))
	}},
	{name: "copies of a template on different hosts", run: func(s *scene) {
		s.template("pve1", 9001, "talos")
		s.template("pve2", 9002, "talos")
		s.upWith(s.Site(), s.Tenant(local))
		var machines []*v1alpha1.ProxmoxMachine
		for i := range 4 {
			machines = append(machines, s.askByTags(fmt.Sprint("worker", i), "talos"))
		}
		assert.ElementsMatch(s.T, []string{"pve1", "pve1", "pve2", "pve2"}, s.runs(machines...))
		assert.Len(s.T, s.Calls(lab.VMPath("pve1", 9001)+"/clone"), 2)
		assert.Len(s.T, s.Calls(lab.VMPath("pve2", 9002)+"/clone"), 2)
	}},
	{name: "a source that does not exist, or is a container", run: func(s *scene) {
		s.template("pve1", 9001, "talos")
		s.Foreign(func() { s.Sim.AddContainer(sim.Container{VMID: 9002, Host: "pve1"}) })
		s.upWith(s.Site(), s.Tenant(local))
		from := func(vmid int32) *v1alpha1.ProxmoxMachine {
			return s.askFor(fmt.Sprint("from-", vmid), func(m *v1alpha1.ProxmoxMachineSpec) { m.Image.VMID = vmid })
		}
		s.Shows(from(9002), "ImageNotFound", "the VMID 9002", "template 9001")
		s.Shows(from(9003), "ImageNotFound", "the VMID 9003", "template 9001")
		s.runs(from(9001))
		assert.Len(s.T, s.Calls("/clone"), 1)
	}},
	{name: "an image that names a template outside the pool", run: func(s *scene) {
		s.MakeTemplate("pve1", 9001, local, "tags", "talos;v1.11")
		image := s.Image("")
		image.Spec.URL, image.Spec.TemplateTags = "", []string{"talos"}
		machine := s.askWith(s.Site(), s.Tenant(local), image)
		s.Shows(machine, "TemplateUnusable", "pveum pool modify moorage-templates --vms 9001")
		s.Admin("PUT", "/pools", "poolid", lab.TemplatePool, "vms", "9001")
		s.runs(machine)
		s.Delete(machine)
		s.AwaitGone(machine)
		s.Delete(image)
		s.AwaitGone(image)
		s.Admin("DELETE", lab.VMPath("pve1", 9001)) // It is still there.
	}},
	{name: "an image reaches each host, and outlasts its machines", run: func(s *scene) {
		s.up(local)
		machines := []*v1alpha1.ProxmoxMachine{s.ask("a"), s.ask("b"), s.ask("c")}
		s.runs(machines...)
		image := s.Image(local)
		s.Delete(image)
		s.Shows(image, "InUse", s.Name+"/a, "+s.Name+"/b, "+s.Name+"/c")
		assert.Len(s.T, image.Status.Templates, 3)
		assert.Equal(s.T, s.Publish("first"), image.Spec.Checksum, "pinned at the first fetch")
		assert.EqualValues(s.T, 1, s.Downloads.Load())
		assert.Len(s.T, s.Sim.Snapshot().Guests, 6)
		for _, machine := range machines {
			s.Delete(machine)
		}
		s.AwaitGone(image)
		assert.Empty(s.T, s.Sim.Snapshot().Volumes)
	}},
}

func (s *scene) askByTags(name string, tags ...string) *v1alpha1.ProxmoxMachine {
	return s.askFor(name, func(m *v1alpha1.ProxmoxMachineSpec) { m.Image.Tags = tags })
}
