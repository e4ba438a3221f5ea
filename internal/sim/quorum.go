package sim

import (
	"net/http"
	"slices"
	"strings"
)

// SetQuorate makes the cluster lose or regain its quorum, whatever hosts are online. Without it reading
// works and guests run on and can be stopped, but the configuration is read-only and HA does nothing.
func (s *Server) SetQuorate(quorate bool) {
	s.lock()
	defer s.mu.Unlock()
	s.noQuorum = !quorate
	s.wakeHA()
}

// checkQuorum refuses a call that would write to the cluster's file system.
func (c *call) checkQuorum(r *route) error {
	first, last := r.segments[0], r.segments[len(r.segments)-1]
	switch {
	case !c.noQuorum || r.method == http.MethodGet:
		return nil
	case first == "access" || first == "pools":
		return failf("cfs-lock 'file-user_cfg' error: no quorum!")
	case first == "storage":
		return failf("cfs-lock 'file-storage_cfg' error: no quorum!")
	case strings.Contains(r.endpoint, haPath):
		return failf("cfs-lock 'domain-ha' error: no quorum!")
	case first == "cluster" || slices.Contains([]string{"qemu", "lxc", "start", "clone", "migrate"}, last):
		return failf("cluster not ready - no quorum?")
	case c.forContainers() && last != "stop" && last != "shutdown":
		return c.readOnlyConfig("lxc")
	case !slices.Contains(r.segments, "qemu") || slices.Contains(r.segments, "agent") || last == "stop" || last == "shutdown":
		return nil
	}
	return c.readOnlyConfig("qemu-server")
}

func (c *call) readOnlyConfig(dir string) error {
	return failf("unable to open file '/etc/pve/nodes/%s/%s/%d.conf.tmp.%d' - Permission denied", c.host.Name, dir, c.vmid(), c.tasks.nextPID())
}
