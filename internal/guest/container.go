package guest

import (
	"context"
	"maps"
	"net/netip"
	"strconv"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

const rootSlot = "rootfs"

// Setup is what Proxmox writes into a container, where a VM would read its seed.
type Setup struct {
	// Addresses and Gateways have an entry for each NIC, with at most one of each family.
	Addresses [][]netip.Prefix
	Gateways  [][]netip.Addr
	// MountPaths are by the names of the disks.
	MountPaths map[string]string
	DNSServers []string
}

// Unpack makes a container, which must be absent, from an archive. The same call writes the stamp.
func (g *Guest) Unpack(ctx context.Context, archive string, config *v1alpha1.MachineConfig, rootBytes int64, sshKeys []string) error {
	settings, err := build(map[string]proxmox.Properties{rootSlot: {"": proxmox.NewDisk(g.Storage, proxmox.Mebibytes(rootBytes)<<20)}})
	if err != nil {
		return err
	}
	maps.Copy(settings, withoutEmpty(proxmox.Config{
		"ostemplate": archive, "hostname": g.Stamp.Name, "description": g.description(config), "ssh-public-keys": strings.Join(sshKeys, "\n"),
		// Proxmox VE 8 makes a privileged container unless told. systemd needs nesting to isolate its services.
		"unprivileged": "1", "features": "nesting=1",
	}))
	return g.run(ctx, g.Storage, func() error { return g.API.Create(ctx, g.vm(), g.Pool, settings) })
}

// CheckContainerTemplate refuses a template whose clones would get more than an unprivileged root disk, and returns that disk.
func CheckContainerTemplate(config proxmox.Config) (root DiskState, unfit string) {
	for key := range config {
		if mountKey.MatchString(key) && key != rootSlot || deviceKey.MatchString(key) {
			return root, "has mount points or devices; remove them"
		}
	}
	if config["unprivileged"] != "1" {
		return root, "is privileged; make it again as an unprivileged container"
	}
	return stateOf(config[rootSlot]), ""
}

// BootContainer is Boot for a container.
func (g *Guest) BootContainer(ctx context.Context, hardware Hardware, setup Setup) error {
	config, err := g.ownUnprotected(ctx)
	if err != nil {
		return err
	}
	if config["unprivileged"] != "1" {
		return condition.Blocked("TemplateUnusable", "container %d is privileged, so Moorage does not start it; delete the instance, and make it from an unprivileged template", g.Stamp.VMID)
	}
	changes, err := g.containerChanges(hardware, setup, config)
	if err != nil {
		return err
	}
	if len(changes) > 0 {
		if err := g.set(ctx, g.Storage, config, changes); err != nil {
			return err
		}
	}
	if err := g.growRoot(ctx, config, hardware.DiskSize); err != nil {
		return err
	}
	return g.Start(ctx)
}

func (g *Guest) containerChanges(h Hardware, setup Setup, config proxmox.Config) (proxmox.Config, error) {
	devices := map[string]proxmox.Properties{}
	for i, link := range h.Links {
		if len(link.TrunkVLANs) > 0 || link.UsesDHCP() {
			return nil, condition.Blocked("InvalidMachine", "net%d: a container has neither trunks nor DHCP; take them out", i)
		}
		nic := proxmox.Properties{
			"name": "eth" + strconv.Itoa(i), "hwaddr": MAC(g.Stamp.ID, i), "bridge": link.Bridge, "tag": number(link.VLAN),
			"mtu": number(link.MTU), "rate": number(link.RateMBps), "firewall": flagIfSet(link.Firewall),
		}
		for _, address := range setup.Addresses[i] {
			nic["ip"+familySuffix(address.Addr())] = address.String()
		}
		for _, gateway := range setup.Gateways[i] {
			nic["gw"+familySuffix(gateway)] = gateway.String()
		}
		devices["net"+strconv.Itoa(i)] = withoutEmpty(nic)
	}
	for i, disk := range h.Disks {
		volume := proxmox.DiskOf(config[mountSlot(i)])
		if volume == "" {
			volume = newDisk(disk, g.Storage)
		}
		// Unlike a VM's disk, a mount point is left out of backups unless it says otherwise.
		mount := proxmox.Properties{"": volume, "mp": setup.MountPaths[disk.Name], "backup": "1"}
		// The quota goes by this, and Proxmox only tries to find it out again.
		if size := proxmox.ParseProperties(config[mountSlot(i)])["size"]; size != "" {
			mount["size"] = size
		}
		devices[mountSlot(i)] = mount
	}
	wanted, err := build(devices)
	if err != nil {
		return nil, err
	}
	maps.Copy(wanted, withoutEmpty(proxmox.Config{
		// Swap would be the host's, which no quota counts.
		"cores": number(h.Cores), "memory": number(h.MemoryMiB), "swap": "0", "onboot": "1", "nameserver": strings.Join(setup.DNSServers, " "),
	}))
	if unwanted := unwanted(config, wanted); unwanted != nil {
		wanted["delete"] = strings.Join(unwanted, ",")
	}
	maps.DeleteFunc(wanted, func(key, value string) bool {
		// A path has its case, which hasProperties ignores.
		return hasProperties(config[key], value) && proxmox.ParseProperties(config[key])["mp"] == proxmox.ParseProperties(value)["mp"]
	})
	return wanted, nil
}

func familySuffix(address netip.Addr) string {
	if address.Is6() {
		return "6"
	}
	return ""
}

func mountSlot(index int) string { return "mp" + strconv.Itoa(index) }
