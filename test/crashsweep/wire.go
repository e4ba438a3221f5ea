package crashsweep

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"

	"moorage.dev/moorage/internal/sim"
)

// point names a call in a way that holds from one run to the next.
type point struct {
	method, path string
	// nth counts the calls with this method and path.
	nth int
}

type call struct {
	point
	succeeded, beganTask bool
}

type mishap string

const (
	stopBefore mishap = "stop before"
	stopAfter  mishap = "stop after"
	loseReply  mishap = "lose reply to"
)

type disturbance struct {
	at       point
	how      mishap
	holdTask bool
}

func (d disturbance) String() string {
	// A slash would nest the test's name.
	name := fmt.Sprintf("%s %s%s #%d", d.how, d.at.method, strings.ReplaceAll(d.at.path, "/", " "), d.at.nth)
	if d.holdTask {
		name += " with the task running"
	}
	return name
}

var taskID = regexp.MustCompile(`UPID:[^/]*`)

// wire stands between Moorage and the simulator, and makes one call go wrong.
type wire struct {
	sim *sim.Server

	mu      sync.Mutex
	process *process
	calls   []call
	// pending is nil once it has struck.
	pending *disturbance
	// heldTask runs until hold is closed.
	heldTask string
	hold     chan struct{}
}

// connect gives the wire to a new process.
func (w *wire) connect(p *process) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.process = p
}

// arm starts counting calls afresh. d may be nil.
func (w *wire) arm(d *disturbance) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls, w.pending = nil, d
}

func (w *wire) struck() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.pending == nil
}

func (w *wire) seen() []call {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.calls)
}

func (w *wire) releaseTask() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.release()
}

func (w *wire) release() {
	if w.hold != nil {
		close(w.hold)
		w.hold = nil
	}
}

func (w *wire) pointOf(r *http.Request) point {
	path := taskID.ReplaceAllString(strings.TrimPrefix(r.URL.Path, "/api2/json"), "UPID")
	at := point{method: r.Method, path: anonymous(path), nth: 1}
	for _, earlier := range w.calls {
		if earlier.method == at.method && earlier.path == at.path {
			at.nth++
		}
	}
	return at
}

func (w *wire) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	at := w.pointOf(r)
	var d disturbance
	if w.pending != nil && w.pending.at == at {
		d, w.pending = *w.pending, nil
	}
	if d.how == stopBefore {
		w.process.stop()
	}
	if w.process.stopped() {
		panic(http.ErrAbortHandler)
	}
	answer := w.forward(r, at, d.holdTask)
	switch d.how {
	case stopAfter:
		w.process.stop()
		panic(http.ErrAbortHandler)
	case loseReply:
		// After a first byte, Go's transport no longer hides the loss by repeating a read.
		_ = http.NewResponseController(out).Flush()
		panic(http.ErrAbortHandler)
	}
	maps.Copy(out.Header(), answer.Header())
	out.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(out)
}

func (w *wire) forward(r *http.Request, at point, holdTask bool) *httptest.ResponseRecorder {
	if holdTask {
		w.hold = make(chan struct{})
		defer w.sim.Inject(sim.Fault{HoldTask: w.hold})()
	}
	answer := httptest.NewRecorder()
	w.sim.Handler().ServeHTTP(answer, r)
	var text struct{ Data string }
	_ = json.Unmarshal(answer.Body.Bytes(), &text) // Most answers are no text.
	w.calls = append(w.calls, call{point: at, succeeded: answer.Code == http.StatusOK, beganTask: strings.HasPrefix(text.Data, "UPID:")})
	if holdTask {
		w.heldTask = text.Data
	} else if w.heldTask != "" && strings.Contains(r.URL.Path, w.heldTask) {
		w.release() // Moorage has found the task, and waits for it.
	}
	return answer
}
