package soak

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/test/lab"
)

// call is a request of Moorage's on its way to the simulator.
type call struct {
	sim.Call
	front   *front
	request *http.Request
}

// makesGuest returns the VMID and the host of the guest that the call would make, or 0.
func (c call) makesGuest() (vmid int, host string) {
	if c.Method != http.MethodPost || !strings.HasSuffix(c.Path, "/qemu") && !strings.HasSuffix(c.Path, "/clone") {
		return 0, ""
	}
	return lab.Target(c.Call), cmp.Or(c.Params.Get("target"), strings.Split(c.Path, "/")[2])
}

func (c call) beginsTask() bool {
	return strings.HasPrefix(c.Path, "/nodes/") && (c.Method == http.MethodPost || c.Method == http.MethodDelete)
}

func (c call) writes() bool { return c.Method != http.MethodGet }

func (c call) forward(w http.ResponseWriter) { c.front.world.Sim.Handler().ServeHTTP(w, c.request) }

// suffer forwards the call with a fault.
func (c call) suffer(w http.ResponseWriter, fault sim.Fault) {
	fault.Method, fault.Path, fault.TokenID, fault.Count = c.Method, "^"+regexp.QuoteMeta(c.Path)+"$", c.TokenID, 1
	defer c.front.world.Sim.Inject(fault)()
	c.forward(w)
}

// A trap takes the first call that it suits, and a share of those after it.
type trap struct {
	suits   func(call) bool
	percent int
	// ways are the things that it may do with a call, by name.
	ways   []way
	sprung atomic.Int64
}

type way struct {
	name  string
	serve func(http.ResponseWriter, call)
}

func faulty(name string, fault sim.Fault) way {
	return way{name, func(w http.ResponseWriter, c call) { c.suffer(w, fault) }}
}

func (t *trap) felt() error {
	if t.sprung.Load() == 0 {
		return errors.New("no call has met the fault")
	}
	return nil
}

// front stands between Moorage and the simulator.
type front struct {
	world *world

	mu     sync.Mutex
	random *rand.Rand
	traps  []*trap
	ears   []*ear
}

func (f *front) set(t *trap) (remove func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.traps = append(f.traps, t)
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.traps = slices.DeleteFunc(f.traps, func(other *trap) bool { return other == t })
	}
}

func (f *front) wayFor(c call) (way, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, t := range f.traps {
		if t.suits(c) && (t.sprung.Load() == 0 || f.random.IntN(100) < t.percent) {
			t.sprung.Add(1)
			return t.ways[f.random.IntN(len(t.ways))], true
		}
	}
	return way{}, false
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	c := call{front: f, request: r, Call: sim.Call{Method: r.Method, Path: strings.TrimPrefix(r.URL.Path, "/api2/json")}}
	c.TokenID, _, _ = strings.Cut(strings.TrimPrefix(r.Header.Get("Authorization"), "PVEAPIToken="), "=")
	if !strings.HasSuffix(c.Path, "/upload") {
		c.Params, _ = url.ParseQuery(string(body)) // The simulator refuses what does not parse.
	}
	w = overheard{w, f}
	trapped, ok := f.wayFor(c)
	if ok || c.writes() {
		f.world.note("    %s %s %s %s", c.Method, c.Path, strings.TrimPrefix(strconv.Itoa(lab.Target(c.Call)), "0"), trapped.name)
	}
	if ok {
		trapped.serve(w, c)
		return
	}
	c.forward(w)
}
