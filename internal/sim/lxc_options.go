package sim

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

var (
	mountKeys = schema{
		"volume": text.like(`/.*|`+storageName+`:.+`, "unable to parse volume ID '%s'").required(),
		"size":   diskSize,
		"ro":     boolean, "acl": boolean, "replicate": boolean, "shared": boolean,
	}
	rootFormat  = &propertyFormat{defaultKey: "volume", keys: mountKeys}
	mountFormat = &propertyFormat{defaultKey: "volume", keys: mountKeys.with(schema{"backup": boolean, "mp": text.checked(checkMountPath).required()})}
	vethFormat  = &propertyFormat{keys: schema{
		"name": text.matching(`[-_.\w]+`).required(), "type": oneOf("veth"), "bridge": bridgeID, "hwaddr": nicFormat.keys["macaddr"],
		"tag": integer.between(1, 4094), "trunks": nicFormat.keys["trunks"], "mtu": integer.between(64, 65535), "rate": number,
		"firewall": boolean, "link_down": boolean,
		"ip": addressOf(4, true, "dhcp", "manual"), "gw": addressOf(4, false), "ip6": addressOf(6, true, "auto", "dhcp", "manual"), "gw6": addressOf(6, false),
	}}
	featureFormat = &propertyFormat{keys: schema{"nesting": boolean, "keyctl": boolean, "fuse": boolean, "mknod": boolean, "mount": text}}

	containerOptions = allContainerOptions()
)

func checkMountPath(path string) string {
	if parts := strings.Split(path, "/"); slices.Contains(parts[1:], ".") || slices.Contains(parts, "..") {
		return path + " contains illegal character sequences"
	}
	return ""
}

// addressOf takes an address of one IP version, with or without a prefix length, or one of some words.
func addressOf(version int, withPrefix bool, words ...string) param {
	return text.checked(func(value string) string {
		address, err := netip.ParseAddr(value)
		if withPrefix {
			var prefix netip.Prefix
			prefix, err = netip.ParsePrefix(value)
			address = prefix.Addr()
		}
		if slices.Contains(words, value) || err == nil && address.Is4() == (version == 4) {
			return ""
		}
		return fmt.Sprintf("value does not look like a valid IPv%d address", version)
	})
}

func allContainerOptions() map[string]option {
	all := map[string]option{}
	add := func(privilege string, live bool, keys schema) {
		for key, p := range keys {
			all[key] = option{param: p, privileges: splitList(privilege), live: live}
		}
	}
	add("VM.Config.CPU", true, schema{"cores": integer.between(1, 8192), "cpulimit": number.between(0, 8192)})
	add("VM.Config.Memory", true, schema{"memory": integer.atLeast(16), "swap": integer.atLeast(0)})
	add("VM.Config.Disk", false, numbered("mp", 256, text.holding(mountFormat)).with(schema{"rootfs": text.holding(rootFormat)}))
	add("VM.Config.Network", true, numbered("net", 32, text.holding(vethFormat)).with(schema{"hostname": dnsName.upTo(255)}))
	add("VM.Config.Network", false, schema{"nameserver": listOf(addressOrCIDR), "searchdomain": listOf(dnsName)})
	add("VM.Config.Options", true, schema{"description": text.upTo(8192), "onboot": boolean, "protection": boolean})
	add("VM.Config.Options", false, numbered("unused", 256, volumeID).with(schema{"unprivileged": boolean, "ostype": text, "arch": text}))
	// The checks of these depend on the value.
	add("", true, schema{"tags": options["tags"].param})
	add("", false, numbered("dev", 256, text).with(schema{"features": text.holding(featureFormat)}))
	return all
}

// containerSettings picks the config keys from a call's parameters, in the form in which they are stored.
func (c *call) containerSettings() values {
	settings := values{}
	for key, value := range c.params {
		if _, known := containerOptions[key]; !known {
			continue
		}
		switch family(key) {
		case "description":
			value = containerDescription(value)
		case "tags":
			value = strings.Join(union(nil, strings.ToLower(value)), ";")
		case "net":
			value = printVeth(vethFormat.parse(value))
		case "rootfs", "mp":
			value = mountFormat.print(mountFormat.parse(value))
		}
		settings[key] = value
	}
	return settings
}

// containerDescription is kept as comment lines, and so ends in a line feed.
func containerDescription(s string) string {
	if s = strings.TrimRight(s, "\n"); s == "" {
		return ""
	}
	return s + "\n"
}

// printVeth gives a NIC a new address unless it has one.
func printVeth(nic values) string {
	name := nic["name"]
	delete(nic, "name")
	nic["type"] = "veth"
	nic["hwaddr"] = cmp.Or(nic["hwaddr"], newMAC())
	return "name=" + name + "," + vethFormat.print(nic)
}
