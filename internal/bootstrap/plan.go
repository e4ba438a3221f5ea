package bootstrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/handover"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/schedule"
	"moorage.dev/moorage/internal/tenant"
)

// NewPlan refuses what could not be finished, before anything is made.
func NewPlan(ctx context.Context, cluster *Cluster, options Options) (*Plan, error) {
	p := &Plan{Options: options, Cluster: cluster}
	if err := p.survey(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w", cluster, err)
	}
	return p, nil
}

func (p *Plan) survey(ctx context.Context) (err error) {
	if p.talosctl, err = findTalosctl(); err != nil {
		return err
	}
	if err := p.readGrant(ctx); err != nil {
		return err
	}
	if err := p.readEarlierRun(ctx); err != nil {
		return err
	}
	if err := p.checkDir(); err != nil {
		return err
	}
	if p.inside, err = p.areThePlanesNodes(ctx); err != nil || p.inside {
		return err
	}
	if p.site.HandedOver() {
		if p.site.Annotations[v1alpha1.HandedOverAnnotation] != p.String() || len(p.machines) == 0 {
			return fmt.Errorf("ProxmoxSite %s has been handed over, and this plane no longer manages it; use the one that does", p.site.Name)
		}
		return nil
	}
	if p.moorageImage() == "" && !p.Spec.ExternalManager {
		return errors.New("the cluster needs Moorage's image; put it in a registry with `moorage image push`, and name it in spec.moorageImage")
	}
	if err := errors.Join(condition.Needs(tenant.Kind, p.tenant), p.checkNetwork(), p.checkEndpoints(), p.checkHosts(), p.chooseImage(ctx)); err != nil {
		return err
	}
	if err := p.Plane.Create(ctx, p.machine(1), client.DryRunAll); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("spec.machines: %w", err)
	}
	if !p.HandOver {
		return nil
	}
	if err := handover.CheckWhole(ctx, p.Plane, p.site.Name); err != nil {
		return fmt.Errorf("%w; delete that, or pass --hand-over=false and move the site with `moorage hand-over`", err)
	}
	return nil
}

func (p *Plan) readGrant(ctx context.Context) error {
	p.tenant, p.site = &v1alpha1.ProxmoxTenant{}, &v1alpha1.ProxmoxSite{}
	if err := p.Plane.Get(ctx, client.ObjectKey{Name: p.Metadata.Namespace}, p.tenant); apierrors.IsNotFound(err) {
		return fmt.Errorf("there is no tenant %s; make it with `moorage setup --tenant %[1]s` or `moorage tenant add %[1]s`", p.Metadata.Namespace)
	} else if err != nil {
		return err
	}
	if err := p.Plane.Get(ctx, client.ObjectKey{Name: p.tenant.Spec.Site}, p.site); err != nil {
		return err
	}
	var names []string
	for _, network := range p.tenant.Spec.Networks {
		if names = append(names, network.Name); network.Name == cmp.Or(p.Spec.Machines.Network, network.Name) {
			p.network = network
			return nil
		}
	}
	return fmt.Errorf("spec.machines.network: the VMs need a network that is in ProxmoxTenant %s itself, which has: %s", p.tenant.Name, condition.List(names))
}

func (p *Plan) moorageImage() string { return cmp.Or(p.Spec.MoorageImage, p.site.Spec.MoorageImage) }

func (p *Plan) checkNetwork() error {
	n := p.network
	usable, subnet, err := ipam.Usable(n.Addressing)
	switch {
	case len(n.Addresses) == 0 || err != nil || !subnet.Addr().Is4():
		return fmt.Errorf("network %s has no IPv4 addresses to give out; give it some, or name another in spec.machines.network", n.Name)
	case n.AddressFilter:
		return fmt.Errorf("network %s has an addressFilter, which would drop the floating address; turn that off, or name another in spec.machines.network", n.Name)
	case p.Spec.Address != "" && !usable.Contains(netip.MustParseAddr(p.Spec.Address)):
		return fmt.Errorf("spec.address: %s is not among the addresses of network %s; choose one in %s, or leave it out", p.Spec.Address, n.Name, condition.List(n.Addresses))
	}
	for field, own := range p.Spec.subnets() {
		if own.Overlaps(subnet) {
			return fmt.Errorf("spec.%s: %s overlaps the VMs' subnet %s; choose another", field, own, subnet)
		}
	}
	return nil
}

// endpoints returns those of the site that lead to Proxmox from the VMs too. Only simulated VMs share this machine's loopback.
func (p *Plan) endpoints() []string {
	if _, subnet, _ := ipam.Usable(p.network.Addressing); subnet.Addr().IsLoopback() {
		return p.site.Spec.Endpoints
	}
	return slices.DeleteFunc(slices.Clone(p.site.Spec.Endpoints), func(endpoint string) bool {
		u, err := proxmox.ParseEndpoint(endpoint)
		if err != nil {
			return true
		}
		address, _ := netip.ParseAddr(u.Hostname())
		return address.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")
	})
}

func (p *Plan) checkEndpoints() error {
	if len(p.endpoints()) == 0 && !p.Spec.ExternalManager {
		return fmt.Errorf("ProxmoxSite %s reaches Proxmox only over loopback, which a manager in the VMs cannot; put the hosts' own addresses in its spec.endpoints", p.site.Name)
	}
	return nil
}

func (p *Plan) checkHosts() error {
	var granted []string
	for _, host := range p.site.Status.Hosts {
		if schedule.Allows(p.tenant.Spec.Hosts, host.Name) {
			if granted = append(granted, host.Name); host.Online && !host.Closed && schedule.Allows(p.Spec.Machines.Hosts, host.Name) {
				p.hosts = append(p.hosts, host.Name)
			}
		}
	}
	for _, host := range p.Spec.Machines.Hosts {
		if !slices.Contains(granted, host) {
			return fmt.Errorf("spec.machines.hosts: tenant %s has no host %s; choose among %s", p.tenant.Name, host, condition.List(granted))
		}
	}
	if storage := p.Spec.Machines.Storage; storage != "" && !slices.Contains(p.tenant.Spec.Storages, storage) {
		return fmt.Errorf("spec.machines.storage: tenant %s has no storage %s; choose among %s", p.tenant.Name, storage, condition.List(p.tenant.Spec.Storages))
	}
	if len(p.hosts) == 0 {
		return fmt.Errorf("no host of ProxmoxSite %s that may run the VMs is online and undrained; see `moorage status`", p.site.Name)
	}
	if scores := p.site.Spec.Scheduling.Scores; len(scores) > 0 && scores[0] != "Spread" && *p.Spec.Replicas > max(1, len(p.machines)) && len(p.hosts) > 1 {
		return fmt.Errorf("ProxmoxSite %s could put all the VMs on one host; put Spread first in its spec.scheduling.scores until they are made", p.site.Name)
	}
	return nil
}
