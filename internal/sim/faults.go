package sim

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"time"
)

// Drop says when a connection is closed without an answer.
type Drop int

const (
	// DropBefore loses the request: nothing is done.
	DropBefore Drop = iota + 1
	// DropAfter loses the answer: the work is done.
	DropAfter
)

// Fault picks requests and makes them go wrong. Empty selectors match everything, and effects combine.
type Fault struct {
	// Method is a regular expression for the whole method, such as POST|PUT.
	Method string
	// Path is a regular expression that is searched for in Call.Path.
	Path    string
	TokenID string
	// Skip lets this many matching requests through first.
	Skip int
	// Count is how many requests are hit; 0 means all until the fault is removed.
	Count int

	// Delay passes before the request is handled.
	Delay time.Duration
	// Status and Message are answered in place of doing the work.
	Status  int
	Message string
	Drop    Drop
	// HoldTask keeps the request's task running, with its locks taken and its work not done, until closed.
	HoldTask <-chan struct{}
	// TaskError ends the request's task with this exit status, its work not done.
	TaskError string
	// HotplugError fails each hot-plug and unplug of a disk with this text. The change stays pending, and the
	// guest has the disks that it had.
	HotplugError string
}

func (f Fault) refusal() error {
	return &Error{
		Status: f.Status, Message: cmp.Or(f.Message, http.StatusText(f.Status), "injected fault"),
		bare: f.Status == http.StatusUnauthorized || f.Status >= statusUnreachable,
	}
}

type activeFault struct {
	Fault
	method, path *regexp.Regexp
	seen         int
}

// Inject adds a fault. Of several that would hit a request, the earliest does. It panics on a bad expression.
func (s *Server) Inject(fault Fault) (remove func()) {
	active := &activeFault{Fault: fault, method: whole(cmp.Or(fault.Method, ".*")), path: regexp.MustCompile(fault.Path)}
	s.lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, active)
	return func() {
		s.lock()
		defer s.mu.Unlock()
		s.faults = slices.DeleteFunc(s.faults, func(f *activeFault) bool { return f == active })
	}
}

func (s *Server) takeFault(req request) Fault {
	s.lock()
	defer s.mu.Unlock()
	for _, f := range s.faults {
		if !f.method.MatchString(req.method) || !f.path.MatchString(req.path) || (f.TokenID != "" && f.TokenID != req.caller) {
			continue
		}
		if f.seen++; f.seen > f.Skip && (f.Count == 0 || f.seen <= f.Skip+f.Count) {
			return f.Fault
		}
	}
	return Fault{}
}
