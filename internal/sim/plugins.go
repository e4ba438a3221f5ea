package sim

import (
	"path"
	"strconv"
	"strings"
)

// plugin is how a type of storage behaves.
type plugin struct {
	contents []string
	// formats are those of its disks, the default first.
	formats []string
	// locationKeys are the parameters that say where the storage is.
	locationKeys []string
	shareable    bool
	// files is set where volumes are files, and not block devices.
	files bool
	// extent is what sizes are rounded up to.
	extent int64
	// thick volumes take their whole size at once.
	thick bool
	// baseImages is set where a template's disks can be the base of linked clones.
	baseImages bool
	parse      func(name string) (volumeName, error)
}

var plugins = map[string]*plugin{
	"dir": {
		contents: []string{"images", "rootdir", "iso", "vztmpl", "backup", "snippets", "import"},
		formats:  []string{"raw", "qcow2", "vmdk"}, locationKeys: []string{"path"},
		shareable: true, files: true, extent: kib, baseImages: true, parse: parseFileName,
	},
	"lvmthin": {
		contents: []string{"images", "rootdir"}, formats: []string{"raw"}, locationKeys: []string{"vgname", "thinpool"},
		extent: 4 * mib, baseImages: true, parse: parseLogicalVolumeName,
	},
	"lvm": {
		contents: []string{"images", "rootdir"}, formats: []string{"raw"}, locationKeys: []string{"vgname"},
		shareable: true, extent: 4 * mib, thick: true, parse: parseLogicalVolumeName,
	},
}

// volumeName is what the part of a volume id after the colon says.
type volumeName struct {
	// name is unique on a storage: 100/vm-100-disk-0.raw, vm-100-disk-0 or import/a.raw.
	name    string
	content string
	format  string
	owner   int
	// backing is the name of the base image of a linked clone that depends on it.
	backing string
}

func (n volumeName) fullName() string { return path.Join(n.backing, n.name) }

func (n volumeName) isBase() bool {
	return n.content == "images" && strings.HasPrefix(path.Base(n.name), "base-")
}

var (
	directoryPath = whole(`/[-/a-zA-Z0-9_.@]+`)
	imagePath     = whole(`(?:(\d+/[^/\s]+)/)?((\d+)/(\S+))`)
	imageFile     = whole(`[^/\s]+\.(raw|qcow2|vmdk)`)
	logicalVolume = whole(`(?:vm|base)-(\d+)-[a-zA-Z0-9._-]*[a-zA-Z0-9]`)
	otherFile     = whole(`iso/[^/]+\.(?i:iso|img)|vztmpl/[^/]+\.tar(\.(gz|xz|zst|bz2))?|snippets/[^/]+` +
		`|import/[-a-zA-Z0-9.+=_ ]+\.(ova|ovf|qcow2|raw|vmdk)`)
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
	if !otherFile.MatchString(name) {
		return volumeName{}, failf("unable to parse directory volume name '%s'", name)
	}
	parsed := volumeName{name: name, content: path.Dir(name), format: "raw"}
	if parsed.content == "import" {
		parsed.format = extension
	}
	return parsed, nil
}

func parseLogicalVolumeName(name string) (volumeName, error) {
	m := logicalVolume.FindStringSubmatch(name)
	if m == nil {
		return volumeName{}, failf("unable to parse lvm volume name '%s'", name)
	}
	owner, _ := strconv.Atoi(m[1])
	return volumeName{name: name, content: "images", format: "raw", owner: owner}, nil
}
