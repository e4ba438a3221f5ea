package schedule_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"moorage.dev/moorage/internal/schedule"
)

const gib = int64(1) << 30

func host(name string, memoryGiB int64, guests ...schedule.Guest) schedule.Host {
	return schedule.Host{
		Name: name, Online: true, CPUs: 8, MemoryBytes: memoryGiB * gib, Guests: guests,
		Storages: map[string]schedule.Storage{"fast": {FreeBytes: 100 * gib}},
	}
}

func request(memoryGiB int64) schedule.Request {
	return schedule.Request{Cores: 2, MemoryBytes: memoryGiB * gib, DiskBytes: map[string]int64{"fast": 20 * gib}}
}

func place(t *testing.T, hosts []schedule.Host, r schedule.Request) string {
	t.Helper()
	name, err := schedule.Policy{}.Place(hosts, r)
	require.NoError(t, err)
	return name
}

func TestTemplatesHoldNoMemory(t *testing.T) {
	hosts := []schedule.Host{host("a", 64,
		schedule.Guest{VMID: 9000, MemoryBytes: 128 * gib, Template: true},
		schedule.Guest{VMID: 100, MemoryBytes: 24 * gib},
		schedule.Guest{VMID: 101, MemoryBytes: 16 * gib},
	)}
	assert.Equal(t, "a", place(t, hosts, request(16)))
	assert.Equal(t, "a", place(t, hosts, request(24)))
	_, err := schedule.Policy{}.Place(hosts, request(32))
	assert.ErrorContains(t, err, "Host a (24 GiB of 64 GiB left) has no room for 32 GiB of memory")
}

func TestMachinesInFlightSpreadTheirGroup(t *testing.T) {
	hosts := []schedule.Host{host("a", 32), host("b", 512), host("c", 32)}
	r := request(4)
	r.Group = "control-plane"
	var placed []string
	for range 3 {
		name := place(t, hosts, r)
		placed = append(placed, name)
		chosen := &hosts[slices.IndexFunc(hosts, func(h schedule.Host) bool { return h.Name == name })]
		chosen.Guests = append(chosen.Guests, schedule.Guest{MemoryBytes: r.MemoryBytes, Group: r.Group})
	}
	assert.Equal(t, []string{"b", "a", "c"}, placed)
}

func TestAMachineWaitsUntilRoomAppears(t *testing.T) {
	hosts := []schedule.Host{host("a", 16, schedule.Guest{MemoryBytes: 6 * gib}, schedule.Guest{MemoryBytes: 6 * gib}), host("b", 64)}
	hosts[1].Storages = nil
	_, err := schedule.Policy{}.Place(hosts, request(8))
	require.EqualError(t, err, "no host fits. "+
		"Host a (4 GiB of 16 GiB left) has no room for 8 GiB of memory; remove or shrink a guest, running or not, ask for less memory, or raise the site's overcommit. "+
		"Host b has no usable storage fast; enable it there or choose another storage")

	hosts[0].Guests = hosts[0].Guests[:1]
	assert.Equal(t, "a", place(t, hosts, request(8)))
}

func TestEachFilterGivesItsReason(t *testing.T) {
	for want, change := range map[string]func(*schedule.Host, *schedule.Request){
		"a is offline; bring it back": func(h *schedule.Host, _ *schedule.Request) { *h = schedule.Host{Name: "a"} },
		"a has no bridge vmbr1":       func(h *schedule.Host, _ *schedule.Request) { h.Unfit = "has no bridge vmbr1" },
		"a is not among the machine's hosts": func(_ *schedule.Host, r *schedule.Request) {
			r.HostLists = []schedule.HostList{{Owner: "tenant", Hosts: []string{"a"}}, {Owner: "cluster"}, {Owner: "machine", Hosts: []string{"b"}}}
		},
		"a (19.9 GiB free) has no room for 20 GiB on storage fast": func(h *schedule.Host, _ *schedule.Request) {
			h.Storages["fast"] = schedule.Storage{FreeBytes: 20*gib - 1}
		},
		"a (guests hold 512 MiB more than its 16 GiB) has no room": func(h *schedule.Host, _ *schedule.Request) {
			h.Guests = []schedule.Guest{{MemoryBytes: 16*gib + gib/2}}
		},
		"a (has 8) has too few CPUs for 9 cores": func(_ *schedule.Host, r *schedule.Request) { r.Cores = 9 },
	} {
		h, r := host("a", 16), request(4)
		change(&h, &r)
		_, err := schedule.Policy{}.Place([]schedule.Host{h}, r)
		assert.ErrorContains(t, err, want)
	}
	_, err := schedule.Policy{}.Place(nil, request(4))
	assert.ErrorContains(t, err, "none is known")
}

