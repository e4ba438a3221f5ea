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
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/instance"
	"moorage.dev/moorage/internal/machine"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

const asVM, asContainer = v1alpha1.RuntimeVM, v1alpha1.RuntimeLXC

func TestInstances(t *testing.T) {
	planetest.Shared(t).Manager(t, func(mgr ctrl.Manager) error {
		return errors.Join(
			networkControllers(t, mgr),
			(&instance.Reconciler{Client: mgr.GetClient(), APIReader: mgr.GetAPIReader()}).SetupWithManager(mgr),
		)
	})
	subtests := lab.SideBySide(t)
	for name, run := range map[string]func(*scene){
		"life as a VM":                    func(s *scene) { instanceLife(s, asVM) },
		"life as a container":             func(s *scene) { instanceLife(s, asContainer) },
		"replicas":                        instanceReplicas,
		"a container's source is missing": containerSources,
		"the grant":                       instanceGrant,
		"quotas":                          instanceQuotas,
		"networks":                        instanceNetworks,
		"an operator's acts":              instanceAndOperator,
	} {
		subtests.Run(name, func(t *testing.T) {
			s := &scene{lab.New(t, sim.Options{})}
			s.AddArchive("pve1", "pve2", "pve3")
			run(s)
			s.tearDownInstances()
			s.tearDown()
		})
	}
	subtests.Wait()
}

func instanceLife(s *scene, runtime v1alpha1.Runtime) {
	s.upForInstances()
	db := s.Instance("db", runtime)
	guest := s.start(db)
	assert.Equal(s.T, runtime == asContainer, guest.Container)
	assert.Equal(s.T, s.Pool(), guest.Pool)
	assert.Subset(s.T, guest.Config, map[string]string{"cores": "2", "memory": "512", "onboot": "1"})
	s.contains(guest.Config["net0"], "bridge=vmbr1", "tag=100")
	s.contains(guest.Config["description"], "kind=ProxmoxMachine namespace="+s.Name+" name=db-0 ")
	if guest.Container {
		assert.Subset(s.T, guest.Config, map[string]string{"unprivileged": "1", "hostname": "db-0", "swap": "0", "nameserver": "198.51.100.2 198.51.100.3"})
		s.contains(guest.Config["net0"], "ip=198.51.100.10/24", "gw=198.51.100.1")
		assert.Equal(s.T, lab.SSHKey, s.Calls("POST /nodes/" + guest.Host + "/lxc")[0].Params.Get("ssh-public-keys"))
	} else {
		seed, err := s.Sim.ReadVolume(guest.Host, proxmox.DiskOf(guest.Config["scsi30"]), 0, 256<<10)
		require.NoError(s.T, err)
		s.contains(string(seed), lab.SSHKey, "198.51.100.10/24", "attach /dev/disk/by-id/virtio-data /srv/Data\n")
	}
	service := &corev1.Service{ObjectMeta: s.Named(db.Status.Service)}
	require.NoError(s.T, s.Read(service))
	assert.Equal(s.T, corev1.ClusterIPNone, service.Spec.ClusterIP)
	assert.EqualValues(s.T, 5432, service.Spec.Ports[0].Port)
	assert.Equal(s.T, map[string]string{"db-0": "198.51.100.10"}, s.published())
	assert.Equal(s.T, machine.Usage{Guests: 1, Cores: 2, MemoryBytes: 512 << 20, DiskBytes: 6 << 30}, s.usage())
	s.WriteData(guest, "rows")

	s.Edit(db, func() {
		db.Spec.Cores, db.Spec.MemoryMiB, db.Spec.RootDiskGiB = 1, 2048, 4
		slices.Reverse(db.Spec.Disks)
		db.Spec.Disks[0].SizeGiB = 5
	})
	resized := s.replicas(db)[0]
	assert.Equal(s.T, guest.VMID, resized.VMID)
	assert.Subset(s.T, resized.Config, map[string]string{"cores": "1", "memory": "2048"})
	assert.Equal(s.T, "5G", lab.DataDisk(resized)["size"])
	assert.Equal(s.T, machine.Usage{Guests: 1, Cores: 1, MemoryBytes: 2 << 30, DiskBytes: 10 << 30}, s.usage())
	assert.Len(s.T, s.Calls("/status/shutdown"), map[bool]int{false: 1, true: 0}[guest.Container], "only a VM restarts")

	s.end(db)
	holder := s.Sim.Snapshot().Guests[guest.VMID]
	assert.False(s.T, holder.Running)
	assert.Equal(s.T, "0", holder.Config["onboot"])
	assert.Empty(s.T, holder.Config["net0"])
	kept := map[bool][]int64{false: {5 << 10}, true: {5 << 10, 8}}[guest.Container]
	assert.ElementsMatch(s.T, kept, s.tenantDisks())
	assert.Equal(s.T, machine.Usage{DiskBytes: 5 << 30}, s.usage())
	s.awaitNone(&ipamv1.IPAddressClaimList{}, client.InNamespace(s.Name))
	assert.True(s.T, apierrors.IsNotFound(s.Read(service)))

	other := s.Instance("db", map[bool]v1alpha1.Runtime{false: asContainer, true: asVM}[guest.Container])
	other.Spec.Disks[1].Keep = false // It has no say about a disk that it cannot take.
	s.Create(other)
	s.Shows(other, "WrongRuntime", "data", "runtime "+string(runtime))
	s.end(other)

	// It asks for less than the disk has and for another storage, and lists first a disk that belongs inside it.
	later := s.Instance("db", runtime)
	later.Spec.Disks[0].MountPath, later.Spec.Disks[1].Storage = "/srv/Data/tmp", shared
	heir := s.start(later)
	if heir.Container {
		s.contains(heir.Config["mp1"], "mp=/srv/Data/tmp")
	}
	s.HasData(heir, "rows")
	assert.NotContains(s.T, s.Sim.Snapshot().Guests, guest.VMID, "the holder has nothing left to hold")
	assert.Equal(s.T, machine.Usage{Guests: 1, Cores: 2, MemoryBytes: 512 << 20, DiskBytes: 8 << 30}, s.usage())

	s.Edit(later, func() { later.Spec.Disks[1].Keep = false })
	s.end(later)
	assert.Empty(s.T, s.tenantDisks())
	assert.Zero(s.T, s.usage())
	assert.NoError(s.T, s.NoIncident())
}

