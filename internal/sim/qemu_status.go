package sim

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

func statusRoutes(major int) []route {
	const agent = guestPath + "/agent/"
	mayAsk, mayRun := onGuest("VM.GuestAgent.Audit", "VM.GuestAgent.Unrestricted"), onGuest("VM.GuestAgent.Unrestricted")
	if major < 9 {
		mayAsk, mayRun = onGuest("VM.Monitor"), onGuest("VM.Monitor")
	}
	return []route{
		{endpoint: "GET /nodes/{node}/qemu", allow: anyone, run: listGuests},
		{endpoint: "GET" + guestPath + "/status/current", allow: onGuest("VM.Audit"), run: readGuestStatus},
		{endpoint: "GET" + agent + "network-get-interfaces", allow: mayAsk, run: listGuestInterfaces},
		{endpoint: "POST" + agent + "ping", allow: mayAsk, run: pingAgent},
		{endpoint: "POST" + agent + "exec", allow: mayRun, run: runInGuest, params: schema{"command": text.required()}},
	}
}

// guestFigures is what a statistics round learns of a guest.
type guestFigures struct {
	collected                    time.Time
	name, status                 string
	template                     bool
	cpus, uptime                 int
	memory, memoryUsed, diskSize int64
}

func (g *guest) figures() guestFigures {
	f := guestFigures{
		name: cmp.Or(g.config["name"], g.config["hostname"], "VM "+g.subject()), status: "stopped", template: g.isTemplate(), collected: time.Now(),
		cpus: min(g.cpus(), g.host.CPUs), memory: int64(memoryMiB(g.config)) * mib,
	}
	if disks := g.bootDisks(); len(disks) > 0 {
		f.diskSize = parseSize(disks[0].values["size"])
	}
	if g.running() {
		f.status, f.uptime, f.memoryUsed = "running", int(time.Since(g.started).Seconds()), f.memory
	}
	return f
}

func (f guestFigures) describe() object {
	return object{
		"name": f.name, "status": f.status, "uptime": f.uptime, "maxmem": f.memory, "maxdisk": f.diskSize,
		"mem": f.memoryUsed, "memhost": f.memoryUsed, "cpu": 0, "disk": 0, "netin": 0, "netout": 0,
	}
}

func (g *guest) describe() object {
	if g.container {
		return g.describeContainer()
	}
	f := g.figures()
	entry := f.describe().setText("tags", g.config["tags"]).setText("lock", g.config["lock"])
	entry["vmid"], entry["cpus"] = g.id, f.cpus
	if f.template {
		entry["template"] = 1
	}
	if len(slots(g.config, "serial")) > 0 {
		entry["serial"] = 1
	}
	if g.running() {
		entry["pid"] = g.pid
		for _, resource := range []string{"cpu", "io", "memory"} {
			entry["pressure"+resource+"some"], entry["pressure"+resource+"full"] = 0, 0
		}
	}
	return entry
}

func listGuests(c *call) (any, error) {
	list := []object{}
	for _, id := range sortedKeys(c.guests) {
		if g := c.guests[id]; g.host == c.host && g.container == c.forContainers() && c.can(vmPath(id), "VM.Audit") {
			list = append(list, g.describe())
		}
	}
	return list, nil
}

func readGuestStatus(c *call) (any, error) {
	g, err := c.findGuest()
	if err != nil {
		return nil, err
	}
	status := g.describe()
	status["qmpstatus"], status["ha"] = status["status"], object{"managed": 0}
	if c.managed(g) {
		status["ha"] = object{"managed": 1}.setText("state", c.manager.states[g.id]).setText("group", c.ha.resources[g.id]["group"])
	}
	if g.hasAgent() {
		status["agent"] = 1
	}
	nics := object{}
	for _, key := range slots(g.config, "net") {
		nics[fmt.Sprintf("tap%di%s", g.id, strings.TrimPrefix(key, "net"))] = object{"netin": 0, "netout": 0}
	}
	if g.running() && len(nics) > 0 {
		status["nics"] = nics
	}
	return status, nil
}