func TestTheMessageStaysShortForManyHosts(t *testing.T) {
	hosts := make([]schedule.Host, 100)
	for i := range hosts {
		hosts[i] = host(fmt.Sprintf("%063d", i), int64(i+1))
	}
	hosts[99].Online = false
	_, err := schedule.Policy{}.Place(hosts, request(200))
	require.ErrorContains(t, err, "and 87 more has no room for 200 GiB")
	assert.ErrorContains(t, err, "099 is offline")
	assert.Less(t, len(err.Error()), 2000)

	for i := range hosts {
		hosts[i].Unfit = fmt.Sprintf("is unfit in way %d", i)
	}
	_, err = schedule.Policy{}.Place(hosts, request(1))
	require.ErrorContains(t, err, "92 more for other reasons")
	assert.Less(t, len(err.Error()), 2000)
}

var (
	hostNames = rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f"})
	groups    = rapid.SampledFrom([]string{"", "x", "y"})
	rarely    = rapid.SampledFrom([]bool{false, false, false, false, false, true})

	anyGuest = rapid.Custom(func(t *rapid.T) schedule.Guest {
		return schedule.Guest{MemoryBytes: rapid.Int64Range(1, 8).Draw(t, "memory") * gib, Template: rarely.Draw(t, "template"), Group: groups.Draw(t, "group")}
	})
	anyHost = rapid.Custom(func(t *rapid.T) schedule.Host {
		h := host(hostNames.Draw(t, "name"), rapid.Int64Range(8, 32).Draw(t, "memory"), rapid.SliceOfN(anyGuest, 0, 4).Draw(t, "guests")...)
		h.Online, h.CPUs = !rarely.Draw(t, "offline"), rapid.IntRange(2, 8).Draw(t, "cpus")
		if rarely.Draw(t, "unfit") {
			h.Unfit = "has no bridge"
		}
		if rarely.Draw(t, "short of space") {
			h.Storages = map[string]schedule.Storage{rapid.SampledFrom([]string{"fast", "slow"}).Draw(t, "storage"): {FreeBytes: gib}}
		}
		return h
	})
)

// standing restates the rules without plug-ins.
func standing(h schedule.Host, r schedule.Request) (fits bool, members int, memory int64) {
	memory = r.MemoryBytes
	for _, guest := range h.Guests {
		if guest.Template {
			continue
		}
		memory += guest.MemoryBytes
		if r.Group != "" && guest.Group == r.Group {
			members++
		}
	}
	allowed := len(r.HostLists[0].Hosts) == 0 || slices.Contains(r.HostLists[0].Hosts, h.Name)
	fits = allowed && h.Online && h.Unfit == "" && h.CPUs >= r.Cores && memory <= h.MemoryBytes && h.Storages["fast"].FreeBytes >= r.DiskBytes["fast"]
	return fits, members, memory
}

func TestPlaceFindsTheBestHostOrExplainsEveryOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hosts := rapid.SliceOfNDistinct(anyHost, 1, 6, func(h schedule.Host) string { return h.Name }).Draw(t, "hosts")
		r := request(rapid.Int64Range(1, 8).Draw(t, "memory"))
		r.Cores, r.Group = rapid.IntRange(1, 4).Draw(t, "cores"), groups.Draw(t, "group")
		r.HostLists = []schedule.HostList{{Owner: "tenant", Hosts: rapid.SliceOf(hostNames).Draw(t, "allowed")}}

		name, err := schedule.Policy{}.Place(hosts, r)
		shuffledName, shuffledErr := schedule.Policy{}.Place(rapid.Permutation(hosts).Draw(t, "shuffled"), r)
		require.Equal(t, name, shuffledName)
		require.Equal(t, err, shuffledErr)

		fitting := slices.DeleteFunc(slices.Clone(hosts), func(h schedule.Host) bool { fits, _, _ := standing(h, r); return !fits })
		if len(fitting) == 0 {
			var noFit *schedule.NoFitError
			require.ErrorAs(t, err, &noFit)
			require.Len(t, noFit.Rejections, len(hosts))
			return
		}
		i := slices.IndexFunc(fitting, func(h schedule.Host) bool { return h.Name == name })
		require.GreaterOrEqual(t, i, 0, "chose %q, which does not fit: %v", name, err)
		_, members, memory := standing(fitting[i], r)
		for _, other := range fitting {
			_, otherMembers, otherMemory := standing(other, r)
			load, otherLoad := memory*(other.MemoryBytes/gib), otherMemory*(fitting[i].MemoryBytes/gib)
			require.LessOrEqual(t, members, otherMembers)
			if members == otherMembers {
				require.True(t, load < otherLoad || load == otherLoad && name <= other.Name, "%s is better than %s", other.Name, name)
			}
		}
	})
}

func BenchmarkPlace(b *testing.B) {
	hosts := make([]schedule.Host, 100)
	for i := range hosts {
		hosts[i] = host(fmt.Sprintf("pve-%d", i), 512, slices.Repeat([]schedule.Guest{{MemoryBytes: 4 * gib, Group: "workers"}}, 100)...)
	}
	r := request(8)
	r.Group = "workers"
	for b.Loop() {
		if _, err := (schedule.Policy{}).Place(hosts, r); err != nil {
			b.Fatal(err)
		}
	}
}
