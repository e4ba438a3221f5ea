package schedule_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"moorage.dev/moorage/internal/schedule"
)

func TestScoresRankInTheOperatorsOrder(t *testing.T) {
	hosts := []schedule.Host{
		host("full", 64, schedule.Guest{MemoryBytes: 40 * gib, Cores: 4}),
		host("idle", 64, schedule.Guest{MemoryBytes: 30 * gib, Cores: 1}),
		host("roomy", 64, schedule.Guest{MemoryBytes: 20 * gib, Cores: 6}),
		host("sibling", 64, schedule.Guest{MemoryBytes: 10 * gib, Cores: 6, Group: "pool"}),
	}
	r := request(4)
	r.Group = "pool"
	for want, scores := range map[string][]string{"roomy": nil, "sibling": {"LeastMemory", "Spread"}, "idle": {"Spread", "LeastCPU"}, "full": {"Pack"}} {
		got, err := schedule.Policy{Scores: scores}.Place(hosts, r)
		require.NoError(t, err)
		assert.Equal(t, want, got, "%v", scores)
	}
}

func TestOvercommit(t *testing.T) {
	thin := schedule.Storage{Thin: true, CapacityBytes: 100 * gib, FreeBytes: 5 * gib, PromisedBytes: 180 * gib}
	thick := schedule.Storage{CapacityBytes: 100 * gib, FreeBytes: 100 * gib, PromisedBytes: 90 * gib}
	for name, c := range map[string]struct {
		policy  schedule.Policy
		storage schedule.Storage
		memory  int64
		refusal string
	}{
		"thin has no limit":     {storage: thin},
		"thin at its limit":     {policy: schedule.Policy{StoragePercent: 200}, storage: thin},
		"thin past its limit":   {policy: schedule.Policy{StoragePercent: 199}, storage: thin, refusal: "180 GiB of 199 GiB promised"},
		"thin and full":         {storage: schedule.Storage{Thin: true, CapacityBytes: gib}, refusal: "0 B free"},
		"thick is not promised": {policy: schedule.Policy{StoragePercent: 200}, storage: thick, refusal: "90 GiB of 100 GiB promised"},
		"storage skipped":       {policy: schedule.Policy{SkipFilters: []string{"Storage"}}, storage: thick},
		"memory at its limit":   {policy: schedule.Policy{MemoryPercent: 150}, storage: thin, memory: 16},
		"memory past its limit": {policy: schedule.Policy{MemoryPercent: 150}, storage: thin, memory: 17, refusal: "16 GiB of 24 GiB left"},
		"memory skipped":        {policy: schedule.Policy{SkipFilters: []string{"Memory"}}, storage: thin, memory: 16},
		"larger than the host":  {policy: schedule.Policy{MemoryPercent: 900}, storage: thin, memory: 17, refusal: "less than 17 GiB of memory in all"},
		"CPU at its limit":      {policy: schedule.Policy{CPUPercent: 400}, storage: thin},
		"CPU past its limit":    {policy: schedule.Policy{CPUPercent: 399}, storage: thin, refusal: "30 of 31 promised"},
	} {
		h := host("a", 16, schedule.Guest{MemoryBytes: 8 * gib, Cores: 30})
		h.Storages["fast"] = c.storage
		if _, err := c.policy.Place([]schedule.Host{h}, request(c.memory)); c.refusal == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.refusal, name)
		}
	}
}

func TestNoPolicyPromisesMoreThanItsLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		policy := schedule.Policy{
			Scores:        rapid.SliceOfN(rapid.SampledFrom([]string{"Spread", "LeastMemory", "LeastCPU", "Pack"}), 0, 3).Draw(t, "scores"),
			MemoryPercent: rapid.IntRange(50, 300).Draw(t, "memory"), CPUPercent: rapid.IntRange(50, 300).Draw(t, "cpu"),
		}
		hosts := []schedule.Host{host("a", 16), host("b", 32)}
		hosts[0].Devices = map[string]int{"gpu": 2}
		for range 20 {
			r := request(rapid.Int64Range(1, 8).Draw(t, "GiB"))
			r.Devices = rapid.SliceOfN(rapid.Just("gpu"), 0, 2).Draw(t, "devices")
			if name, err := policy.Place(hosts, r); err == nil {
				chosen := &hosts[name[0]-'a']
				chosen.Guests = append(chosen.Guests, schedule.Guest{Cores: r.Cores, MemoryBytes: r.MemoryBytes, Devices: r.Devices})
			}
		}
		for _, h := range hosts {
			var memory int64
			var cores, devices int
			for _, g := range h.Guests {
				memory, cores, devices = memory+g.MemoryBytes, cores+g.Cores, devices+len(g.Devices)
			}
			require.LessOrEqual(t, memory*100, h.MemoryBytes*int64(policy.MemoryPercent))
			require.LessOrEqual(t, cores*100, h.CPUs*policy.CPUPercent)
			require.LessOrEqual(t, devices, h.Devices["gpu"])
		}
	})
}
