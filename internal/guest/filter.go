package guest

import (
	"context"
	"maps"
	"slices"
	"strings"

	"moorage.dev/moorage/internal/proxmox"
)

// filterPrefix and a NIC's key name the set of addresses that Proxmox's firewall lets that NIC send from.
const filterPrefix = "ipfilter-"

// Filter holds the addresses that a guest may use, by the key of each NIC that is filtered, such as net0.
type Filter map[string][]string

// Restrict makes the guest's firewall keep these NICs, and no others, to their addresses. It blocks no port.
func (g *Guest) Restrict(ctx context.Context, filter Filter) error {
	config, err := g.own(ctx)
	if err != nil {
		return err
	}
	sets, err := g.API.IPSets(ctx, g.vm())
	if err != nil {
		return err
	}
	for _, set := range sets {
		if nic, ours := strings.CutPrefix(set, filterPrefix); ours && filter[nic] == nil {
			if err := g.API.DeleteIPSet(ctx, g.vm(), set); err != nil {
				return err
			}
		}
	}
	if len(filter) == 0 {
		return nil
	}
	for _, nic := range slices.Sorted(maps.Keys(filter)) {
		if err := g.fillSet(ctx, filterPrefix+nic, slices.Contains(sets, filterPrefix+nic), filter[nic]); err != nil {
			return err
		}
	}
	// Last, so that a running guest is never held to a set that is not full yet.
	if err := g.enableFirewall(ctx); err != nil {
		return err
	}
	return g.passThroughFirewall(ctx, config, filter)
}

func (g *Guest) fillSet(ctx context.Context, set string, exists bool, addresses []string) (err error) {
	var entries []string
	if exists {
		entries, err = g.API.IPSet(ctx, g.vm(), set)
	} else {
		err = g.API.CreateIPSet(ctx, g.vm(), set)
	}
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !slices.Contains(addresses, entry) {
			if err := g.API.RemoveFromIPSet(ctx, g.vm(), set, entry); err != nil {
				return err
			}
		}
	}
	for _, address := range addresses {
		if !slices.Contains(entries, address) {
			if err := g.API.AddToIPSet(ctx, g.vm(), set, address); err != nil {
				return err
			}
		}
	}
	return nil
}

// enableFirewall keeps the policies of a firewall that the operator has turned on, in the VM or its template.
func (g *Guest) enableFirewall(ctx context.Context) error {
	firewall, err := g.API.Firewall(ctx, g.vm())
	switch {
	case err != nil:
		return err
	case firewall.Enable == 0:
		return g.API.SetFirewall(ctx, g.vm(), proxmox.Config{"enable": "1", "macfilter": "1", "policy_in": "ACCEPT", "policy_out": "ACCEPT"})
	case firewall.MACFilter == "0":
		return g.API.SetFirewall(ctx, g.vm(), proxmox.Config{"macfilter": "1"})
	}
	return nil
}

// passThroughFirewall sees to the NICs of a guest that was made before its network had a filter.
func (g *Guest) passThroughFirewall(ctx context.Context, config proxmox.Config, filter Filter) error {
	changes := proxmox.Config{}
	for nic := range filter {
		if value := config[nic]; value != "" && proxmox.ParseProperties(value)["firewall"] != "1" {
			changes[nic] = strings.Replace(value, ",firewall=0", "", 1) + ",firewall=1"
		}
	}
	// Until a VM has its seed, any NIC is still the template's.
	if len(changes) == 0 || !g.Container && config[seedSlot] == "" {
		return nil
	}
	return g.configure(ctx, "", config, changes)
}
