package sim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	holder = " /nodes/pve1/qemu/500"
	worker = " /nodes/pve1/qemu/100"
)

// startVolumeSite has a storage "data", holder 500 with one disk on it, and running worker 100.
func startVolumeSite(t *testing.T, kind string, opts Options) (s site, id string) {
	t.Helper()
	opts.Topology = withStorage(Storage{Name: "data", Type: kind})
	s = startSite(t, opts)
	s.must("POST /nodes/pve1/qemu", "vmid=500", "scsi0=data:0.001,format="+cmp.Or(plugins[kind].snapshotFormat, "raw"))
	s.must("POST /nodes/pve1/qemu", "vmid=100", "start=1")
	return s, s.diskOf(500).ID
}

func (s site) diskOf(owner int) Volume {
	s.t.Helper()
	volumes := slices.DeleteFunc(s.Snapshot().Volumes, func(v Volume) bool { return v.Owner != owner })
	require.Len(s.t, volumes, 1)
	return volumes[0]
}

func (s site) textOf(owner int) string {
	s.t.Helper()
	v := s.diskOf(owner)
	data, err := s.ReadVolume(v.Host, v.ID, 10, 3)
	require.NoError(s.t, err)
	return string(data)
}

func TestEachStorageType(t *testing.T) {
	const asked = 1049 * kib
	for kind, want := range map[string]struct {
		name                       string
		size                       int64
		shared, torn               bool
		snapshot, clone, migration string
	}{
		"dir":     {name: `500/vm-500-disk-0\.qcow2`, size: asked, torn: true},
		"nfs":     {name: `500/vm-500-disk-0\.qcow2`, size: asked, torn: true, shared: true},
		"lvmthin": {name: "vm-500-disk-0", size: 4 * mib, migration: "migration aborted"},
		"lvm":     {name: "vm-500-disk-0", size: 4 * mib, snapshot: "snapshot feature is not available", clone: "does not exist"},
		"zfspool": {name: "vm-500-disk-0", size: 2 * mib, clone: "Full clone feature is not supported for a snapshot of"},
		"rbd":     {name: "vm-500-disk-0", size: 2 * mib, shared: true},
		"drbd":    {name: "pm-[0-9a-f]{8}_500", size: 3 * mib, shared: true, clone: "Full clone feature is not supported"},
	} {
		t.Run(kind, func(t *testing.T) {
			s, id := startVolumeSite(t, kind, Options{})
			works := func(refusal, endpoint string, pairs ...string) bool {
				if refusal != "" {
					s.fails(refusal, endpoint, pairs...)
				} else {
					s.must(endpoint, pairs...)
				}
				return refusal == ""
			}
			assert.Regexp(t, "^data:"+want.name+"$", id)
			assert.Equal(t, want.size, s.diskOf(500).Size)
			assert.Equal(t, want.shared, s.diskOf(500).Host == "")

			s.must("PUT"+worker+"/config", "scsi1="+id)
			require.NoError(t, s.WriteVolume("pve1", id, 10, []byte("one")))
			works(want.snapshot, "POST"+holder+"/snapshot", "snapname=first")
			assert.Equal(t, want.torn, s.diskOf(500).TornSnapshots == "first")
			require.NoError(t, s.WriteVolume("pve1", id, 10, []byte("two")))
			if works(want.clone, "POST"+holder+"/clone", "newid=501", "snapname=first") {
				assert.Equal(t, want.torn, s.diskOf(501).Torn)
				assert.Equal(t, "one", s.textOf(501))
			}
			s.must("POST"+holder+"/clone", "newid=502")
			s.must("PUT"+worker+"/config", "delete=scsi1")
			s.must("POST"+holder+"/clone", "newid=503")
			s.must("POST /nodes/pve1/qemu/502/clone", "newid=504", "storage=shared")
			assert.Equal(t, []bool{true, false, true}, []bool{s.diskOf(502).Torn, s.diskOf(503).Torn, s.diskOf(504).Torn})

			if !works(want.migration, "POST"+holder+"/migrate", "target=pve2") {
				s.must("DELETE" + holder + "/snapshot/first")
				s.must("POST"+holder+"/migrate", "target=pve2")
			}
			assert.Equal(t, "twotwo", s.textOf(500)+s.textOf(504))
			assert.Empty(t, s.Incidents())
		})
	}
}

func TestACopyIsTornByAGuestThatLetGoMeanwhile(t *testing.T) {
	s, id := startVolumeSite(t, "zfspool", Options{})
	s.must("PUT"+worker+"/config", "scsi1="+id)
	hold := make(chan struct{})
	s.Inject(Fault{Path: "/clone$", HoldTask: hold})
	s.expect("200 OK", "POST"+holder+"/clone", "newid=501")
	s.must("PUT"+worker+"/config", "delete=scsi1")
	close(hold)
	s.WaitIdle()
	assert.True(t, s.diskOf(501).Torn)
}

func TestIncidents(t *testing.T) {
	s, id := startVolumeSite(t, "rbd", Options{})
	s.must("PUT"+worker+"/config", "scsi1="+id)
	s.must("POST /nodes/pve2/qemu", "vmid=101", "scsi1="+id)
	s.must("POST"+holder+"/migrate", "target=pve2")
	assert.Empty(t, s.Incidents(), "the second guest is stopped")

	s.SetHostOnline("pve1", false)
	s.must("POST /nodes/pve2/qemu/101/status/start")
	s.PowerOffHost("pve1")
	s.must("DELETE /nodes/pve2/qemu/500")
	assert.Equal(t, []Incident{{AttachedTwice, id, []int{100, 101}}, {DeletedInUse, id, []int{101}}}, s.Incidents())

	s, id = startVolumeSite(t, "lvmthin", Options{})
	s.must("PUT"+worker+"/config", "scsi1="+id)
	s.must("POST"+holder+"/migrate", "target=pve2")
	assert.Equal(t, []Incident{{MovedInUse, id, []int{100}}}, s.Incidents())
}

func TestTheStorageLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, err := newServer(Options{Latency: Latency{Allocate: 4 * time.Second, LockTimeout: 10 * time.Second}})
		require.NoError(t, err)
		defer server.cancel()
		results := make(chan error)
		for i := range 4 {
			go func() {
				_, err := site{Server: server}.try(fmt.Sprintf("POST /nodes/pve%d/qemu", 1+i%3), fmt.Sprintf("vmid=10%d", i), "scsi0=shared:1")
				results <- err
			}()
		}
		assert.ErrorContains(t, errors.Join(<-results, <-results, <-results, <-results), "cfs-lock 'storage-shared' error: got lock request timeout")
		assert.Len(t, server.Snapshot().Volumes, 3)
	})
}
