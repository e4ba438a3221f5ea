package volume

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/proxmox"
)

// wwnPrefix starts with NAA type 3, which is for locally assigned names.
const wwnPrefix = "0x3d0"

// WWN names a volume to the node that it is attached to.
func WWN(e Entry) string {
	sum := sha256.Sum256([]byte(e.GetNamespace() + "/" + e.GetName()))
	return fmt.Sprintf("%s%x", wwnPrefix, sum)[:len("0x")+16]
}

// isVolume reports whether Moorage attached a drive as a volume.
func isVolume(drive string) bool {
	return strings.HasPrefix(proxmox.ParseProperties(drive)["wwn"], wwnPrefix)
}

func asDrive(v *v1alpha1.ProxmoxVolume) guest.Volume {
	o, options := v.Spec.Options, map[string]string{}
	if o.Cache != "" {
		options["cache"] = o.Cache
	}
	if o.Discard {
		options["discard"] = "on"
	}
	if o.SSD {
		options["ssd"] = "1"
	}
	for key, limit := range map[string]int32{"iops_rd": o.ReadIOPS, "iops_wr": o.WriteIOPS, "mbps_rd": o.ReadMBps, "mbps_wr": o.WriteMBps} {
		if limit > 0 {
			options[key] = strconv.Itoa(int(limit))
		}
	}
	return guest.Volume{Disk: v.Spec.Holder.Disk, WWN: WWN(v), Options: options}
}
