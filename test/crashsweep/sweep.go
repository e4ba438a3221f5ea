// Package crashsweep runs an operation once for each way of cutting it short, and requires the same end of every run,
// with nothing doubled, leaked or foreign touched. A new operation is one Operation and one call of Sweep. A new kind
// also needs a line in process.go.
package crashsweep

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/test/lab"
)

// parallelRuns is above the number of cores because a run spends much of its time waiting for tasks.
const parallelRuns = 8

// Operation is something that a user asks of Moorage.
type Operation struct {
	// Prepare, if set, makes what the operation starts from. It is not disturbed.
	Prepare func(*Run)
	// Begin makes the request, and Done returns nil once it is met.
	Begin func(*Run)
	Done  func(*Run) error
	// Kinds are reconciled in turn until then.
	Kinds []Kind
	// WhileDown, if set, is what other people do between a stop and the next start.
	WhileDown func(*Run)
	// Check, if set, makes sure that the undisturbed run's end, which all others are compared with, is the right one.
	Check func(*Run)
	// Through, if set, ends the sweep at the call whose path ends so, because another sweep covers the rest.
	Through string
	// Only, if set, keeps the sweep to the calls whose method and path, joined by a space, hold this text.
	Only string
	// Costly marks an operation whose runs take long to prepare. Its reads are left out, and it is only stopped after each
	// write, with the task still running, unless MOORAGE_SWEEP=full asks for every mishap at its writes.
	Costly bool
}

// Sweep stops Moorage after each of the operation's Proxmox calls and before each write, and loses each successful
// call's reply. Where the call began a task, it does both again with the task still running when Moorage goes on.
func Sweep(t *testing.T, op Operation) {
	t.Parallel()
	calls, want := undisturbed(t, op)
	if op.Through != "" {
		calls = calls[:1+slices.IndexFunc(calls, func(c call) bool { return strings.HasSuffix(c.path, op.Through) })]
	}
	calls = slices.DeleteFunc(calls, func(c call) bool {
		return !strings.Contains(c.method+" "+c.path, op.Only) || op.Costly && c.method == http.MethodGet
	})
	each(t, op.affordable(disturbances(calls, true)), func(t *testing.T, d disturbance) {
		r := start(t, op)
		r.disturb(op, d)
		r.converge(op)
		r.endsAs(want)
	})
}

// SweepUndo stops Moorage before and after each of op's writes, and then asks for undo instead of going on.
// The end must be that of undoing the whole operation.
func SweepUndo(t *testing.T, op, undo Operation) {
	t.Parallel()
	calls, want := undisturbed(t, op, undo)
	// A read leaves nothing more to undo.
	writes := slices.DeleteFunc(calls, func(c call) bool { return c.method == http.MethodGet })
	each(t, op.affordable(disturbances(writes, false)), func(t *testing.T, d disturbance) {
		r := start(t, op)
		r.disturb(op, d)
		if undo.WhileDown != nil {
			undo.WhileDown(r)
		}
		undo.Begin(r)
		r.converge(undo)
		r.endsAs(want)
	})
}

// undisturbed runs an operation, and then those that follow it. It returns the calls of the first, and the end of the last.
func undisturbed(t *testing.T, op Operation, following ...Operation) (calls []call, end ending) {
	require.True(t, t.Run("undisturbed", func(t *testing.T) {
		r, last := start(t, op), op
		r.Complete(op)
		calls = r.wire.seen()
		for _, last = range following {
			r.Complete(last)
		}
		end = r.finish(last.Check)
	}))
	return calls, end
}

func (op Operation) affordable(all []disturbance) []disturbance {
	if !op.Costly || os.Getenv("MOORAGE_SWEEP") == "full" {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(d disturbance) bool {
		return d.how != stopAfter || !d.holdTask && slices.Contains(all, disturbance{at: d.at, how: stopAfter, holdTask: true})
	})
}

func disturbances(calls []call, loseReplies bool) []disturbance {
	var all []disturbance
	for _, c := range calls {
		// What Moorage saved in Kubernetes since the last call has then been saved in vain.
		if c.method != http.MethodGet {
			all = append(all, disturbance{at: c.point, how: stopBefore})
		}
		ways := []mishap{stopAfter}
		if loseReplies && c.succeeded {
			ways = append(ways, loseReply)
		}
		for _, how := range ways {
			all = append(all, disturbance{at: c.point, how: how})
			if c.beganTask {
				all = append(all, disturbance{at: c.point, how: how, holdTask: true})
			}
		}
	}
	return all
}

func each(t *testing.T, all []disturbance, run func(*testing.T, disturbance)) {
	require.NotEmpty(t, all, "the operation made no Proxmox call")
	subtests := lab.SideBySide(t).AtMost(parallelRuns)
	for i, d := range all {
		subtests.Run(fmt.Sprintf("%02d %s", i, d), func(t *testing.T) { run(t, d) })
	}
	subtests.Wait()
	t.Logf("%s: %d runs", t.Name(), len(all))
}
