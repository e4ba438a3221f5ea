package soak

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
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
	{name: "a backup's lock", begin: backupLock, fromRest: true},
	{name: "rotated tokens", begin: rotatedTokens},
	{name: "a revoked token", begin: revokedToken},
	{name: "migrations", begin: migrations},
	{name: "hand-made clones", begin: handMadeClones},
	{name: "foreign VMs taking VMIDs", begin: takenVMIDs},
}

func (r *run) lay(t *trap) effect {
	return effect{ask: r.askForMore, felt: t.felt, end: r.front.set(t)}
}

// layForAll takes a share of the writes and of the other calls. It is felt once it has taken a write, since the first
// read may be the site's poll.
func (r *run) layForAll(ways []way, writePercent, otherPercent int) effect {
	writes := r.lay(&trap{suits: call.writes, percent: writePercent, ways: ways})
	others := r.lay(&trap{suits: func(call) bool { return true }, percent: otherPercent, ways: ways})
	return effect{ask: r.askForMore, felt: writes.felt, end: func() { writes.end(); others.end() }}
}

// failTasks ends a share of the tasks with an error, and all that make a guest until Moorage has been told of one.
// The other trap is for what goes wrong in the same way without a task.
func (r *run) failTasks(name, exit string, other *trap) effect {
	felt, ways := r.front.listen(regexp.QuoteMeta(exit)), []way{faulty(name, sim.Fault{TaskError: exit})}
	first := r.lay(&trap{percent: 100, ways: ways, suits: func(c call) bool {
		vmid, _ := c.makesGuest()
		return vmid != 0 && !felt.heard.Load()
	}})
	tasks, others := r.lay(&trap{suits: call.beginsTask, percent: 25, ways: ways}), r.lay(other)
	return effect{ask: r.askForMore, felt: felt.felt, end: func() { first.end(); tasks.end(); others.end() }}
}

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
	return r.layForAll(ways, 40, 5)
}

func serverErrors(r *run) effect {
	return r.layForAll([]way{
		faulty("gets 500", sim.Fault{Status: http.StatusInternalServerError}),
		faulty("gets 502", sim.Fault{Status: http.StatusBadGateway}),
		faulty("gets 503", sim.Fault{Status: http.StatusServiceUnavailable}),
		faulty("gets 595", sim.Fault{Status: 595, Message: "No route to host"}),
	}, 12, 12)
}

func failedTasks(r *run) effect {
	configures := func(c call) bool { return strings.HasSuffix(c.Path, "/config") && c.writes() }
	return r.failTasks("fails", "command failed: exit code 1", &trap{suits: configures, percent: 35, ways: []way{
		faulty("fails to hot-plug", sim.Fault{HotplugError: "error on hot-unplugging device - still busy in guest?"}),
	}})
}

func lockTimeouts(r *run) effect {
	return r.failTasks("waits for the storage's lock", "cfs-lock 'storage-"+ceph+"' error: got lock request timeout", &trap{suits: call.writes, percent: 20, ways: []way{
		faulty("waits for the VM's lock", sim.Fault{Status: http.StatusInternalServerError, Message: "can't lock file '/var/lock/qemu-server/lock.conf' - got timeout"}),
	}})
}

var listedGuest = regexp.MustCompile(`"qemu/\d+"`)

// staleInventory repeats each listing a few times, which is worse than Proxmox's lag: it also misses guests that came, went or moved.
// It is felt once Moorage has been given a listing with the wrong guests.
func staleInventory(r *run) effect {
	var mu sync.Mutex
	var listing []byte
	var repeats int
	var taken, misled atomic.Bool
	end := r.front.set(&trap{suits: func(c call) bool { return c.Path == "/cluster/resources" }, percent: 100, ways: []way{
		{"is stale", func(w http.ResponseWriter, c call) {
			mu.Lock()
			defer mu.Unlock()
			truth := httptest.NewRecorder()
			if c.forward(truth); truth.Code != http.StatusOK {
				w.WriteHeader(truth.Code)
				return
			}
			wrong := !slices.EqualFunc(listedGuest.FindAll(listing, -1), listedGuest.FindAll(truth.Body.Bytes(), -1), bytes.Equal)
			if repeats--; taken.Swap(true) && wrong && !misled.Swap(true) {
				repeats = 3
			} else if repeats < 0 {
				listing, repeats = truth.Body.Bytes(), 3
			}
			_, _ = w.Write(listing)
		}},
	}})
	pollUntil := func(happened *atomic.Bool, otherwise string) func() error {
		return func() error {
			if r.poll(); !happened.Load() {
				return errors.New(otherwise)
			}
			return nil
		}
	}
	r.await(pollUntil(&taken, "no listing has been taken"))
	return effect{ask: r.askForMore, felt: pollUntil(&misled, "no listing has had the wrong guests"), end: func() {
		r.poll() // Moorage goes on with it until its own next poll.
		end()
	}}
}
