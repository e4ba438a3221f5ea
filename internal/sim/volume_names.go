package sim

import (
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// volumeName is what the part of a volume id after the colon says.
type volumeName struct {
	// name is unique on a storage: 100/vm-100-disk-0.raw, vm-100-disk-0 or import/a.raw.
	name    string
	content string
	format  string
	owner   int
	// backing is the name of the base image of a linked clone that depends on it.
	backing string
	// backupOf is the VMID in the name of a backup.
	backupOf int
}

func (n volumeName) fullName() string { return path.Join(n.backing, n.name) }

func (n volumeName) isBase() bool {
	return n.content == "images" && strings.HasPrefix(path.Base(n.name), "base-")
}

var (
	directoryPath = whole(`/[-/a-zA-Z0-9_.@]+`)
	imagePath     = whole(`(?:(\d+/[^/\s]+)/)?((\d+)/(\S+))`)
	imageFile     = whole(`[^/\s]+\.(raw|qcow2|vmdk)`)
	// The patterns for block devices capture the base image, the name and the owner.
	logicalVolume = whole(`()((?:vm|base)-(\d+)-[a-zA-Z0-9._-]*[a-zA-Z0-9])`)
	pooledVolume  = whole(`(?:(base-\d+-[^/\s]+)/)?((?:vm|base)-(\d+)-[^/\s]+)`)
	linstorVolume = whole(`()(vm-(\d+)-[a-z][a-z0-9_.-]*[a-z0-9]|pm-[\da-f]{8}_(\d+))`)
	// linstorName is what LINSTOR lets a caller name a new volume.
	linstorName = whole(`vm-\d+-(disk-\d+|cloudinit|(state|pvc|fleece)-.+)|pm-[\da-f]{8}_\d+`)
	otherFile   = whole(`iso/[^/]+\.(?i:iso|img)|vztmpl/[^/]+\.tar(\.(gz|xz|zst|bz2))?|snippets/[^/]+` +
		`|import/[-a-zA-Z0-9.+=_ ]+\.(ova|ovf|qcow2|raw|vmdk)`)

	// The patterns for backups capture the VMID, and then a file's format.
	dumpFile    = whole(`backup/vzdump-qemu-([1-9]\d{2,8})-\d{4}_\d\d_\d\d-\d\d_\d\d_\d\d\.(vma(?:\.(?:gz|lzo|zst))?)`)
	pbsSnapshot = whole(`backup/vm/(\d+)/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)
)

func parseFileName(name string) (volumeName, error) {
	extension := strings.TrimPrefix(path.Ext(name), ".")
	if m := imagePath.FindStringSubmatch(name); m != nil {
		if !imageFile.MatchString(m[4]) {
			return volumeName{}, failf("unable to parse volume filename '%s'", m[4])
		}
		owner, _ := strconv.Atoi(m[3])
		return volumeName{name: m[2], content: "images", format: extension, owner: owner, backing: m[1]}, nil
	}
	if m := dumpFile.FindStringSubmatch(name); m != nil {
		return backupName(name, m[1], m[2]), nil
	}
	if !otherFile.MatchString(name) {
		return volumeName{}, failf("unable to parse directory volume name '%s'", name)
	}
	parsed := volumeName{name: name, content: path.Dir(name), format: "raw"}
	if parsed.content == "import" {
		parsed.format = extension
	}
	return parsed, nil
}

func blockNames(kind string, pattern *regexp.Regexp) func(string) (volumeName, error) {
	return func(name string) (volumeName, error) {
		m := pattern.FindStringSubmatch(name)
		if m == nil {
			return volumeName{}, failf("unable to parse %s volume name '%s'", kind, name)
		}
		owner, _ := strconv.Atoi(cmp.Or(m[3:]...))
		return volumeName{name: m[2], content: "images", format: "raw", owner: owner, backing: m[1]}, nil
	}
}

func backupName(name, vmid, format string) volumeName {
	of, _ := strconv.Atoi(vmid)
	return volumeName{name: name, content: "backup", format: format, backupOf: of}
}

func parsePBSName(name string) (volumeName, error) {
	m := pbsSnapshot.FindStringSubmatch(name)
	if m == nil {
		return volumeName{}, failf("unable to parse PBS volume name '%s'", name)
	}
	return backupName(name, m[1], "pbs-vm"), nil
}
