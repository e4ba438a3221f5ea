package crashsweep

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

const (
	// Storage is on Host alone.
	Storage = "fast"
	// Host is not the one which takes the requests, so uploads run apart from their guests.
	Host = "pve2"
	// roundsWithTaskHeld is how long a held task runs on if Moorage does not wait for it.
	roundsWithTaskHeld = 2
)

// Run is one run of an operation, on a Ready site that other people use too.
type Run struct {
	*lab.Lab
	wire    *wire
	process *process
}

func start(t *testing.T, op Operation) *Run {
	topology := sim.DefaultTopology()
	topology.Hosts = topology.Hosts[:2]
	topology.Storages = append(topology.Storages, sim.Storage{Name: Storage, Type: "lvmthin", Hosts: []string{Host}})
	r := &Run{Lab: lab.New(t, sim.Options{Topology: topology})}
	r.wire = &wire{sim: r.Sim}
	r.Front(r.wire)

	r.Foreign(r.populate)
	r.Complete(Operation{Kinds: []Kind{Sites}, Begin: func(r *Run) { r.Create(r.Site()) }, Done: func(r *Run) error { return r.Ready(r.Site()) }})
	if op.Prepare != nil {
		op.Prepare(r)
	}
	return r
}

// populate puts other people's things where Moorage would go first.
func (r *Run) populate() {
	r.Admin("POST", "/pools", "poolid", "production")
	r.Admin("POST", "/access/users", "userid", "backup@pve")
	r.Admin("POST", "/access/users/backup@pve/token/nightly")
	r.Admin("PUT", "/access/acl", "path", "/storage/"+Storage, "roles", "PVEDatastoreUser", "users", "backup@pve", "tokens", "backup@pve!nightly")
	r.RunVM(Host, lab.FirstVMID, "pool", "production")
	for _, vmid := range []string{fmt.Sprint(lab.FirstVMID + 1), "9900"} {
		r.Admin("POST", "/nodes/"+Host+"/storage/"+Storage+"/content", "vmid", vmid, "filename", "vm-"+vmid+"-disk-0", "size", "4M")
	}
	require.NoError(r.T, r.Sim.Upload(Host, "moorage-import", "appliance.raw", strings.NewReader(strings.Repeat("x", 4096))))
}

func (r *Run) restart() {
	if r.process != nil {
		r.process.stop()
	}
	r.process = newProcess(r.Lab)
	r.wire.connect(r.process)
}

// Complete runs an operation undisturbed in a new process, without its Prepare.
func (r *Run) Complete(op Operation) {
	r.restart()
	r.wire.arm(nil)
	op.Begin(r)
	r.converge(op)
}

// StopBefore runs an operation, without its Prepare, until it is about to make a write for the first time.
func (r *Run) StopBefore(op Operation, method, path string) {
	r.disturb(op, disturbance{at: point{method: method, path: anonymous(path), nth: 1}, how: stopBefore})
}

// disturb runs an operation until the disturbance strikes, and starts Moorage again if that stopped it.
func (r *Run) disturb(op Operation, d disturbance) {
	r.restart()
	r.wire.arm(&d)
	op.Begin(r)
	testkit.Eventually(r.T, func() error {
		err := r.round(op.Kinds)
		if r.wire.struck() {
			return nil
		}
		if err = errors.Join(err, op.Done(r)); err == nil {
			// A slow run takes the inventory more often than a quick one.
			require.True(r.T, d.at.path == "/cluster/resources" && d.at.nth > 1, "the operation ended without making the call")
		}
		return err
	})
	if r.process.stopped() {
		if op.WhileDown != nil {
			op.WhileDown(r)
		}
		r.restart()
	}
}

// round reconciles the kinds once each, in the controllers' order. Nil means all.
func (r *Run) round(kinds []Kind) error {
	var errs []error
	for _, c := range r.process.controllers {
		if kinds == nil || slices.Contains(kinds, c.kind) {
			errs = append(errs, r.process.reconcile(c))
		}
	}
	require.NoError(r.T, r.ForeignIntact())
	require.NoError(r.T, r.NoIncident())
	return errors.Join(errs...)
}

func (r *Run) converge(op Operation) {
	rounds := 0
	testkit.Eventually(r.T, func() error {
		if rounds++; rounds > roundsWithTaskHeld {
			r.wire.releaseTask()
		}
		return errors.Join(r.round(op.Kinds), op.Done(r))
	})
	r.wire.releaseTask()
	r.Sim.WaitIdle()
}
