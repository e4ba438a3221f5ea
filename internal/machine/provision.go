package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/image"
	"moorage.dev/moorage/internal/nocloud"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// order is all that a VM is made from, gathered before Proxmox is asked for anything.
type order struct {
	infra *v1alpha1.ProxmoxCluster
	nics  []nic
	seed  []byte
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
	g := p.guest()
	if err := g.Boot(ctx, p.hardware(o), o.seed); err != nil {
		return err
	}
	p.sightings.note(p.machine)
	err = condition.Record(ctx, p.Client, p.machine, func() {
		p.machine.Spec.Placement.Host = g.Host
		p.machine.Spec.ProviderID = providerIDPrefix + p.machine.Spec.ID
	})
	if err == nil {
		p.publish()
	}
	return err
}

func (p *pass) gather(ctx context.Context) (o order, err error) {
	if p.cluster == nil && p.machine.Spec.Standalone == nil {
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
	use := tenant.Use{Hosts: append(o.infra.Spec.Hosts, p.machine.Spec.Hosts...), Storage: p.machine.Spec.Storage}
	if err := p.grant.Check(use); err != nil {
		return o, err
	}
	if o.nics, err = p.claimAddresses(ctx); err != nil {
		return o, err
	}
	o.seed, err = p.buildSeed(ctx, o)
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
	err := p.Client.Get(ctx, client.ObjectKey{Namespace: p.machine.Namespace, Name: ref.Name}, infra)
	if apierrors.IsNotFound(err) {
		return nil, condition.Waiting("WaitingForCluster", "waiting for ProxmoxCluster %s", ref.Name)
	}
	return infra, err
}

func (p *pass) buildSeed(ctx context.Context, o order) ([]byte, error) {
	var name *string
	if standalone := p.machine.Spec.Standalone; standalone != nil {
		name = &standalone.UserDataSecret
	} else {
		name = p.owner.Spec.Bootstrap.DataSecretName
	}
	if name == nil {
		return nil, condition.Waiting("WaitingForBootstrapData", "waiting for the bootstrap provider")
	}
	secret := &corev1.Secret{}
	if err := p.Client.Get(ctx, client.ObjectKey{Namespace: p.machine.Namespace, Name: *name}, secret); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	seed := nocloud.Seed{InstanceID: p.machine.Spec.ID, Hostname: p.machine.Name, UserData: secret.Data["value"]}
	if len(seed.UserData) == 0 {
		return nil, condition.Waiting("WaitingForBootstrapData", "waiting for Secret %s to have the key value", *name).Polled()
	}
	for i, n := range o.nics {
		seeded := nocloud.NIC{MAC: guest.MAC(p.machine.Spec.ID, i), MTU: int(n.mtu), Addresses: []netip.Prefix{n.address}}
		if n.gateway.IsValid() && !p.requestedNICs()[i].NoDefaultRoute {
			seeded.Gateways = []netip.Addr{n.gateway}
		}
		seed.NICs = append(seed.NICs, seeded)
	}
	for _, text := range firstSet(p.machine.Spec.DNSServers, o.infra.Spec.DNSServers, o.nics[0].network.DNSServers) {
		server, err := netip.ParseAddr(text)
		if err != nil {
			return nil, fmt.Errorf("DNS server: %w", err)
		}
		seed.DNSServers = append(seed.DNSServers, server)
	}
	return seed.Image()
}

func firstSet(lists ...[]string) []string {
	for _, list := range lists {
		if len(list) > 0 {
			return list
		}
	}
	return nil
}

func (p *pass) hardware(o order) guest.Hardware {
	spec := p.machine.Spec
	hardware := guest.Hardware{Cores: int(spec.Cores), MemoryMiB: int(spec.MemoryMiB), CPUType: spec.CPUType}
	if spec.DiskSize != nil {
		hardware.DiskBytes = spec.DiskSize.Value()
	}
	for _, n := range o.nics {
		hardware.NICs = append(hardware.NICs, guest.NIC{Bridge: n.network.Bridge, VLAN: int(n.network.VLAN), MTU: int(n.mtu)})
	}
	return hardware
}

// ensureClone returns nil once a VM with the machine's stamp exists.
func (p *pass) ensureClone(ctx context.Context, o order) error {
	state := guest.Absent
	// The template is saved before the clone is asked for, so without one there is no VM.
	if placement := p.machine.Spec.Placement; placement != nil && placement.Template != nil {
		g := p.guest()
		if err := g.Settle(ctx); err != nil {
			return err
		}
		var err error
		if state, err = g.Observe(ctx); err != nil {
			return err
		}
		if state == guest.Ours {
			return nil
		}
		if err := g.RemoveUploads(ctx); err != nil {
			return err
		}
	}
	inventory, err := p.grant.Site.Inventory(ctx)
	if err != nil {
		return err
	}
	if err := p.ensurePlacement(ctx, o, inventory, state == guest.Foreign); err != nil {
		return err
	}
	return p.clone(ctx, o, inventory)
}

// ensurePlacement saves a host, a VMID and a template, keeping an earlier choice while it can still work.
func (p *pass) ensurePlacement(ctx context.Context, o order, inventory *site.Inventory, vmidLost bool) error {
	source, err := image.Select(ctx, p.Client, p.grant, inventory, &p.machine.Spec)
	if err != nil {
		return err
	}
	if err := p.place(ctx, p.placementRequest(o, inventory, source), vmidLost); err != nil {
		return err
	}
	placement := p.machine.Spec.Placement
	template := image.Reaching(inventory, source.Templates, placement.Host, placement.Storage)
	if err := p.save(ctx, func() { placement.Template = template }); err != nil {
		return err
	}
	if template == nil {
		return image.Awaited(source.Image, placement.Host)
	}
	return nil
}

func (p *pass) clone(ctx context.Context, o order, inventory *site.Inventory) error {
	placement := p.machine.Spec.Placement
	use := tenant.Use{Hosts: []string{placement.Host}, Storage: placement.Storage, Addresses: map[string][]netip.Addr{}}
	for _, n := range o.nics {
		use.Addresses[n.network.Name] = append(use.Addresses[n.network.Name], n.address.Addr())
	}
	if err := p.grant.Check(use); err != nil {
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
	template := placement.Template
	linked := !p.machine.Spec.FullClone && template.Storage == placement.Storage && inventory.Hosts[placement.Host].Storages[placement.Storage].LinksClones()
	return explainClone(p.guest().Clone(ctx, proxmox.VM{Host: template.Host, ID: int(template.VMID)}, !linked), placement)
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
	if path, _, _ := failure.MissingPrivilege(); strings.HasPrefix(path, "/sdn/") {
		return condition.Blocked("TemplateUnusable", "template %d has a NIC on %s, which the tenant may not use; remove the template's NICs, since Moorage adds its own",
			placement.Template.VMID, path).Polled()
	}
	return err
}

// publish fills in the status of a machine whose VM has started.
func (p *pass) publish() {
	spec, status := p.machine.Spec, &p.machine.Status
	status.Initialization.Provisioned = new(true)
	status.Region, status.Zone = p.grant.Site.Region(), spec.Placement.Host
	status.InstanceType = cmp.Or(spec.InstanceType, fmt.Sprintf("%dc-%dm", spec.Cores, spec.MemoryMiB))
}
