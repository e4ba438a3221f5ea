package machine

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/schedule"
	"moorage.dev/moorage/internal/site"
)

// Sized reports whether a replica's guest has the sizes that its spec now asks for.
func Sized(machine *v1alpha1.ProxmoxMachine) bool {
	return condition.Met(machine, v1alpha1.SizeCondition)
}

// keepSize resizes a replica. A failure is in its own condition, since the guest runs on. No change costs no call.
func (p *pass) keepSize(ctx context.Context) {
	if p.machine.Spec.Replica() == nil || p.machine.Spec.Placement == nil || Sized(p.machine) {
		return
	}
	err := p.resize(ctx)
	if condition.Set(p.machine, v1alpha1.SizeCondition, site.Explain(err)); err != nil {
		p.lookAgain = site.PollInterval
	}
}

// resize reserves what a guest grows by before it has that, and gives back what it shrinks by afterwards.
func (p *pass) resize(ctx context.Context) error {
	if err := p.openGrant(ctx); err != nil {
		return err
	}
	inventory, err := p.grant.Site.Inventory(ctx)
	if err != nil {
		return err
	}
	g, spec := p.guest(), &p.machine.Spec
	if problem := hostOffline(inventory, g.Stamp.VMID); problem != nil {
		return problem
	}
	if err := g.Settle(ctx); err != nil {
		return err
	}
	size, err := g.Measure(ctx, spec.Disks)
	if err != nil {
		return err
	}
	had := reservedBy(&spec.MachineConfig, spec.Placement)
	has, needs := reservedFor(size), reservedFor(grownTo(size, &spec.MachineConfig))
	needs.ImageMiB, needs.Devices, needs.HighAvailability = had.ImageMiB, had.Devices, had.HighAvailability
	if more := growth(has, needs); more != nil {
		if err := p.checkRequest(order{infra: &v1alpha1.ProxmoxCluster{}}); err != nil {
			return err
		}
		both := needs.DeepCopy()
		both.Cores, both.MemoryMiB = max(has.Cores, needs.Cores), max(has.MemoryMiB, needs.MemoryMiB)
		if err := p.admitGrowth(ctx, inventory, g.Host, has, more, both); err != nil {
			return err
		}
	}
	if err := g.Resize(ctx, &spec.MachineConfig); err != nil {
		return err
	}
	if running, err := g.Running(ctx); err != nil {
		return err
	} else if !running && ptr.Deref(spec.AutoStart, true) && !p.grant.Site.Object.Closed(g.Host) {
		if err := g.Restart(ctx); err != nil {
			return err
		}
		p.sightings.Note(p.machine.Spec.ID)
	}
	return p.reserve(ctx, func() { spec.Placement.Reserved = needs })
}

// readmitReplica holds to the quota and to its host a replica that was resized before its first start. A disk that it has,
// or is to take over, counts as it is, or lowering that one's size would pay for raising another's.
func (p *pass) readmitReplica(ctx context.Context, g *guest.Guest, kin relatives) error {
	config, saved := p.withInheritance(kin), p.machine.Spec.Placement
	size, err := g.Measure(ctx, config.Disks)
	if err != nil {
		return err
	}
	grown := grownTo(size, config)
	for i, disk := range config.Disks {
		if has, found := grown.Disks[disk.Name]; found {
			config.Disks[i].Storage, config.Disks[i].Size = has.Storage, *resource.NewQuantity(has.Bytes, resource.BinarySI)
		}
	}
	had, needs := reservedBy(config, saved), needsOf(config, saved.Storage, size.Root.Bytes)
	more := growth(had, needs)
	if more == nil {
		return nil
	}
	inventory, err := p.grant.Site.Inventory(ctx)
	if err != nil {
		return err
	}
	needs.ImageMiB = had.ImageMiB
	return p.admitGrowth(ctx, inventory, g.Host, had, more, needs)
}

// grownTo returns the size that a guest ends with. No disk shrinks.
func grownTo(size guest.Size, config *v1alpha1.MachineConfig) guest.Size {
	atLeast := func(disk guest.DiskState, wanted *resource.Quantity) guest.DiskState {
		if wanted != nil {
			disk.Bytes = max(disk.Bytes, wanted.Value())
		}
		return disk
	}
	grown := guest.Size{Cores: config.Cores, MemoryMiB: config.MemoryMiB, Root: atLeast(size.Root, config.DiskSize), Disks: map[string]guest.DiskState{}}
	for _, disk := range config.Disks {
		if has, found := size.Disks[disk.Name]; found {
			grown.Disks[disk.Name] = atLeast(has, &disk.Size)
		}
	}
	return grown
}

func reservedFor(size guest.Size) *v1alpha1.Reserved {
	reserved := &v1alpha1.Reserved{Cores: size.Cores, MemoryMiB: size.MemoryMiB, DiskMiB: map[string]int64{size.Root.Storage: proxmox.Mebibytes(size.Root.Bytes)}}
	for _, disk := range size.Disks {
		reserved.DiskMiB[disk.Storage] += proxmox.Mebibytes(disk.Bytes)
	}
	return reserved
}

// growth returns what needs has beyond has, or nil if that is nothing.
func growth(has, needs *v1alpha1.Reserved) *v1alpha1.Reserved {
	more := &v1alpha1.Reserved{Cores: max(needs.Cores-has.Cores, 0), MemoryMiB: max(needs.MemoryMiB-has.MemoryMiB, 0), DiskMiB: map[string]int64{}}
	for storage, size := range needs.DiskMiB {
		if size > has.DiskMiB[storage] {
			more.DiskMiB[storage] = size - has.DiskMiB[storage]
		}
	}
	if more.Cores == 0 && more.MemoryMiB == 0 && len(more.DiskMiB) == 0 {
		return nil
	}
	return more
}

// admitGrowth reserves all, if the quota has it and the guest's host has room for more beside what the guest has.
func (p *pass) admitGrowth(ctx context.Context, inventory *site.Inventory, host string, has, more, all *v1alpha1.Reserved) error {
	noRoom := func(format string, args ...any) error { return condition.Blocked("NoRoom", format, args...).Polled() }
	// Proxmox would take these, and then not start the VM again.
	if there := inventory.Hosts[host]; int(all.Cores) > there.CPUs || int64(all.MemoryMiB)*mebibyte > there.MemoryBytes {
		return noRoom("host %s has %d CPUs and %d MiB of memory in all; ask for less", host, there.CPUs, there.MemoryBytes/mebibyte)
	}
	if err := p.checkWiped(ctx, inventory, more); err != nil {
		return err
	}
	r := request{config: &p.machine.Spec.MachineConfig, needs: more, inventory: inventory, lists: []schedule.HostList{{Hosts: []string{host}}}}
	hosts, err := p.survey(ctx, r)
	if err != nil {
		return err
	}
	hosts.hosts = slices.DeleteFunc(hosts.hosts, func(h schedule.Host) bool { return h.Name != host })
	return p.admit(ctx, all, func(others []reservation) (*v1alpha1.Placement, error) {
		placement := p.machine.Spec.Placement.DeepCopy()
		others = append(others, reservation{Reserved: has, host: host, vmid: placement.VMID})
		if _, err := policyOf(p.grant.Site.Object.Spec.Scheduling).Place(hosts.loaded(others), r.forScheduler("")); err != nil {
			return nil, noRoom("the guest cannot grow where it is: %v", err)
		}
		return placement, nil
	})
}
