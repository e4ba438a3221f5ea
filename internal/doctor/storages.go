package doctor

import (
	"fmt"
	"slices"
	"strings"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

// diskless are the types of storage that can never hold a guest's disk.
var diskless = []string{"cephfs", "esxi", "pbs"}

func (v *visit) definition(id string) (proxmox.Storage, bool) {
	if i := slices.IndexFunc(v.definitions, func(s proxmox.Storage) bool { return s.ID == id }); i >= 0 {
		return v.definitions[i], true
	}
	return proxmox.Storage{}, false
}

func (v *visit) storages() {
	for _, t := range v.tenants {
		o := tenantNamed(t.Name)
		for i, host := range t.Spec.Hosts {
			if hosts := v.inventory.HostNames(); !slices.Contains(hosts, host) {
				others := slices.DeleteFunc(hosts, func(other string) bool { return slices.Contains(t.Spec.Hosts, other) })
				fix := v.rename(o, entry("hosts", i), host, "HOST", others)
				if len(others) == 0 {
					fix = []Step{v.patch(o, provided(entry("hosts", i), host), remove(entry("hosts", i)))}
				}
				v.add(checkQuorum, Failure, o.String(), "the site has no host "+host, fix...)
			}
		}
		for i, id := range t.Spec.Storages {
			v.diskStorage(o, entry("storages", i), id, v.hostsOf(t))
			if s, _ := v.definition(id); s.Type == "lvm" && s.SafeRemove == 0 {
				v.add(checkStorage, Warning, "storage "+id, "it is thick LVM without saferemove, so it gets no volumes: a new disk would show what deleted ones held",
					note("Also zero the volume group's free space."), onProxmox("pvesm", "set", id, "--saferemove", "1"))
			}
		}
	}
	for _, image := range v.images {
		if image.Spec.Storage != "" {
			v.diskStorage(imageNamed(image.Name), "/spec/storage", image.Spec.Storage, v.online)
		}
	}
}

// diskStorage checks a storage that an object names at a path, and that at least one of hosts must have.
func (v *visit) diskStorage(o object, path, id string, hosts []string) {
	s, exists := v.definition(id)
	if !exists || slices.Contains(diskless, s.Type) {
		v.add(checkStorage, Failure, o.String(), "the site has no storage "+id+" that can hold disks", v.rename(o, path, id, "STORAGE", v.inventory.DiskStorages())...)
		return
	}
	v.serves(s, "images")
	for _, host := range hosts {
		if there, listed := v.inventory.Hosts[host].Storages[id]; listed && !there.Active && v.inventory.Hosts[host].Online {
			v.add(checkStorage, Warning, "storage "+id, "it is not active on "+host, note("A new storage takes ten seconds to show. Otherwise, this says on %s what is wrong:", host),
				onProxmox("pvesm", "status", "--storage", id))
		}
	}
	if reach := s.Hosts.List(); len(reach) > 0 && len(hosts) > 0 && !slices.ContainsFunc(hosts, func(host string) bool { return slices.Contains(reach, host) }) {
		offline := slices.ContainsFunc(reach, func(host string) bool {
			_, known := v.inventory.Hosts[host]
			return known && !slices.Contains(v.online, host)
		})
		if !offline {
			v.add(checkStorage, Failure, o.String(), fmt.Sprintf("storage %s is limited to %s, and so is on none of its hosts", id, condition.List(reach)),
				note("If those hosts can reach the storage:"), extend(s, hosts))
		}
	}
}

// importStorage checks one that Moorage uploads to, which every host that runs a guest needs. A missing one is reported
// with the pools.
func (v *visit) importStorage(id string, hosts []string, tenants bool) {
	s, exists := v.definition(id)
	if !exists {
		return
	}
	if content := s.Content.List(); tenants && !slices.Equal(content, []string{"import"}) {
		v.add(checkStorage, Failure, "storage "+id, "its tenant may delete anything on it, so its only content type must be import, and it has "+condition.List(content),
			note("First move away all that it holds: a guest with a disk there would no longer start."), onProxmox("pvesm", "set", id, "--content", "import"))
		s.Content = "import"
	}
	v.serves(s, "import")
	if reach := s.Hosts.List(); len(reach) > 0 && !subset(hosts, reach) {
		v.add(checkStorage, Failure, "storage "+id, "it is limited to "+condition.List(reach)+", so the other hosts can take no upload", extend(s, hosts))
	}
}

func extend(s proxmox.Storage, hosts []string) Step {
	all := slices.Compact(slices.Sorted(slices.Values(append(s.Hosts.List(), hosts...))))
	return onProxmox("pvesm", "set", s.ID, "--nodes", strings.Join(all, ","))
}

func (v *visit) serves(s proxmox.Storage, content string) {
	subject := "storage " + s.ID
	if has := s.Content.List(); !slices.Contains(has, content) {
		has = slices.DeleteFunc(has, func(c string) bool { return c == "none" })
		v.add(checkStorage, Failure, subject, "it lacks the content type "+content, onProxmox("pvesm", "set", s.ID, "--content", strings.Join(append(has, content), ",")))
	}
	if s.Disabled == 1 {
		v.add(checkStorage, Failure, subject, "it is disabled", onProxmox("pvesm", "set", s.ID, "--disable", "0"))
	}
}
