package soak

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"moorage.dev/moorage/internal/sim"
)

// A fault is something that goes wrong on a site.
type fault struct {
	name  string
	begin func(*run) effect
	// onTop says that it may come on top of any other, and fromRest that all must have converged before it.
	onTop, fromRest bool
}

func (f fault) String() string { return f.name + ";" }

type effect struct {
	// ask, if set, has a tenant ask for something that is sure to meet the fault.
	ask func()
	// felt, if set, returns nil once Moorage has met the fault.
	felt func() error
	// end is nil for what cannot be undone.
	end func()
}

var faults = []fault{
	{name: "timeouts", begin: timeouts, onTop: true},
	{name: "5xx replies", begin: serverErrors, onTop: true},
	{name: "failed tasks", begin: failedTasks, onTop: true},
	{name: "lock timeouts", begin: lockTimeouts, onTop: true},
	{name: "a stale inventory", begin: staleInventory, onTop: true},
	{name: "a host cut off", begin: func(r *run) effect { return lostHost(r, false) }, fromRest: true},
	{name: "a host powered off", begin: func(r *run) effect { return lostHost(r, true) }, fromRest: true},
	{name: "lost quorum", begin: lostQuorum},
	{name: "a full storage", begin: fullStorage},
	{name: "a backup's lock", begin: backupLock},
	{name: "rotated tokens", begin: rotatedTokens},
	{name: "a revoked token", begin: revokedToken},
	{name: "migrations", begin: migrations},
	{name: "hand-made clones", begin: handMadeClones},
	{name: "foreign VMs taking VMIDs", begin: takenVMIDs},
}

func (r *run) lay(t *trap) effect {
	return effect{ask: r.askForMore, felt: t.felt, end: r.front.set(t)}
}

func anyCall(call) bool { return true }

// taskOutlastsAnswer is long enough for Moorage's first retry to find the task running.
const taskOutlastsAnswer = 300 * time.Millisecond

// A timeout is not waited out: what matters is that no answer comes, whether or not the work is done.
func timeouts(r *run) effect {
	ways := []way{
		faulty("is lost", sim.Fault{Drop: sim.DropBefore}),
		faulty("loses its answer", sim.Fault{Drop: sim.DropAfter}),
		{"loses its answer, and its task runs on", func(w http.ResponseWriter, c call) {
			hold := make(chan struct{})
			time.AfterFunc(taskOutlastsAnswer, func() { close(hold) })
			c.suffer(w, sim.Fault{Drop: sim.DropAfter, HoldTask: hold})
		}},
		{"is done, and times out between hosts", func(w http.ResponseWriter, c call) {
			c.forward(httptest.NewRecorder())
			w.WriteHeader(596)
		}},
	}
	writes, reads := r.lay(&trap{suits: call.writes, percent: 40, ways: ways}), r.lay(&trap{suits: anyCall, percent: 5, ways: ways})
	return effect{ask: r.askForMore, felt: writes.felt, end: func() { writes.end(); reads.end() }}
}

func serverErrors(r *run) effect {
	return r.lay(&trap{suits: anyCall, percent: 12, ways: []way{
		faulty("gets 500", sim.Fault{Status: http.StatusInternalServerError}),
		faulty("gets 502", sim.Fault{Status: http.StatusBadGateway}),
		faulty("gets 503", sim.Fault{Status: http.StatusServiceUnavailable}),
		faulty("gets 595", sim.Fault{Status: 595, Message: "No route to host"}),
	}})
}

func failedTasks(r *run) effect {
	suits := func(c call) bool { return c.beginsTask() || strings.HasSuffix(c.Path, "/config") && c.writes() }
	return r.lay(&trap{suits: suits, percent: 35, ways: []way{
		faulty("fails", sim.Fault{TaskError: "command failed: exit code 1", HotplugError: "error on hot-unplugging device - still busy in guest?"}),
	}})
}

func lockTimeouts(r *run) effect {
	return r.lay(&trap{suits: call.writes, percent: 35, ways: []way{
		faulty("waits for the VM's lock", sim.Fault{Status: http.StatusInternalServerError, Message: "can't lock file '/var/lock/qemu-server/lock.conf' - got timeout"}),
		faulty("waits for the storage's lock", sim.Fault{TaskError: "cfs-lock 'storage-" + ceph + "' error: got lock request timeout"}),
	}})
}

// staleInventory repeats each listing a few times, which is worse than Proxmox's lag: it also misses guests that came, went or moved.
func staleInventory(r *run) effect {
	var mu sync.Mutex
	var listing []byte
	var repeats int
	stale := r.lay(&trap{suits: func(c call) bool { return c.Path == "/cluster/resources" }, percent: 100, ways: []way{
		{"is stale", func(w http.ResponseWriter, c call) {
			mu.Lock()
			defer mu.Unlock()
			if repeats--; repeats < 0 {
				answer := httptest.NewRecorder()
				if c.forward(answer); answer.Code != http.StatusOK {
					w.WriteHeader(answer.Code)
					return
				}
				listing, repeats = answer.Body.Bytes(), 3
			}
			_, _ = w.Write(listing)
		}},
	}})
	r.poll()
	return effect{ask: r.askForMore, felt: stale.felt, end: func() {
		r.poll() // Moorage goes on with it until its own next poll.
		stale.end()
	}}
}
