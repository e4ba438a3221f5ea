package machine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/image"
	"moorage.dev/moorage/internal/schedule"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// placer makes placements one at a time, and remembers them until the cache shows them.
type placer struct {
	mu      sync.Mutex
	decided map[string]reservation
}

// reservation is what a placed machine takes, whether or not Proxmox shows it yet.
type reservation struct {
	site, host string
	guest      schedule.Guest
}

func (pl *placer) forget(machine *v1alpha1.ProxmoxMachine) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	delete(pl.decided, machine.Spec.ID)
}

func reservationOf(siteName string, machine *v1alpha1.ProxmoxMachine, placement *v1alpha1.Placement) reservation {
	return reservation{site: siteName, host: placement.Host, guest: schedule.Guest{
		VMID: int(placement.VMID), Cores: int(machine.Spec.Cores), MemoryBytes: int64(machine.Spec.MemoryMiB) << 20, Group: groupOf(machine),
	}}
}

// groupOf names the machines that should be on different hosts: a pool, or else a cluster's others, such as its control plane.
func groupOf(machine *v1alpha1.ProxmoxMachine) string {
	if standalone := machine.Spec.Standalone; standalone != nil {
		if standalone.Group == "" {
			return ""
		}
		return machine.Namespace + " " + standalone.Group
	}
	return machine.Namespace + "/" + machine.Labels[clusterv1.ClusterNameLabel] + "/" + machine.Labels[clusterv1.MachineDeploymentNameLabel]
}

type placementRequest struct {
	schedule.Request
	nics      []nic
	source    image.Source
	inventory *site.Inventory
}

func (p *pass) placementRequest(o order, inventory *site.Inventory, source image.Source) placementRequest {
	spec, granted := p.machine.Spec, p.grant.Tenant.Spec
	// On the template's storage the clone can be linked.
	storage := cmp.Or(source.OnDemandStorage(), source.Templates[0].Storage)
	if !slices.Contains(granted.Storages, storage) {
		storage = granted.Storages[0]
	}
	request := placementRequest{nics: o.nics, source: source, inventory: inventory, Request: schedule.Request{
		Cores: int(spec.Cores), MemoryBytes: int64(spec.MemoryMiB) << 20, Storage: cmp.Or(spec.Storage, storage), Group: groupOf(p.machine),
		HostLists: []schedule.HostList{{Owner: "tenant", Hosts: granted.Hosts}, {Owner: "cluster", Hosts: o.infra.Spec.Hosts}, {Owner: "machine", Hosts: spec.Hosts}},
	}}
	for _, host := range inventory.Hosts {
		if host.Storages[request.Storage].Thick() && spec.DiskSize != nil {
			request.DiskBytes = spec.DiskSize.Value()
		}
	}
	return request
}

func (r placementRequest) imageReaches(host string) bool {
	return image.Reaching(r.inventory, r.source.Templates, host, r.Storage) != nil || r.inventory.Hosts[host].Storages[r.source.OnDemandStorage()].Usable()
}

func (r placementRequest) allows(host string) bool {
	return r.inventory.Hosts[host].Online && !slices.ContainsFunc(r.HostLists, func(list schedule.HostList) bool {
		return len(list.Hosts) > 0 && !slices.Contains(list.Hosts, host)
	})
}

func (r placementRequest) stillAllows(p *v1alpha1.Placement, hosts []schedule.Host) bool {
	fit := slices.ContainsFunc(hosts, func(host schedule.Host) bool { return host.Name == p.Host && host.Unfit == "" })
	return fit && r.allows(p.Host) && p.Image == r.source.Name() &&
		p.Storage == r.Storage && r.inventory.Hosts[p.Host].Storages[p.Storage].Usable()
}

