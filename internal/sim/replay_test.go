package sim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const transcripts = "testdata/transcripts"

// entry is one recorded request and its answer. testdata/transcripts/README.md explains the fields.
type entry struct {
	Name, As, Method, Path, Encoding string
	Params                           map[string]any
	Upload                           *struct{ Filename, File string }
	Status                           int
	Reason, Task                     string
	Body                             any
	NoWait, Join                     bool
	DefinesToken                     string `json:"defines_token"`
	Capture                          map[string]string
	AfterSeconds                     int `json:"after_seconds"`
}

// TestReplay sends every recorded request, none skipped, and expects the recorded answer. It runs on a
// fake clock with Proxmox's own timeouts, so that entries which depend on timing are exact.
func TestReplay(t *testing.T) {
	files := httptest.NewServer(http.FileServer(http.Dir(transcripts + "/files")))
	defer files.Close()
	paths, err := filepath.Glob(transcripts + "/*.jsonl")
	require.NoError(t, err)
	require.Greater(t, len(paths), 1)
	for _, path := range paths[1:] {
		t.Run(filepath.Base(path), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newReplayer(t, files.URL)
				r.play(paths[0])
				time.Sleep(TypicalLatency.Statistics)
				r.play(path)
			})
		})
	}
}

type replayer struct {
	t      *testing.T
	client *http.Client
	tokens map[string]string
	// substitutes are replaced in each line before it is read.
	substitutes []string
	unjoined    []func()
	created     map[float64]time.Time
}

func newReplayer(t *testing.T, fileServer string) *replayer {
	site, err := os.ReadFile("../../test/testdata/recorded-site.yaml")
	require.NoError(t, err)
	topology, err := ParseTopology(site)
	require.NoError(t, err)
	s, err := newServer(Options{Topology: topology, Latency: Latency{
		HARound:    TypicalLatency.HARound,
		Statistics: TypicalLatency.Statistics, LockTimeout: TypicalLatency.LockTimeout, Unauthorized: TypicalLatency.Unauthorized,
	}})
	require.NoError(t, err)
	// The recorded guests had no operating system.
	s.SetUnplugRefused(0, true)
	id, secret := s.AdminToken()
	return &replayer{
		t: t, client: serveInMemory(t, s), created: map[float64]time.Time{},
		tokens:      map[string]string{"admin": id + "=" + secret, "bad": id + "=wrong", "unknown": "nobody@pve!none=" + secret},
		substitutes: []string{"http://127.0.0.1:8080", fileServer},
	}
}

func (r *replayer) play(path string) {
	data, err := os.ReadFile(path)
	require.NoError(r.t, err)
	for i, line := range slices.Collect(strings.Lines(string(data))) {
		var e entry
		require.NoError(r.t, json.Unmarshal([]byte(strings.NewReplacer(r.substitutes...).Replace(line)), &e))
		r.playEntry(fmt.Sprintf("%s:%d %s", filepath.Base(path), i+1, e.Name), e)
	}
}

func (r *replayer) playEntry(label string, e entry) {
	time.Sleep(time.Duration(e.AfterSeconds) * time.Second)
	status, body := r.send(e)
	if !assert.Equal(r.t, fmt.Sprintf("%d %s", e.Status, e.Reason), status, label) {
		return
	}
	want, got := normalise(r.withoutEarlyStatistics(e.Body, body), "", e.Path), normalise(body, "", e.Path)
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Errorf("%s: body (-recorded +simulated):\n%s", label, diff)
	}
	for name, path := range e.Capture {
		r.substitutes = append(r.substitutes, "{{"+name+"}}", lookUp(body, path))
	}
	if e.DefinesToken != "" {
		r.tokens[e.DefinesToken] = lookUp(body, "data.full-tokenid") + "=" + lookUp(body, "data.value")
	}
	for _, name := range []string{"newid", "vmid"} {
		if id, ok := e.Params[name].(float64); ok && e.Task == "OK" {
			r.created[id] = time.Now()
		}
	}
	if e.Task != "" {
		wait := func() {
			assert.Equal(r.t, normalise(e.Task, "", ""), normalise(r.exitStatus(e.As, lookUp(body, "data")), "", ""), label)
		}
		if e.NoWait {
			r.unjoined = append(r.unjoined, wait)
		} else {
			wait()
		}
	}
	for ; e.Join && len(r.unjoined) > 0; r.unjoined = r.unjoined[1:] {
		r.unjoined[0]()
	}
}

func (r *replayer) exitStatus(as, upid string) string {
	for {
		status, body := r.send(entry{As: as, Method: http.MethodGet, Path: "/nodes/" + strings.Split(upid, ":")[1] + "/tasks/" + upid + "/status"})
		require.Equal(r.t, "200 OK", status)
		if lookUp(body, "data.status") == "stopped" {
			return lookUp(body, "data.exitstatus")
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (r *replayer) send(e entry) (status string, body any) {
	target, contentType, content := r.encode(e)
	req, err := http.NewRequestWithContext(r.t.Context(), e.Method, "http://sim/api2/json"+target, bytes.NewReader(content))
	require.NoError(r.t, err)
	req.Header.Set("Content-Type", contentType)
	if token := r.tokens[e.As]; token != "" {
		req.Header.Set("Authorization", "PVEAPIToken="+token)
	}
	response, err := r.client.Do(req)
	require.NoError(r.t, err)
	defer func() { _ = response.Body.Close() }()
	raw, err := io.ReadAll(response.Body)
	require.NoError(r.t, err)
	if json.Unmarshal(raw, &body) != nil {
		body = string(raw)
	}
	return response.Status, body
}

func (r *replayer) encode(e entry) (target, contentType string, content []byte) {
	form := url.Values{}
	for name, value := range e.Params {
		if n, ok := value.(float64); ok {
			value = int64(n)
		}
		form.Set(name, fmt.Sprint(value))
	}
	switch {
	case e.Upload != nil:
		data, err := os.ReadFile(filepath.Join(transcripts, e.Upload.File))
		require.NoError(r.t, err)
		contentType, content = multipartBody(r.t, form, []string{"content", "checksum-algorithm", "checksum"}, e.Upload.Filename, data)
		return e.Path, contentType, content
	case e.Encoding == "json":
		content, err := json.Marshal(e.Params)
		require.NoError(r.t, err)
		return e.Path, "application/json", content
	case e.Method == http.MethodGet || e.Method == http.MethodDelete:
		return e.Path + "?" + form.Encode(), "", nil
	}
	return e.Path, "application/x-www-form-urlencoded", []byte(form.Encode())
}
