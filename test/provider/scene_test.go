package provider

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/site"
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

func (s *scene) upWith(objects ...condition.Object) {
	s.T.Helper()
	for _, object := range objects {
		s.Create(object)
	}
	s.AwaitReady(append(objects, s.CreateCluster("main"))...)
}

func (s *scene) ask(name string) *v1alpha1.ProxmoxMachine { return s.CreateMachine(s.Machine(name)) }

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

func (s *scene) token(id string) proxmox.Token {
	token, err := site.ReadToken(s.T.Context(), s.Env.Client, s.SecretOf(id))
	require.NoError(s.T, err)
	return token
}

// edit changes an object as its user would, whatever the controllers write meanwhile.
func (s *scene) edit(object client.Object, change func()) {
	s.T.Helper()
	require.NoError(s.T, s.Read(object))
	before := object.DeepCopyObject().(client.Object)
	change()
	require.NoError(s.T, s.Env.Client.Patch(s.T.Context(), object, client.MergeFrom(before)))
}

// calls lists the calls whose method and path hold text.
func (s *scene) calls(text string) []sim.Call {
	return slices.DeleteFunc(s.Sim.Calls(), func(c sim.Call) bool { return !strings.Contains(c.Method+" "+c.Path, text) })
}

func (s *scene) awaitCalls(text string, count int) {
	s.T.Helper()
	testkit.Eventually(s.T, func() error {
		if got := len(s.calls(text)); got < count {
			return fmt.Errorf("%d of %d calls with %q", got, count, text)
		}
		return nil
	})
}

// template makes a template by hand, in the pool that tenants may clone from.
func (s *scene) template(host string, vmid int, tags string, params ...string) {
	s.Foreign(func() {
		s.Admin("POST", "/nodes/"+host+"/qemu", append([]string{"vmid", strconv.Itoa(vmid), "scsi0", local + ":1", "tags", tags, "pool", lab.TemplatePool}, params...)...)
		s.Admin("POST", lab.VMPath(host, vmid)+"/template")
	})
}

// tearDown deletes whatever a scenario has made, which must leave nothing behind.
func (s *scene) tearDown() {
	inNamespace, labelled := client.InNamespace(s.Name), client.MatchingLabels{lab.Label: s.Name}
	s.deleteAll(&v1alpha1.ProxmoxMachineList{}, inNamespace)
	s.deleteAll(&v1alpha1.ProxmoxClusterList{}, inNamespace)
	s.deleteAll(&v1alpha1.ProxmoxImageList{}, labelled)
	s.Evict(s.Pool())
	s.deleteAll(&v1alpha1.ProxmoxTenantList{}, labelled)
	s.deleteAll(&v1alpha1.ProxmoxSiteList{}, labelled)
	for _, list := range []client.ObjectList{&ipamv1.IPAddressClaimList{}, &ipamv1.IPAddressList{}, &v1alpha1.AddressPoolList{}} {
		s.awaitNone(list, inNamespace)
	}
	for key := range s.Own() {
		assert.NotRegexp(s.T, "^guest |^volume |^ha |"+s.Name, key, "left behind")
	}
}

func (s *scene) deleteAll(list client.ObjectList, which client.ListOption) {
	require.NoError(s.T, s.Env.Client.List(s.T.Context(), list, which))
	require.NoError(s.T, meta.EachListItem(list, func(item runtime.Object) error {
		return client.IgnoreNotFound(s.Env.Client.Delete(s.T.Context(), item.(client.Object)))
	}))
	s.awaitNone(list, which)
}

func (s *scene) awaitNone(list client.ObjectList, which client.ListOption) {
	s.T.Helper()
	testkit.Eventually(s.T, func() error {
		if err := s.Env.Client.List(s.T.Context(), list, which); err != nil {
			return err
		}
		return meta.EachListItem(list, func(item runtime.Object) error { return fmt.Errorf("still there: %+v", item) })
	})
}
