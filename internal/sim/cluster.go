package sim

import (
	"strconv"
	"strings"
)

const (
	repoID = "14a22df35955d97d"

	macPrefix = "BC:24:11"
	firstVMID = 100
)

var versions = map[int]string{8: "8.4.14", 9: "9.2.11"}

func clusterRoutes() []route {
	return []route{
		{endpoint: "GET /version", allow: anyone, run: readVersion},
		{endpoint: "GET /cluster/status", allow: privilege("/", "Sys.Audit"), run: readClusterStatus},
		{endpoint: "GET /cluster/resources", allow: anyone, run: listResources, params: schema{"type": oneOf("vm", "storage", "node", "sdn")}},
		{endpoint: "GET /cluster/nextid", allow: anyone, run: nextID, params: schema{"vmid": vmID}},
		{endpoint: "GET /cluster/options", allow: anyone, run: readClusterOptions},
	}
}

func readVersion(c *call) (any, error) {
	version := versions[c.major]
	return object{"release": version[:strings.LastIndex(version, ".")], "version": version, "repoid": repoID}, nil
}

func readClusterStatus(c *call) (any, error) {
	var list []object
	if c.cluster != "" {
		list = append(list, object{"id": "cluster", "type": "cluster", "name": c.cluster, "nodes": len(c.hosts), "quorate": digit(!c.noQuorum), "version": 1})
	}
	for i, h := range c.hosts {
		list = append(list, object{
			"id": "node/" + h.Name, "type": "node", "name": h.Name, "level": "", "nodeid": i + digit(c.cluster != ""),
			"local": digit(h == c.host), "online": digit(!h.offline),
		}.setText("ip", h.address()))
	}
	return list, nil
}

func nextID(c *call) (any, error) {
	id := c.params.integerOr("vmid", firstVMID)
	if c.params.has("vmid") && c.guests[id] != nil {
		return nil, badParam("vmid", "VM %d already exists", id)
	}
	for c.guests[id] != nil {
		id++
	}
	return strconv.Itoa(id), nil
}

func readClusterOptions(c *call) (any, error) {
	var tags []string
	for id, g := range c.guests {
		if c.can(vmPath(id), "VM.Audit") {
			tags = append(tags, g.config.list("tags")...)
		}
	}
	options := object{"allowed-tags": append([]string{}, union(tags, "")...)}
	if c.can("/", "Sys.Audit") {
		options["description"], options["mac_prefix"] = "", macPrefix
	}
	return options, nil
}
