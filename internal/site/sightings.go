package site

import (
	"sync"
	"time"
)

// statisticsLag is how long a listing may show a guest's name and state as they were, with room to spare.
const statisticsLag = 15 * time.Second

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

// Outranks reports whether a guest's sighting stands against an inventory that shows it otherwise: the inventory is
// older, or has the guest in its place and may only be late with the statistics. The caller looks again after
// PollInterval, since the inventory may never report a change.
func (s *Sightings) Outranks(inventory *Inventory, id string, inPlace bool) bool {
	seen := s.Last(id)
	return inventory.Taken.Before(seen) || inPlace && inventory.Taken.Before(seen.Add(statisticsLag))
}
