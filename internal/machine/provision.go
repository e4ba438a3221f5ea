package machine

import (
	"cmp"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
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
	p.sightings.Note(p.machine.Spec.ID)
	err = condition.Record(ctx, p.Client, p.machine, func() {
		p.machine.Spec.Placement.Host = g.Host
		p.machine.Spec.ProviderID = ProviderIDPrefix + p.machine.Spec.ID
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
