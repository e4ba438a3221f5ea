package provider

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/test/lab"
)

func (s *scene) containerTemplate(vmid int, pool string, params ...string) {
	s.Foreign(func() {
		s.Admin("POST", "/nodes/pve2/lxc", append([]string{"vmid", strconv.Itoa(vmid), "pool", pool, "ostemplate", lab.Archive, "rootfs", local + ":1"}, params...)...)
		s.Admin("POST", fmt.Sprintf("/nodes/pve2/lxc/%d/template", vmid))
		s.Sim.WaitIdle()
	})
}

func containerSources(s *scene) {
	s.Foreign(func() { s.Admin("POST", "/pools", "poolid", "production") })
	s.containerTemplate(500, lab.TemplatePool, "protection", "1")
	s.containerTemplate(501, lab.TemplatePool, "unprivileged", "0")
	s.containerTemplate(502, "production")
	s.upForInstances()
	cloneOf := func(vmid int32) *v1alpha1.ProxmoxInstance {
		i := s.Instance(fmt.Sprint("of-", vmid), asContainer)
		i.Spec.Image, i.Spec.SSHKeys = v1alpha1.InstanceImage{VMID: vmid}, nil
		s.Create(i)
		return i
	}
	missing, cloned, privileged, foreign := cloneOf(777), cloneOf(500), cloneOf(501), cloneOf(502)
	misspelt := s.Instance("misspelt", asContainer)
	misspelt.Spec.Image.Archive = "local:vztmpl/debain-13.tar.zst"
	s.Create(misspelt)
	s.Shows(missing, "ImageNotFound", "no container template 777")
	s.Shows(foreign, "ImageNotFound", "no container template 502")
	s.Shows(privileged, "TemplateUnusable", "501 is privileged")
	s.Shows(misspelt, "ImageNotFound", misspelt.Spec.Image.Archive)

	unpacked := s.start(s.Instance("db", asContainer))
	assert.True(s.T, unpacked.VMID >= lab.FirstVMID && unpacked.VMID <= lab.LastVMID)
	clone := s.replicas(cloned)[0]
	assert.Equal(s.T, "pve2", clone.Host)
	s.contains(clone.Config["rootfs"], "size=2G")
	assert.Equal(s.T, "3G", lab.DataDisk(clone)["size"])
}

func instanceGrant(s *scene) {
	s.Foreign(func() {
		s.Admin("POST", "/storage", "storage", "thick", "type", "lvm", "vgname", "thick", "content", "images,rootdir")
	})
	s.upForInstances(func(t *v1alpha1.ProxmoxTenantSpec) {
		t.ArchiveStorages, t.Images, t.Storages = nil, []string{"another"}, []string{local}
	})
	s.Sim.ResetCalls()
	refuse := func(name string, runtime v1alpha1.Runtime, words string, change func(*v1alpha1.ProxmoxInstanceSpec)) *v1alpha1.ProxmoxInstance {
		i := s.Instance(name, runtime)
		change(&i.Spec)
		s.Create(i)
		s.Shows(i, "NotGranted", words)
		return i
	}
	asIs := func(*v1alpha1.ProxmoxInstanceSpec) {}
	db := refuse("db", asContainer, "archive storage local", asIs)
	refuse("image", asVM, "image "+s.Name, asIs)
	refuse("template", asContainer, "no container", func(i *v1alpha1.ProxmoxInstanceSpec) { i.Image, i.SSHKeys = v1alpha1.InstanceImage{VMID: 500}, nil })
	refuse("root", asVM, "storage shared", func(i *v1alpha1.ProxmoxInstanceSpec) { i.Storage = shared })
	refuse("disk", asVM, "storage shared", func(i *v1alpha1.ProxmoxInstanceSpec) { i.Disks[1].Storage = shared })
	refuse("network", asVM, "network other.a", func(i *v1alpha1.ProxmoxInstanceSpec) {
		i.Networks = []v1alpha1.InstanceNetwork{{VPC: "other", Subnet: "a"}}
	})
	assert.Empty(s.T, slices.DeleteFunc(s.Writes(), func(write string) bool { return !strings.Contains(write, "/nodes/") }))

	for message, change := range map[string]func(*v1alpha1.ProxmoxInstanceSpec){
		"runtime cannot change":            func(i *v1alpha1.ProxmoxInstanceSpec) { i.Runtime, i.Image = asVM, v1alpha1.InstanceImage{Name: "a"} },
		"image cannot change":              func(i *v1alpha1.ProxmoxInstanceSpec) { i.Image.Archive = "local:vztmpl/b.tar" },
		"networks cannot change":           func(i *v1alpha1.ProxmoxInstanceSpec) { i.Networks = []v1alpha1.InstanceNetwork{{Name: "b"}} },
		"sshKeys cannot change":            func(i *v1alpha1.ProxmoxInstanceSpec) { i.SSHKeys = nil },
		"storage cannot change":            func(i *v1alpha1.ProxmoxInstanceSpec) { i.Storage = local },
		"disks cannot be added or removed": func(i *v1alpha1.ProxmoxInstanceSpec) { i.Disks[1].Name = "renamed" },
		"a disk stays at its mountPath":    func(i *v1alpha1.ProxmoxInstanceSpec) { i.Disks[1].MountPath = "/b" },
		"a disk stays on its storage":      func(i *v1alpha1.ProxmoxInstanceSpec) { i.Disks[1].Storage = local },
	} {
		changed := db.DeepCopy()
		change(&changed.Spec)
		assert.ErrorContains(s.T, s.Env.Client.Patch(s.T.Context(), changed, client.MergeFrom(db)), message)
	}

	theirs := &corev1.Service{ObjectMeta: s.Named("instance-taken"), Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "example.com"}}
	taken := s.Instance("taken", asVM)
	s.Create(theirs, taken)
	s.Shows(taken, "NameTaken", theirs.Name)
	s.end(taken)
	was := theirs.ResourceVersion
	require.NoError(s.T, s.Read(theirs))
	assert.Equal(s.T, was, theirs.ResourceVersion)

	t := s.Tenant()
	s.Edit(t, func() { t.Spec.ArchiveStorages, t.Spec.Storages = []string{"local"}, []string{local, "thick"} })
	s.replicas(db)
	unwiped := s.Instance("unwiped", asContainer)
	unwiped.Spec.Disks[1].Storage = "thick"
	s.Create(unwiped)
	s.Shows(unwiped, "NotWiped", "thick")
}

