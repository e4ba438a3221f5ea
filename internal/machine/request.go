package machine

import (
	"cmp"
	"context"
	"slices"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/image"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/schedule"
	"moorage.dev/moorage/internal/site"
)

// request is what a machine asks of a host, and the inventory that it is decided on.
type request struct {
	config    *v1alpha1.MachineConfig
	needs     *v1alpha1.Reserved
	storage   string
	vmids     v1alpha1.VMIDRange
	lists     []schedule.HostList
	nics      []nic
	source    image.Source
	inventory *site.Inventory
	// unfit says why a host will not do, where only the request knows.
	unfit map[string]string
}

func (p *pass) request(ctx context.Context, o order, inventory *site.Inventory) (r request, err error) {
	spec, granted := &p.machine.Spec, &p.grant.Tenant.Spec
	r = request{config: p.withInheritance(o.kin), vmids: *cmp.Or(spec.VMIDs, &granted.VMIDs), nics: o.nics, inventory: inventory, unfit: map[string]string{}}
	r.keepApart(o.kin)
	if r.lists, err = p.hostListsInDomain(o, inventory); err != nil {
		return r, err
	}
	if spec.IsContainer() {
		err := p.requestContainer(ctx, &r)
		return r, err
	}
	chooser := *spec
	if spec.Replica() != nil {
		chooser.Standalone = nil // A tenant chose the image, so the gateways' is no exception to its grant.
	}
	if r.source, err = image.Select(ctx, p.Client, p.grant, inventory, &chooser); err != nil {
		return r, err
	}
	// On the template's storage the clone can be linked.
	storage := cmp.Or(r.source.OnDemandStorage(), r.source.Templates[0].Storage)
	if !slices.Contains(granted.Storages, storage) {
		storage = granted.Storages[0]
	}
	r.storage = cmp.Or(spec.Storage, storage)
	imageBytes, err := p.imageSize(ctx, inventory, r.source)
	r.needs = needsOf(r.config, r.storage, imageBytes)
	return r, err
}

func (p *pass) hostLists(o order) []schedule.HostList {
	return []schedule.HostList{
		{Owner: "tenant", Hosts: p.grant.Tenant.Spec.Hosts}, {Owner: "cluster", Hosts: o.infra.Spec.Hosts}, {Owner: "machine", Hosts: p.machine.Spec.Hosts},
	}
}

// hostListsInDomain adds the failure domain that Cluster API chose.
func (p *pass) hostListsInDomain(o order, inventory *site.Inventory) ([]schedule.HostList, error) {
	domain, err := p.domainHosts(o.infra, inventory.HostNames())
	return append(p.hostLists(o), schedule.HostList{Owner: "failure domain", Hosts: domain}), err
}

func listed(lists []schedule.HostList, host string) bool {
	return !slices.ContainsFunc(lists, func(list schedule.HostList) bool { return !schedule.Allows(list.Hosts, host) })
}

// imageSize is 0 for a template too new for the inventory, unless a quota makes the answer worth a call.
func (p *pass) imageSize(ctx context.Context, inventory *site.Inventory, source image.Source) (bytes int64, err error) {
	for _, t := range source.Templates {
		bytes = max(bytes, inventory.Guests[int(t.VMID)].BootDiskBytes)
	}
	if bytes > 0 || p.grant.Tenant.Spec.Quota.Disk == nil {
		return bytes, nil
	}
	t := source.Templates[max(0, slices.IndexFunc(source.Templates, func(t v1alpha1.Template) bool { return inventory.Hosts[t.Host].Online }))]
	config, err := p.grant.Site.TemplateConfig(ctx, proxmox.VM{Host: t.Host, ID: int(t.VMID)})
	if err != nil {
		return 0, err
	}
	disk, err := guest.BootDisk(config)
	if err != nil {
		return 0, err
	}
	return proxmox.ParseSize(proxmox.ParseProperties(config[disk])["size"])
}

func (r request) allows(host string) bool {
	return r.inventory.Hosts[host].Online && listed(r.lists, host)
}

func (r request) template(host string) *v1alpha1.Template {
	return image.Reaching(r.inventory, r.source.Templates, host, r.storage)
}

func (r request) forScheduler(group string) schedule.Request {
	asked := schedule.Request{
		Cores: int(r.needs.Cores), MemoryBytes: int64(r.needs.MemoryMiB) * mebibyte, DiskBytes: map[string]int64{},
		Devices: r.needs.Devices, Group: group, HostLists: r.lists,
	}
	for storage, size := range r.needs.DiskMiB {
		asked.DiskBytes[storage] = size * mebibyte
	}
	return asked
}

func policyOf(s v1alpha1.SiteScheduling) schedule.Policy {
	return schedule.Policy{
		Scores: s.Scores, SkipFilters: s.SkipFilters,
		MemoryPercent: int(s.Overcommit.MemoryPercent), CPUPercent: int(s.Overcommit.CPUPercent), StoragePercent: int(s.Overcommit.StoragePercent),
	}
}
