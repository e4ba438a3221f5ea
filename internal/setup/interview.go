package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/stamp"
	"moorage.dev/moorage/internal/talos"
	"moorage.dev/moorage/internal/tenant"
)

const (
	firstTenantVMID = 10000
	vmidsPerTenant  = 1000
)

// defaultTemplates repeats the schema's defaults, which the steps in Proxmox need before the site exists.
var defaultTemplates = v1alpha1.SiteTemplates{Pool: "moorage-templates", VMIDs: v1alpha1.VMIDRange{First: 9900, Last: 9999}, ImportStorage: "moorage-import"}

// interview completes a request.
type interview struct {
	request  Request
	operator Operator
	survey   *survey
	memory   *memory
}

// settle hands accept the value that was given, or else the operator's answers until one will do.
func (i *interview) settle(given string, q Question, accept func(string) error) error {
	for {
		value := strings.TrimSpace(given)
		if value == "" {
			var err error
			if value, err = i.operator.Ask(q); err != nil {
				return err
			}
		}
		err := accept(value)
		if err == nil {
			return nil
		}
		err = fmt.Errorf("--%s: %w", q.Flag, err)
		if given != "" {
			return err
		}
		if err := i.operator.Reject(err); err != nil {
			return err
		}
	}
}

func (i *interview) site(ctx context.Context) (*v1alpha1.ProxmoxSite, error) {
	s := &v1alpha1.ProxmoxSite{ObjectMeta: declared(i.memory.site.ObjectMeta), Spec: i.memory.site.Spec}
	spec := &s.Spec
	if err := i.sameCluster(); err != nil {
		return nil, err
	}
	i.reach(spec)
	spec.OperatorTokenSecret = cmp.Or(spec.OperatorTokenSecret, "operator-"+s.Name)
	spec.InventoryTokenSecret = cmp.Or(spec.InventoryTokenSecret, "inventory-"+s.Name)
	spec.Templates = cmp.Or(spec.Templates, defaultTemplates)
	if err := i.request.sources(spec); err != nil {
		return nil, err
	}
	if i.memory.onKubernetes && i.request.ControlPlaneAddress == "" {
		return s, nil
	}
	q := Question{Flag: "control-plane-address", Text: "This machine's address, as guests reach it", Proposal: addressTowards(ctx, spec.Endpoints[0])}
	return s, i.settle(cmp.Or(i.request.ControlPlaneAddress, spec.ControlPlaneAddress), q, func(text string) error {
		address, err := netip.ParseAddr(text)
		if err != nil || address.IsUnspecified() || address.Zone() != "" {
			return fmt.Errorf("%q is not an IP address that guests can dial", text)
		}
		spec.ControlPlaneAddress = address.String()
		return nil
	})
}

// sameCluster keeps a site from being pointed at another Proxmox cluster, where all its guests would seem gone.
func (i *interview) sameCluster() error {
	known := i.memory.site
	served := func(t v1alpha1.ProxmoxTenant) bool {
		return t.Spec.Site == known.Name && t.Status.TokenID != "" && t.Spec.Existing == nil
	}
	ours := func(u proxmox.User) bool { return stamp.Installation(u.Comment) == known.Spec.InstallationID }
	if !slices.ContainsFunc(i.memory.tenants.Items, served) || slices.ContainsFunc(i.survey.users, ours) {
		return nil
	}
	return fmt.Errorf("%s is another Proxmox cluster than site %s at %s, since it has none of that site's tenants; name a new site with --site and a new tenant with --tenant",
		i.request.Endpoints[0], known.Name, known.Spec.Endpoints[0])
}

// reach keeps the endpoints that a site has, and their pins, if the request only names some of them.
func (i *interview) reach(spec *v1alpha1.ProxmoxSiteSpec) {
	canonical := func(endpoint string) string {
		u, _ := proxmox.ParseEndpoint(endpoint)
		return fmt.Sprint(u)
	}
	unlisted := func(endpoint string) bool {
		return !slices.ContainsFunc(spec.Endpoints, func(listed string) bool { return canonical(listed) == canonical(endpoint) })
	}
	given := i.request.TLS
	switch {
	case slices.ContainsFunc(i.request.Endpoints, unlisted):
		spec.Endpoints, spec.TLS = i.request.Endpoints, given
	case len(given.Fingerprints) > 0 && len(spec.TLS.Fingerprints) > 0:
		spec.TLS.Fingerprints = slices.Compact(slices.Sorted(slices.Values(slices.Concat(spec.TLS.Fingerprints, given.Fingerprints))))
	case given.CA != "" || len(spec.Endpoints) == len(i.request.Endpoints):
		spec.TLS = given
	}
}

// addressTowards returns the source address of the route to an endpoint, or nothing. No packet is sent.
func addressTowards(ctx context.Context, endpoint string) string {
	u, err := proxmox.ParseEndpoint(endpoint)
	if err != nil {
		return ""
	}
	connection, err := new(net.Dialer).DialContext(ctx, "udp", u.Host)
	if err != nil {
		return ""
	}
	defer func() { _ = connection.Close() }()
	return connection.LocalAddr().(*net.UDPAddr).IP.String()
}

