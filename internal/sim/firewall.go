package sim

import (
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// firewall is a guest's or the datacenter's configuration. No packet is ever filtered.
type firewall struct {
	options values
	// ipsets and rules have the newest entry first.
	ipsets map[string][]string
	rules  []values
}

var (
	ipsetName     = text.matching(`[A-Za-z][A-Za-z0-9_-]+`).upTo(64)
	policy        = oneOf("ACCEPT", "REJECT", "DROP")
	addressOrCIDR = text.checked(func(value string) string {
		if _, ok := parseBlock(value); !ok {
			return "value does not look like a valid IP address or CIDR network"
		}
		return ""
	})
)

func firewallRoutes() []route {
	ofDatacenter := func(run func(*firewall, values) (any, error)) func(*call) (any, error) {
		return func(c *call) (any, error) { return run(c.firewallOf(nil), c.params) }
	}
	return slices.Concat(guestFirewallRoutes(guestPath+"/firewall/"), guestFirewallRoutes(containerPath+"/firewall/"), []route{
		{endpoint: "GET /cluster/firewall/options", allow: privilege("/", "Sys.Audit"), run: ofDatacenter((*firewall).readOptions)},
		{endpoint: "PUT /cluster/firewall/options", allow: privilege("/", "Sys.Modify"), run: ofDatacenter((*firewall).setOptions), params: schema{
			"enable": integer.atLeast(0), "ebtables": boolean, "policy_in": policy, "policy_out": policy,
		}},
	})
}

func guestFirewallRoutes(path string) []route {
	read, write := onGuest("VM.Audit"), onGuest("VM.Config.Network")
	ofGuest := func(run func(*firewall, values) (any, error)) func(*call) (any, error) {
		return func(c *call) (any, error) {
			g := c.guests[c.vmid()]
			if g == nil {
				return nil, unmodelled("the firewall of a VM that does not exist")
			}
			return run(c.firewallOf(g), c.params)
		}
	}
	return []route{
		{endpoint: "GET" + path + "options", allow: read, run: ofGuest((*firewall).readOptions)},
		{endpoint: "PUT" + path + "options", allow: write, run: ofGuest((*firewall).setOptions), params: schema{
			"enable": boolean, "dhcp": boolean, "ndp": boolean, "radv": boolean, "ipfilter": boolean, "macfilter": boolean, "policy_in": policy, "policy_out": policy,
		}},
		{endpoint: "GET" + path + "ipset", allow: read, run: ofGuest((*firewall).listSets)},
		{endpoint: "POST" + path + "ipset", allow: write, run: ofGuest((*firewall).createSet), params: schema{"name": ipsetName.required()}},
		{endpoint: "GET" + path + "ipset/{name}", allow: read, run: ofGuest((*firewall).readSet)},
		{endpoint: "DELETE" + path + "ipset/{name}", allow: write, run: ofGuest((*firewall).deleteSet), params: schema{"force": boolean}},
		{endpoint: "POST" + path + "ipset/{name}", allow: write, run: ofGuest((*firewall).addAddress), params: schema{"cidr": addressOrCIDR.required()}},
		{endpoint: "DELETE" + path + "ipset/{name}/{cidr...}", allow: write, run: ofGuest((*firewall).removeAddress)},
		{endpoint: "GET" + path + "rules", allow: read, run: ofGuest((*firewall).listRules)},
		{endpoint: "POST" + path + "rules", allow: write, run: ofGuest((*firewall).addRule), params: schema{
			"type": oneOf("in", "out").required(), "action": policy.required(), "enable": integer.atLeast(0),
			"proto": oneOf("tcp", "udp"), "dport": integer.between(0, 65535), "source": addressOrCIDR,
		}},
	}
}

// firewallOf takes nil for the datacenter. A guest's goes with it, and its VMID's next bearer starts afresh.
func (s *Server) firewallOf(g *guest) *firewall {
	maps.DeleteFunc(s.firewalls, func(owner *guest, _ *firewall) bool { return owner != nil && s.guests[owner.id] != owner })
	if s.firewalls[g] == nil {
		s.firewalls[g] = &firewall{options: values{}, ipsets: map[string][]string{}}
	}
	return s.firewalls[g]
}

// copyFirewall gives a clone its source's.
func (s *Server) copyFirewall(source, clone *guest) {
	if f := s.firewalls[source]; f != nil {
		s.firewalls[clone] = &firewall{options: maps.Clone(f.options), ipsets: maps.Clone(f.ipsets), rules: f.rules}
	}
}

// parseBlock takes an address for the block of it alone.
func parseBlock(text string) (netip.Prefix, bool) {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen()), true
	}
	block, err := netip.ParsePrefix(text)
	return block.Masked(), err == nil
}

