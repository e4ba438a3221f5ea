package sim

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const containerPath = " /nodes/{node}/lxc/{vmid}"

func containerRoutes() []route {
	audit, power, disks := onGuest("VM.Audit"), onGuest("VM.PowerMgmt"), onGuest("VM.Config.Disk")
	configure := onGuest("VM.Config.Disk", "VM.Config.CPU", "VM.Config.Memory", "VM.Config.Network", "VM.Config.Options")
	digest, slot := text.upTo(40), text.matching(`rootfs|mp\d+`)
	mayClone := both(onGuest("VM.Clone"), either(privilege("/vms/{newid}", "VM.Allocate"), privilege("/pool/{pool}", "VM.Allocate")))
	return []route{
		{endpoint: "GET /nodes/{node}/lxc", allow: anyone, run: listGuests},
		{endpoint: "POST /nodes/{node}/lxc", allow: anyone, run: createContainer, params: containerSchema().with(schema{
			"vmid": vmID.required(), "pool": poolID, "ostemplate": text.upTo(255).required(), "ssh-public-keys": publicKeys,
		})},
		{endpoint: "DELETE" + containerPath, allow: onGuest("VM.Allocate"), run: destroyContainer, params: schema{"purge": boolean, "destroy-unreferenced-disks": boolean}},
		{endpoint: "POST" + containerPath + "/clone", allow: mayClone, run: cloneContainer, params: schema{
			"newid": vmID.required(), "hostname": dnsName, "description": text, "pool": poolID, "target": nodeName, "full": boolean, "storage": storageID,
		}},
		{endpoint: "POST" + containerPath + "/template", allow: onGuest("VM.Allocate"), run: makeContainerTemplate},
		{endpoint: "GET" + containerPath + "/config", allow: audit, run: readConfig, params: schema{"current": boolean}},
		{endpoint: "GET" + containerPath + "/pending", allow: audit, run: readPending},
		{endpoint: "PUT" + containerPath + "/config", allow: configure, run: updateContainer, params: containerSchema().with(schema{"delete": text, "digest": digest})},
		{endpoint: "PUT" + containerPath + "/resize", allow: disks, run: resizeContainer, params: schema{
			"disk": slot.required(), "size": text.matching(`\+?\d+(\.\d+)?[KMGT]?`).required(), "digest": digest,
		}},
		{endpoint: "POST" + containerPath + "/move_volume", allow: disks, run: reassignMount, params: schema{
			"volume": slot.required(), "digest": digest, "target-vmid": vmID.required(), "target-volume": slot, "target-digest": digest,
		}},
		{endpoint: "GET" + containerPath + "/status/current", allow: audit, run: readContainerStatus},
		{endpoint: "GET" + containerPath + "/interfaces", allow: audit, run: listContainerInterfaces},
		{endpoint: "POST" + containerPath + "/status/start", allow: power, run: startContainer},
		{endpoint: "POST" + containerPath + "/status/stop", allow: power, run: haltContainer("vzstop"), params: schema{"overrule-shutdown": boolean}},
		{endpoint: "POST" + containerPath + "/status/shutdown", allow: power, run: haltContainer("vzshutdown"), params: schema{"timeout": integer.atLeast(0), "forceStop": boolean}},
		{endpoint: "POST" + containerPath + "/migrate", allow: onGuest("VM.Migrate"), run: migrateContainer, params: schema{
			"target": nodeName.required(), "restart": boolean, "online": boolean, "timeout": integer,
		}},
	}
}

// forContainers reports whether the call's path is one of the containers'.
func (c *call) forContainers() bool {
	segments := splitPath(c.path)
	return len(segments) > 2 && segments[0] == "nodes" && segments[2] == "lxc"
}

func (g *guest) describeContainer() object {
	f := g.figures()
	entry := f.describe().setText("tags", g.config["tags"]).setText("lock", g.config["lock"])
	delete(entry, "memhost")
	maps.Copy(entry, object{
		"vmid": g.id, "type": "lxc", "cpus": f.cpus, "diskread": 0, "diskwrite": 0, "swap": 0, "maxswap": int64(g.config.integer("swap")) * mib,
	})
	if f.template {
		entry["template"] = 1
	}
	return entry
}

func readContainerStatus(c *call) (any, error) {
	g, err := c.findGuest()
	if err != nil {
		return nil, err
	}
	status := g.describeContainer()
	status["ha"] = object{"managed": 0}
	return status, nil
}

func listContainerInterfaces(c *call) (any, error) {
	g, err := c.findGuest()
	if err == nil && g.running() {
		err = unmodelled("a running container's interfaces")
	}
	return nil, err
}

// AddArchive stores a container archive, such as debian-13.tar.zst, on a storage with the content type vztmpl.
func (s *Server) AddArchive(host, storage, filename string) error {
	f, err := readFile(strings.NewReader(filename), filename, "")
	if err != nil {
		return err
	}
	_, err = s.do(request{
		method: http.MethodPost, path: "/nodes/" + host + "/storage/" + storage + "/upload",
		params: values{"content": "vztmpl", "filename": filename}, file: f,
	})
	return err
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

func (g *guest) noun() string {
	if g.container {
		return "CT"
	}
	return "VM"
}

func (g *guest) kind() string {
	if g.container {
		return "lxc"
	}
	return "qemu"
}