// tenant changes only the first network and the first storage of one that exists.
func (i *interview) tenant(s *v1alpha1.ProxmoxSite) (*v1alpha1.ProxmoxTenant, error) {
	t := i.memory.tenant.DeepCopy()
	spec := &t.Spec
	spec.Site, spec.Pool = s.Name, cmp.Or(i.request.Pool, spec.Pool, tenant.DefaultPool(t.Name))
	if earlier := i.memory.tenant.Spec.Pool; earlier != "" && earlier != spec.Pool {
		return nil, fmt.Errorf("--pool: tenant %s has its guests in pool %s, which cannot change", t.Name, earlier)
	}
	if spec.Existing != nil {
		return nil, fmt.Errorf("tenant %s has a pool and a token that Moorage does not keep; edit it as a manifest, or name another tenant with --tenant", t.Name)
	}
	isNew := i.memory.tenant.Spec.Site == ""
	if isNew {
		if i.survey.inventory.Pools[spec.Pool] {
			return nil, fmt.Errorf("the pool %s exists, and Moorage takes nothing over; name a new one with --pool, or another tenant with --tenant", spec.Pool)
		}
		spec.Storages, spec.DefaultImage = []string{""}, i.memory.image.Name
	}
	// A tenant may live on zones or on DHCP alone.
	if isNew || i.request.describesNetwork() || len(spec.Networks) > 0 && len(spec.Networks[0].Addresses) > 0 {
		if len(spec.Networks) == 0 {
			spec.Networks = []v1alpha1.TenantNetwork{{Name: "default"}}
		}
		if err := i.network(&spec.Networks[0], s.Spec.ControlPlaneAddress); err != nil {
			return nil, err
		}
	}
	if err := i.storage(spec); err != nil {
		return nil, err
	}
	if err := i.vmids(spec, s.Spec.Templates); err != nil {
		return nil, err
	}
	if err := tenant.CheckClashes(t, s.Spec.Templates, i.memory.tenants.Items); err != nil {
		return nil, err
	}
	return &v1alpha1.ProxmoxTenant{ObjectMeta: declared(t.ObjectMeta), Spec: *spec}, nil
}

// storage makes a storage the tenant's default. An earlier one stays granted, since disks may be on it.
func (i *interview) storage(spec *v1alpha1.ProxmoxTenantSpec) error {
	usable := i.survey.inventory.DiskStorages()
	if len(usable) == 0 {
		return errors.New("no storage has the content type images; add that to one under Datacenter, Storage")
	}
	q := Question{Flag: "storage", Text: "Storage for disks (" + condition.List(usable) + ")", Proposal: i.survey.bestStorage()}
	return i.settle(cmp.Or(i.request.Storage, spec.Storages[0]), q, func(id string) error {
		if !slices.Contains(usable, id) {
			return fmt.Errorf("no host has an active storage %q with the content type images; use one of: %s", id, condition.List(usable))
		}
		spec.Storages = append([]string{id}, slices.DeleteFunc(spec.Storages, func(other string) bool { return other == id || other == "" })...)
		return nil
	})
}

func (i *interview) vmids(spec *v1alpha1.ProxmoxTenantSpec, templates v1alpha1.SiteTemplates) error {
	if text := i.request.VMIDs; text != "" {
		from, to, _ := strings.Cut(text, "-")
		first, err1 := strconv.ParseInt(from, 10, 32)
		last, err2 := strconv.ParseInt(to, 10, 32)
		if err1 != nil || err2 != nil {
			return fmt.Errorf("--vmids: %q is not a range such as 10000-10999", text)
		}
		spec.VMIDs = v1alpha1.VMIDRange{First: int32(first), Last: int32(last)}
	}
	taken := []v1alpha1.VMIDRange{templates.VMIDs}
	for _, other := range i.memory.tenants.Items {
		if other.Spec.Site == spec.Site {
			taken = append(taken, other.Spec.VMIDs)
		}
	}
	for vmid := range i.survey.inventory.Guests {
		taken = append(taken, v1alpha1.VMIDRange{First: int32(vmid), Last: int32(vmid)})
	}
	spec.VMIDs = cmp.Or(spec.VMIDs, freeBlock(taken))
	return nil
}

// freeBlock returns the first round block of VMIDs that overlaps nothing taken.
func freeBlock(taken []v1alpha1.VMIDRange) v1alpha1.VMIDRange {
	slices.SortFunc(taken, func(a, b v1alpha1.VMIDRange) int { return cmp.Compare(a.First, b.First) })
	first := int32(firstTenantVMID)
	for _, r := range taken {
		if r.First < first+vmidsPerTenant && r.Last >= first {
			first = (r.Last/vmidsPerTenant + 1) * vmidsPerTenant
		}
	}
	return v1alpha1.VMIDRange{First: first, Last: first + vmidsPerTenant - 1}
}

// image leaves one that exists as it is, unless it is to come from another factory.
func (i *interview) image(t *v1alpha1.ProxmoxTenant) *v1alpha1.ProxmoxImage {
	image := &v1alpha1.ProxmoxImage{ObjectMeta: declared(i.memory.image.ObjectMeta), Spec: i.memory.image.Spec}
	spec := &image.Spec
	spec.Templates = nil // The controller's, and it may be adding to them.
	if spec.Site == "" {
		// Cozystack's manifests ask for this build of Talos by that tag.
		spec.Site, spec.Storage, spec.Tags = t.Spec.Site, t.Spec.Storages[0], []string{"cozystack"}
		spec.URL = talos.ImageURL(talos.DefaultFactory, talos.DefaultSchematic, talos.DefaultVersion)
	}
	if schematic, version, ok := talos.ParseImageURL(spec.URL); ok && i.request.ImageFactory != "" {
		spec.URL = talos.ImageURL(i.request.ImageFactory, schematic, version)
	}
	return image
}
