package sim

import (
	"cmp"
	"path"
	"regexp"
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
	// A shareable storage may be declared shared. A networked one always is.
	shareable, networked bool
	// files is set where volumes are files, and not block devices.
	files bool
	// extent is what sizes are rounded up to.
	extent int64
	// leastSize is what smaller disks are raised to.
	leastSize int64
	// thick volumes take their whole size at once.
	thick bool
	// baseImages is set where a template's disks can be the base of linked clones.
	baseImages bool
	// dependentClones need their origin for as long as they exist.
	dependentClones bool
	// snapshotFormat is the format of the disks that can have snapshots, if any can.
	snapshotFormat string
	// These say whether a snapshot can be the source of a full clone or a linked one, and go along in a migration.
	copiesSnapshots, linksSnapshots, migratesSnapshots bool
	// missing and taken are the errors for a block device, with its group or pool and its name.
	missing, taken string
	parse          func(name string) (volumeName, error)
}

const (
	lvMissing = "no such logical volume %s/%s"
	lvTaken   = `lvcreate '%s/%s' error:   Logical Volume "%[2]s" already exists in volume group "%[1]s"`
)

var (
	diskContents = []string{"images", "rootdir"}
	fileContents = []string{"images", "rootdir", "iso", "vztmpl", "backup", "snippets", "import"}
	rawOnly      = []string{"raw"}
	fileFormats  = []string{"raw", "qcow2", "vmdk"}
)

var plugins = map[string]*plugin{
	"dir": {
		contents: fileContents, formats: fileFormats, locationKeys: []string{"path"}, parse: parseFileName,
		shareable: true, files: true, extent: kib, baseImages: true, dependentClones: true,
		snapshotFormat: "qcow2", copiesSnapshots: true, migratesSnapshots: true,
	},
	"nfs": {
		contents: fileContents, formats: fileFormats, locationKeys: []string{"path", "server", "export"}, parse: parseFileName,
		networked: true, files: true, extent: kib, baseImages: true, dependentClones: true,
		snapshotFormat: "qcow2", copiesSnapshots: true,
	},
	"lvmthin": {
		contents: diskContents, formats: rawOnly, locationKeys: []string{"vgname", "thinpool"}, parse: blockNames("lvm", logicalVolume),
		extent: 4 * mib, baseImages: true, snapshotFormat: "raw", copiesSnapshots: true, linksSnapshots: true,
		missing: lvMissing, taken: lvTaken,
	},
	"lvm": {
		contents: diskContents, formats: rawOnly, locationKeys: []string{"vgname"}, parse: blockNames("lvm", logicalVolume),
		shareable: true, extent: 4 * mib, thick: true, missing: lvMissing, taken: lvTaken,
	},
	"zfspool": {
		contents: diskContents, formats: rawOnly, locationKeys: []string{"pool"}, parse: blockNames("zfs", pooledVolume),
		extent: mib, thick: true, baseImages: true, dependentClones: true, snapshotFormat: "raw", migratesSnapshots: true,
		missing: "zfs error: cannot open '%s/%s': dataset does not exist", taken: "zfs error: cannot create '%s/%s': dataset already exists",
	},
	"rbd": {
		contents: diskContents, formats: rawOnly, locationKeys: []string{"pool"}, parse: blockNames("rbd", pooledVolume),
		networked: true, extent: mib, baseImages: true, dependentClones: true,
		snapshotFormat: "raw", copiesSnapshots: true, linksSnapshots: true,
		missing: "rbd error: rbd: error opening image %[2]s: (2) No such file or directory",
		taken:   "rbd create '%[2]s' error: rbd: create error: (17) File exists",
	},
	"pbs": {
		contents: []string{"backup"}, formats: rawOnly, locationKeys: []string{"server", "datastore"}, parse: parsePBSName,
		networked: true, extent: kib, missing: "snapshot %[2]s does not exist in datastore %[1]s",
	},
	"drbd": {
		contents: diskContents, formats: rawOnly, locationKeys: []string{"resourcegroup"}, parse: blockNames("PVE", linstorVolume),
		networked: true, extent: kib, leastSize: 3 * mib, snapshotFormat: "raw",
		missing: "volume '%[2]s' does not exist", taken: "volume '%[2]s' already exists",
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
