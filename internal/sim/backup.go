package sim

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// archive is what vzdump keeps of a VM.
type archive struct {
	config values
	// disks are by slot.
	disks map[string]archivedDisk
	notes string
}

type archivedDisk struct {
	source
	storage string
}

var compressedExtensions = values{"1": ".lzo", "lzo": ".lzo", "gzip": ".gz", "zstd": ".zst"}

func backupRoutes() []route {
	return []route{{endpoint: "POST /nodes/{node}/vzdump", allow: anyone, run: backUpGuests, params: schema{
		"vmid": listOf(vmID), "pool": poolID, "all": boolean, "storage": storageID, "notes-template": text.upTo(1024).requiring("storage"),
		"mode": oneOf("snapshot", "suspend", "stop"), "compress": oneOf("0", "1", "gzip", "lzo", "zstd"),
	}}}
}

func backUpGuests(c *call) (any, error) {
	ids, err := c.guestsToBackUp()
	if err != nil {
		return nil, err
	}
	if mode := cmp.Or(c.params["mode"], "snapshot"); mode != "snapshot" {
		return nil, unmodelled("a backup in mode " + mode)
	}
	// The guests of other hosts are left to those hosts' own jobs, in silence.
	if len(ids) == 0 && !c.params.flag("all") {
		return "OK", nil
	}
	storage := cmp.Or(c.params["storage"], "local")
	if err := c.requireSpace(storage); err != nil {
		return nil, err
	}
	var subject string
	if len(ids) == 1 {
		subject = strconv.Itoa(ids[0])
	}
	return c.fork("vzdump", subject, func(t *call) error { return t.runBackupJob(storage, ids) }), nil
}

// guestsToBackUp includes the VMIDs that no guest has, for the job to fail on.
func (c *call) guestsToBackUp() (ids []int, err error) {
	switch p := c.params; {
	case p.flag("all") && p.has("vmid"):
		return nil, badParam("all", "option conflicts with option 'vmid'")
	case p.has("pool") && p.has("vmid"):
		return nil, badParam("pool", "option conflicts with option 'vmid'")
	case !p.flag("all") && !p.has("pool") && !p.has("vmid"):
		return nil, badParam("vmid", "property is missing")
	case p.has("pool"):
		err = c.access.checkPool(p["pool"])
	}
	for _, g := range c.guestsOn(c.host) {
		if c.params.has("pool") && g.pool == c.params["pool"] || !c.params.has("pool") && c.params.flag("all") {
			ids = append(ids, g.id)
		}
	}
	for _, text := range c.params.list("vmid") {
		if id, _ := strconv.Atoi(text); c.guests[id] == nil || c.guests[id].host == c.host {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, err
}

func (c *call) runBackupJob(storage string, ids []int) error {
	target, err := c.activate(storage, c.host)
	if err != nil {
		return failedTo("could not get storage information for '"+storage+"':", err)
	} else if !target.holds("backup") {
		return failf("could not get storage information for '%s': can't use storage '%[1]s' for backups - wrong content type", storage)
	}
	var allowed []int
	for _, id := range ids {
		if err := c.require(vmPath(id), "VM.Backup"); err == nil || c.guests[id] == nil {
			allowed = append(allowed, id)
		} else if !c.params.flag("all") {
			return err
		}
	}
	var failed error
	for _, id := range allowed {
		if err := c.backUp(id, target); err != nil {
			c.logf("ERROR: Backup of VM %d failed - %v", id, err)
			failed = failf("job errors")
		}
	}
	return failed
}

// backUp holds the config lock throughout, and the file lock only to set it.
func (c *call) backUp(id int, target mount) error {
	var g *guest
	err := c.exclusively(id, func() error {
		switch g = c.guests[id]; {
		case g == nil || g.host != c.host:
			return failf("unable to find VM '%d'", id)
		case g.container:
			return unmodelled("the backup of a container")
		}
		if err := unlockedConfig(g); err != nil {
			return err
		}
		g.config["lock"] = "backup"
		return nil
	})
	if err != nil {
		return err
	}
	defer delete(g.config, "lock")
	began := time.Now()
	a, err := c.beginArchive(g)
	if err == nil {
		err = c.work(c.latency.Import)
	}
	if err == nil {
		err = c.finishArchive(g, a, target, began)
	}
	if err != nil {
		c.freeArchive(a)
	}
	return err
}

// beginArchive takes the data as of now. QEMU keeps it so against the guest's own writes, and against no one else's.
func (c *call) beginArchive(g *guest) (*archive, error) {
	a := &archive{config: maps.Clone(g.config), disks: map[string]archivedDisk{}}
	maps.DeleteFunc(a.config, func(key, _ string) bool { return key == "lock" || key == "parent" || isUnused(key) })
	for _, d := range drivesOf(g.config) {
		switch {
		case !d.isDisk():
			continue
		case !d.flagOr("backup", true):
			c.logf("INFO: exclude disk '%s' '%s' (backup=no)", d.slot, d.file())
			continue
		case d.isEFI() && g.config["bios"] != "ovmf":
			c.logf("INFO: exclude disk '%s' '%s' (efidisk but no OVMF BIOS)", d.slot, d.file())
			continue
		}
		c.logf("INFO: include disk '%s' '%s' %s", d.slot, d.file(), d.values["size"])
		_, v, err := c.findVolume(d.file())
		if err != nil {
			return a, err
		}
		kept := &volumeSnapshot{contents: v.contents, data: newDataID()}
		kept.torn = kept.torn || len(c.otherUsersOf(v, g)) > 0
		a.disks[d.slot] = archivedDisk{source{kept, v.format}, d.storage()}
		c.copyData(v.data, kept.data, v.size)
	}
	if len(a.disks) == 0 {
		c.logf("INFO: backup contains no disks")
	}
	return a, nil
}

func (c *call) finishArchive(g *guest, a *archive, target mount, began time.Time) error {
	file := contents{written: kib}
	for slot, disk := range a.disks {
		if _, v, err := c.findVolume(parseDrive(slot, a.config[slot]).file()); err == nil && len(c.otherUsersOf(v, g)) > 0 {
			disk.torn = true
		}
		file.written, file.torn = file.written+disk.written, file.torn || disk.torn
	}
	file.size = file.written
	filename := "backup/vzdump-qemu-" + g.subject() + began.Format("-2006_01_02-15_04_05") + ".vma" + compressedExtensions[c.params["compress"]]
	if target.Type == "pbs" {
		filename = "backup/vm/" + g.subject() + "/" + began.UTC().Format(time.RFC3339)
	}
	name, err := target.parse(filename)
	if err != nil {
		return err
	}
	older := target.volumes[filename]
	if older != nil && target.Type == "pbs" {
		return failf("backup timestamp is older than last backup.")
	}
	v, err := target.store(name, file)
	if err != nil {
		return err
	}
	if older != nil {
		c.freeArchive(older.archive)
	}
	v.archive, v.created = a, began
	a.notes = strings.NewReplacer(`\\`, `\`, `\n`, "\n", "{{cluster}}", cmp.Or(c.cluster, "standalone node"), "{{node}}", c.host.Name,
		"{{guestname}}", cmp.Or(g.config["name"], "VM "+g.subject()), "{{vmid}}", g.subject()).Replace(c.params["notes-template"])
	return nil
}

func (s *Server) freeArchive(a *archive) {
	if a == nil {
		return
	}
	for _, disk := range a.disks {
		s.tellDisks(func(h DiskHypervisor) { h.Free(disk.data) })
	}
}
