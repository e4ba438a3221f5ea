package ledger

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/csi"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/internal/volume"
	"moorage.dev/moorage/test/lab"
)

const (
	// The storage fast is on pve1 alone.
	shared, local, fast = "shared", "local-lvm", "fast"
	mebibyte            = 1 << 20
	size                = 8 * mebibyte
	data                = "the tenant's data"
)

var storageTypes = []string{"lvmthin", "lvm", "zfspool", "dir", "nfs", "rbd", "drbd"}

func topology() sim.Topology {
	t := lab.WithStorages(sim.Storage{Name: fast, Type: "lvmthin", Hosts: []string{"pve1"}}, sim.Storage{Name: "unwiped", Type: "lvm"})
	for _, name := range storageTypes {
		t.Storages = append(t.Storages, sim.Storage{Name: name, Type: name, SafeRemove: name == "lvm"})
	}
	return t
}

// scene is a lab whose objects the manager keeps, as one of its clusters sees it.
type scene struct {
	*lab.Lab
	service *csi.Service
	cluster string
	csi     *csi.Controller
}

func newScene(l *lab.Lab, service *csi.Service) *scene {
	return (&scene{Lab: l, service: service}).in("main")
}

func (s *scene) in(cluster string) *scene {
	return &scene{Lab: s.Lab, service: s.service, cluster: cluster, csi: s.service.For(client.ObjectKey{Namespace: s.Name, Name: cluster})}
}

// up makes a tenant with these storages besides the shared one, and its cluster.
func (s *scene) up(storages ...string) { s.upWith(s.Tenant(append([]string{shared}, storages...)...)) }

func (s *scene) upWith(t *v1alpha1.ProxmoxTenant) {
	s.Create(s.Site(), t, s.Image(shared))
	s.CreateCluster(s.cluster)
	s.AwaitReady(t, s.Image(shared))
}

// until repeats a call, as the broker would, until it succeeds.
func (s *scene) until(call func() error) {
	s.T.Helper()
	testkit.Eventually(s.T, call)
}

func (s *scene) askWorker(name, host string) *v1alpha1.ProxmoxMachine {
	machine := s.Machine(name)
	machine.Labels[clusterv1.ClusterNameLabel] = s.cluster
	machine.Spec.Hosts = []string{host}
	return s.CreateMachine(machine)
}

// worker returns once the manager's cache knows that the machine runs.
func (s *scene) worker(name, host string) *v1alpha1.ProxmoxMachine {
	return s.awaitWorker(s.askWorker(name, host))
}

func (s *scene) awaitWorker(machine *v1alpha1.ProxmoxMachine) *v1alpha1.ProxmoxMachine {
	s.until(func() error {
		if err := s.service.Client.Get(s.T.Context(), client.ObjectKeyFromObject(machine), machine); err != nil {
			return err
		}
		return condition.Needs("machine", machine)
	})
	return machine
}

func vmid(machine *v1alpha1.ProxmoxMachine) int { return int(machine.Spec.Placement.VMID) }

func (s *scene) vm(vmid int) sim.Guest { return s.Sim.Snapshot().Guests[vmid] }

func (s *scene) path(vmid int) string { return lab.VMPath(s.vm(vmid).Host, vmid) }

func (s *scene) must(err error) {
	s.T.Helper()
	require.NoError(s.T, err)
}

// entry returns the ledger's entry for a handle, with only its name if there is none.
func (s *scene) entry(handle string) volume.Entry {
	meta := s.Named(handle)
	var e volume.Entry = &v1alpha1.ProxmoxVolume{ObjectMeta: meta}
	if strings.HasPrefix(handle, "snap-") {
		e = &v1alpha1.ProxmoxSnapshot{ObjectMeta: meta}
	}
	s.must(client.IgnoreNotFound(s.Read(e)))
	return e
}

func (s *scene) holder(handle string) *v1alpha1.Holder { return s.entry(handle).Ledger().Holder }

// slotOf returns the one slot in which a machine has a volume, or nothing. No change may be pending.
func (s *scene) slotOf(handle string, machine *v1alpha1.ProxmoxMachine) (slot string) {
	s.T.Helper()
	vm, e := s.vm(vmid(machine)), s.entry(handle)
	require.Empty(s.T, vm.Pending)
	for key, drive := range vm.Config {
		if strings.HasPrefix(drive, e.Ledger().Holder.Disk+",") {
			require.Empty(s.T, slot, "the volume has two slots")
			require.Contains(s.T, drive, "wwn="+volume.WWN(e))
			slot = key
		}
	}
	return slot
}

// holders counts the VMs, and the disks, of volumes and snapshots.
func (s *scene) holders() (vms, disks int) {
	snapshot := s.Sim.Snapshot()
	isHolder := func(g sim.Guest) bool { return strings.Contains(g.Config["description"], "moorage-ledger/1") }
	for _, g := range snapshot.Guests {
		if isHolder(g) {
			vms++
		}
	}
	for _, v := range snapshot.Volumes {
		if g, owned := snapshot.Guests[v.Owner]; v.Content == "images" && (!owned || isHolder(g)) {
			disks++
		}
	}
	return vms, disks
}

func (s *scene) hasHolders(want int) {
	s.T.Helper()
	vms, disks := s.holders()
	require.Equal(s.T, [2]int{want, want}, [2]int{vms, disks}, "holders and their disks")
}

// awaitInventory returns once the site has been listed anew.
func (s *scene) awaitInventory() {
	site, err := s.service.Sites.Open(s.T.Context(), s.Name)
	s.must(err)
	_, err = site.InventoryWithin(s.T.Context(), 0)
	s.must(err)
}

// roaming starts a worker on a host, and then lets it be on any.
func (s *scene) roaming(name, host string, edit func(*v1alpha1.ProxmoxMachine)) *v1alpha1.ProxmoxMachine {
	machine := s.Machine(name)
	machine.Spec.Hosts, machine.Spec.AutoStart = []string{host}, nil
	if edit != nil {
		edit(machine)
	}
	s.awaitWorker(s.CreateMachine(machine))
	s.Edit(machine, func() { machine.Spec.Hosts = nil })
	return machine
}

func (s *scene) awaitNoGuest(vmids ...int) {
	s.T.Helper()
	s.until(func() error {
		for _, vmid := range vmids {
			if vm, exists := s.Sim.Snapshot().Guests[vmid]; exists {
				return fmt.Errorf("VM %d is still there: %+v", vmid, vm)
			}
		}
		return nil
	})
}