func instanceReplicas(s *scene) {
	packing := s.Site()
	packing.Spec.Scheduling.Scores = []string{"Pack"}
	s.upWithoutCluster(packing, s.Tenant(shared), s.Image(shared))
	db := s.Instance("db", asVM)
	db.Spec.Replicas = 3
	s.Create(db)
	guests := s.replicas(db)
	assert.ElementsMatch(s.T, []string{"pve1", "pve2", "pve3"}, []string{guests[0].Host, guests[1].Host, guests[2].Host})
	assert.Len(s.T, s.published(), 3)
	s.WriteData(guests[2], "third")

	s.Sim.ResetCalls()
	s.Edit(db, func() { db.Spec.MemoryMiB = 1024 })
	s.replicas(db)
	var power []string
	for _, call := range s.Calls("POST") {
		power = append(power, fmt.Sprint(lab.Target(call), " ", call.Path[strings.LastIndex(call.Path, "/")+1:]))
	}
	var oneByOne []string
	for _, guest := range guests {
		oneByOne = append(oneByOne, fmt.Sprint(guest.VMID, " shutdown"), fmt.Sprint(guest.VMID, " start"))
	}
	assert.Equal(s.T, oneByOne, power)

	s.Edit(db, func() { db.Spec.Replicas = 4 })
	s.Shows(db, "Unschedulable", "db-3", "has replica 0", "has replica 2")
	s.Edit(db, func() { db.Spec.Replicas = 2 })
	s.replicas(db)
	assert.Len(s.T, s.published(), 2)
	s.Edit(db, func() { db.Spec.Replicas = 3 })
	s.HasData(s.replicas(db)[2], "third")
}

func instanceNetworks(s *scene) {
	s.Foreign(func() { s.Admin("PUT", "/cluster/firewall/options", "enable", "1") })
	s.upForInstances(func(t *v1alpha1.ProxmoxTenantSpec) { t.Networks[0].AddressFilter = true })
	zone, vpc, db := s.Zone("300-301"), s.VPC("private", "a"), s.Instance("db", asContainer)
	db.Spec.Networks = []v1alpha1.InstanceNetwork{{Name: "default"}, {VPC: "private", Subnet: "a"}}
	s.Create(zone, vpc)
	guest := s.start(db)
	s.contains(guest.Config["net0"], "firewall=1", "gw=198.51.100.1")
	s.contains(guest.Config["net1"], "name=eth1", "tag=300", "ip=10.0.0.")
	assert.NotContains(s.T, guest.Config["net1"], "gw=")
	assert.NoError(s.T, s.Filtered(fmt.Sprintf("/nodes/%s/lxc/%d", guest.Host, guest.VMID), "198.51.100.10"))

	s.Delete(vpc)
	s.Shows(vpc, "InUse", "db-0")
	s.end(db)
	s.AwaitGone(vpc)
	s.Delete(zone)
	s.AwaitGone(zone)
}

func instanceAndOperator(s *scene) {
	s.upForInstances()
	db := s.Instance("db", asContainer)
	guest := s.start(db)
	s.WriteData(guest, "rows")
	byHand := func(method, more string, params ...string) {
		s.Admin(method, fmt.Sprintf("/nodes/%s/lxc/%d%s", guest.Host, guest.VMID, more), params...)
	}

	// Deleting the machine makes the replica anew, with its kept disk.
	s.Delete(s.machineNamed("db-0"))
	s.AwaitGone(&v1alpha1.ProxmoxMachine{ObjectMeta: s.Named("db-0")})
	testkit.Eventually(s.T, func() error {
		if err := s.Runs(db); err != nil || int(db.Status.Guests[0].VMID) == guest.VMID {
			return errors.Join(err, errors.New("the replica is not made again yet"))
		}
		return nil
	})
	guest = s.replicas(db)[0]
	s.HasData(guest, "rows")

	// Neither a protected guest nor a disk of the operator's is stripped.
	byHand("PUT", "/config", "mp7", local+":1,mp=/theirs")
	byHand("PUT", "/config", "protection", "1")
	s.Delete(db)
	s.Shows(db, "Protected")
	byHand("PUT", "/config", "protection", "0")
	s.Shows(db, "UnknownDisk", "mp7")
	require.True(s.T, s.Sim.Snapshot().Guests[guest.VMID].Running)
	byHand("POST", "/status/stop")
	byHand("PUT", "/config", "delete", "mp7")
	byHand("PUT", "/config", "delete", "unused0")
	testkit.Eventually(s.T, func() error { return s.Ended(db) })

	// A holder that is gone gives no empty disk in silence.
	byHand("DELETE", "")
	db = s.Instance("db", asContainer)
	s.Create(db)
	s.Shows(db, v1alpha1.GuestGoneReason, "kept disks data")
	s.Edit(db, func() { db.Spec.Disks[1].Keep = false })
	s.end(db)
	assert.Empty(s.T, s.tenantDisks())
}
