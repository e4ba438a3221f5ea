// Package csinode is the part of the CSI driver that runs on a worker. It has no credential and talks only to the
// kubelet: it finds an attached disk by its WWN, formats it if it is blank, mounts it and grows it.
package csinode

import "github.com/go-logr/logr"

// Where a node has what the plugin needs.
const (
	DefaultKubeletDir = "/var/lib/kubelet"
	DefaultSysRoot    = "/sys"
)

// Options says where the plugin runs.
type Options struct {
	// KubeletDir must have the same path here as for the kubelet, and share its mounts with it.
	KubeletDir string
	// SysRoot is sysfs. The plugin uses class/dmi/id/product_uuid, and block/NAME/device/{wwid,rescan} for /dev/NAME.
	SysRoot string
	// Version is Moorage's.
	Version string
	Log     logr.Logger
}

const (
	mkfsExt4  = "mkfs.ext4"
	checkExt4 = "e2fsck"
	growExt4  = "resize2fs"
	mkfsXFS   = "mkfs.xfs"
)

// Programs lists all that the plugin runs, which its image must hold.
func Programs() []string { return []string{mkfsExt4, checkExt4, growExt4, mkfsXFS} }

// PackageOf names the package that has one of Programs, in every common distribution.
func PackageOf(program string) string {
	if program == mkfsXFS {
		return "xfsprogs"
	}
	return "e2fsprogs"
}
