package agent

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// segment has gateways that hear each other at once.
type segment struct {
	now       time.Time
	gateways  []beat
	elections []*election
}

func (s *segment) add(b beat) {
	s.gateways, s.elections = append(s.gateways, b), append(s.elections, newElection(s.now))
}

func (s *segment) step(i int) {
	s.gateways[i].Holding, _ = s.elections[i].decide(s.gateways[i], true, s.now)
	for j, e := range s.elections {
		if j != i {
			e.hear(s.gateways[i], s.now)
		}
	}
}

// run lets time pass, and reports whether the addresses were held throughout.
func (s *segment) run(d time.Duration) (unbroken bool) {
	unbroken = true
	for end := s.now.Add(d); s.now.Before(end); s.now = s.now.Add(beatInterval) {
		for i := range s.gateways {
			s.step(i)
			unbroken = unbroken && len(s.holders()) > 0
		}
	}
	return unbroken
}

func (s *segment) holders() []beat {
	return slices.DeleteFunc(slices.Clone(s.gateways), func(b beat) bool { return !b.Holding })
}

func TestOneOfTheFittestEndsUpHolding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, best := &segment{}, cannotRoute
		for _, n := range rapid.SliceOfNDistinct(rapid.IntRange(0, 20), 1, 8, rapid.ID).Draw(t, "names") {
			b := beat{Name: fmt.Sprint(n), Fitness: fitness(rapid.IntRange(int(cannotBalance), int(fit)).Draw(t, "fitness")), Holding: rapid.Bool().Draw(t, "holding")}
			s.add(b)
			best = max(best, b.Fitness)
		}
		held := len(s.holders()) > 0
		unbroken := s.run(deadAfter + 3*beatInterval)
		require.True(t, unbroken || !held, "a handover leaves no gap")
		holders := s.holders()
		require.Len(t, holders, 1)
		require.Equal(t, best, holders[0].Fitness)

		s.add(beat{Name: "", Fitness: best})
		require.True(t, s.run(2*deadAfter))
		require.Equal(t, holders, s.holders(), "an equal that comes back takes nothing over")

		i := slices.Index(s.gateways, holders[0])
		s.gateways, s.elections = slices.Delete(s.gateways, i, i+1), slices.Delete(s.elections, i, i+1)
		s.run(deadAfter + beatInterval)
		require.Len(t, s.holders(), 1, "after the holder has died")
	})
}

func TestAGatewayThatCannotRouteTakesNothing(t *testing.T) {
	s := &segment{}
	s.add(beat{Name: "a", Fitness: cannotRoute})
	s.run(2 * deadAfter)
	assert.Empty(t, s.holders())
}

func FuzzOnlyASignedBeatCounts(f *testing.F) {
	key, sent := []byte("key"), beat{Name: "a", Fitness: fit, Holding: true}
	f.Add(sent.seal(key))
	f.Add(sent.seal([]byte("another VPC's")))
	f.Add([]byte("{}"))
	f.Fuzz(func(t *testing.T, packet []byte) {
		got, ok := openBeat(key, packet)
		require.Equal(t, slices.Equal(packet, sent.seal(key)), ok)
		if ok {
			require.Equal(t, sent, got)
		}
	})
}
