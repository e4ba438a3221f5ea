package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/image"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// order is all that a VM is made from, gathered before Proxmox is asked for anything.
type order struct {
	infra *v1alpha1.ProxmoxCluster
	nics  []nic
	seed  []byte
	kin   relatives
}

// provision takes a machine from nothing, or from wherever an earlier attempt stopped, to a running VM.
func (p *pass) provision(ctx context.Context) error {
	o, err := p.gather(ctx)
	if err != nil {
		return err
	}
	if err := p.ensureClone(ctx, o); err != nil {
		return err
	}
	inventory, err := p.grant.Site.Inventory(ctx)
	if err != nil {
		return err
	}
	g := p.guest()
	if err := p.filter(ctx, g, o.nics, o.infra); err != nil {
		return err
	}
	if err := p.inherit(ctx, g, o.kin); err != nil {
		return err
	}
	if g.Container {
		err = g.BootContainer(ctx, p.hardware(o, inventory), p.containerSetup(o))
	} else {
		err = g.Boot(ctx, p.hardware(o, inventory), o.seed)
	}
	if err != nil {
		return err
	}
	if p.machine.Spec.HighAvailability {
		if err := p.enterHA(ctx, o, inventory, g); err != nil {
			return err
		}
	}
	p.sightings.note(p.machine)
	err = condition.Record(ctx, p.Client, p.machine, func() {
		p.machine.Spec.Placement.Host = g.Host
		p.machine.Spec.ProviderID = providerIDPrefix + p.machine.Spec.ID
	})
	if err == nil {
		p.publish(o.infra)
	}
	return err
}

func (p *pass) gather(ctx context.Context) (o order, err error) {
	if (p.owner == nil || p.cluster == nil) && p.machine.Spec.Standalone == nil {
		return o, condition.Waiting("WaitingForMachine", "waiting for a Cluster API Machine of an existing Cluster to own this one").Polled()
	}
	if err := condition.Identify(ctx, p.Client, p.machine, &p.machine.Spec.ID); err != nil {
		return o, err
	}
	if err := p.openGrant(ctx); err != nil {
		return o, err
	}
	if err := condition.Needs(tenant.Kind, p.grant.Tenant); err != nil {
		return o, err
	}
	if o.infra, err = p.infraCluster(ctx); err != nil {
		return o, err
	}
	if err := p.checkRequest(o); err != nil {
		return o, err
	}
	if o.kin, err = p.findRelatives(ctx); err != nil {
		return o, err
	}
	if err := p.checkForebears(o.kin); err != nil {
		return o, err
	}
	if o.nics, err = p.planNICs(); err != nil {
		return o, err
	}
	if err := p.claimAddresses(ctx, o.nics); err != nil {
		return o, err
	}
	if err := p.checkAddresses(o.nics); err != nil {
		return o, err
	}
	if !p.machine.Spec.IsContainer() {
		o.seed, err = p.buildSeed(ctx, o)
	}
	return o, err
}

func (p *pass) infraCluster(ctx context.Context) (*v1alpha1.ProxmoxCluster, error) {
	if p.machine.Spec.Standalone != nil {
		return &v1alpha1.ProxmoxCluster{}, nil
	}
	ref := p.cluster.Spec.InfrastructureRef
	if ref.APIGroup != v1alpha1.GroupVersion.Group || ref.Kind != "ProxmoxCluster" {
		return nil, condition.Blocked("WrongCluster", "the infrastructureRef of Cluster %s must name a ProxmoxCluster of group %s", p.cluster.Name, v1alpha1.GroupVersion.Group)
	}
	infra := &v1alpha1.ProxmoxCluster{}
	err := p.Client.Get(ctx, p.key(ref.Name), infra)
	if apierrors.IsNotFound(err) {
		return nil, condition.Waiting("WaitingForCluster", "waiting for ProxmoxCluster %s", ref.Name)
	}
	if err != nil {
		return nil, err
	}
	return infra, nil
}

// hardware leaves out the formats that a storage does not have.
func (p *pass) hardware(o order, inventory *site.Inventory) guest.Hardware {
	hardware, placement := guest.Hardware{MachineConfig: p.machine.Spec.MachineConfig.DeepCopy()}, p.machine.Spec.Placement
	storages := inventory.Hosts[placement.Host].Storages
	if !storages[placement.Storage].HoldsFiles() {
		hardware.DiskOptions.Format = ""
	}
	for i, disk := range hardware.Disks {
		if !storages[cmp.Or(disk.Storage, placement.Storage)].HoldsFiles() {
			hardware.Disks[i].Format = ""
		}
	}
	for _, n := range o.nics {
		hardware.Links = append(hardware.Links, n.Link)
	}
	return hardware
}

