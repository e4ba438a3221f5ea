package sim

import (
	"cmp"
	"slices"
	"strings"
)

func parseBootOrder(value string) []string { return bootFormat.parse(value).list("order") }

func printBootOrder(devices []string) string {
	if len(devices) == 0 {
		return " "
	}
	return "order=" + strings.Join(devices, ";")
}

// bootOrderWithout prints a boot order that has lost a device, and reports whether it had that.
func bootOrderWithout(value, device string) (string, bool) {
	order := parseBootOrder(value)
	had := slices.Contains(order, device)
	return printBootOrder(slices.DeleteFunc(order, func(other string) bool { return other == device })), had
}

func (g *guest) bootOrder() []string {
	if !g.config.has("boot") {
		return defaultBootOrder(g.config)
	}
	return parseBootOrder(g.config["boot"])
}

// defaultBootOrder is the first disk, the first CD-ROM and the first NIC.
func defaultBootOrder(config values) []string {
	var disk, cdrom string
	for _, d := range drivesOf(config) {
		if d.values["media"] == "cdrom" {
			cdrom = cmp.Or(cdrom, d.slot)
		} else if !d.isEFI() {
			disk = cmp.Or(disk, d.slot)
		}
	}
	nic := cmp.Or(slots(config, "net")...)
	return splitList(disk + " " + cdrom + " " + nic)
}

// bootDisks are the disks in the boot order.
func (g *guest) bootDisks() (disks []drive) {
	if g.container {
		return parseDrives(g.config, "rootfs")
	}
	for _, slot := range g.bootOrder() {
		if d := parseDrive(slot, g.config[slot]); isDrive(slot) && g.config.has(slot) && d.isDisk() {
			disks = append(disks, d)
		}
	}
	return disks
}
