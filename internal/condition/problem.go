// Package condition is how every controller here reports and writes: it turns the outcome of a reconcile into a Ready
// condition and a retry, saves objects, and wakes those that a change affects.
package condition

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Problem is why an object is not Ready. Its message is shown to users, so it names the cause and the fix.
type Problem struct {
	Reason  string
	Message string
	// Progress marks a step that is expected to end by itself.
	Progress bool
	// Poll marks a cause that no watch reports on, so the reconcile is repeated.
	Poll bool
}

func (p *Problem) Error() string { return p.Message }

// Waiting is ordinary progress. A watch must bring the next reconcile.
func Waiting(reason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Message: fmt.Sprintf(format, args...), Progress: true}
}

// Blocked needs someone to change an object. A watch must bring the next reconcile.
func Blocked(reason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Polled makes the reconcile repeat, for a cause outside Kubernetes such as a Proxmox privilege or a port.
func (p *Problem) Polled() *Problem {
	polled := *p
	polled.Poll = true
	return &polled
}

// From describes any error as a Problem. An unexpected one is polled.
func From(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		wrapped := *p
		wrapped.Message = err.Error()
		return &wrapped
	}
	return Blocked("Error", "%v", err).Polled()
}

// List joins names for a message: in a steady order, and never more than a line or two.
func List(names []string) string {
	const most = 10
	sorted := slices.Sorted(slices.Values(names))
	switch {
	case len(sorted) == 0:
		return "none"
	case len(sorted) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(sorted[:most], ", "), len(sorted)-most)
	}
	return strings.Join(sorted, ", ")
}

// Shorten cuts a message to most bytes, and then adds three dots.
func Shorten(message string, most int) string {
	if len(message) <= most {
		return message
	}
	return strings.ToValidUTF8(message[:most], "") + "..."
}
