package proxmox_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/sim"
)

func TestAnswersBecomeTypedErrors(t *testing.T) {
	const missing = "Configuration file 'nodes/pve1/qemu-server/100.conf' does not exist"
	server := simulator(t)
	for _, c := range []struct {
		status, body string
		kind         proxmox.Kind
		text         string
	}{
		{"500 " + missing, `{"data":null}`, proxmox.NotFound, "500 " + missing},
		{"500 Internal Server Error", `{"data":null,"message":"` + missing + `\n"}`, proxmox.NotFound, "500 " + missing},
		{"500 Internal Server Error", `{"data":null}`, proxmox.Other, "500 Internal Server Error"},
		{"500", "", proxmox.Other, "500"},
		{"404 Not Found", "<html>", proxmox.Other, "404 Not Found"},
		{"400 Bad Request", "", proxmox.Other, "400 Bad Request"},
		{"400 Parameter verification failed.", `{"errors":{"vmid":"VM 100 already exists"}}`, proxmox.Exists, "400 Parameter verification failed. vmid: VM 100 already exists"},
		{"401 Authentication failed!", "", proxmox.Unauthorized, "401 Authentication failed!"},
		{"403 Forbidden", "", proxmox.Forbidden, "403 Forbidden"},
		{"500 VM is locked (backup)", "", proxmox.Busy, "500 VM is locked (backup)"},
		{"502 Bad Gateway", "<html>", proxmox.Unreachable, "502 Bad Gateway"},
		{"595 No route to host", "", proxmox.HostDown, "595 No route to host"},
		{"595", "", proxmox.HostDown, "595"},
		{"200 OK", `{"data":null}`, proxmox.Other, "200 the answer is not Proxmox's (no data)"},
		{"200 OK", "", proxmox.Other, "200 the answer is not Proxmox's (unexpected end of JSON input)"},
	} {
		_, err := connect(t, server, anyCertificate, answering(t, c.status, c.body)).Config(t.Context(), vm)
		assert.EqualError(t, err, "GET /nodes/pve1/qemu/100/config: "+c.text)
		assert.Equal(t, c.kind, failure(t, err).Kind, c.text)
	}

	_, err := connect(t, server, anyCertificate, answering(t, "403 Permission check failed (/vms/100, VM.Audit|VM.Clone)", "")).Config(t.Context(), vm)
	path, privilege, _ := failure(t, err).MissingPrivilege()
	assert.Equal(t, []string{"/vms/100", "VM.Audit"}, []string{path, privilege})
}

func TestOnlyProofFreesAVMID(t *testing.T) {
	server := simulator(t)
	api := connect(t, server, anyCertificate, server.URL())
	require.NoError(t, api.CreatePool(t.Context(), proxmox.Pool{ID: "lab"}))
	require.NoError(t, api.Create(t.Context(), vm, "lab", nil))
	for vmid, want := range map[int]bool{vm.ID: false, vm.ID + 1: true} {
		free, err := api.VMIDFree(t.Context(), vmid)
		require.NoError(t, err)
		assert.Equal(t, want, free)
	}
	server.Inject(sim.Fault{Status: http.StatusInternalServerError})
	free, err := api.VMIDFree(t.Context(), vm.ID+1)
	assert.Error(t, err)
	assert.False(t, free)
}

func TestSilenceEndsInAnError(t *testing.T) {
	api := connect(t, simulator(t), anyCertificate, serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	require.Positive(t, api.Transport().ResponseHeaderTimeout)
	api.Transport().ResponseHeaderTimeout = time.Millisecond
	_, err := api.Config(t.Context(), vm)
	assert.Equal(t, proxmox.Unreachable, failure(t, err).Kind)
	free, err := api.VMIDFree(t.Context(), vm.ID)
	assert.ErrorContains(t, err, "timeout")
	assert.False(t, free)
}

// flaky returns endpoints that carry a request out, and then lose the answer in different ways.
func flaky(t *testing.T, server *sim.Server, requests *atomic.Int64) map[string]string {
	endpoints := map[string]string{}
	for name, lose := range map[string]func(http.ResponseWriter){
		"no answer":      func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		"half an answer": func(w http.ResponseWriter) { w.Header().Set("Content-Length", "100") },
		"proxy timeout":  func(w http.ResponseWriter) { w.WriteHeader(http.StatusGatewayTimeout) },
	} {
		endpoints[name] = serve(t, func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			server.Handler().ServeHTTP(httptest.NewRecorder(), r)
			lose(w)
		})
	}
	return endpoints
}

func TestReadsFailOver(t *testing.T) {
	server := simulator(t)
	var requests atomic.Int64
	for name, endpoint := range flaky(t, server, &requests) {
		requests.Store(0)
		api := connect(t, server, anyCertificate, down(t), endpoint, server.URL())
		for range 3 {
			_, err := api.Version(t.Context())
			require.NoError(t, err, name)
		}
		assert.EqualValues(t, 1, requests.Load(), "%s: later calls must start at the endpoint that answered", name)
	}

	first, second := down(t), down(t)
	_, err := connect(t, server, anyCertificate, first, second).Version(t.Context())
	assert.Equal(t, proxmox.Unreachable, failure(t, err).Kind)
	assert.ErrorContains(t, err, first)
	assert.ErrorContains(t, err, second)
}

