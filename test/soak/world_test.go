package soak

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

// The storages: ceph and files are shared, ceph and local can copy a disk in use, and only thick can fill up.
const ceph, files, local, thick = "ceph", "shared", "local-lvm", "tank"

var (
	hosts    = []string{"pve1", "pve2", "pve3"}
	storages = []string{ceph, files, local, thick}
)

// orphanVMID is borne by a stranger's disk, and by no guest.
const orphanVMID = lab.FirstVMID + 1

// harmInterval only saves work: harm stays, and is looked for again after each fault.
const harmInterval = 2 * time.Second

type layout struct {
	seed             uint64
	tenants, version int
	imageStorage     string
	limits           v1alpha1.SiteLimits
	latency          sim.Latency
	// otherEndpoints come before the site's own.
	otherEndpoints func(*lab.Lab) []string
}

// world is a Ready site with its tenants.
type world struct {
	*lab.Lab
	moorage
	front   *front
	image   *v1alpha1.ProxmoxImage
	tenants []*tenancy

	// operator is held while people change the site, and while what is theirs is looked at.
	operator  sync.Mutex
	strangers map[int]bool
	// powerCut is set while a host is off, and their VMs with it.
	powerCut bool

	// writes counts the rounds of data, and spent holds by Secret the token that must have been replaced.
	writes int
	spent  map[string]string

	began     time.Time
	journalMu sync.Mutex
	journal   []string
}

func newWorld(t *testing.T, m moorage, l layout) *world {
	topology := sim.DefaultTopology()
	topology.Version = l.version
	topology.Storages = append(topology.Storages, sim.Storage{Name: ceph, Type: "rbd"}, sim.Storage{Name: thick, Type: "zfspool", CapacityGiB: 128})
	w := &world{Lab: lab.ForTenants(t, sim.Options{Topology: topology, Latency: l.latency}), moorage: m, strangers: map[int]bool{}, spent: map[string]string{}, began: time.Now()}
	w.front = &front{world: w, random: rand.New(rand.NewPCG(l.seed, 1))}
	w.Front(w.front)
	t.Cleanup(func() {
		if w.journalMu.Lock(); t.Failed() {
			t.Logf("what happened:\n%s", strings.Join(w.journal, "\n"))
		}
		w.journalMu.Unlock()
	})
	w.Foreign(func() {
		w.Admin("POST", "/pools", "poolid", "production")
		w.RunVM(hosts[0], lab.FirstVMID, "pool", "production", "onboot", "1")
		w.Admin("POST", "/nodes/"+hosts[1]+"/storage/"+local+"/content", "vmid", fmt.Sprint(orphanVMID), "filename", fmt.Sprintf("vm-%d-disk-0", orphanVMID), "size", "4M")
	})
	w.strangers[lab.FirstVMID], w.strangers[orphanVMID] = true, true

	site := w.Site()
	site.Spec.Limits = l.limits
	w.allowRotation(site)
	if l.otherEndpoints != nil {
		site.Spec.Endpoints = append(l.otherEndpoints(w.Lab), site.Spec.Endpoints...)
	}
	w.Create(site)
	w.AwaitReady(site)
	w.image = w.Image(l.imageStorage)
	w.Create(w.image)
	awaited := []condition.Object{w.image}
	for n := range l.tenants {
		own, grant := w.AddTenant(n, storages...)
		w.tenants = append(w.tenants, &tenancy{Lab: own, world: w, grant: grant, cluster: own.CreateCluster("main")})
		awaited = append(awaited, grant)
	}
	w.AwaitReady(awaited...)
	return w
}

// await waits for check, and fails early if harm is done meanwhile.
func (w *world) await(check func() error) {
	w.T.Helper()
	looked := time.Now()
	testkit.Eventually(w.T, func() error {
		if time.Since(looked) > harmInterval {
			w.requireNoHarm()
			looked = time.Now()
		}
		return check()
	})
}

// poll brings the site's next inventory forward. It may meet a fault like any other.
func (w *world) poll() {
	if s, err := w.sites.Open(w.T.Context(), w.Name); err == nil {
		_, _ = s.InventoryWithin(w.T.Context(), 0)
	}
}

// tearDown deletes everything, which must leave nothing of Moorage's.
func (w *world) tearDown() {
	w.note("everything is deleted")
	for _, t := range w.tenants {
		for len(t.disks) > 0 {
			t.removeDisk(t.disks[0])
		}
		for len(t.workers) > 0 {
			t.removeWorker(t.workers[0])
		}
	}
	w.converge()
	w.requireOwnTokens()
	gone := []condition.Object{w.image}
	w.Delete(w.image)
	for _, t := range w.tenants {
		w.Evict(t.Pool())
		w.Delete(t.cluster)
		w.Delete(t.grant)
		gone = append(gone, t.grant)
	}
	for _, object := range gone {
		w.AwaitGone(object)
	}
	w.Delete(w.Site())
	w.AwaitGone(w.Site())
	require.NoError(w.T, w.ForeignIntact())
	for key := range w.Own() {
		assert.NotRegexp(w.T, fmt.Sprintf("^guest |^volume |%s", w.Name), key, "leaked")
	}
}
