package soak

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/volume"
)

const (
	// floodSize is more than any controller has workers, or the test would pass without lanes.
	floodSize = 520
	// queued is how many of a flood wait for the site's limits before the others ask for anything.
	queued = 60
	// fewTurns is how many of a flood's tasks may end before a fair request's turn. Without fairness it takes all those
	// queued. The request's arrival at the limits cannot be seen, or this would be 1.
	fewTurns = 20
)

var floodLabel = client.MatchingLabels{"flood": "true"}

func TestFairness(t *testing.T) {
	m := startMoorage(t)
	t.Run("machines", func(t *testing.T) { t.Parallel(); testMachineFlood(newFlood(t, m)) })
	t.Run("volumes", func(t *testing.T) { t.Parallel(); testVolumeFlood(newFlood(t, m)) })
}

func testMachineFlood(f *flood) {
	old := f.big.addWorker(ceph)
	f.converge()
	f.begin(func(name string) client.Object {
		machine := f.big.Machine(name)
		machine.Spec.Standalone = &v1alpha1.Standalone{UserDataSecret: f.big.cluster.Name}
		machine.Spec.Storage, machine.Spec.MemoryMiB, machine.Spec.NICs = ceph, 512, []v1alpha1.NIC{{IPv4: "None"}}
		return machine
	})
	f.await(func() error {
		return atLeast(queued, condition.Requests(f.T.Context(), f.cache, &v1alpha1.ProxmoxMachineList{}, isCreating, client.InNamespace(f.big.Name)))
	})
	f.requireRunning(4, "tasksPerStorage")

	f.T.Log("On another storage, a machine is made while the flood stands still.")
	f.AwaitReady(f.small.Machine(f.small.addWorker(files).name))
	f.requireRunning(4, "tasksPerStorage")

	f.T.Log("On the same storage, it goes before the flood's queue.")
	second := f.small.addWorker(ceph)
	f.await(func() error {
		machine := f.small.Machine(second.name)
		if err := f.Read(machine); err != nil || isCreating(machine) {
			return err
		}
		return fmt.Errorf("not at its clone: %s", fmt.Sprint(condition.Of(machine)))
	})
	f.requireSoon("the other tenant's clone", func() bool { return f.vmOf(f.small, second).VMID != 0 })

	f.T.Log("So does the flooding tenant's own deletion.")
	f.big.removeWorker(old)
	f.await(func() error {
		if f.vmOf(f.big, old).Running {
			return fmt.Errorf("%v still runs", old)
		}
		return nil
	})
	f.requireSoon("the deletion", func() bool { return f.vmOf(f.big, old).VMID == 0 })
	f.end(&v1alpha1.ProxmoxMachine{})
}

func isCreating(machine *v1alpha1.ProxmoxMachine) bool {
	problem := condition.Of(machine)
	return problem != nil && problem.Reason == "Creating"
}

func testVolumeFlood(f *flood) {
	crowded, other := hosts[1], hosts[2]
	attached := f.big.addVolume(ceph, f.big.addWorker(ceph, crowded))
	f.converge()
	f.limit(`{"tasksPerSite":2,"tasksPerHost":3}`)
	f.begin(func(name string) client.Object {
		e := f.big.entry(&disk{kind: volume.Kind, name: name})
		*e.Ledger() = v1alpha1.LedgerSpec{Cluster: f.big.cluster.Name, Storage: local, SizeBytes: sizeStep, Hosts: []string{crowded}}
		return e
	})
	f.await(func() error {
		placed := func(v *v1alpha1.ProxmoxVolume) bool { return v.Spec.Holder != nil }
		return atLeast(queued, condition.Requests(f.T.Context(), f.cache, &v1alpha1.ProxmoxVolumeList{}, placed, client.InNamespace(f.big.Name)))
	})
	f.requireRunning(2, "tasksPerSite")
	f.limit(`{"tasksPerSite":32,"tasksPerHost":3}`)
	f.requireRunning(3, "tasksPerHost")

	f.T.Log("On another host, a machine and its volume are made while the flood stands still.")
	worker := f.small.addWorker(local, other)
	f.awaitVolume(f.small, f.small.addVolume(local, worker, other), volume.AttachedAsAsked)
	f.requireRunning(3, "tasksPerHost")

	f.T.Log("On the crowded host, the flooding tenant's own detach goes before its queue.")
	f.big.attach(attached, nil)
	f.awaitVolume(f.big, attached, func(v *v1alpha1.ProxmoxVolume) bool { return v.Spec.Attachment.State == v1alpha1.Detaching })
	f.requireSoon("the detach", func() bool { return f.vmOf(f.big, f.big.workers[0]).Config["scsi1"] == "" })
	f.end(&v1alpha1.ProxmoxVolume{})
}