// ensureClone returns nil once a VM with the machine's stamp exists.
func (p *pass) ensureClone(ctx context.Context, o order) error {
	state := guest.Absent
	if p.mayHaveVM() {
		g := p.guest()
		if err := g.Settle(ctx); err != nil {
			return err
		}
		var err error
		if state, err = g.Observe(ctx); err != nil {
			return err
		}
		if state == guest.Ours && p.machine.Spec.Replica() != nil {
			return p.readmitReplica(ctx, g, o.kin)
		}
		if state == guest.Ours {
			return p.readmit(ctx)
		}
		if err := g.RemoveUploads(ctx); err != nil {
			return err
		}
	}
	inventory, err := p.grant.Site.Inventory(ctx)
	if err != nil {
		return err
	}
	r, err := p.request(ctx, o, inventory)
	if err != nil {
		return err
	}
	if r.needs.HighAvailability {
		if err := p.grant.Site.CheckHA(ctx); err != nil {
			return err
		}
	}
	if p.machine.Spec.Replica() != nil {
		if err := p.checkWiped(ctx, inventory, r.needs); err != nil {
			return err
		}
	}
	if err := p.place(ctx, r, state == guest.Foreign); err != nil {
		return err
	}
	if placement := p.machine.Spec.Placement; !p.mayHaveVM() {
		return image.Awaited(r.source.Image, placement.Host)
	}
	return p.clone(ctx, o, inventory)
}

func (p *pass) clone(ctx context.Context, o order, inventory *site.Inventory) error {
	placement := p.machine.Spec.Placement
	if err := p.grant.Check(tenant.Use{Hosts: []string{placement.Host}, Storage: placement.Storage}); err != nil {
		return err
	}
	// A retry keeps showing why the last attempt failed.
	progress := condition.Waiting("Creating", "creating VM %d on %s", placement.VMID, placement.Host)
	if condition.BlockedAsIs(p.before) && p.before.Generation == p.machine.Generation {
		progress = condition.Of(p.before)
	}
	if err := condition.Report(ctx, p.Client, p.before, p.machine, progress); err != nil {
		return err
	}
	g, config := p.guest(), p.withNote(p.hardware(o, inventory).MachineConfig, p.withFloating(ctx, o.nics))
	if archive := archiveOf(p.machine); archive != "" {
		return explainClone(g.Unpack(ctx, archive, config, config.DiskSize.Value(), sshKeysOf(p.machine.Spec.Replica())), placement)
	}
	template := placement.Template
	canLink := template.Storage == placement.Storage && inventory.Hosts[placement.Host].Storages[placement.Storage].LinksClones()
	return explainClone(g.Clone(ctx, proxmox.VM{Host: template.Host, ID: int(template.VMID), Container: g.Container}, config, canLink), placement)
}

func explainClone(err error, placement *v1alpha1.Placement) error {
	failure, ok := errors.AsType[*proxmox.Error](err)
	if !ok {
		return err
	}
	if failure.Kind == proxmox.Exists {
		return condition.Waiting("VMIDTaken", "VMID %d seems taken (%v); finding out by whom", placement.VMID, err).Polled()
	}
	// Granting the privilege would be the wrong fix: the tenant would keep it only until its rights are next checked.
	if path, _, _ := failure.MissingPrivilege(); strings.HasPrefix(path, "/sdn/") && placement.Template != nil {
		return condition.Blocked("TemplateUnusable", "template %d has a NIC on %s, which the tenant may not use; remove the template's NICs, since Moorage adds its own",
			placement.Template.VMID, path).Polled()
	}
	return err
}

// publish fills in the status of a machine whose VM has started. infra is nil if it cannot be read.
func (p *pass) publish(infra *v1alpha1.ProxmoxCluster) {
	spec, status := &p.machine.Spec, &p.machine.Status
	status.Initialization.Provisioned = new(true)
	if infra != nil {
		status.FailureDomain = domainOf(infra.Spec.FailureDomains, spec.Placement.Host)
	}
	status.Region, status.Zone = p.grant.Site.Region(), cmp.Or(status.FailureDomain, spec.Placement.Host)
	size := reservedBy(&spec.MachineConfig, spec.Placement)
	status.InstanceType = cmp.Or(spec.InstanceType, fmt.Sprintf("%dc-%dm", size.Cores, size.MemoryMiB))
}