func TestAWriteThatMayHaveArrivedIsNotRepeated(t *testing.T) {
	server := simulator(t)
	for name, endpoint := range flaky(t, server, new(atomic.Int64)) {
		server.ResetCalls()
		api := connect(t, server, anyCertificate, endpoint, server.URL())
		err := api.CreatePool(t.Context(), proxmox.Pool{ID: "lab"})
		assert.Equal(t, proxmox.Unreachable, failure(t, err).Kind, name)
		assert.Len(t, server.Calls(), 1, name)
		require.NoError(t, api.DeletePool(t.Context(), "lab"), "%s: the next write must start at another endpoint", name)
	}

	// On a reused connection Go's transport repeats some requests by itself.
	api := connect(t, server, anyCertificate, server.URL(), server.URL())
	server.Inject(sim.Fault{Method: "POST|PUT|DELETE", Drop: sim.DropAfter})
	for _, write := range []func() error{
		func() error { return api.Start(t.Context(), vm) },
		func() error { return api.Resize(t.Context(), vm, "scsi0", 1, "") },
		func() error { return api.Destroy(t.Context(), vm) },
	} {
		_, err := api.Version(t.Context())
		require.NoError(t, err)
		server.ResetCalls()
		assert.Equal(t, proxmox.Unreachable, failure(t, write()).Kind)
		assert.Len(t, server.Calls(), 1)
	}
}

func TestAWriteThatWasNeverSentFailsOver(t *testing.T) {
	server := simulator(t)
	api := connect(t, server, proxmox.Trust{CA: string(server.CAPEM())}, down(t), simulator(t).URL(), server.URL())
	require.NoError(t, api.CreateImportStorage(t.Context(), "imports", "/var/lib/imports"))

	disk := strings.Repeat("disk", 1024)
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(disk)))
	file := proxmox.ImportFile{Host: "pve2", Storage: "imports", Name: "disk.raw"}
	api = connect(t, server, anyCertificate, down(t), server.URL())
	require.NoError(t, api.Upload(t.Context(), file, io.NewSectionReader(strings.NewReader(disk), 0, int64(len(disk))), sum))
	volumes := server.Snapshot().Volumes
	require.Len(t, volumes, 1)
	assert.Equal(t, []string{file.VolumeID(), sum}, []string{volumes[0].ID, volumes[0].SHA256})
}

func TestTasksAreFollowedToTheirEnd(t *testing.T) {
	server := simulator(t)
	api := connect(t, server, anyCertificate, server.URL())
	require.NoError(t, api.CreatePool(t.Context(), proxmox.Pool{ID: "lab"}))
	notes := "a&b=c, 100% \"text\"\nü+"
	require.NoError(t, api.Create(t.Context(), vm, "lab", proxmox.Config{"description": notes}))
	config, err := api.Config(t.Context(), vm)
	require.NoError(t, err)
	assert.Equal(t, notes, strings.TrimSpace(config["description"]))

	endingWith := func(exit string) error {
		defer server.Inject(sim.Fault{Method: "POST", TaskError: exit})()
		return api.Start(t.Context(), vm)
	}
	assert.NoError(t, endingWith("WARNINGS: 2"))
	assert.NoError(t, endingWith("VM 100 already running"))
	assert.EqualError(t, endingWith("QEMU exited with code 1"), "POST /nodes/pve1/qemu/100/status/start: the task failed: QEMU exited with code 1")
	assert.Equal(t, proxmox.Busy, failure(t, endingWith("can't lock file '/var/lock/qemu-server/lock-100.conf' - got timeout")).Kind)

	// A caller that gave up finds the task again, and outlasts a few failed polls.
	hold := make(chan struct{})
	server.Inject(sim.Fault{Method: "POST", Count: 1, HoldTask: hold})
	ctx, cancel := context.WithCancel(t.Context())
	impatient := connect(t, server, anyCertificate, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			cancel()
			return
		}
		server.Handler().ServeHTTP(w, r)
	}))
	require.ErrorIs(t, impatient.Start(ctx, vm), context.Canceled)
	tasks, err := api.ActiveTasks(t.Context(), vm.Host)
	require.NoError(t, err)
	require.Len(t, tasks, 1)
	assert.Equal(t, proxmox.Task{UPID: tasks[0].UPID, Host: "pve1", Type: "qmstart", Subject: "100", TokenID: api.TokenID()}, tasks[0])
	server.Inject(sim.Fault{Path: "/tasks/", Count: 2, Status: 595})
	close(hold)
	exit, err := api.Wait(t.Context(), tasks[0])
	require.NoError(t, err)
	assert.Equal(t, "OK", exit)

	// An end that cannot be read is no success.
	server.Inject(sim.Fault{Path: "/tasks/", Status: http.StatusForbidden})
	assert.Equal(t, proxmox.Forbidden, failure(t, api.Stop(t.Context(), vm)).Kind)
}
