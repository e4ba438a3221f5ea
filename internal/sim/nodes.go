package sim

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	// localZone is the ACL path of the bridges that are not part of SDN.
	localZone    = "/sdn/zones/localnetwork"
	rootDiskSize = 96 * gib
)

func nodeRoutes() []route {
	audit := privilege("/nodes/{node}", "Sys.Audit")
	return []route{
		{endpoint: "GET /nodes", allow: anyone, run: listHosts},
		{endpoint: "GET /nodes/{node}/version", allow: anyone, run: readVersion},
		{endpoint: "GET /nodes/{node}/status", allow: audit, run: readHostStatus},
		{endpoint: "GET /nodes/{node}/dns", allow: audit, run: readDNS},
		{endpoint: "GET /nodes/{node}/network", allow: anyone, run: listInterfaces, params: schema{
			"type": oneOf("bridge", "eth", "any_bridge", "any_local_bridge"),
		}},
	}
}

func (s *Server) uptime() int { return int(time.Since(s.started).Seconds()) + 1 }

func listHosts(c *call) (any, error) {
	stats := c.currentStatistics()
	var list []object
	for _, h := range c.hosts {
		entry := c.describeHost(stats, h)
		entry["ssl_fingerprint"] = c.identity.fingerprint
		list = append(list, entry)
	}
	return list, nil
}

func readHostStatus(c *call) (any, error) {
	total := c.host.memory()
	used := min(c.collectStatistics().hostMemory[c.host], total)
	return object{
		"pveversion": "pve-manager/" + versions[c.major] + "/" + repoID, "uptime": c.uptime(),
		"cpu": 0, "idle": 0, "wait": 0, "loadavg": []string{"0.00", "0.00", "0.00"},
		"cpuinfo": object{
			"cpus": c.host.CPUs, "cores": c.host.CPUs, "sockets": 1, "model": "Simulated CPU", "vendor": "GenuineIntel",
			"family": "6", "flags": "", "hvm": "1", "mhz": "2000.000", "user_hz": 100,
		},
		"memory":         object{"total": total, "used": used, "free": total - used, "available": total - used},
		"swap":           object{"total": 0, "used": 0, "free": 0},
		"ksm":            object{"shared": 0},
		"rootfs":         object{"total": rootDiskSize, "used": 0, "free": rootDiskSize, "avail": rootDiskSize},
		"boot-info":      object{"mode": "legacy-bios"},
		"kversion":       "Linux 6.17.0 #1 SMP",
		"current-kernel": object{"sysname": "Linux", "release": "6.17.0", "version": "#1 SMP", "machine": "x86_64"},
	}, nil
}

func readDNS(c *call) (any, error) {
	servers := object{}
	for i, server := range c.host.DNS {
		servers[fmt.Sprintf("dns%d", i+1)] = server
	}
	return servers, nil
}

func listInterfaces(c *call) (any, error) {
	filter, list := c.params["type"], []object{}
	// The priority is the position in /etc/network/interfaces.
	priority := 2
	add := func(listed bool, entry object) {
		if priority++; listed {
			entry["priority"] = priority
			list = append(list, entry)
		}
	}
	for _, b := range c.host.Bridges {
		if b.Port != "" {
			add(filter == "" || filter == "eth", describeInterface(b.Port, "eth"))
		}
	}
	for _, b := range c.host.Bridges {
		add(filter != "eth" && c.seesBridge(b.Name), b.describe())
	}
	return list, nil
}

// seesBridge accepts a privilege on the bridge or on any one of its VLANs.
func (c *call) seesBridge(name string) bool {
	path := localZone + "/" + name
	for key := range c.access.acls {
		if strings.HasPrefix(key.path, path+"/") && c.can(key.path, "SDN.Audit", "SDN.Use") {
			return true
		}
	}
	return c.can(path, "SDN.Audit", "SDN.Use")
}

func describeInterface(name, kind string) object {
	return object{"iface": name, "type": kind, "active": 1, "families": []string{"inet"}, "method": "manual", "method6": "manual"}
}

func (b Bridge) describe() object {
	entry := describeInterface(b.Name, "bridge").setText("gateway", b.Gateway)
	entry["autostart"], entry["bridge_fd"], entry["bridge_stp"], entry["bridge_ports"] = 1, "0", "off", b.Port
	if address, bits, ok := strings.Cut(b.Address, "/"); ok {
		entry["method"], entry["cidr"], entry["address"], entry["netmask"] = "static", b.Address, address, bits
	}
	if b.VLANAware {
		entry["bridge_vlan_aware"], entry["bridge_vids"] = 1, "2-4094"
	}
	if b.MTU != 0 {
		entry["mtu"] = strconv.Itoa(b.MTU)
	}
	return entry
}
