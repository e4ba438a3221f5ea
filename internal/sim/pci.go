package sim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

var mappedDevice = &propertyFormat{keys: schema{
	"node": nodeName.required(), "id": text.matching(`[0-9A-Fa-f]{4}:[0-9A-Fa-f]{4}`).required(),
	"path":         text.matching(`[a-f0-9]{4,}:[a-f0-9]{2}:[a-f0-9]{2}(\.[a-f0-9])?`).required(),
	"subsystem-id": text.matching(`[0-9A-Fa-f]{4}:[0-9A-Fa-f]{4}`), "iommugroup": integer, "description": text.upTo(4096),
}}

// repeated splits a parameter that was given several times.
func repeated(value string) []string { return strings.Split(value, "\x00") }

func mappingRoutes() []route {
	const mappings = " /cluster/mapping/pci"
	devices := text.checked(func(list string) (problem string) {
		for _, device := range repeated(list) {
			problem = cmp.Or(problem, mappedDevice.problem("map", device))
		}
		return problem
	})
	settings := schema{"map": devices, "description": text.upTo(4096), "live-migration-capable": boolean}
	modify := privilege("/mapping/pci", "Mapping.Modify")
	return []route{
		{endpoint: "GET" + mappings, allow: anyone, run: listMappings},
		{endpoint: "POST" + mappings, allow: modify, run: createMapping, params: settings.with(schema{"id": configID.required(), "map": devices.required()})},
		{endpoint: "GET" + mappings + "/{id}", allow: either(privilege("/mapping/pci/{id}", seesMapping...)), run: readMapping},
		{endpoint: "PUT" + mappings + "/{id}", allow: privilege("/mapping/pci/{id}", "Mapping.Modify"), run: updateMapping, params: settings.with(editing)},
		{endpoint: "DELETE" + mappings + "/{id}", allow: modify, run: deleteMapping},
	}
}

var seesMapping = []string{"Mapping.Modify", "Mapping.Use", "Mapping.Audit"}

func (s *Server) describeMapping(name string) object {
	mapping := s.mappings[name]
	entry := object{"id": name, "type": "pci", "digest": digestOf(s.mappings), "map": repeated(mapping["map"])}
	if mapping.has("live-migration-capable") {
		entry["live-migration-capable"] = mapping.integer("live-migration-capable")
	}
	return entry.setText("description", mapping["description"])
}

func listMappings(c *call) (any, error) {
	list := []object{}
	for _, name := range sortedKeys(c.mappings) {
		if c.can("/mapping/pci/"+name, seesMapping...) {
			list = append(list, c.describeMapping(name))
		}
	}
	return list, nil
}

func readMapping(c *call) (any, error) {
	if c.mappings[c.params["id"]] == nil {
		return nil, failf("mapping '%s' not found", c.params["id"])
	}
	return c.describeMapping(c.params["id"]), nil
}

func createMapping(c *call) (any, error) {
	if c.mappings[c.params["id"]] != nil {
		return nil, failf("create hardware mapping failed: pci ID '%s' already defined", c.params["id"])
	}
	c.mappings[c.params["id"]] = maps.Clone(c.params)
	return nil, nil
}

func updateMapping(c *call) (any, error) {
	name := c.params["id"]
	if c.mappings[name] == nil {
		return nil, failf("update hardware mapping failed: pci ID '%s' does not exist", name)
	}
	mapping, err := c.edited(c.mappings[name], digestOf(c.mappings))
	if err == nil {
		c.mappings[name] = mapping
	}
	return nil, failedTo("update hardware mapping failed:", err)
}

func deleteMapping(c *call) (any, error) {
	delete(c.mappings, c.params["id"])
	return nil, nil
}

// devicesOn lists the PCI addresses that a mapping has on a host.
func (s *Server) devicesOn(h *host, mapping string) (addresses []string) {
	for _, entry := range repeated(s.mappings[mapping]["map"]) {
		if device := mappedDevice.parse(entry); device["node"] == h.Name {
			addresses = append(addresses, device["path"])
		}
	}
	return addresses
}

// chooseDevices finds a free device on a host for each of a guest's mappings.
func (s *Server) chooseDevices(g *guest, h *host) (chosen []string, err error) {
	for _, key := range slots(g.config, "hostpci") {
		wanted := pciFormat.parse(g.config[key])
		addresses := s.devicesOn(h, wanted["mapping"])
		free := slices.IndexFunc(addresses, func(address string) bool {
			return s.userOfDevice(h, address) == nil && !slices.Contains(chosen, address)
		})
		switch {
		case len(addresses) == 0:
			return nil, failf("PCI device mapping not found for '%s'", wanted["mapping"])
		case wanted.flag("pcie") && !strings.Contains(g.config["machine"], "q35"):
			return nil, failf("q35 machine model is not enabled")
		case free >= 0:
			chosen = append(chosen, addresses[free])
		case len(addresses) > 1:
			return nil, failf("could not find a free device for '%s'", key)
		case slices.Contains(chosen, addresses[0]):
			return nil, failf("device '%s' assigned more than once", addresses[0])
		default:
			return nil, failf("PCI device '%s' already in use by VMID '%d'", addresses[0], s.userOfDevice(h, addresses[0]).id)
		}
	}
	return chosen, nil
}

func (s *Server) userOfDevice(h *host, address string) *guest {
	for _, g := range s.guestsOn(h) {
		if g.running() && slices.Contains(g.devices, address) {
			return g
		}
	}
	return nil
}

// devicesAfterMigration fails where a guest's mappings keep it from a host.
func (s *Server) devicesAfterMigration(g *guest, target *host) ([]string, error) {
	for _, key := range slots(g.config, "hostpci") {
		name := pciFormat.parse(g.config[key])["mapping"]
		if len(s.devicesOn(target, name)) == 0 {
			return nil, failf("can't migrate to '%s': missing mapped devices %s", target.Name, key)
		} else if g.running() && !s.mappings[name].flag("live-migration-capable") {
			return nil, failf("can't live migrate running VM which uses following mapped devices: %s:%s", key, name)
		}
	}
	if !g.running() {
		return nil, nil
	}
	return s.chooseDevices(g, target)
}