func instanceQuotas(s *scene) {
	for i, host := range []string{"pve1", "pve2", "pve3"} {
		s.Foreign(func() { s.RunVM(host, 600+i, "memory", "65536") })
	}
	t := s.upForInstances(func(t *v1alpha1.ProxmoxTenantSpec) {
		t.Quota = v1alpha1.TenantQuota{Guests: new(int32(1)), Disk: new(resource.MustParse("6Gi"))}
	})
	// Before the first start too, a disk that is made already does not pay for another's growth.
	db := s.Instance("db", asContainer)
	mend := s.Sim.Inject(sim.Fault{Path: "/lxc/.*/status/start$", TaskError: "startup for container failed"})
	s.Sim.ResetCalls()
	s.Create(db)
	s.AwaitCalls("/status/start", 1)
	s.Edit(db, func() { db.Spec.Disks[1].SizeGiB, db.Spec.RootDiskGiB = 1, 4 })
	s.Shows(db, "QuotaExceeded", "8Gi asked for")
	mend()
	s.Edit(db, func() { db.Spec.Disks[1].SizeGiB, db.Spec.RootDiskGiB = 3, 2 })
	guest := s.replicas(db)[0]
	s.WriteData(guest, "rows")
	s.Edit(db, func() { db.Spec.Disks[1].SizeGiB = 4 })
	s.Shows(db, "QuotaExceeded", "db-0: it runs, but was not resized", "disk")
	s.Edit(db, func() { db.Spec.Disks[1].SizeGiB, db.Spec.Cores = 3, 33 })
	s.Shows(db, "NoRoom", "32 CPUs")
	s.Edit(db, func() { db.Spec.Cores, db.Spec.MemoryMiB = 2, 100<<10 })
	s.Shows(db, "NoRoom", "cannot grow", "memory")
	assert.Equal(s.T, guest.Config, s.Sim.Snapshot().Guests[guest.VMID].Config)
	assert.Len(s.T, s.published(), 1)

	// The kept disk does not count twice while it changes hands, nor its holder as a guest.
	s.end(db)
	db = s.Instance("db", asContainer)
	s.HasData(s.start(db), "rows")

	s.Edit(db, func() { db.Spec.Disks[1].SizeGiB = 4 })
	s.Shows(db, "QuotaExceeded")
	s.Edit(t, func() { t.Spec.Quota.Disk = nil })
	assert.Equal(s.T, "4G", lab.DataDisk(s.replicas(db)[0])["size"])

	// At another path, it still counts with its own size.
	s.end(db)
	db = s.Instance("db", asContainer)
	db.Spec.Disks[1].MountPath = "/moved"
	s.contains(s.start(db).Config["mp0"], "mp=/moved", "size=4G")
}
