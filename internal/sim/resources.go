package sim

import (
	"maps"
	"time"
)

// figuresLast is for how many rounds the figures of a guest outlast the loss of its host: five minutes in Proxmox.
const figuresLast = 30

// statistics is one round of pvestatd. What exists, and where, is always current; the figures are not.
type statistics struct {
	due         time.Time
	guests      map[int]guestFigures
	hostMemory  map[*host]int64
	storageUsed map[[2]string]int64
}

func (s *Server) collectStatistics() statistics {
	stats := statistics{guests: map[int]guestFigures{}, hostMemory: map[*host]int64{}, storageUsed: map[[2]string]int64{}}
	for id, g := range s.guests {
		if last, ok := s.stats.guests[id]; g.host.offline {
			if ok && time.Since(last.collected) < figuresLast*s.latency.Statistics {
				stats.guests[id] = last
			}
			continue
		}
		stats.guests[id] = g.figures()
		stats.hostMemory[g.host] += stats.guests[id].memoryUsed
	}
	for _, h := range s.hosts {
		for name, storage := range s.storages {
			stats.storageUsed[[2]string{h.Name, name}] = s.mount(storage, h).used()
		}
	}
	return stats
}

func (s *Server) collectDueStatistics() {
	period := s.latency.Statistics
	if period <= 0 || time.Now().Before(s.stats.due) {
		return
	}
	s.stats = s.collectStatistics()
	s.stats.due = s.started.Add(time.Since(s.started).Truncate(period) + period)
}

func (s *Server) currentStatistics() statistics {
	if s.latency.Statistics <= 0 {
		return s.collectStatistics()
	}
	return s.stats
}

func (stats statistics) describeGuest(g *guest) object {
	entry := object{"id": g.kind() + "/" + g.subject(), "type": g.kind(), "vmid": g.id, "node": g.host.Name, "status": "unknown"}
	if f, ok := stats.guests[g.id]; ok {
		maps.Copy(entry, f.describe())
		maps.Copy(entry, object{"maxcpu": f.cpus, "template": digit(f.template), "diskread": 0, "diskwrite": 0})
	}
	return entry
}

func (c *call) describeHost(stats statistics, h *host) object {
	entry := object{"id": "node/" + h.Name, "type": "node", "node": h.Name, "status": "offline"}
	if h.offline {
		return entry
	}
	entry["status"], entry["level"] = "online", ""
	if c.can("/nodes/"+h.Name, "Sys.Audit") {
		maps.Copy(entry, object{
			"maxcpu": h.CPUs, "cpu": 0, "maxmem": h.memory(), "mem": min(stats.hostMemory[h], h.memory()),
			"maxdisk": rootDiskSize, "disk": 0, "uptime": c.uptime(),
		})
	}
	return entry
}

func listResources(c *call) (any, error) {
	stats, list := c.currentStatistics(), []object{}
	for _, kind := range []struct {
		name string
		list func(statistics) []object
	}{
		{"pool", c.poolResources}, {"vm", c.guestResources}, {"node", c.hostResources},
		{"storage", c.storageResources}, {"network", c.networkResources},
	} {
		if !c.params.has("type") || c.params["type"] == kind.name {
			list = append(list, kind.list(stats)...)
		}
	}
	return list, nil
}

func (c *call) poolResources(statistics) (list []object) {
	for _, name := range sortedKeys(c.access.pools) {
		if c.can("/pool/"+name, "Pool.Audit") {
			list = append(list, object{"id": "/pool/" + name, "type": "pool", "pool": name})
		}
	}
	return list
}

func (c *call) guestResources(stats statistics) (list []object) {
	for _, id := range sortedKeys(c.guests) {
		if !c.can(vmPath(id), "VM.Audit") {
			continue
		}
		g := c.guests[id]
		entry := stats.describeGuest(g).setText("tags", g.config["tags"]).setText("lock", g.config["lock"])
		entry.setText("hastate", c.manager.states[id])
		if g.pool != "" && c.can("/pool/"+g.pool, "Pool.Audit") {
			entry["pool"] = g.pool
		}
		list = append(list, entry)
	}
	return list
}

func (c *call) hostResources(stats statistics) (list []object) {
	for _, h := range c.hosts {
		entry := c.describeHost(stats, h)
		entry["cgroup-mode"] = 2
		list = append(list, entry)
	}
	return list
}

func (c *call) storageResources(stats statistics) (list []object) {
	for _, name := range sortedKeys(c.storages) {
		storage := c.storages[name]
		for _, h := range c.hosts {
			if storage.checkEnabled(h) != nil || !c.can("/storage/"+name, "Datastore.Audit") {
				continue
			}
			entry := object{
				"id": "storage/" + h.Name + "/" + name, "type": "storage", "storage": name, "node": h.Name, "status": "unknown",
				"plugintype": storage.Type, "shared": digit(storage.Shared), "content": storage.contentList(),
			}
			if used, ok := stats.storageUsed[[2]string{h.Name, name}]; ok && !h.offline {
				entry["status"], entry["maxdisk"], entry["disk"] = "available", storage.capacity(), used
			}
			list = append(list, entry)
		}
	}
	return list
}

func (c *call) networkResources(statistics) (list []object) {
	if !c.can(localZone, "SDN.Audit") {
		return nil
	}
	for _, h := range c.hosts {
		if c.major < 9 {
			list = append(list, object{"id": "sdn/" + h.Name + "/localnetwork", "type": "sdn", "node": h.Name, "sdn": "localnetwork", "status": "ok"})
			continue
		}
		list = append(list, object{
			"id": "network/" + h.Name + "/zone/localnetwork", "type": "network", "node": h.Name,
			"network": "localnetwork", "network-type": "zone", "status": "ok",
		})
	}
	return list
}
