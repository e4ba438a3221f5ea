package sim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Do calls the API as the administrator and returns the answer's data. If that is a task it waits, and
// the task's failure is an error. It is not logged in Calls and meets no fault. A refusal is an *Error.
func (s *Server) Do(method, path string, params url.Values) (json.RawMessage, error) {
	unescaped, err := url.PathUnescape(path)
	if err != nil {
		return nil, err
	}
	req := request{method: method, path: unescaped, params: values{}}
	req.params.add(params)
	return s.do(req)
}

// Upload is Do for the upload endpoint: it stores a file for import, such as base.qcow2 or seed.raw.
func (s *Server) Upload(host, storage, filename string, content io.Reader) error {
	return s.upload(host, storage, "import", filename, content)
}

// AddArchive stores a container archive, such as debian-13.tar.zst, on a storage with the content type vztmpl.
func (s *Server) AddArchive(host, storage, filename string) error {
	return s.upload(host, storage, "vztmpl", filename, strings.NewReader(filename))
}

func (s *Server) upload(host, storage, contentType, filename string, content io.Reader) error {
	f, err := readFile(content, filename, "")
	if err != nil {
		return err
	}
	_, err = s.do(request{
		method: http.MethodPost, path: "/nodes/" + host + "/storage/" + storage + "/upload",
		params: values{"content": contentType, "filename": filename}, file: f,
	})
	return err
}

func (s *Server) do(req request) (json.RawMessage, error) {
	req.caller = adminUser
	answer, err := s.dispatch(req)
	if t, ok := answer.Data.(*task); ok {
		<-t.done
		err = t.err
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", req.method, req.path, err)
	}
	return json.Marshal(answer.Data)
}

// WaitIdle returns once no task is running.
func (s *Server) WaitIdle() {
	s.lock()
	defer s.mu.Unlock()
	for len(s.tasks.running) > 0 {
		done := s.tasks.running[0].done
		s.unlocked(func() { <-done })
	}
}

// AddBridge adds or replaces a bridge on a host. It panics on an unknown host or an invalid bridge.
func (s *Server) AddBridge(hostName string, bridge Bridge) {
	if err := bridge.validate(); err != nil {
		panic(fmt.Sprintf("sim: bridge %q: %v", bridge.Name, err))
	}
	s.changeHost(hostName, func(h *host) {
		h.removeBridge(bridge.Name)
		h.Bridges = append(h.Bridges, bridge)
	})
}

// RemoveBridge takes a bridge from a host. It panics if there is no such host.
func (s *Server) RemoveBridge(hostName, bridge string) {
	s.changeHost(hostName, func(h *host) { h.removeBridge(bridge) })
}

func (h *host) removeBridge(name string) {
	h.Bridges = slices.DeleteFunc(h.Bridges, func(b Bridge) bool { return b.Name == name })
}

func (s *Server) changeHost(name string, change func(*host)) {
	s.lock()
	defer s.mu.Unlock()
	h := s.findHost(name)
	if h == nil {
		panic(fmt.Sprintf("sim: there is no host %q", name))
	}
	change(h)
}

// SetGuestLock sets a guest's config lock, as a backup does and no token can. An empty lock clears it.
// It panics if there is no such guest.
func (s *Server) SetGuestLock(vmid int, lock string) {
	s.changeGuest(vmid, func(g *guest) { g.config.setOrDelete("lock", lock) })
}

func (s *Server) changeGuest(vmid int, change func(*guest)) {
	s.lock()
	defer s.mu.Unlock()
	g := s.guests[vmid]
	if g == nil {
		panic(fmt.Sprintf("sim: there is no guest %d", vmid))
	}
	change(g)
}

// Container is an LXC guest without disks, for one that only has to take its VMID and its memory.
type Container struct {
	VMID             int
	Host, Name       string
	Cores, MemoryMiB int
	Running          bool
}

// AddContainer puts a container on a host; RemoveGuestConfig takes it away. It panics if there is no such
// host, or the VMID is taken.
func (s *Server) AddContainer(container Container) {
	s.changeHost(container.Host, func(h *host) {
		if s.guests[container.VMID] != nil {
			panic(fmt.Sprintf("sim: VMID %d is taken", container.VMID))
		}
		g := (&call{Server: s, host: h}).reserve(container.VMID, "create")
		g.container, g.config = true, values{
			"hostname": cmp.Or(container.Name, "CT"+g.subject()), "cores": strconv.Itoa(cmp.Or(container.Cores, h.CPUs)),
			"memory": strconv.Itoa(cmp.Or(container.MemoryMiB, 512)),
		}
		if container.Running {
			g.pid, g.started = s.tasks.nextPID(), time.Now()
		}
	})
}
