package machine

import (
	"context"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/schedule"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// survey is all that placement asks Proxmox, read before the placer's lock is taken.
type survey struct {
	inventory *site.Inventory
	// hosts are as yet without their guests.
	hosts []schedule.Host
	// disks are by host and storage, where their sum matters.
	disks map[[2]string][]proxmox.Volume
	// devices are those of running guests by VMID, where the machine asks for any.
	devices map[int][]string
	// idle marks the guests that take no memory.
	idle map[int]bool
}

func (p *pass) survey(ctx context.Context, r request) (*survey, error) {
	s := &survey{inventory: r.inventory, disks: map[[2]string][]proxmox.Volume{}, devices: map[int][]string{}}
	devices, err := p.devices(ctx, r.needs)
	if err != nil {
		return nil, err
	}
	if s.idle, err = p.idleHolders(ctx, r.inventory); err != nil {
		return nil, err
	}
	for name, seen := range r.inventory.Hosts {
		host := schedule.Host{Name: name, Online: seen.Online, CPUs: seen.CPUs, MemoryBytes: seen.MemoryBytes, Storages: map[string]schedule.Storage{}, Devices: devices[name]}
		for id := range r.needs.DiskMiB {
			if storage := seen.Storages[id]; storage.Usable() {
				host.Storages[id] = schedule.Storage{FreeBytes: storage.FreeBytes, CapacityBytes: storage.CapacityBytes, Thin: !storage.Thick()}
			}
		}
		// Where a storage is missing, that is the cause to report.
		if len(host.Storages) == len(r.needs.DiskMiB) {
			host.Unfit = r.storageUnfit(name)
		}
		if r.allows(name) && host.Unfit == "" {
			switch err := s.ask(ctx, p.grant.Site, &host, r.nics); {
			case proxmox.Is(err, proxmox.HostDown):
				host.Unfit = "does not answer"
			case proxmox.Is(err, proxmox.Other):
				host.Unfit = "cannot be surveyed (" + err.Error() + ")"
			case err != nil:
				return nil, err
			}
		}
		s.hosts = append(s.hosts, host)
	}
	return s, nil
}

// surveyOpen is survey, with the hosts under maintenance ruled out.
func (p *pass) surveyOpen(ctx context.Context, r request) (*survey, error) {
	s, err := p.survey(ctx, r)
	if err != nil {
		return nil, err
	}
	for i, host := range s.hosts {
		if p.grant.Site.Object.Closed(host.Name) {
			s.hosts[i].Unfit = "is under maintenance"
		}
	}
	return s, nil
}

// devices counts the tenant's devices by host and mapping, if the machine needs any.
func (p *pass) devices(ctx context.Context, needs *v1alpha1.Reserved) (map[string]map[string]int, error) {
	if len(needs.Devices) == 0 {
		return nil, nil
	}
	return p.grant.API.PCIDevices(ctx)
}

// idleHolders returns the VMIDs of the site's stopped holders, which are never started and so take no memory.
func (p *pass) idleHolders(ctx context.Context, inventory *site.Inventory) (map[int]bool, error) {
	var tenants v1alpha1.ProxmoxTenantList
	if err := p.Client.List(ctx, &tenants, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	idle := map[int]bool{}
	for i := range tenants.Items {
		if tenants.Items[i].Spec.Site != p.grant.Tenant.Spec.Site {
			continue
		}
		vmids, err := site.HolderVMIDs(ctx, p.Client, client.InNamespace(tenants.Items[i].Name))
		if err != nil {
			return nil, err
		}
		for _, vmid := range vmids {
			idle[int(vmid)] = !inventory.Guests[int(vmid)].Running
		}
	}
	return idle, nil
}

// storageUnfit says why a host's storages cannot do what the machine asks of them.
func (r request) storageUnfit(host string) string {
	if why := r.unfit[host]; why != "" {
		return why
	}
	storages := r.inventory.Hosts[host].Storages
	if len(r.source.Templates) > 0 && r.template(host) == nil && !storages[r.source.OnDemandStorage()].Usable() {
		return "cannot reach the image's template; put a copy there, or keep it on shared storage"
	}
	for _, id := range slices.Sorted(maps.Keys(r.needs.DiskMiB)) {
		if r.needs.HighAvailability && !storages[id].Shared {
			return "does not share storage " + id + ", so HA could not restart the VM elsewhere; choose a shared storage"
		}
	}
	return ""
}

// ask reads what the inventory does not say about a host. The site shares each answer for a while.
func (s *survey) ask(ctx context.Context, st *site.Site, host *schedule.Host, nics []nic) (err error) {
	for _, n := range nics {
		if host.Unfit, err = tenant.NetworkUnfit(ctx, st, host.Name, n.network); err != nil || host.Unfit != "" {
			return err
		}
	}
	for id, storage := range host.Storages {
		// Where the listing fails, a clone would too, and nobody knows which VMIDs the disks there bear.
		disks, err := st.Volumes(ctx, s.inventory, host.Name, id)
		if err != nil {
			return err
		}
		if !storage.Thin || st.Object.Spec.Scheduling.Overcommit.StoragePercent != 0 {
			s.disks[[2]string{host.Name, id}] = disks
		}
	}
	if len(host.Devices) == 0 {
		return nil
	}
	for vmid, g := range s.inventory.Guests {
		if g.Host == host.Name && g.Running && !g.Container {
			if s.devices[vmid], err = st.Mappings(ctx, proxmox.VM{Host: g.Host, ID: vmid}); err != nil && !proxmox.Is(err, proxmox.NotFound) {
				return err
			}
		}
	}
	return nil
}

func (s *survey) fits(host string, r request) bool {
	i := slices.IndexFunc(s.hosts, func(h schedule.Host) bool { return h.Name == host })
	return i >= 0 && r.allows(host) && s.hosts[i].Unfit == "" && len(s.hosts[i].Storages) == len(r.needs.DiskMiB) &&
		!slices.ContainsFunc(r.needs.Devices, func(mapping string) bool { return s.hosts[i].Devices[mapping] == 0 })
}

// loaded returns the hosts with all that they carry: Moorage's reservations, and every other guest but the idle ones.
func (s *survey) loaded(reservations []reservation) []schedule.Host {
	guests, reserved := map[string][]schedule.Guest{}, map[int]bool{}
	for _, r := range reservations {
		reserved[int(r.vmid)] = true
		guests[r.host] = append(guests[r.host], schedule.Guest{
			VMID: int(r.vmid), Cores: int(r.Cores), MemoryBytes: int64(r.MemoryMiB) * mebibyte, Group: r.group, Devices: r.Devices,
		})
	}
	for vmid, g := range s.inventory.Guests {
		if !reserved[vmid] && !s.idle[vmid] {
			guests[g.Host] = append(guests[g.Host], schedule.Guest{VMID: vmid, Cores: g.Cores, MemoryBytes: g.MemoryBytes, Template: g.Template, Devices: s.devices[vmid]})
		}
	}
	hosts := slices.Clone(s.hosts)
	for i := range hosts {
		host := &hosts[i]
		host.Guests, host.Storages = guests[host.Name], maps.Clone(host.Storages)
		for id, storage := range host.Storages {
			for _, r := range reservations {
				if r.host == host.Name || s.inventory.Hosts[host.Name].Storages[id].Shared {
					storage.PromisedBytes += r.DiskMiB[id] * mebibyte
				}
			}
			// The listing is older than the inventory, and may have the disks of a guest that has gone.
			for _, disk := range s.disks[[2]string{host.Name, id}] {
				if _, exists := s.inventory.Guests[int(disk.VMID)]; exists && !reserved[int(disk.VMID)] {
					storage.PromisedBytes += int64(disk.Size)
				}
			}
			host.Storages[id] = storage
		}
	}
	return hosts
}
