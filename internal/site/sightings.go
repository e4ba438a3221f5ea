package site

import (
	"sync"
	"time"
)

// Sightings holds when guests were last seen at first hand, which outranks an inventory that lags. They go by the
// identity in their stamps.
type Sightings struct{ at sync.Map }

// Note records that a guest has just been seen.
func (s *Sightings) Note(id string) { s.at.Store(id, time.Now()) }

// Forget withdraws what was noted.
func (s *Sightings) Forget(id string) { s.at.Delete(id) }

// Last is zero for a guest that has not been seen.
func (s *Sightings) Last(id string) time.Time {
	noted, _ := s.at.Load(id)
	at, _ := noted.(time.Time)
	return at
}
