package sim

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// bus is a family of drive slots.
type bus struct {
	name    string
	slots   int
	hotplug bool
	// keys are the properties that its drives have beyond the common ones.
	keys schema
}

var (
	volumeID = text.like(storageName+`:.+`, "unable to parse volume ID '%s'")
	wwn      = text.matching(`0x[0-9a-fA-F]{16}`)

	// buses are in the order in which Proxmox looks for a disk to boot.
	buses = []bus{
		{name: "ide", slots: 4, keys: schema{"ssd": boolean, "wwn": wwn}},
		{name: "scsi", slots: 31, hotplug: true, keys: schema{"ssd": boolean, "wwn": wwn, "iothread": boolean, "ro": boolean, "queues": integer.atLeast(2)}},
		{name: "virtio", slots: 16, hotplug: true, keys: schema{"iothread": boolean, "ro": boolean}},
		{name: "sata", slots: 6, keys: schema{"ssd": boolean, "wwn": wwn}},
		{name: "efidisk", slots: 1},
		{name: "unused", slots: 256, hotplug: true},
	}
	// anyDrive parses the drives of every bus.
	anyDrive = buses[1].format()

	newDiskPattern   = whole(`([^/:\s]+):(\d+(?:\.\d+)?)`)
	cloudInitPattern = regexp.MustCompile(`[:/](vm-\d+-)?cloudinit(\.(raw|qcow2|vmdk))?$`)
)

func (b bus) format() *propertyFormat {
	if b.name == "unused" {
		return &propertyFormat{defaultKey: "file", keys: schema{"file": volumeID.required()}}
	}
	if b.name == "efidisk" {
		return &propertyFormat{defaultKey: "file", keys: schema{
			"file": volumeID.required(), "format": diskFormat, "size": text, "efitype": oneOf("2m", "4m"), "pre-enrolled-keys": boolean,
		}}
	}
	return &propertyFormat{defaultKey: "file", keys: b.keys.with(ioLimits()).with(schema{
		"file":        text.like(`none|cdrom|/.*|`+storageName+`:.+`, "unable to parse volume ID '%s'").required(),
		"import-from": text.like(`/.*|`+storageName+`:.+`, "unable to parse volume ID '%s'"),
		"media":       oneOf("cdrom", "disk"), "format": diskFormat, "size": diskSize,
		"detect_zeroes": boolean, "backup": boolean, "replicate": boolean, "shared": boolean, "serial": urlEncoded.upTo(60),
		"discard": oneOf("ignore", "on"), "aio": oneOf("native", "threads", "io_uring"),
		"cache": oneOf("none", "writethrough", "writeback", "unsafe", "directsync"),
	})}
}

func ioLimits() schema {
	limits := schema{}
	for _, direction := range []string{"", "_rd", "_wr"} {
		limits["mbps"+direction], limits["mbps"+direction+"_max"], limits["bps"+direction+"_max_length"] = number, number, integer.atLeast(1)
		limits["iops"+direction], limits["iops"+direction+"_max"], limits["iops"+direction+"_max_length"] = integer, integer, integer.atLeast(1)
	}
	return limits
}

// contradictory tells whether options that are each valid do not go together.
func (d drive) contradictory() bool {
	set := func(key string) bool { return d.has(key) && d.values[key] != "0" }
	for _, way := range []string{"", "_rd", "_wr"} {
		if way != "" && (set("mbps") && set("mbps"+way) || set("iops") && set("iops"+way)) || set("mbps"+way+"_max") && !set("mbps"+way) ||
			set("bps"+way+"_max_length") && !set("mbps"+way+"_max") || set("iops"+way+"_max_length") && !set("iops"+way+"_max") {
			return true
		}
	}
	return d.values["media"] == "cdrom" && (d.has("format") || family(d.slot) == "virtio")
}

func (d drive) isEFI() bool { return family(d.slot) == "efidisk" }

func isDrive(key string) bool {
	return slices.ContainsFunc(buses, func(b bus) bool { return b.name == family(key) })
}

func isUnused(key string) bool { return family(key) == "unused" }

// drive is the parsed value of a drive slot.
type drive struct {
	slot string
	values
}

func parseDrive(slot, value string) drive { return drive{slot, anyDrive.parse(value)} }

// drivesOf lists the attached drives of a config, in slot order.
func drivesOf(config values) []drive {
	return parseDrives(config, "ide", "scsi", "virtio", "sata", "efidisk", "rootfs", "mp")
}

// drivesAndUnusedOf adds the volumes that are detached but still listed.
func drivesAndUnusedOf(config values) []drive {
	return append(drivesOf(config), parseDrives(config, "unused")...)
}

func parseDrives(config values, families ...string) (drives []drive) {
	for _, slot := range slots(config, families...) {
		drives = append(drives, parseDrive(slot, config[slot]))
	}
	return drives
}

func (d drive) String() string {
	if !d.has("mp") {
		return anyDrive.print(d.values)
	}
	// A required property comes ahead of the others.
	others := maps.Clone(d.values)
	delete(others, "mp")
	return strings.Replace(anyDrive.print(others), d.file(), d.file()+",mp="+d.values["mp"], 1)
}

func (d drive) file() string { return d.values["file"] }

func (d drive) storage() string {
	name, _, _ := strings.Cut(d.file(), ":")
	return name
}

// hasVolume is false for an empty drive and for the host's own.
func (d drive) hasVolume() bool { return d.file() != "none" && d.file() != "cdrom" }

func (d drive) isCloudInit() bool { return cloudInitPattern.MatchString(d.file()) }

// isCDROM leaves out the cloud-init drive, which belongs to its VM like a disk.
func (d drive) isCDROM() bool {
	return (d.values["media"] == "cdrom" || d.file() == "cdrom") && !d.isCloudInit()
}

func (d drive) isDisk() bool { return d.hasVolume() && !d.isCDROM() && !d.isCloudInit() }

// newSize reads STORAGE:GIB, which asks for a new disk.
func (d drive) newSize() (size int64, isNew bool) {
	m := newDiskPattern.FindStringSubmatch(d.file())
	if m == nil {
		return 0, false
	}
	return roundUp(parseSize(m[2]+"G"), kib), true
}

// point makes the drive refer to a volume.
func (d drive) point(m mount, v *volume) {
	d.values["file"], d.values["size"] = m.idOf(v), formatSize(v.size)
	delete(d.values, "format")
	delete(d.values, "import-from")
}
