package soak

import (
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/volume"
	"moorage.dev/moorage/test/lab"
)

const sizeStep = 4 << 20

// tenancy is a tenant, and all that it has asked for and written.
type tenancy struct {
	*lab.Lab
	world   *world
	grant   *v1alpha1.ProxmoxTenant
	cluster *v1alpha1.ProxmoxCluster
	workers []*worker
	disks   []*disk
	names   int
}

// worker is a machine, with what was last written to its boot disk.
type worker struct{ name, id, data string }

// disk is a volume or a snapshot.
type disk struct {
	kind, name, storage string
	size                int64
	// on is the worker that is to have it, or nil.
	on   *worker
	data string
	// copied is set until its copies are known to be made.
	copied bool
}

func (d *disk) node() string {
	if d.on == nil {
		return ""
	}
	return d.on.id
}

func (d *disk) copiesInUse() bool { return d.storage == ceph || d.storage == local }

func (t *tenancy) newName(prefix string) string {
	t.names++
	return fmt.Sprint(prefix, "-", t.names)
}

func (t *tenancy) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: t.Name, Name: name}
}

func (t *tenancy) note(format string, args ...any) { t.world.note(t.Name+": "+format, args...) }

func (t *tenancy) addWorker(storage string, hosts ...string) *worker {
	w := &worker{name: t.newName("worker"), id: uuid.NewString()}
	t.note("create %s on %s %v", w.name, storage, hosts)
	machine := t.Machine(w.name)
	machine.Spec.ID, machine.Spec.Storage, machine.Spec.Hosts, machine.Spec.AutoStart = w.id, storage, hosts, nil
	t.CreateMachine(machine)
	t.workers = append(t.workers, w)
	return w
}

// removeWorker does not wait for the worker's volumes to be detached.
func (t *tenancy) removeWorker(w *worker) {
	t.note("delete %s", w.name)
	t.Delete(t.Machine(w.name))
	t.Delete(&clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: t.Name, Name: w.name}})
	t.workers = slices.DeleteFunc(t.workers, func(other *worker) bool { return other == w })
	for _, d := range t.disks {
		if d.on == w {
			t.attach(d, nil)
		}
	}
}

func (t *tenancy) entry(d *disk) volume.Entry {
	e := volume.New(d.kind)
	e.SetNamespace(t.Name)
	e.SetName(d.name)
	return e
}

func (t *tenancy) addVolume(storage string, on *worker, hosts ...string) *disk {
	d := &disk{kind: volume.Kind, name: t.newName("volume"), storage: storage, size: sizeStep, on: on}
	t.note("create %s on %s, for %v", d.name, storage, on)
	return t.addDisk(d, v1alpha1.LedgerSpec{Hosts: hosts})
}

func (t *tenancy) addCopy(source *disk, kind string) {
	d := &disk{kind: kind, name: t.newName("copy"), storage: source.storage, size: source.size, data: source.data}
	t.note("copy %s to %s %s", source.name, kind, d.name)
	source.copied = true
	t.addDisk(d, v1alpha1.LedgerSpec{Source: &v1alpha1.LedgerSource{Kind: source.kind, Name: source.name}})
}

func (t *tenancy) addDisk(d *disk, spec v1alpha1.LedgerSpec) *disk {
	e := t.entry(d)
	spec.Cluster, spec.Storage, spec.SizeBytes = t.cluster.Name, d.storage, d.size
	*e.Ledger() = spec
	if v, ok := e.(*v1alpha1.ProxmoxVolume); ok {
		v.Spec.Node = d.node()
	}
	t.Create(e)
	t.disks = append(t.disks, d)
	return d
}

func (t *tenancy) patchSpec(d *disk, field string, value any) {
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{%q:%#v}}`, field, value))
	require.NoError(t.T, t.Env.Client.Patch(t.T.Context(), t.entry(d), patch))
}

// attach moves a volume to a worker, or to none.
func (t *tenancy) attach(d *disk, to *worker) {
	t.note("attach %s to %v", d.name, to)
	d.on = to
	t.patchSpec(d, "node", d.node())
}

func (t *tenancy) grow(d *disk) {
	t.note("grow %s", d.name)
	d.size += sizeStep
	t.patchSpec(d, "sizeBytes", d.size)
}

func (t *tenancy) removeDisk(d *disk) {
	if d.on != nil {
		t.attach(d, nil)
	}
	t.note("delete %s", d.name)
	t.Delete(t.entry(d))
	t.disks = slices.DeleteFunc(t.disks, func(other *disk) bool { return other == d })
}

func (w *worker) String() string {
	if w == nil {
		return "no worker"
	}
	return w.name
}
