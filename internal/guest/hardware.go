package guest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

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
	nicKey   = regexp.MustCompile(`^net\d+$`)
)

// Hardware is what a clone is given before its first start.
type Hardware struct {
	Cores, MemoryMiB int
	CPUType          string
	// DiskBytes is the least size of the boot disk.
	DiskBytes int64
	NICs      []NIC
}

// NIC is a virtio interface. A zero VLAN or MTU is left unset.
type NIC struct {
	Bridge    string
	VLAN, MTU int
}

// MAC derives a NIC's address from the guest's identity, so that the seed can name it before the NIC exists.
func MAC(id string, index int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/net%d", id, index))
	sum[0] = 0x02 // Unicast, locally administered.
	return net.HardwareAddr(sum[:6]).String()
}

// changes returns what config lacks of the hardware, or nothing if it has it all.
func (h Hardware) changes(id string, config proxmox.Config) (proxmox.Config, error) {
	wanted, err := h.config(id)
	if err != nil {
		return nil, err
	}
	boot, err := BootDisk(config)
	if err != nil {
		return nil, err
	}
	wanted["boot"] = "order=" + boot
	maps.DeleteFunc(wanted, func(key, value string) bool { return hasProperties(config[key], value) })
	if unwanted := h.unwanted(config); unwanted != nil {
		wanted["delete"] = strings.Join(unwanted, ",")
	}
	return wanted, nil
}

func (h Hardware) config(id string) (proxmox.Config, error) {
	config := proxmox.Config{
		"sockets": "1", "cores": strconv.Itoa(h.Cores), "memory": strconv.Itoa(h.MemoryMiB),
		"scsihw": scsiController, "serial0": "socket", "onboot": "1",
		// An image with the agent never finishes booting without its channel, and one without ignores the channel.
		"agent": "1",
	}
	properties := map[string]*proxmox.PropertyString{
		"cpu":     new(proxmox.PropertyString).Set("", h.CPUType),
		"smbios1": new(proxmox.PropertyString).Set("uuid", id),
	}
	for i, nic := range h.NICs {
		property := new(proxmox.PropertyString).Set("virtio", MAC(id, i)).Set("bridge", nic.Bridge)
		if nic.VLAN != 0 {
			property.Set("tag", strconv.Itoa(nic.VLAN))
		}
		if nic.MTU != 0 {
			property.Set("mtu", strconv.Itoa(nic.MTU))
		}
		properties["net"+strconv.Itoa(i)] = property
	}
	for key, property := range properties {
		var err error
		if config[key], err = property.Build(); err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
	}
	return config, nil
}

// unwanted lists what a hand-made template brings along that would get in the way: NICs beyond ours, Proxmox's own
// cloud-init drive, which has the seed's label, and settings tied to the template's size.
func (h Hardware) unwanted(config proxmox.Config) []string {
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(config)) {
		index, _ := strconv.Atoi(strings.TrimPrefix(key, "net"))
		switch {
		case nicKey.MatchString(key) && index >= len(h.NICs),
			driveKey.MatchString(key) && strings.Contains(config[key], "cloudinit"),
			key == "vcpus", key == "balloon":
			keys = append(keys, key)
		}
	}
	return keys
}

// hasProperties compares as Proxmox rewrites: in any order, in any case, and with properties of its own added.
func hasProperties(have, want string) bool {
	properties := proxmox.ParseProperties(have)
	for key, value := range proxmox.ParseProperties(want) {
		if !strings.EqualFold(properties[key], value) {
			return false
		}
	}
	return true
}

// BootDisk returns the key of the disk that a VM boots from.
func BootDisk(config proxmox.Config) (string, error) {
	order := strings.Split(proxmox.ParseProperties(config["boot"])["order"], ";")
	for _, key := range append(order, "scsi0", "virtio0", "sata0", "ide0") {
		if drive := config[key]; driveKey.MatchString(key) && drive != "" && proxmox.ParseProperties(drive)["media"] != "cdrom" {
			return key, nil
		}
	}
	return "", errors.New("the template has no boot disk; give it one as scsi0")
}
