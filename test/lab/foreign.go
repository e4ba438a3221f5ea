package lab

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/stretchr/testify/require"
)

// State is a snapshot of the simulator, with an entry for each object.
type State map[string]string

func (s State) add(key string, value any) {
	text, _ := json.Marshal(value) // Snapshots are plain data.
	s[key] = string(text)
}

func addAll[K comparable, V any](s State, kind string, objects map[K]V) {
	for id, object := range objects {
		s.add(fmt.Sprint(kind, " ", id), object)
	}
}

func (l *Lab) state() State {
	snapshot, s := l.Sim.Snapshot(), State{}
	addAll(s, "guest", snapshot.Guests)
	addAll(s, "storage", snapshot.Storages)
	addAll(s, "pool", snapshot.Pools)
	addAll(s, "user", snapshot.Users)
	addAll(s, "group", snapshot.Groups)
	addAll(s, "token", snapshot.Tokens)
	addAll(s, "role", snapshot.Roles)
	addAll(s, "ha", snapshot.HA)
	for _, volume := range snapshot.Volumes {
		s.add("volume "+volume.ID+" "+volume.Host, volume)
	}
	for _, acl := range snapshot.ACLs {
		s.add("acl "+acl.Path+" "+acl.Principal+" "+acl.Role, acl)
	}
	return s
}

// Own returns the state without what is foreign.
func (l *Lab) Own() State {
	s := l.state()
	for key := range l.foreign {
		delete(s, key)
	}
	return s
}

// Foreign takes whatever create adds to the site for someone else's, which must stay as it is. Moorage must not add
// anything meanwhile.
func (l *Lab) Foreign(create func()) {
	before := l.state()
	create()
	for key, value := range l.state() {
		if _, existed := before[key]; !existed {
			l.foreign[key] = value
		}
	}
}

// ForeignIntact names a foreign object that has changed. hack/mutation.sh looks for its words.
func (l *Lab) ForeignIntact() error {
	now := l.state()
	for key, was := range l.foreign {
		if now[key] != was {
			return fmt.Errorf("foreign object touched: %s was %s, and is now %q", key, was, now[key])
		}
	}
	return nil
}

// Evict takes the foreign guests out of a pool, as their owner would before the pool can go.
func (l *Lab) Evict(pool string) {
	l.T.Helper()
	require.NoError(l.T, l.ForeignIntact())
	for vmid, guest := range l.Sim.Snapshot().Guests {
		if key := fmt.Sprint("guest ", vmid); guest.Pool == pool && l.foreign[key] != "" {
			l.Admin("PUT", "/pools", "poolid", pool, "vms", strconv.Itoa(vmid), "delete", "1")
			l.foreign[key] = l.state()[key]
		}
	}
}

// ForeignGuest is Foreign for one guest and its disks, while Moorage is at work.
func (l *Lab) ForeignGuest(vmid int) {
	snapshot := l.Sim.Snapshot()
	l.foreign.add(fmt.Sprint("guest ", vmid), snapshot.Guests[vmid])
	for _, volume := range snapshot.Volumes {
		if volume.Owner == vmid {
			l.foreign.add("volume "+volume.ID+" "+volume.Host, volume)
		}
	}
}
