package sim

import (
	"cmp"
	"fmt"
	"strconv"
	"time"
)

// Container is an LXC guest. It takes its VMID and its memory and shows in /cluster/resources, but has no calls.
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
			"name": cmp.Or(container.Name, "CT"+g.subject()), "cores": strconv.Itoa(cmp.Or(container.Cores, h.CPUs)),
			"memory": strconv.Itoa(cmp.Or(container.MemoryMiB, 512)),
		}
		if container.Running {
			g.pid, g.started = s.tasks.nextPID(), time.Now()
		}
	})
}

func (g *guest) kind() string {
	if g.container {
		return "lxc"
	}
	return "qemu"
}
