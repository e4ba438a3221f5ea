package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

var (
	diskFormat = oneOf("raw", "qcow2", "vmdk")
	uuidText   = text.matching(`[a-fA-F0-9]{8}(-[a-fA-F0-9]{4}){3}-[a-fA-F0-9]{12}`)
	base64Text = text.matching(`[A-Za-z0-9+/]+={0,2}`)
	urlEncoded = text.like(`[-%a-zA-Z0-9_.!~*'()]*`, "invalid urlencoded string: %s")

	nicFormat = &propertyFormat{defaultKey: "model", pairedKey: "macaddr", keys: schema{
		"model": oneOf(strings.Fields(`e1000 e1000-82540em e1000-82544gc e1000-82545em e1000e i82551 i82557b i82559er
			ne2k_isa ne2k_pci pcnet rtl8139 virtio vmxnet3`)...).required(),
		"macaddr": text.like(`(?i)[0-9a-f][02468ace](:[0-9a-f]{2}){5}`, "value does not look like a valid unicast MAC address"),
		"bridge":  bridgeID, "tag": integer.between(1, 4094), "trunks": text.matching(`\d+(-\d+)?(;\d+(-\d+)?)*`),
		"mtu": integer.between(1, 65520), "queues": integer.between(0, 64), "rate": number.atLeast(0),
		"firewall": boolean, "link_down": boolean,
	}}
	agentFormat = &propertyFormat{defaultKey: "enabled", keys: schema{
		"enabled": boolean.required(), "fstrim_cloned_disks": boolean, "freeze-fs": boolean, "type": oneOf("virtio", "isa"),
	}}
	memoryFormat = &propertyFormat{defaultKey: "current", keys: schema{"current": integer.atLeast(16).required()}}
	cpuFormat    = &propertyFormat{defaultKey: "cputype", keys: schema{
		"cputype": text, "hidden": boolean, "flags": text.matching(`[+-][\w.-]+(;[+-][\w.-]+)*`),
	}}
	bootFormat = &propertyFormat{defaultKey: "legacy", keys: schema{
		"legacy": text.checked(func(string) string { return "the simulator does not model the legacy boot order" }),
		"order":  listOf(text.like(`(ide|sata|scsi|virtio|net)\d+`, "invalid boot device '%s'")),
	}}
	smbiosFormat = &propertyFormat{keys: schema{
		"uuid": uuidText, "base64": boolean, "serial": base64Text, "manufacturer": base64Text, "product": base64Text,
		"version": base64Text, "sku": base64Text, "family": base64Text,
	}}
	ipFormat      = &propertyFormat{keys: schema{"ip": text, "gw": text.requiring("ip"), "ip6": text, "gw6": text.requiring("ip6")}}
	snippetFormat = &propertyFormat{keys: schema{"user": volumeID, "meta": volumeID, "network": volumeID, "vendor": volumeID}}
	pciFormat     = &propertyFormat{defaultKey: "host", keys: schema{"host": text, "mapping": configID, "pcie": boolean, "rombar": boolean, "x-vga": boolean}}
	machineFormat = &propertyFormat{defaultKey: "type", keys: schema{
		"type": text.matching(`pc|q35|pc(-i440fx|-q35)?-\d+(\.\d+)+(\+pve\d+)?`), "viommu": oneOf("intel", "virtio"),
	}}

	// cpuModel knows Proxmox's families of models, though not which revisions each has.
	cpuModel = whole(`host|max|kvm(32|64)|qemu(32|64)|x86-64-v(2|2-AES|3|4)|(Nehalem|Westmere|SandyBridge|IvyBridge|Haswell|Broadwell` +
		`|(Skylake|Icelake)-(Client|Server)|Cascadelake-Server|Cooperlake|SapphireRapids|GraniteRapids|SierraForest` +
		`|EPYC(-(Rome|Milan|Genoa|Turin))?)(-noTSX)?(-IBRS|-IBPB)?(-v\d)?`)

	options = allOptions()
)

func checkCPUModel(value string) string {
	model := cpuFormat.parse(value)["cputype"]
	if cpuModel.MatchString(model) {
		return ""
	}
	return fmt.Sprintf("Built-in cputype '%s' is not defined (missing 'custom-' prefix?)", model)
}