// hosts describes the hosts to the scheduler, as yet without their guests.
func (r placementRequest) hosts(ctx context.Context, s *site.Site) ([]schedule.Host, error) {
	var hosts []schedule.Host
	for name, seen := range r.inventory.Hosts {
		host := schedule.Host{Name: name, Online: seen.Online, CPUs: seen.CPUs, MemoryBytes: seen.MemoryBytes, Storages: map[string]schedule.Storage{}}
		if storage := seen.Storages[r.Storage]; storage.Usable() {
			host.Storages[r.Storage] = schedule.Storage{FreeBytes: storage.FreeBytes}
			// Where the storage is missing, that is the cause to report.
			if !r.imageReaches(name) {
				host.Unfit = "cannot reach the image's template; put a copy there, or keep it on shared storage"
			}
		}
		for _, n := range r.nics {
			if host.Unfit != "" || !r.allows(name) {
				break
			}
			var err error
			if host.Unfit, err = tenant.NetworkUnfit(ctx, s, name, n.network); err != nil {
				return nil, err
			}
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}

// place decides on a host and a VMID, and saves them. The machine must have no VM. A saved placement is checked like a
// new one, since it may be old, or written by the machine's author.
func (p *pass) place(ctx context.Context, request placementRequest, vmidLost bool) error {
	hosts, err := request.hosts(ctx, p.grant.Site)
	if err != nil {
		return err
	}
	t := p.grant.Tenant
	taken, err := p.grant.Site.TakenVMIDs(ctx, request.inventory, t.Spec.Storages)
	if err != nil {
		return err
	}
	if saved := p.machine.Spec.Placement; saved != nil {
		granted := t.Spec.VMIDs.First <= saved.VMID && saved.VMID <= t.Spec.VMIDs.Last
		if granted && !vmidLost && !taken[int(saved.VMID)] && request.stillAllows(saved, hosts) {
			return nil
		}
		if vmidLost {
			taken[int(saved.VMID)] = true
		}
	}
	placement, err := p.decide(ctx, request, hosts, taken)
	if err != nil {
		return err
	}
	if err := p.save(ctx, func() { p.machine.Spec.Placement = placement }); err != nil {
		p.placer.forget(p.machine)
		p.Sites.VMIDs.Forget(p.machine.Spec.ID)
		return err
	}
	return p.Sites.VMIDs.Note(ctx, p.Client, t)
}

func (p *pass) decide(ctx context.Context, request placementRequest, hosts []schedule.Host, taken map[int]bool) (*v1alpha1.Placement, error) {
	pl, t := &p.placer, p.grant.Tenant
	pl.mu.Lock()
	defer pl.mu.Unlock()
	if pl.decided == nil {
		pl.decided = map[string]reservation{}
	}
	delete(pl.decided, p.machine.Spec.ID)
	reserved, err := p.reservations(ctx)
	if err != nil {
		return nil, err
	}
	idle, err := p.idleHolders(ctx, request.inventory)
	if err != nil {
		return nil, err
	}
	guests := map[string][]schedule.Guest{}
	for vmid, r := range reserved {
		guests[r.host], taken[vmid] = append(guests[r.host], r.guest), true
	}
	for vmid, g := range request.inventory.Guests {
		if _, counted := reserved[vmid]; !counted && !idle[vmid] {
			guests[g.Host] = append(guests[g.Host], schedule.Guest{VMID: vmid, Cores: g.Cores, MemoryBytes: g.MemoryBytes, Template: g.Template})
		}
	}
	for i := range hosts {
		hosts[i].Guests = guests[hosts[i].Name]
	}
	host, err := schedule.Place(hosts, request.Request)
	if err != nil {
		return nil, condition.Blocked("Unschedulable", "%v", err).Polled()
	}
	vmid, err := p.Sites.VMIDs.Next(ctx, p.Client, t, p.machine.Spec.ID, taken)
	if err != nil {
		return nil, err
	}
	placement := &v1alpha1.Placement{
		Host: host, VMID: vmid, Storage: request.Storage, Image: request.source.Name(),
		Template: image.Reaching(request.inventory, request.source.Templates, host, request.Storage),
	}
	pl.decided[p.machine.Spec.ID] = reservationOf(t.Spec.Site, p.machine, placement)
	return placement, nil
}

// reservations returns, by VMID, those of all other machines on the site. The placer's lock must be held.
func (p *pass) reservations(ctx context.Context) (map[int]reservation, error) {
	var tenants v1alpha1.ProxmoxTenantList
	var machines v1alpha1.ProxmoxMachineList
	for _, list := range []client.ObjectList{&tenants, &machines} {
		if err := p.Client.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
			return nil, err
		}
	}
	siteName := p.grant.Tenant.Spec.Site
	onSite := map[string]bool{}
	for i := range tenants.Items {
		onSite[tenants.Items[i].Name] = tenants.Items[i].Spec.Site == siteName
	}
	reserved := map[int]reservation{}
	for i := range machines.Items {
		m := &machines.Items[i]
		if m.Spec.Placement == nil || !onSite[m.Namespace] || m.UID == p.machine.UID {
			continue
		}
		r := reservationOf(siteName, m, m.Spec.Placement)
		reserved[r.guest.VMID] = r
		if p.placer.decided[m.Spec.ID].guest.VMID == r.guest.VMID {
			delete(p.placer.decided, m.Spec.ID)
		}
	}
	for _, r := range p.placer.decided {
		if r.site == siteName {
			reserved[r.guest.VMID] = r
		}
	}
	return reserved, nil
}
