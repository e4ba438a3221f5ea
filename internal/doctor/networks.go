package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
)

const defaultMTU = 1500

func (v *visit) networks() {
	for _, t := range v.tenants {
		o, hosts := tenantNamed(t.Name), v.hostsOf(t)
		for i, network := range t.Spec.Networks {
			path, lead := entry("networks", i), "network "+network.Name+": "
			same := provided(path+"/name", network.Name)
			found, without := v.bridges.Named(network.Bridge, hosts)
			if found == nil && without != nil {
				v.add(checkNetwork, Failure, o.String(), lead+"none of its hosts has the bridge "+network.Bridge, v.rename(o, path+"/bridge", network.Bridge, "BRIDGE", v.bridges.Names(hosts))...)
				continue
			}
			aware := slices.ContainsFunc(found, proxmox.Bridge.CarriesVLANs)
			v.lackBridge(without, network.Bridge, aware, Warning)
			if aware && network.VLAN == 0 {
				v.add(checkNetwork, Failure, o.String(), lead+"it has no vlan, and an untagged NIC on the VLAN-aware bridge "+network.Bridge+" would see every VLAN",
					note("Set VLAN to a tag that your switches carry to these addresses' gateway."), v.patch(o, same, set(path+"/vlan", numberVariable("VLAN"))))
			}
			v.fits(o, lead, network.MTU, found, same, path+"/mtu")
		}
	}
	for _, zone := range v.zones {
		found, without := v.bridges.Named(zone.Spec.Bridge, v.online)
		severity := Warning
		if found == nil {
			severity = Failure
		}
		v.lackBridge(without, zone.Spec.Bridge, true, severity)
		for _, host := range v.online {
			if bridge, ok := v.bridges.On(host, zone.Spec.Bridge); ok && !bridge.CarriesVLANs() {
				v.add(checkNetwork, Failure, "host "+host, fmt.Sprintf("its bridge %s is not VLAN-aware, which zone %s needs", bridge.Name, zone.Name), makeAware(host, bridge)...)
			}
		}
		v.fits(zoneNamed(zone.Name), "", zone.Spec.MTU, found, provided("/spec/bridge", zone.Spec.Bridge), "/spec/mtu")
	}
}

// firewall checks the switches without which a network's addressFilter does nothing.
func (v *visit) firewall(ctx context.Context) {
	filters := func(t *v1alpha1.ProxmoxTenant) bool {
		return slices.ContainsFunc(t.Spec.Networks, func(n v1alpha1.TenantNetwork) bool { return n.AddressFilter })
	}
	if !slices.ContainsFunc(v.tenants, filters) {
		return
	}
	if options, err := v.auditor.DatacenterFirewall(ctx); err != nil {
		v.cannot(checkNetwork, v.String(), err)
	} else if options.Enable == 0 || options.EBTables == "0" {
		v.add(checkNetwork, Failure, v.String(), "the datacenter's firewall or its ebtables is off, so addressFilter keeps no guest to its addresses",
			note("First make sure that its rules let you and Moorage reach the hosts, or this locks you out. It also puts in force the rules of every other guest whose firewall is on."),
			onProxmox("pvesh", "set", "/cluster/firewall/options", "--enable", "1", "--ebtables", "1"))
	}
}

func (v *visit) lackBridge(hosts []string, name string, aware bool, severity Severity) {
	for _, host := range hosts {
		v.add(checkNetwork, severity, "host "+host, "it has no bridge "+name+", so it gets no guest that needs one", createBridge(host, name, aware)...)
	}
}

// fits checks an MTU against the bridges', above which Proxmox does not start a guest.
func (v *visit) fits(o object, lead string, mtu int32, bridges []proxmox.Bridge, same edit, path string) {
	least := int(mtu)
	for _, bridge := range bridges {
		least = min(least, cmp.Or(int(bridge.MTU), defaultMTU))
	}
	if least < int(mtu) {
		v.add(checkNetwork, Failure, o.String(), fmt.Sprintf("%sits MTU %d is above the %d of bridge %s", lead, mtu, least, bridges[0].Name),
			note("Raise the bridge's on every host, or lower this one:"), v.patch(o, same, set(path, least)))
	}
}

func createBridge(host, name string, aware bool) []Step {
	words := []string{"pvesh", "create", "/nodes/" + host + "/network", "--iface", name, "--type", "bridge", "--autostart", "1", "--bridge_ports", textVariable("PORT")}
	if aware {
		words = append(words, "--bridge_vlan_aware", "1")
	}
	return append([]Step{note("Set PORT to the interface of %s that leads to this network.", host), onProxmox(words...)}, reload(host)...)
}

// makeAware repeats the bridge's addresses, because Proxmox drops those that a change leaves out.
func makeAware(host string, bridge proxmox.Bridge) []Step {
	if bridge.Type != "bridge" {
		return []Step{note("%s is no Linux bridge of the host's own. Make the zone again on a bridge that is VLAN-aware.", bridge.Name)}
	}
	words := []string{"pvesh", "set", "/nodes/" + host + "/network/" + bridge.Name, "--type", "bridge", "--bridge_vlan_aware", "1"}
	for _, option := range [][2]string{{"--cidr", bridge.CIDR}, {"--gateway", bridge.Gateway}, {"--cidr6", bridge.CIDR6}, {"--gateway6", bridge.Gateway6}} {
		if option[1] != "" {
			words = append(words, option[:]...)
		}
	}
	return append([]Step{note("After this, any guest with an untagged NIC on the bridge sees every VLAN."), onProxmox(words...)}, reload(host)...)
}

func reload(host string) []Step {
	return []Step{
		note("Read the pending changes under System > Network of %s first: the next line applies them all, and a mistake can cut the host off.", host),
		onProxmox("pvesh", "set", "/nodes/"+host+"/network"),
	}
}
