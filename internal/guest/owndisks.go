package guest

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

// lastVirtioSlot ends the bus of a VM's further disks, which leaves all of SCSI's slots to volumes.
const lastVirtioSlot = 15

// diskChanges returns the drives that config lacks, and the boot disk if its options differ. storage is the default.
func (h Hardware) diskChanges(config proxmox.Config, boot, storage string) (proxmox.Config, error) {
	drives := map[string]proxmox.Properties{}
	options := driveOptions(h.DiskOptions, strings.HasPrefix(boot, "virtio"))
	had := proxmox.ParseProperties(config[boot])
	has := maps.Clone(had)
	if maps.Copy(has, options); !maps.Equal(had, has) {
		drives[boot] = has
	}
	if h.Firmware != "" && h.Firmware != v1alpha1.FirmwareBIOS && config["efidisk0"] == "" {
		drives["efidisk0"] = proxmox.Properties{"": storage + ":1", "efitype": "4m", "pre-enrolled-keys": proxmox.Flag(h.Firmware == v1alpha1.FirmwareSecureBoot)}
	}
	slot := 0
	for _, disk := range h.Disks {
		if hasSerial(config, disk.Name) {
			continue
		}
		for slot++; config["virtio"+strconv.Itoa(slot)] != ""; {
			slot++
		}
		if slot > lastVirtioSlot {
			return nil, condition.Blocked("TemplateUnusable", "the template's own disks leave no virtio slot for disk %s; ask for fewer disks", disk.Name)
		}
		drive := proxmox.Properties{"": newDisk(disk, storage), "serial": disk.Name, "discard": "on"}
		if disk.Format != "" {
			drive["format"] = disk.Format
		}
		maps.Copy(drive, driveOptions(disk.DiskOptions, true))
		drives["virtio"+strconv.Itoa(slot)] = drive
	}
	return build(drives)
}

func newDisk(disk v1alpha1.Disk, storage string) string {
	return proxmox.NewDisk(cmp.Or(disk.Storage, storage), proxmox.Mebibytes(disk.Size.Value())<<20)
}

func hasSerial(config proxmox.Config, serial string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(Disks(config))), func(drive string) bool { return proxmox.ParseProperties(drive)["serial"] == serial })
}

// driveOptions leaves out the format, which only a disk's making can set.
func driveOptions(o v1alpha1.DiskOptions, virtio bool) proxmox.Properties {
	options := proxmox.Properties{
		"cache": o.Cache, "backup": optionalFlag(o.Backup), "iothread": flagIfSet(o.IOThread && virtio), "ssd": flagIfSet(o.SSD && !virtio),
		"iops_rd": number(o.ReadIOPS), "iops_wr": number(o.WriteIOPS), "mbps_rd": number(o.ReadMBps), "mbps_wr": number(o.WriteMBps),
	}
	if o.Discard != nil {
		options["discard"] = map[bool]string{true: "on", false: "ignore"}[*o.Discard]
	}
	return withoutEmpty(options)
}
