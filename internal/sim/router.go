package sim

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// route is one endpoint. As in Proxmox, a request must pass allow, reach its host, and fit params,
// in that order.
type route struct {
	// endpoint is "METHOD /path/{name}". A last {name...} takes the rest of the path.
	endpoint string
	allow    check
	params   schema
	run      func(*call) (any, error)
	// upload marks the endpoint that takes a file, which is handled by the host that receives it.
	upload bool

	method   string
	segments []string
}

var pathParams = schema{
	"node": nodeName, "vmid": vmID, "storage": storageID, "volume": text, "upid": text, "snapname": snapshotName,
	"sid": serviceID, "rule": configID, "group": configID, "id": configID,
	"zone": sdnID, "vnet": sdnID, "name": ipsetName, "cidr": addressOrCIDR,
	"poolid": poolID, "roleid": roleID, "groupid": groupID, "userid": userID, "tokenid": text.matching(realmName),
}

func allRoutes(major int) []route {
	routes := slices.Concat(
		clusterRoutes(), nodeRoutes(), taskRoutes(),
		userRoutes(), tokenRoutes(), groupRoutes(), roleRoutes(major), aclRoutes(), poolRoutes(),
		storageRoutes(), contentRoutes(), transferRoutes(),
		lifecycleRoutes(major), configRoutes(), powerRoutes(), statusRoutes(major), snapshotRoutes(), moveRoutes(), migrationRoutes(),
		haResourceRoutes(major), haRuleRoutes(major), haGroupRoutes(), mappingRoutes(), sdnRoutes(), firewallRoutes(), containerRoutes(),
	)
	for i := range routes {
		r := &routes[i]
		method, path, _ := strings.Cut(r.endpoint, " ")
		r.method, r.segments = method, splitPath(path)
		for _, segment := range r.segments {
			if name, ok := placeholder(segment); ok {
				r.params = r.params.with(schema{name: pathParams[name]})
			}
		}
	}
	return routes
}

func splitPath(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

func placeholder(segment string) (name string, ok bool) {
	return strings.Trim(segment, "{.}"), segment[0] == '{'
}

func (r *route) match(method string, segments []string) (values, bool) {
	last := len(r.segments) - 1
	if method != r.method || len(segments) <= last {
		return nil, false
	}
	if len(segments) > last+1 && !strings.HasSuffix(r.endpoint, "...}") {
		return nil, false
	}
	found := values{}
	for i, want := range r.segments {
		got := segments[i]
		if i == last {
			got = strings.Join(segments[i:], "/")
		}
		if name, ok := placeholder(want); ok {
			found[name] = got
		} else if got != want {
			return nil, false
		}
	}
	return found, true
}

// request is a call as it arrives, by HTTP or from Do.
type request struct {
	method, path string
	// caller is a user or a token.
	caller string
	params values
	file   *file
	fault  Fault
}

// call is a request being handled, or the task that it started. Its methods need the server's lock.
type call struct {
	*Server
	request
	ctx context.Context
	// host is the one that the path names.
	host *host
	// task is nil until the call has forked.
	task *task
}

// dispatch handles a request. The answer shares no memory with the server's state.
func (s *Server) dispatch(req request) (page, error) {
	segments := splitPath(req.path)
	for i := range s.routes {
		inPath, ok := s.routes[i].match(req.method, segments)
		if !ok {
			continue
		}
		params := values{}
		maps.Copy(params, req.params)
		for name, value := range inPath {
			if params.has(name) && params[name] != value {
				return page{}, badParam(name, "duplicate parameter (already defined in URI) with conflicting values!")
			}
			params[name] = value
		}
		req.params = params
		return (&call{Server: s, request: req, ctx: s.closing}).handle(&s.routes[i])
	}
	return page{}, &Error{Status: http.StatusNotImplemented, Message: fmt.Sprintf("Method '%s %s' not implemented", req.method, req.path)}
}

func (c *call) handle(r *route) (page, error) {
	c.lock()
	defer c.mu.Unlock()
	if err := c.admit(r); err != nil {
		return page{}, err
	}
	data, err := r.run(c)
	if c.method != http.MethodGet {
		c.deliver()
	}
	if err != nil {
		return page{}, err
	}
	answer, ok := data.(page)
	if !ok {
		answer = page{Data: data}
	}
	if _, isTask := data.(*task); isTask {
		return answer, nil
	}
	encoded, err := json.Marshal(answer.Data)
	return page{Data: json.RawMessage(encoded), Total: answer.Total}, err
}

func (c *call) admit(r *route) error {
	if err := r.allow(c); err != nil {
		refusal := asError(err)
		refusal.bare = r.upload
		return refusal
	}
	c.host = c.localHost()
	if name := c.params["node"]; slices.Contains(r.segments, "{node}") && name != "localhost" {
		if c.host = c.findHost(name); c.host == nil {
			return failf("hostname lookup '%s' failed - failed to get address info for: %[1]s: Temporary failure in name resolution", name)
		}
		if c.host.offline && !r.upload {
			return bareError(statusUnreachable, "No route to host")
		}
	}
	if problems := r.params.problems(c.params); len(problems) > 0 {
		return badParams(problems)
	}
	return c.checkQuorum(r)
}

func (c *call) vmid() int { return c.params.integer("vmid") }