func atLeast[T any](want int, got []T) error {
	if len(got) < want {
		return fmt.Errorf("%d of %d", len(got), want)
	}
	return nil
}

// flood is a site on which each task that makes one of the big tenant's guests runs until the test ends it.
type flood struct {
	*world
	big, small *tenancy

	mu sync.Mutex
	// held has the running tasks, and most how many those have ever been.
	held []chan struct{}
	most int
	over bool
}

func newFlood(t *testing.T, m moorage) *flood {
	w := newWorld(t, m, layout{tenants: 2, imageStorage: ceph})
	return &flood{world: w, big: w.tenants[0], small: w.tenants[1]}
}

func (f *flood) limit(limits string) {
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"limits":`+limits+`}}`))
	require.NoError(f.T, f.Env.Client.Patch(f.T.Context(), f.Site(), patch))
	f.await(func() error {
		live, cached := f.Site(), f.Site()
		require.NoError(f.T, f.Read(live))
		if err := f.cache.Get(f.T.Context(), client.ObjectKeyFromObject(live), cached); err != nil || cached.Generation == live.Generation {
			return err
		}
		return fmt.Errorf("the cache still has %+v", cached.Spec.Limits)
	})
}

func (f *flood) begin(object func(name string) client.Object) {
	f.front.set(&trap{percent: 100, ways: []way{{"is held", f.hold}}, suits: func(c call) bool {
		vmid, _ := c.makesGuest()
		return vmid != 0 && strings.HasPrefix(c.TokenID, f.big.TenantUser())
	}})
	for i := range floodSize {
		next := object(fmt.Sprint("flood-", i))
		next.SetLabels(floodLabel)
		f.Create(next)
	}
}

// hold lets a task run until endOne, and then fail, so that the flood gets no shorter.
func (f *flood) hold(w http.ResponseWriter, c call) {
	f.mu.Lock()
	defer f.mu.Unlock() // Or a call with the same path could take this one's fault.
	fault := sim.Fault{TaskError: "interrupted by signal"}
	if !f.over {
		running := make(chan struct{})
		fault.HoldTask, f.held = running, append(f.held, running)
		f.most = max(f.most, len(f.held))
	}
	c.suffer(w, fault)
}

func (f *flood) running() (now []chan struct{}, most int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.held), f.most
}

// requireRunning requires that the flood has as many tasks as a limit allows, and has never had more.
func (f *flood) requireRunning(want int, limit string) {
	f.T.Helper()
	f.await(func() error {
		now, _ := f.running()
		return atLeast(want, now)
	})
	_, most := f.running()
	require.Equal(f.T, want, most, limit)
}

// requireSoon ends the flood's tasks one by one until something has happened, which must take few.
func (f *flood) requireSoon(what string, happened func() bool) {
	f.T.Helper()
	_, full := f.running()
	for turn := 0; !happened(); turn++ {
		require.Less(f.T, turn, fewTurns, "%s waits behind the flood", what)
		f.mu.Lock()
		close(f.held[0])
		f.held = f.held[1:]
		f.mu.Unlock()
		f.requireRunning(full, "the limit")
	}
}

func (f *flood) awaitVolume(t *tenancy, d *disk, is func(*v1alpha1.ProxmoxVolume) bool) {
	f.T.Helper()
	f.await(func() error {
		v := &v1alpha1.ProxmoxVolume{}
		if err := f.Env.Client.Get(f.T.Context(), t.key(d.name), v); err != nil || is(v) {
			return err
		}
		return fmt.Errorf("%s has %+v and %+v", d.name, v.Spec, v.Status.Conditions)
	})
}

func (f *flood) end(kind client.Object) {
	assert.NoError(f.T, f.Env.Client.DeleteAllOf(f.T.Context(), kind, client.InNamespace(f.big.Name), floodLabel))
	f.mu.Lock()
	for _, running := range f.held {
		close(running)
	}
	f.over = true
	f.mu.Unlock()
	f.tearDown()
}
