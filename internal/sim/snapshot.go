package sim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Snapshot is a deep copy of what a client can change, but for firewalls and SDN. It holds no secret, task or
// time of its own, so two can be compared.
type Snapshot struct {
	Guests map[int]Guest
	// Volumes are disks and files, sorted. Those left behind by a removed storage are still listed.
	Volumes  []Volume
	Storages map[string]Storage
	Pools    map[string]Pool
	Users    map[string]User
	Groups   map[string]Group
	// Tokens are keyed by user@realm!name.
	Tokens map[string]Token
	// Roles holds the sorted privileges of each role that is not built in.
	Roles map[string][]string
	ACLs  []ACL
	// HA holds the options of each HA resource, rule and group, under vm:ID, rule:NAME or group:NAME.
	HA map[string]map[string]string
	// PCIMappings holds the options of each mapping. The devices under "map" are joined by NUL.
	PCIMappings map[string]map[string]string
}

// Guest is a VM, a template or a container.
type Guest struct {
	VMID      int
	Host      string
	Pool      string
	Running   bool
	Template  bool
	Container bool
	// Config is the current configuration.
	Config map[string]string
	// Pending holds changes that wait for a restart; a deletion has an empty value.
	Pending map[string]string
	// Snapshots are the names of its snapshots, sorted.
	Snapshots []string
}

// Volume is a disk or a file on a storage.
type Volume struct {
	// ID is the volume id, such as shared:100/vm-100-disk-0.raw or seeds:import/a.raw.
	ID      string
	Storage string
	// Host is empty on shared storage.
	Host string
	// Content is images, import, iso, vztmpl or backup.
	Content string
	Format  string
	// Owner is the VMID in a disk's name.
	Owner int
	// Size is the virtual size in bytes.
	Size int64
	// SHA256 is the checksum of the uploaded or downloaded file that this is, or was copied from.
	SHA256 string
	// Torn is set if the data is not of one instant, or was made from data that is not.
	Torn bool
	// Snapshots names its snapshots, oldest first and joined by commas. TornSnapshots names the torn ones among them.
	Snapshots, TornSnapshots string
}

// ACL grants a role on a path to a user or a token.
type ACL struct {
	Path      string
	Principal string
	Role      string
	Propagate bool
}

// Snapshot copies the state of the cluster.
func (s *Server) Snapshot() Snapshot {
	s.lock()
	defer s.mu.Unlock()
	a := s.access
	snapshot := Snapshot{
		Guests: map[int]Guest{}, Volumes: s.allVolumes(), Storages: map[string]Storage{},
		Pools: maps.Clone(a.pools), Users: map[string]User{}, Groups: maps.Clone(a.groups),
		Tokens: maps.Clone(a.tokens), Roles: map[string][]string{}, ACLs: a.listACLs(),
		HA: map[string]map[string]string{}, PCIMappings: map[string]map[string]string{},
	}
	for _, resource := range s.ha.resources {
		snapshot.HA[resource["sid"]] = maps.Clone(resource)
	}
	for _, rule := range s.ha.rules {
		snapshot.HA["rule:"+rule["rule"]] = maps.Clone(rule)
	}
	for name, group := range s.ha.groups {
		snapshot.HA["group:"+name] = maps.Clone(group)
	}
	for name, mapping := range s.mappings {
		snapshot.PCIMappings[name] = maps.Clone(mapping)
	}
	for id, g := range s.guests {
		pending := maps.Clone(g.pending)
		for key := range g.deleting {
			pending[key] = ""
		}
		snapshot.Guests[id] = Guest{
			VMID: id, Host: g.host.Name, Pool: g.pool, Running: g.running(), Template: g.isTemplate(), Container: g.container,
			Config: maps.Clone(g.config), Pending: pending, Snapshots: sortedKeys(g.snapshots),
		}
	}
	for name, storage := range s.storages {
		snapshot.Storages[name] = storage.withDefaults()
	}
	for name, user := range a.users {
		user.Groups = slices.Clone(user.Groups)
		snapshot.Users[name] = user
	}
	for name, privileges := range a.roles {
		if !isBuiltInRole(name) {
			snapshot.Roles[name] = slices.Clone(privileges)
		}
	}
	return snapshot
}

func (s *Server) allVolumes() []Volume {
	var all []Volume
	for key, m := range s.media {
		for _, v := range m.volumes {
			var snapshots, torn []string
			for _, snapshot := range v.snapshots {
				if snapshots = append(snapshots, snapshot.name); snapshot.torn {
					torn = append(torn, snapshot.name)
				}
			}
			all = append(all, Volume{
				ID: m.storage + ":" + v.fullName(), Storage: m.storage, Host: key.host,
				Content: v.content, Format: v.format, Owner: v.owner, Size: v.size, SHA256: v.sums["sha256"],
				Torn: v.torn, Snapshots: strings.Join(snapshots, ","), TornSnapshots: strings.Join(torn, ","),
			})
		}
	}
	slices.SortFunc(all, func(a, b Volume) int { return cmp.Or(strings.Compare(a.ID, b.ID), strings.Compare(a.Host, b.Host)) })
	return all
}