func allOptions() map[string]option {
	all := map[string]option{}
	add := func(o option, keys schema) {
		for key, p := range keys {
			o.param = p
			all[key] = o
		}
	}
	needs := func(anyOf ...string) option { return option{privileges: anyOf} }
	live := func(o option) option { o.live = true; return o }

	add(needs("VM.Config.CPU"), schema{
		"cores": integer.atLeast(1), "sockets": integer.atLeast(1), "numa": boolean, "cpu": text.holding(cpuFormat).checked(checkCPUModel),
	})
	add(live(needs("VM.Config.CPU")), schema{"cpulimit": number.between(0, 128)})
	add(needs("VM.Config.Memory"), schema{"memory": text.holding(memoryFormat)})
	add(live(needs("VM.Config.Memory")), schema{"balloon": integer.atLeast(0), "shares": integer.between(0, 50000)})
	add(needs("VM.Config.HWType"), schema{
		"scsihw":  oneOf("lsi", "lsi53c810", "virtio-scsi-pci", "virtio-scsi-single", "megasas", "pvscsi"),
		"smbios1": text.holding(smbiosFormat).upTo(512), "tablet": boolean, "acpi": boolean, "kvm": boolean,
		"machine": text.holding(machineFormat),
		"vga":     oneOf("std", "virtio", "qxl", "cirrus", "vmware", "none", "serial0", "serial1", "serial2", "serial3"),
	})
	add(needs("VM.Config.Options"), schema{
		"agent": text.holding(agentFormat), "bios": oneOf("seabios", "ovmf"), "template": boolean, "localtime": boolean, "tdf": boolean,
		"ostype": oneOf(strings.Fields("other wxp w2k w2k3 w2k8 wvista win7 win8 win10 win11 l24 l26 solaris")...),
	})
	add(live(needs("VM.Config.Options")), schema{
		"name": dnsName, "description": text.upTo(8192), "onboot": boolean, "protection": boolean,
		"startup": text.like(`((order=)?\d+|up=\d+|down=\d+)(,(order|up|down)=\d+)*`, "unable to parse startup options"),
	})
	add(needs("VM.Config.Disk"), schema{"boot": text.holding(bootFormat)})
	add(live(needs("VM.Config.Network")), numbered("net", 32, text.holding(nicFormat)))
	add(live(needs("VM.Config.Cloudinit", "VM.Config.Network")), numbered("ipconfig", 32, text.holding(ipFormat)).with(schema{
		"ciuser": text, "sshkeys": urlEncoded, "cicustom": text.holding(snippetFormat), "nameserver": text, "searchdomain": text,
	}))
	add(option{rootOnly: true}, schema{"args": text, "lock": text, "affinity": text, "hugepages": text, "hookscript": text, "vmgenid": text})
	add(live(option{}), schema{"tags": listOf(text.like(`(?i)[a-z0-9_][a-z0-9_+.-]*`, "invalid characters in tag"))})
	add(option{}, numbered("serial", 4, text.matching(`/dev/[^,]+|socket`)).with(numbered("hostpci", 16, text.holding(pciFormat))))
	for _, b := range buses {
		add(option{live: b.hotplug}, numbered(b.name, b.slots, text.holding(b.format())))
	}
	return all
}

// settings picks the config keys from a call's parameters, in the form in which they are stored.
func (c *call) settings() (values, error) {
	settings := values{}
	for key, value := range c.params {
		if _, ok := options[key]; !ok {
			continue
		}
		switch {
		case key == "description":
			value = trimDescription(value)
		case key == "tags":
			// Proxmox reads an empty list back as one space.
			if value = strings.Join(union(nil, strings.ToLower(value)), ";"); value == "" {
				value = " "
			}
		case strings.ContainsAny(value, "\r\n"):
			return nil, failf("property contains a line feed")
		case key == "boot":
			value = printBootOrder(parseBootOrder(value))
		case family(key) == "net":
			value = withMAC(nicFormat.parse(value))
		}
		settings[key] = value
	}
	return settings, nil
}

// requireOptions makes the checks that depend on keys alone.
func (c *call) requireOptions(keys []string) error {
	for _, key := range keys {
		o := options[key]
		if o.rootOnly {
			return failf("only root can set '%s' config", key)
		}
		if o.privileges != nil {
			if err := c.requireOnGuest(o.privileges...); err != nil {
				return err
			}
		}
	}
	if slices.Contains(keys, "startup") {
		return c.require("/", "Sys.Modify")
	}
	return nil
}

// requireHostDevice checks a serial port or PCI device, which may lead out of the VM.
func (c *call) requireHostDevice(key, value string) error {
	switch family(key) {
	case "serial":
		if value != "socket" {
			return failf("only root can modify '%s' config for real devices", key)
		}
		return c.requireOnGuest("VM.Config.HWType")
	case "hostpci":
		device := pciFormat.parse(value)
		if device.has("host") {
			return failf("only root can set '%s' config for non-mapped devices", key)
		}
		if !device.has("mapping") {
			return failf("either 'host' or 'mapping' must be set.")
		}
		return cmp.Or(c.require("/mapping/pci/"+device["mapping"], "Mapping.Use"), c.requireOnGuest("VM.Config.HWType"))
	}
	return nil
}

func trimDescription(s string) string { return strings.TrimRight(s, " \t\r\n") }
