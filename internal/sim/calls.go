package sim

import (
	"net/url"
	"slices"
)

// maxCalls bounds the call log. Past it the oldest tenth is forgotten.
const maxCalls = 100_000

// Call is a request that came over HTTP.
type Call struct {
	Method string
	// Path is unescaped, and without /api2/json.
	Path string
	// Params are those of the query and the body.
	Params  url.Values
	TokenID string
	// Status is that of the answer, even if it was then dropped. It is 0 after DropBefore.
	Status int
}

// Calls lists the requests since the last ResetCalls, in the order they were answered.
func (s *Server) Calls() []Call {
	s.lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// ResetCalls empties the call log.
func (s *Server) ResetCalls() {
	s.lock()
	defer s.mu.Unlock()
	s.calls = nil
}

func (s *Server) record(req request, status int) {
	entry := Call{Method: req.method, Path: req.path, TokenID: req.caller, Status: status}
	if len(req.params) > 0 {
		entry.Params = url.Values{}
	}
	for name, value := range req.params {
		entry.Params.Set(name, value)
	}
	s.lock()
	defer s.mu.Unlock()
	if len(s.calls) == maxCalls {
		s.calls = slices.Delete(s.calls, 0, maxCalls/10)
	}
	s.calls = append(s.calls, entry)
}
