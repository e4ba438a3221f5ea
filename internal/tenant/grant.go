// Package tenant keeps each tenant's pool, user, token and rights in Proxmox, and checks requests against its grant.
package tenant

import (
	"context"
	"net/netip"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/schedule"
	"moorage.dev/moorage/internal/site"
)

// Kind is the kind of a tenant.
const Kind = "ProxmoxTenant"

// Grant is what a namespace may use, with the client that Proxmox confines to it.
type Grant struct {
	Tenant *v1alpha1.ProxmoxTenant
	Site   *site.Site
	API    *proxmox.Client

	// zoned are the networks that zones add to the tenant's own.
	zoned []v1alpha1.TenantNetwork
}

// Of returns the tenant of a namespace.
func Of(ctx context.Context, reader client.Reader, namespace string) (*v1alpha1.ProxmoxTenant, error) {
	t := &v1alpha1.ProxmoxTenant{}
	err := reader.Get(ctx, client.ObjectKey{Name: namespace}, t)
	if apierrors.IsNotFound(err) {
		return nil, condition.Blocked("NoTenant", "namespace %s has no grant; ask the operator for a ProxmoxTenant named %[1]s", namespace)
	}
	return t, err
}

// Open returns a namespace's grant, also while the tenant is not Ready, since its guests must still be watched and removed.
func Open(ctx context.Context, reader client.Reader, sites *site.Registry, namespace string) (*Grant, error) {
	t, err := Of(ctx, reader, namespace)
	if err != nil {
		return nil, err
	}
	s, err := sites.Open(ctx, t.Spec.Site)
	if err != nil {
		return nil, err
	}
	token, err := site.ReadToken(ctx, reader, TokenSecret(t))
	if err != nil {
		if unready := condition.Needs(Kind, t); unready != nil {
			err = unready
		}
		return nil, err
	}
	zoned, err := zonedNetworks(ctx, reader, t)
	if err != nil {
		return nil, err
	}
	return &Grant{Tenant: t, Site: s, API: s.As(token), zoned: zoned}, nil
}

// SeedStorage names the storage that only this tenant uploads to.
func (g *Grant) SeedStorage() string { return seedStorageOf(g.Tenant) }

// HasHost reports whether the tenant may have guests on a host.
func (g *Grant) HasHost(host string) bool { return schedule.Allows(g.Tenant.Spec.Hosts, host) }

// Network returns a granted network by name, or the default for an empty one.
func (g *Grant) Network(name string) (v1alpha1.TenantNetwork, error) {
	var names []string
	own := g.Tenant.Spec.Networks
	for i, network := range slices.Concat(own, g.zoned) {
		if network.Name == name || name == "" && i < len(own) {
			return network, nil
		}
		names = append(names, network.Name)
	}
	if name == "" {
		return v1alpha1.TenantNetwork{}, condition.Blocked("NotGranted", "tenant %s has no default network; name one of: %s", g.Tenant.Name, condition.List(names))
	}
	return v1alpha1.TenantNetwork{}, g.refuse("network", name, names)
}

// Use is what a guest would take. Empty fields are not checked.
type Use struct {
	Hosts          []string
	Storage, Image string
	// ArchiveStorage holds the archive that a container is made from.
	ArchiveStorage string
	// Devices are PCI resource mappings.
	Devices []string
	// Addresses are by network.
	Addresses map[string][]netip.Addr
}

// Check refuses what lies outside the grant. It is called wherever a guest is made.
func (g *Grant) Check(use Use) error {
	spec := g.Tenant.Spec
	for _, host := range use.Hosts {
		if !g.HasHost(host) {
			return g.refuse("host", host, spec.Hosts)
		}
	}
	if use.Storage != "" && !slices.Contains(spec.Storages, use.Storage) {
		return g.refuse("storage", use.Storage, spec.Storages)
	}
	if use.Image != "" && len(spec.Images) > 0 && !slices.Contains(spec.Images, use.Image) {
		return g.refuse("image", use.Image, spec.Images)
	}
	if use.ArchiveStorage != "" && !slices.Contains(spec.ArchiveStorages, use.ArchiveStorage) {
		return g.refuse("archive storage", use.ArchiveStorage, spec.ArchiveStorages)
	}
	for _, device := range use.Devices {
		if !slices.Contains(spec.Devices, device) {
			return g.refuse("device", device, spec.Devices)
		}
	}
	for name, addresses := range use.Addresses {
		network, err := g.Network(name)
		if err != nil {
			return err
		}
		usable, _, err := ipam.Usable(network.Addressing)
		if err != nil {
			return err
		}
		for _, address := range addresses {
			if network.IPv6 != nil && address.Is6() {
				if usable, _, err := ipam.Usable(*network.IPv6); err == nil && usable.Contains(address) {
					continue
				}
			}
			if !usable.Contains(address) {
				return g.refuse("address", address.String(), network.Addresses)
			}
		}
	}
	return nil
}

func (g *Grant) refuse(what, name string, granted []string) error {
	return condition.Blocked("NotGranted", "%s %s is not granted to tenant %s, which has: %s; use one of those, or ask the operator to widen the ProxmoxTenant",
		what, name, g.Tenant.Name, condition.List(granted))
}
