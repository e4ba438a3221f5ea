package sim

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

var (
	mountKeys = schema{
		"volume": text.like(`/.*|`+storageName+`:.+`, "unable to parse volume ID '%s'").required(),
		"size":   text.like(`\d+(\.\d+)?[KMGT]?`, "value does not look like a valid disk size"),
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

func containerSchema() schema {
	s := schema{}
	for key, o := range containerOptions {
		s[key] = o.param
	}
	return s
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
	nic["hwaddr"] = cmp.Or(nic["hwaddr"], fmt.Sprintf("%s:%02X:%02X:%02X", macPrefix, rand.N(256), rand.N(256), rand.N(256)))
	return "name=" + name + "," + vethFormat.print(nic)
}

func (g *guest) typed(key, value string) any {
	if !g.container {
		return typed(key, value)
	}
	kind := containerOptions[key].kind
	if n, err := strconv.Atoi(value); err == nil && (kind == "integer" || kind == "boolean" || key == "template") {
		return n
	}
	return value
}

// requireContainerChanges checks the right to turn old into changes, where a deleted key has an empty value.
func (c *call) requireContainerChanges(old, changes values, unprivileged bool) error {
	for _, key := range sortedKeys(changes) {
		var err error
		if privileges := containerOptions[key].privileges; len(privileges) > 0 {
			err = c.requireOnGuest(privileges...)
		}
		if err = cmp.Or(err, c.requireContainerValue(key, old[key], changes[key], unprivileged)); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) requireContainerValue(key, old, value string, unprivileged bool) error {
	switch family(key) {
	case "tags":
		return c.require(vmPath(c.vmid()), "VM.Config.Options")
	case "dev":
		return forbidden("configuring device passthrough is only allowed for root@pam")
	case "net":
		return cmp.Or(c.requireBridges(values{key: old}), c.requireBridges(values{key: value}))
	case "features":
		return c.requireFeatures(featureFormat.parse(old), featureFormat.parse(value), unprivileged)
	case "rootfs", "mp":
		if value != "" {
			return c.requireMount(parseDrive(key, value))
		}
	}
	return nil
}

func (c *call) requireFeatures(old, next values, unprivileged bool) error {
	if !unprivileged {
		return forbidden("changing feature flags for privileged container is only allowed for root@pam")
	}
	nestingChanged := old["nesting"] != next["nesting"]
	delete(old, "nesting")
	delete(next, "nesting")
	switch {
	case !maps.Equal(old, next):
		return forbidden("changing feature flags (except nesting) is only allowed for root@pam")
	case nestingChanged:
		return c.requireOnGuest("VM.Allocate")
	}
	return nil
}

func (c *call) requireMount(d drive) error {
	switch _, isNew := d.newSize(); {
	case strings.HasPrefix(d.file(), "/dev/"):
		return forbidden("mount point type device is only allowed for root@pam")
	case strings.HasPrefix(d.file(), "/"):
		return forbidden("mount point type bind is only allowed for root@pam")
	case isNew:
		return c.require("/storage/"+d.storage(), "Datastore.AllocateSpace")
	}
	return c.requireVolume(d.file(), c.vmid())
}
