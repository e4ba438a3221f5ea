package sim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Storage is an entry of Proxmox's storage configuration.
type Storage struct {
	Name string `yaml:"name"`
	// Type is dir, nfs, lvmthin, lvm, zfspool, rbd, drbd (LINSTOR) or pbs. An nfs, rbd, drbd or pbs storage is always shared.
	Type    string   `yaml:"type"`
	Content []string `yaml:"content"`
	Shared  bool     `yaml:"shared"`
	// Hosts restricts the storage to some hosts.
	Hosts    []string `yaml:"hosts"`
	Disabled bool     `yaml:"disabled"`
	// Path is for dir and nfs, VolumeGroup for lvm and lvmthin, ThinPool for lvmthin, Pool for zfspool and rbd,
	// Server and Export for nfs, ResourceGroup for drbd, Server and Datastore for pbs. They all have defaults.
	Path          string `yaml:"path"`
	VolumeGroup   string `yaml:"volumeGroup"`
	ThinPool      string `yaml:"thinPool"`
	Pool          string `yaml:"pool"`
	Server        string `yaml:"server"`
	Export        string `yaml:"export"`
	ResourceGroup string `yaml:"resourceGroup"`
	Datastore     string `yaml:"datastore"`
	// Sparse keeps a zfspool from reserving the whole size of each disk.
	Sparse bool `yaml:"sparse"`
	// SafeRemove is only reported, for lvm: a new simulated disk is always blank.
	SafeRemove bool `yaml:"saferemove"`
	// CapacityGiB is for each host unless the storage is shared. It defaults to 1024.
	CapacityGiB int `yaml:"capacityGiB"`
}

// withDefaults returns a filled-in copy that shares nothing with s.
func (s Storage) withDefaults() Storage {
	s.Content, s.Hosts = slices.Clone(s.Content), slices.Clone(s.Hosts)
	if len(s.Content) == 0 && s.Type == "pbs" {
		s.Content = []string{"backup"}
	} else if len(s.Content) == 0 {
		s.Content = []string{"images", "rootdir"}
	}
	s.CapacityGiB = cmp.Or(s.CapacityGiB, defaultCapacityGiB)
	switch s.Type {
	case "dir":
		s.Path = cmp.Or(s.Path, "/mnt/"+s.Name)
	case "nfs":
		s.Path, s.Server, s.Export = cmp.Or(s.Path, "/mnt/pve/"+s.Name), cmp.Or(s.Server, "nas.invalid"), cmp.Or(s.Export, "/"+s.Name)
	case "lvmthin":
		s.VolumeGroup, s.ThinPool = cmp.Or(s.VolumeGroup, s.Name), cmp.Or(s.ThinPool, "data")
	case "lvm":
		s.VolumeGroup = cmp.Or(s.VolumeGroup, s.Name)
	case "zfspool", "rbd":
		s.Pool = cmp.Or(s.Pool, s.Name)
	case "pbs":
		s.Server, s.Datastore = cmp.Or(s.Server, "pbs.invalid"), cmp.Or(s.Datastore, s.Name)
	case "drbd":
		s.ResourceGroup = cmp.Or(s.ResourceGroup, s.Name)
	}
	if p := plugins[s.Type]; p != nil && p.networked {
		s.Shared = true
	}
	return s
}

func (s Storage) validate() error {
	p := plugins[s.Type]
	switch {
	case storageID.format(s.Name) != "":
		return errors.New("name must start with a letter, end with a letter or digit, and hold only those and . _ -")
	case p == nil:
		return fmt.Errorf("type %q is not simulated; use one of %v", s.Type, sortedKeys(plugins))
	case s.Sparse && s.Type != "zfspool":
		return fmt.Errorf("sparse does not apply to type %s; remove it", s.Type)
	case s.SafeRemove && s.Type != "lvm":
		return fmt.Errorf("saferemove does not apply to type %s; remove it", s.Type)
	case s.Shared && !p.shareable && !p.networked:
		return fmt.Errorf("type %s cannot be shared; remove shared or change the type", s.Type)
	case s.CapacityGiB < 1 || s.CapacityGiB > maxGiB:
		return fmt.Errorf("capacityGiB must be from 1 to %d", maxGiB)
	case s.Path != "" && !directoryPath.MatchString(s.Path):
		return fmt.Errorf("path %q must be absolute, and hold only letters, digits and - / _ . @", s.Path)
	}
	for key, value := range s.location() {
		if value != "" && !slices.Contains(p.locationKeys, key) {
			return fmt.Errorf("the location %q does not apply to type %s; remove it", value, s.Type)
		}
	}
	for _, content := range s.Content {
		if !slices.Contains(p.contents, content) {
			return fmt.Errorf("type %s cannot hold %q; choose from %v", s.Type, content, p.contents)
		}
	}
	return nil
}
