package guest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
)

const (
	// scsiController lets a disk be unplugged without the guest's consent, unlike virtio-scsi-single.
	scsiController = "virtio-scsi-pci"
	// seedSlot is the last one, which no template uses.
	seedSlot = "scsi30"
)

var (
	driveKey = regexp.MustCompile(`^(scsi|virtio|sata|ide)\d+$`)
	// mountKey matches a container's disks, and deviceKey what it has of its host's.
	mountKey  = regexp.MustCompile(`^(rootfs|mp\d+)$`)
	deviceKey = regexp.MustCompile(`^dev\d+$`)
	// ownedKey matches the devices of which a VM has only those that its machine names.
	ownedKey = regexp.MustCompile(`^(net|hostpci)\d+$`)
)

// Hardware is what a clone is given before its first start.
type Hardware struct {
	*v1alpha1.MachineConfig
	// Links has an entry for each NIC.
	Links []Link
}

// Link is a NIC with what its networks are on the host. A zero VLAN or MTU is left unset.
type Link struct {
	v1alpha1.NIC
	Bridge string
	VLAN   int32
	// TrunkVLANs reach the guest tagged.
	TrunkVLANs []int32
}

// MAC derives a NIC's address from the guest's identity, so that the seed can name it before the NIC exists.
func MAC(id string, index int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/net%d", id, index))
	sum[0] = 0x02 // Unicast, locally administered.
	return net.HardwareAddr(sum[:6]).String()
}

// changes returns what config lacks of the hardware, or nothing if it has it all. storage holds new disks.
func (h Hardware) changes(id, storage string, config proxmox.Config) (proxmox.Config, error) {
	wanted, err := build(h.devices(id))
	if err != nil {
		return nil, err
	}
	boot, err := BootDisk(config)
	if err != nil {
		return nil, err
	}
	maps.Copy(wanted, h.settings())
	wanted["boot"] = "order=" + boot
	if unwanted := unwanted(config, wanted); unwanted != nil {
		wanted["delete"] = strings.Join(unwanted, ",")
	}
	maps.DeleteFunc(wanted, func(key, value string) bool { return hasProperties(config[key], value) })
	disks, err := h.diskChanges(config, boot, storage)
	maps.Copy(wanted, disks)
	return wanted, err
}

func (h Hardware) settings() proxmox.Config {
	sockets, options := max(h.Sockets, 1), h.Options
	settings := proxmox.Config{
		"sockets": number(sockets), "cores": number(h.Cores / sockets), "numa": flagIfSet(h.NUMA), "cpulimit": number(h.CPULimit),
		"memory": number(h.MemoryMiB), "balloon": optionalNumber(h.BalloonMiB), "shares": optionalNumber(options.MemoryShares),
		"machine": map[string]string{"i440fx": "pc", "q35": "q35"}[h.Chipset],
		"scsihw":  scsiController, "serial0": "socket", "onboot": cmp.Or(optionalFlag(h.StartOnBoot), "1"),
		// An image with the agent never finishes booting without its channel, and one without ignores the channel.
		"agent":  "1",
		"ostype": options.OSType, "acpi": optionalFlag(options.ACPI), "kvm": optionalFlag(options.KVM),
		"localtime": optionalFlag(options.LocalTime), "tablet": optionalFlag(options.Tablet), "tdf": optionalFlag(options.TimeDriftFix),
	}
	if slices.ContainsFunc(h.Devices, func(d v1alpha1.Device) bool { return d.PCIe }) {
		settings["machine"] = "q35"
	}
	switch h.Firmware {
	case v1alpha1.FirmwareBIOS:
		settings["bios"] = "seabios"
	case v1alpha1.FirmwareUEFI, v1alpha1.FirmwareSecureBoot:
		settings["bios"] = "ovmf"
	}
	settings["tags"] = strings.Join(proxmox.NormalTags(h.Tags), ";")
	return withoutEmpty(settings)
}

func (h Hardware) devices(id string) map[string]proxmox.Properties {
	devices := map[string]proxmox.Properties{"cpu": {"": h.CPUType}, "smbios1": {"uuid": id}}
	for i, link := range h.Links {
		var trunks []string
		for _, vlan := range link.TrunkVLANs {
			trunks = append(trunks, number(vlan))
		}
		model := cmp.Or(link.Model, "virtio")
		nic := proxmox.Properties{
			model: MAC(id, i), "bridge": link.Bridge, "tag": number(link.VLAN), "trunks": strings.Join(trunks, ";"),
			"rate": number(link.RateMBps), "firewall": flagIfSet(link.Firewall),
		}
		// Another model learns its MTU from the seed alone.
		if model == "virtio" {
			nic["mtu"], nic["queues"] = number(link.MTU), number(link.Queues)
		}
		devices["net"+strconv.Itoa(i)] = withoutEmpty(nic)
	}
	for i, device := range h.Devices {
		devices["hostpci"+strconv.Itoa(i)] = withoutEmpty(proxmox.Properties{
			"mapping": device.Mapping, "pcie": flagIfSet(device.PCIe), "x-vga": flagIfSet(device.PrimaryGPU),
		})
	}
	return devices
}

// unwanted lists what a hand-made template brings along that would get in the way: NICs and PCI devices beyond ours,
// Proxmox's own cloud-init drive, which has the seed's label, and settings tied to the template's size.
func unwanted(config, wanted proxmox.Config) []string {
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(config)) {
		switch {
		case wanted[key] != "":
		case ownedKey.MatchString(key), driveKey.MatchString(key) && strings.Contains(config[key], "cloudinit"), key == "vcpus", key == "balloon":
			keys = append(keys, key)
		}
	}
	return keys
}
