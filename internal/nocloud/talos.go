package nocloud

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
)

var (
	talosVersion = regexp.MustCompile(`(?m)^version: "?v1alpha1\b`)
	talosMachine = regexp.MustCompile(`(?m)^machine:`)
)

// forTalos goes by the content, since Talos's bootstrap providers name no format.
func (s Seed) forTalos() bool {
	return talosVersion.Match(s.UserData) && talosMachine.Match(s.UserData)
}

// checkTalos refuses what Talos would pass over in silence, or give up the whole network configuration for.
func (s Seed) checkTalos() error {
	const fix = "; leave it out, and set it in the Talos configuration"
	if len(s.VRFs) > 0 {
		return errors.New("a VRF does not reach Talos through a seed" + fix)
	}
	for i, nic := range s.NICs {
		var what string
		switch {
		case len(nic.Rules) > 0:
			what = "a routing policy"
		case slices.ContainsFunc(nic.Routes, func(r Route) bool { return !r.Via.IsValid() }):
			what = "a route without via"
		case (nic.DHCP4 || nic.DHCP6) && (nic.NoDHCPRoutes || nic.Metric != 0):
			what = "a change to DHCP's routes"
		default:
			continue
		}
		return fmt.Errorf("NIC %d: %s does not reach Talos through a seed%s", i, what, fix)
	}
	return nil
}
