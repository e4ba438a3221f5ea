package nocloud

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
)

// Routing is what a NIC or a VRF adds to the guest's routing.
type Routing struct {
	Routes []Route
	Rules  []Rule
}

// Route is a static route. Without Via its destination is on the link.
type Route struct {
	To            netip.Prefix
	Via           netip.Addr
	Metric, Table int
}

// Rule picks the routing table for traffic from or to a subnet.
type Rule struct {
	From, To        netip.Prefix
	Table, Priority int
}

// VRF gives NICs, by their index, a routing table of their own.
type VRF struct {
	Name  string
	Table int
	NICs  []int
	Routing
}

type (
	routing struct {
		Routes []route `yaml:"routes,omitempty"`
		Rules  []rule  `yaml:"routing-policy,omitempty"`
	}
	route struct {
		To     netip.Prefix `yaml:"to"`
		Via    *netip.Addr  `yaml:"via,omitempty"`
		Metric int          `yaml:"metric,omitempty"`
		OnLink bool         `yaml:"on-link,omitempty"`
		Scope  string       `yaml:"scope,omitempty"`
		Table  int          `yaml:"table,omitempty"`
	}
	rule struct {
		From     string `yaml:"from,omitempty"`
		To       string `yaml:"to,omitempty"`
		Table    int    `yaml:"table"`
		Priority int    `yaml:"priority,omitempty"`
	}
	vrf struct {
		Table      int      `yaml:"table"`
		Interfaces []string `yaml:"interfaces"`
		routing    `yaml:",inline"`
	}
)

// render checks the routing. vrfTable is 0 outside a VRF, and onLink says whether a router needs that flag.
func (r Routing) render(vrfTable int, onLink func(netip.Addr) bool) (routing, error) {
	var out routing
	for _, static := range r.Routes {
		rendered := route{To: static.To.Masked(), Metric: static.Metric, Table: cmp.Or(static.Table, vrfTable), Scope: "link"}
		switch {
		case !static.To.IsValid(), static.Via.IsValid() && (unusable(static.Via) || static.Via.Is4() != static.To.Addr().Is4()):
			return out, fmt.Errorf("the route to %s via %s needs a subnet and a router of one family", static.To, static.Via)
		case vrfTable != 0 && rendered.Table != vrfTable:
			return out, fmt.Errorf("the route to %s names another table than the VRF's; leave its table out", static.To)
		case static.Via.IsValid():
			rendered.Via, rendered.Scope, rendered.OnLink = &static.Via, "", onLink(static.Via)
		}
		out.Routes = append(out.Routes, rendered)
	}
	for _, policy := range r.Rules {
		rendered := rule{From: subnet(policy.From), To: subnet(policy.To), Table: cmp.Or(policy.Table, vrfTable), Priority: policy.Priority}
		switch {
		case rendered.Table == 0, vrfTable != 0 && rendered.Table != vrfTable:
			return out, errors.New("a routing rule needs a table on a NIC, and none in a VRF")
		case rendered.From != "" && rendered.To != "" && policy.From.Addr().Is4() != policy.To.Addr().Is4():
			return out, fmt.Errorf("the routing rule from %s to %s mixes IPv4 and IPv6", policy.From, policy.To)
		}
		out.Rules = append(out.Rules, rendered)
	}
	return out, nil
}

func subnet(p netip.Prefix) string {
	if !p.IsValid() {
		return ""
	}
	return p.Masked().String()
}

var devicePattern = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_-]{0,14}$`)

func (c *networkConfig) addVRF(v VRF) error {
	if _, taken := c.Ethernets[v.Name]; taken || !devicePattern.MatchString(v.Name) {
		return errors.New("the name is a NIC's, or not one for a device; choose another")
	}
	rendered := vrf{Table: v.Table}
	for _, index := range v.NICs {
		name := nicName(index)
		if _, exists := c.Ethernets[name]; !exists || c.vrfOf(name) != "" {
			return fmt.Errorf("NIC %d does not exist, or is in another VRF", index)
		}
		rendered.Interfaces = append(rendered.Interfaces, name)
	}
	var err error
	if rendered.routing, err = v.render(v.Table, func(netip.Addr) bool { return false }); err != nil {
		return err
	}
	if c.VRFs == nil {
		c.VRFs = map[string]vrf{}
	}
	c.VRFs[v.Name] = rendered
	return nil
}
