package crashsweep

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/test/lab"
)

func TestMain(m *testing.M) { planetest.Main(m) }

// The first ids that the site's foreign guests and disks leave free.
const templateVMID, machineVMID = 9901, lab.FirstVMID + 2

func after(op Operation) func(*Run) { return func(r *Run) { r.Complete(op) } }

// cloneByHand copies a guest with its stamp, into a pool where Moorage's token could destroy it.
func cloneByHand(r *Run, source, vmid int, pool string) {
	r.Foreign(func() {
		r.Admin("POST", lab.VMPath(Host, source)+"/clone", "newid", strconv.Itoa(vmid), "pool", pool, "full", "1")
		r.Admin("POST", lab.VMPath(Host, vmid)+"/status/start")
	})
}

func takeIfFree(r *Run, vmid int, pool string) {
	if _, taken := r.Sim.Snapshot().Guests[vmid]; !taken {
		r.Foreign(func() { r.RunVM(Host, vmid, "pool", pool) })
	}
}

// holds checks that these are all of Moorage's guests, disks and uploads.
func holds(want ...string) func(*Run) {
	return func(r *Run) {
		var got []string
		for key := range r.Own() {
			if strings.HasPrefix(key, "guest ") || strings.HasPrefix(key, "volume ") {
				got = append(got, strings.TrimSuffix(key, " "+Host))
			}
		}
		assert.ElementsMatch(r.T, want, got)
	}
}
