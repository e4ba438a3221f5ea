package lab

import (
	"testing"

	"golang.org/x/sync/errgroup"
)

// Subtests run side by side. They mostly wait for polls and tasks, so t.Parallel, which allows one for each core, is too slow.
type Subtests struct {
	t     *testing.T
	group errgroup.Group
}

// SideBySide returns subtests of t, none started yet.
func SideBySide(t *testing.T) *Subtests { return &Subtests{t: t} }

// AtMost limits how many run at once.
func (s *Subtests) AtMost(count int) *Subtests {
	s.group.SetLimit(count)
	return s
}

// Run starts a subtest, once there is room.
func (s *Subtests) Run(name string, test func(*testing.T)) {
	s.group.Go(func() error { s.t.Run(name, test); return nil })
}

// Wait returns when all have ended.
func (s *Subtests) Wait() {
	_ = s.group.Wait() // Failures are the subtests'.
}
