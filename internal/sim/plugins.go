package sim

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

// hasFeature tells whether a volume, or a snapshot of it, can be given a "snapshot", a full "copy" or a linked "clone".
func (p *plugin) hasFeature(feature string, name volumeName, ofSnapshot bool) bool {
	snapshots := name.format == p.snapshotFormat
	switch {
	case feature == "snapshot":
		return snapshots && !name.isBase()
	case feature == "copy":
		return !ofSnapshot || snapshots && p.copiesSnapshots
	case ofSnapshot:
		return p.linksSnapshots
	}
	return name.isBase()
}

// diskWithout asks hasFeature of every disk in a config, and returns the first that lacks it.
func (s *Server) diskWithout(feature string, config values, ofSnapshot bool) (drive, bool) {
	for _, d := range drivesOf(config) {
		storage, name, err := s.parseVolumeID(d.file())
		if d.isDisk() && (err != nil || !plugins[storage.Type].hasFeature(feature, name, ofSnapshot)) {
			return d, true
		}
	}
	return drive{}, false
}