func (f *firewall) readOptions(values) (any, error) {
	answer := object{"digest": digestOf(f.options)}
	for key, value := range f.options {
		answer[key] = value
		if n, err := strconv.Atoi(value); err == nil {
			answer[key] = n
		}
	}
	return answer, nil
}

func (f *firewall) setOptions(params values) (any, error) {
	maps.Copy(f.options, params)
	delete(f.options, "node")
	delete(f.options, "vmid")
	return nil, nil
}

func (f *firewall) listSets(values) (any, error) {
	list, names := []object{}, sortedKeys(f.ipsets)
	for _, name := range names {
		list = append(list, object{"name": name, "digest": digestOf(names)})
	}
	return list, nil
}

func (f *firewall) createSet(params values) (any, error) {
	name := params["name"]
	if _, exists := f.ipsets[name]; exists {
		return nil, badParam("name", "IPSet '%s' already exists", name)
	}
	f.ipsets[name] = nil
	return nil, nil
}

func (f *firewall) set(params values) ([]string, error) {
	entries, exists := f.ipsets[params["name"]]
	if !exists {
		return nil, failf("no such IPSet '%s'", params["name"])
	}
	return entries, nil
}

func (f *firewall) readSet(params values) (any, error) {
	entries, err := f.set(params)
	list := []object{}
	for _, entry := range entries {
		list = append(list, object{"cidr": entry, "digest": digestOf(entries)})
	}
	return list, err
}

func (f *firewall) deleteSet(params values) (any, error) {
	entries, err := f.set(params)
	if err != nil {
		return nil, err
	}
	if len(entries) > 0 && !params.flag("force") {
		return nil, failf("IPSet '%s' is not empty", params["name"])
	}
	delete(f.ipsets, params["name"])
	return nil, nil
}

func (f *firewall) addAddress(params values) (any, error) {
	entries, err := f.set(params)
	block, _ := parseBlock(params["cidr"])
	entry := strings.TrimSuffix(block.String(), "/"+strconv.Itoa(block.Addr().BitLen()))
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(entries, entry):
		return nil, badParam("cidr", "address '%s' already exists", entry)
	case block.Bits() == 0:
		return nil, badParam("cidr", "a zero prefix is not allowed in ipset entries")
	}
	f.ipsets[params["name"]] = append([]string{entry}, entries...)
	return nil, nil
}

func (f *firewall) removeAddress(params values) (any, error) {
	entries, err := f.set(params)
	if err == nil {
		f.ipsets[params["name"]] = slices.DeleteFunc(slices.Clone(entries), func(entry string) bool { return entry == params["cidr"] })
	}
	return nil, err
}

func (f *firewall) listRules(values) (any, error) {
	list := []object{}
	for position, rule := range f.rules {
		entry := object{"pos": position, "enable": rule.integer("enable"), "digest": digestOf(f.rules)}
		for _, key := range []string{"type", "action", "proto", "dport", "source"} {
			entry.setText(key, rule[key])
		}
		if source, ok := parseBlock(rule["source"]); ok {
			entry["ipversion"] = map[bool]int{true: 4, false: 6}[source.Addr().Is4()]
		}
		list = append(list, entry)
	}
	return list, nil
}

func (f *firewall) addRule(params values) (any, error) {
	if params.has("dport") && !params.has("proto") {
		return nil, badParam("proto", "missing property - 'dport' requires this property")
	}
	f.rules = append([]values{params}, f.rules...)
	return nil, nil
}
