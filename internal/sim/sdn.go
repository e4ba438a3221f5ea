package sim

import (
	"cmp"
	"maps"
)

// sdnConfig holds VLAN zones and their vnets. A change is pending until it is applied.
type sdnConfig struct {
	// zones holds each zone's bridge.
	zones          map[string]string
	vnets, running map[string]vnet
}

type vnet struct {
	zone string
	tag  int
}

const sdnName = `[a-zA-Z][a-zA-Z0-9]*[a-zA-Z0-9]`

var sdnID = text.matching(sdnName).upTo(8)

func sdnRoutes() []route {
	mayAllocateVNet := func(c *call) error { return c.require(c.sdn.vnetPath(c.params["vnet"]), "SDN.Allocate") }
	return []route{
		{endpoint: "PUT /cluster/sdn", allow: privilege("/sdn", "SDN.Allocate"), run: applySDN},
		{endpoint: "GET /cluster/sdn/zones", allow: anyone, run: listZones},
		{endpoint: "POST /cluster/sdn/zones", allow: privilege("/sdn/zones", "SDN.Allocate"), run: createZone, params: schema{
			"zone": sdnID.required(), "type": oneOf("evpn", "faucet", "qinq", "simple", "vlan", "vxlan").required(), "bridge": text.required(),
		}},
		{endpoint: "DELETE /cluster/sdn/zones/{zone}", allow: privilege("/sdn/zones/{zone}", "SDN.Allocate"), run: deleteZone},
		{endpoint: "GET /cluster/sdn/vnets", allow: anyone, run: listVNets, params: schema{"pending": boolean, "running": boolean}},
		{endpoint: "POST /cluster/sdn/vnets", allow: privilege("/sdn/zones/{zone}", "SDN.Allocate"), run: createVNet, params: schema{
			"vnet": sdnID.required(), "zone": text.required(), "tag": integer.between(1, 16777215),
		}},
		{endpoint: "GET /cluster/sdn/vnets/{vnet}", allow: anyone, run: readVNet},
		{endpoint: "DELETE /cluster/sdn/vnets/{vnet}", allow: mayAllocateVNet, run: deleteVNet},
	}
}

func (sdn sdnConfig) vnetPath(name string) string {
	return cleanPath("/sdn/zones/" + sdn.vnets[name].zone + "/" + name)
}

// bridgePath is the ACL path of what a NIC names as its bridge, which may be a vnet.
func (sdn sdnConfig) bridgePath(bridge string) string {
	if v, ok := sdn.running[bridge]; ok {
		return "/sdn/zones/" + v.zone + "/" + bridge
	}
	return localZone + "/" + bridge
}

func applySDN(c *call) (any, error) {
	c.sdn.running = maps.Clone(c.sdn.vnets)
	return c.fork("reloadnetworkall", "", func(c *call) error {
		for _, h := range c.hosts {
			c.logf("%s: reloading network config", h.Name)
		}
		return nil
	}), nil
}

func listZones(c *call) (any, error) {
	list := []object{}
	for _, name := range sortedKeys(c.sdn.zones) {
		if c.can("/sdn/zones/"+name, "SDN.Audit", "SDN.Allocate") {
			list = append(list, object{"zone": name, "type": "vlan", "bridge": c.sdn.zones[name], "digest": digestOf(c.sdn.zones)})
		}
	}
	return list, nil
}

func createZone(c *call) (any, error) {
	name := c.params["zone"]
	if kind := c.params["type"]; kind != "vlan" {
		return nil, unmodelled("SDN zones of type " + kind)
	}
	if _, exists := c.sdn.zones[name]; exists {
		return nil, failf("create sdn zone object failed: sdn zone object ID '%s' already defined", name)
	}
	c.sdn.zones[name] = c.params["bridge"]
	return nil, nil
}

func deleteZone(c *call) (any, error) {
	name := c.params["zone"]
	if _, exists := c.sdn.zones[name]; !exists {
		return nil, failf("delete sdn zone object failed: sdn '%s' does not exist", name)
	}
	for _, id := range sortedKeys(c.sdn.vnets) {
		if c.sdn.vnets[id].zone == name {
			return nil, failf("delete sdn zone object failed: zone %s is used by vnet %s at /usr/share/perl5/PVE/Network/SDN/Zones/Plugin.pm line 149.", name, id)
		}
	}
	delete(c.sdn.zones, name)
	return nil, nil
}

func (v vnet) describe(name string, digest any) object {
	return object{"vnet": name, "type": "vnet", "zone": v.zone, "tag": v.tag, "digest": digest}
}

func listVNets(c *call) (any, error) {
	list := []object{}
	for _, name := range union(append(sortedKeys(c.sdn.vnets), sortedKeys(c.sdn.running)...), "") {
		entry := c.sdn.describeVNet(name, c.params)
		if v := cmp.Or(c.sdn.vnets[name], c.sdn.running[name]); entry != nil && c.can("/sdn/zones/"+v.zone+"/"+name, "SDN.Audit", "SDN.Allocate") {
			list = append(list, entry)
		}
	}
	return list, nil
}

// describeVNet returns nil for one that the view does not have.
func (sdn sdnConfig) describeVNet(name string, view values) object {
	next, configured := sdn.vnets[name]
	now, runs := sdn.running[name]
	switch {
	case view.flag("pending"):
		entry := object{"vnet": name, "type": "vnet", "digest": nil, "state": "new"}
		if runs {
			entry = now.describe(name, nil)
		}
		if runs && next != now {
			entry["state"] = map[bool]string{true: "changed", false: "deleted"}[configured]
		}
		if configured && next != now {
			entry["pending"] = object{"zone": next.zone, "tag": next.tag}
		}
		return entry
	case view.flag("running") && runs:
		return now.describe(name, nil)
	case !view.flag("running") && configured:
		return next.describe(name, digestOf(sdn.vnets))
	}
	return nil
}

func readVNet(c *call) (any, error) {
	name := c.params["vnet"]
	entry := c.sdn.describeVNet(name, nil)
	if entry == nil {
		return nil, failf("sdn vnet '%s' does not exist", name)
	}
	return entry, c.require(c.sdn.vnetPath(name), "SDN.Audit", "SDN.Allocate")
}

func createVNet(c *call) (any, error) {
	name, v := c.params["vnet"], vnet{zone: c.params["zone"], tag: c.params.integer("tag")}
	if err := c.sdn.checkVNet(name, v); err != nil {
		return nil, failedTo("create sdn vnet object failed:", err)
	}
	c.sdn.vnets[name] = v
	return nil, nil
}

func (sdn sdnConfig) checkVNet(name string, v vnet) error {
	if _, exists := sdn.vnets[name]; exists {
		return failf("sdn vnet object ID '%s' already defined", name)
	}
	if _, exists := sdn.zones[v.zone]; !exists {
		return failf("sdn '%s' does not exist", v.zone)
	}
	switch {
	case v.tag == 0:
		return badParam("tag", "missing vlan tag")
	case v.tag > 4096:
		return badParam("tag", "vlan tag max value is 4096")
	}
	for other, theirs := range sdn.vnets {
		if theirs == v {
			return badParam("tag", "tag %d already exist in vnet %s", v.tag, other)
		}
	}
	return nil
}

func deleteVNet(c *call) (any, error) {
	name := c.params["vnet"]
	if _, exists := c.sdn.vnets[name]; !exists {
		return nil, failf("delete sdn vnet object failed: sdn vnet '%s' does not exist", name)
	}
	delete(c.sdn.vnets, name)
	return nil, nil
}
