package machine

import (
	"cmp"
	"context"
	"slices"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/tenant"
)

// archiveOf is empty for a machine that is cloned.
func archiveOf(machine *v1alpha1.ProxmoxMachine) string {
	if !machine.Spec.IsContainer() {
		return ""
	}
	return machine.Spec.Replica().Archive
}

// requestContainer completes a request with the container's source and storage.
func (p *pass) requestContainer(ctx context.Context, r *request) (err error) {
	spec, granted := &p.machine.Spec, p.grant.Tenant.Spec.Storages
	if spec.DiskSize == nil || spec.DiskSize.Sign() <= 0 || spec.HighAvailability || len(spec.Devices) > 0 {
		return invalid("a container needs a diskSize, and has neither devices nor highAvailability")
	}
	var root guest.DiskState
	if archive := archiveOf(p.machine); archive != "" {
		err = p.findArchive(ctx, r, archive)
	} else {
		root, err = p.findContainerTemplate(ctx, r)
	}
	if err != nil {
		return err
	}
	holds := func(storage string) bool {
		return slices.Contains(granted, storage) && slices.ContainsFunc(r.inventory.HostNames(), func(host string) bool {
			return r.inventory.Hosts[host].Storages[storage].HoldsContainers
		})
	}
	// On the template's storage the clone can be linked.
	candidates := slices.DeleteFunc(append([]string{root.Storage}, granted...), func(storage string) bool { return !holds(storage) })
	r.storage = cmp.Or(spec.Storage, cmp.Or(candidates...), granted[0])
	r.needs = needsOf(r.config, r.storage, root.Bytes)
	for name, host := range r.inventory.Hosts {
		for storage := range r.needs.DiskMiB {
			if !host.Storages[storage].HoldsContainers {
				r.unfit[name] = "has a storage without the content type rootdir; choose another, or ask the operator to add that to " + storage
			}
		}
	}
	return nil
}

// findArchive rules out the hosts that lack an archive.
func (p *pass) findArchive(ctx context.Context, r *request, archive string) error {
	storage := proxmox.DiskStorage(archive)
	if err := p.grant.Check(tenant.Use{ArchiveStorage: storage}); err != nil {
		return err
	}
	var found, unheard bool
	for _, host := range r.inventory.HostNames() {
		there := r.inventory.Hosts[host].Storages[storage]
		if !there.Active || !r.allows(host) {
			r.unfit[host], unheard = "has no storage "+storage, unheard || !r.inventory.Hosts[host].Online
			continue
		}
		if found && there.Shared {
			continue
		}
		files, err := p.grant.API.Volumes(ctx, host, storage)
		switch {
		case proxmox.Is(err, proxmox.HostDown):
			r.unfit[host], unheard = "does not answer", true
		case err != nil:
			return err
		case slices.ContainsFunc(files, func(file proxmox.Volume) bool { return file.ID == archive }):
			found = true
		default:
			r.unfit[host] = "does not have " + archive
		}
	}
	if !found && !unheard {
		return condition.Blocked("ImageNotFound", "none of the tenant's hosts has the archive %s; correct its name, or ask the operator to fetch it with `pveam download`", archive).Polled()
	}
	return nil
}

// findContainerTemplate gives one answer for all that a tenant may not clone, so that it tells nothing of other guests.
func (p *pass) findContainerTemplate(ctx context.Context, r *request) (guest.DiskState, error) {
	vmid, pool := p.machine.Spec.Image.VMID, p.grant.Site.Object.Spec.Templates.Pool
	if images := p.grant.Tenant.Spec.Images; len(images) > 0 {
		return guest.DiskState{}, condition.Blocked("NotGranted", "tenant %s may clone only the images %s, and so no container; use an archive", p.grant.Tenant.Name, condition.List(images))
	}
	missing := condition.Blocked("ImageNotFound", "there is no container template %d in pool %s; correct image.vmid, or ask the operator to put it there", vmid, pool).Polled()
	listed := r.inventory.Guests[int(vmid)]
	if !listed.Container || listed.Pool != pool {
		return guest.DiskState{}, missing
	}
	config, err := p.grant.Site.TemplateConfig(ctx, proxmox.VM{Host: listed.Host, ID: int(vmid), Container: true})
	if proxmox.Is(err, proxmox.NotFound) || err == nil && config["template"] != "1" {
		err = missing
	}
	if err != nil {
		return guest.DiskState{}, err
	}
	root, unfit := guest.CheckContainerTemplate(config)
	if unfit != "" {
		return root, condition.Blocked("TemplateUnusable", "container template %d %s", vmid, unfit).Polled()
	}
	r.source.Templates = []v1alpha1.Template{{VMID: vmid, Host: listed.Host, Storage: root.Storage}}
	return root, nil
}

func (p *pass) containerSetup(o order) guest.Setup {
	setup := guest.Setup{MountPaths: map[string]string{}, DNSServers: firstSet(p.machine.Spec.DNSServers, o.nics[0].network.DNSServers)}
	for _, n := range o.nics {
		seeded := n.seeded("")
		setup.Addresses, setup.Gateways = append(setup.Addresses, seeded.Addresses), append(setup.Gateways, seeded.Gateways)
	}
	for _, disk := range p.machine.Spec.Replica().Disks {
		setup.MountPaths[disk.Name] = disk.MountPath
	}
	return setup
}
