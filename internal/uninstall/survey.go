package uninstall

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/handover"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/stamp"
	"moorage.dev/moorage/internal/tenant"
)

// survey is all of Proxmox that bears on a plan, with what the management API knows of the site.
type survey struct {
	site         *site.Site
	api          *proxmox.Client
	management   client.Reader
	installation string

	inventory *site.Inventory
	guests    []*surveyed
	pools     []proxmox.Pool
	storages  []proxmox.Storage
	users     []proxmox.User
	groups    []proxmox.Group
	roles     []proxmox.Role
	acls      []proxmox.ACL

	tenants       []v1alpha1.ProxmoxTenant
	zones, images []string
	// machines are by their identity.
	machines map[string]*v1alpha1.ProxmoxMachine
	// secrets hold the tokens that Moorage issued, and siteFamilies are the site's own among those.
	secrets, siteFamilies []string
	// givenTokens are the ids of those that the operator made, and that can change something.
	givenTokens []string
	// identities are those of the site's images and machines, which their uploads are named after.
	identities map[string]bool
	// managers are the machines of a management cluster.
	managers []string
	// foreignFiles names, by storage, a file there that is not an upload of this installation.
	foreignFiles map[string]string
}

// surveyed is anyone's guest.
type surveyed struct {
	vm     proxmox.VM
	pool   string
	config proxmox.Config
	stamp  stamp.Stamp
	// ours is the proof of ownership. Only a guest that is ours can be doomed.
	ours, doomed bool
}

func (u *Uninstaller) survey(ctx context.Context) (*survey, error) {
	s := &survey{
		site: u.Site, api: u.Site.Operator, management: u.Client, installation: u.Site.Object.Spec.InstallationID,
		machines: map[string]*v1alpha1.ProxmoxMachine{}, identities: map[string]bool{}, foreignFiles: map[string]string{},
	}
	if err := s.readObjects(ctx, u.Client); err != nil {
		return nil, err
	}
	var err error
	if s.inventory, err = s.site.InventoryWithin(ctx, 0); err != nil {
		return nil, err
	}
	if offline := slices.DeleteFunc(s.inventory.HostNames(), func(host string) bool { return s.inventory.Hosts[host].Online }); len(offline) > 0 {
		return nil, fmt.Errorf("whose the guests on %s are cannot be read while that is offline; bring it back, or take it out of the cluster", condition.List(offline))
	}
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	group.Go(func() (err error) { s.pools, err = s.api.Pools(ctx); return })
	group.Go(func() (err error) { s.storages, err = s.api.Storages(ctx); return })
	group.Go(func() (err error) { s.users, err = s.api.Users(ctx); return })
	group.Go(func() (err error) { s.groups, err = s.api.Groups(ctx); return })
	group.Go(func() (err error) { s.roles, err = s.api.Roles(ctx); return })
	group.Go(func() (err error) { s.acls, err = s.api.ACLs(ctx); return })
	for _, vmid := range slices.Sorted(maps.Keys(s.inventory.Guests)) {
		listed := s.inventory.Guests[vmid]
		g := &surveyed{vm: proxmox.VM{Host: listed.Host, ID: vmid, Container: listed.Container}, pool: listed.Pool}
		s.guests = append(s.guests, g)
		group.Go(func() error { return s.readGuest(ctx, g) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	s.guests = slices.DeleteFunc(s.guests, func(g *surveyed) bool { return g.config == nil })
	slices.SortFunc(s.users, func(a, b proxmox.User) int { return strings.Compare(a.ID, b.ID) })
	return s, nil
}

// readGuest leaves the configuration nil for a guest that has gone since the listing.
func (s *survey) readGuest(ctx context.Context, g *surveyed) (err error) {
	if g.config, err = s.api.Config(ctx, g.vm); proxmox.Is(err, proxmox.NotFound) {
		if free, _ := s.api.VMIDFree(ctx, g.vm.ID); free {
			return nil
		}
	}
	g.stamp, _ = stamp.Find(g.config["description"], g.vm.ID)
	g.ours = g.stamp.Installation == s.installation
	return err
}

func (s *survey) readObjects(ctx context.Context, c client.Reader) error {
	var sites v1alpha1.ProxmoxSiteList
	var tenants v1alpha1.ProxmoxTenantList
	var images v1alpha1.ProxmoxImageList
	var zones v1alpha1.ProxmoxNetworkZoneList
	var machines v1alpha1.ProxmoxMachineList
	if err := cmp.Or(c.List(ctx, &sites), c.List(ctx, &tenants), c.List(ctx, &images), c.List(ctx, &zones), c.List(ctx, &machines)); err != nil {
		return err
	}
	object := s.site.Object
	s.tenants = slices.DeleteFunc(tenants.Items, func(t v1alpha1.ProxmoxTenant) bool { return t.Spec.Site != object.Name })
	for _, image := range images.Items {
		if image.Spec.Site == object.Name {
			s.images, s.identities[image.Spec.ID] = append(s.images, image.Name), true
		}
	}
	for _, zone := range zones.Items {
		if zone.Spec.Site == object.Name {
			s.zones = append(s.zones, zone.Name)
		}
	}
	for _, machine := range machines.Items {
		if s.hasTenant(machine.Namespace) {
			s.machines[machine.Spec.ID], s.identities[machine.Spec.ID] = &machine, true
			if _, manages := machine.Labels[handover.ManagementLabel]; manages {
				s.managers = append(s.managers, machine.Namespace+"/"+machine.Name)
			}
		}
	}
	for _, t := range s.tenants {
		if t.Spec.Existing == nil {
			s.secrets = append(s.secrets, tenant.TokenSecret(&t))
		} else if t.Status.TokenID != "" {
			s.givenTokens = append(s.givenTokens, t.Status.TokenID)
		}
	}
	for _, secret := range site.TokenSecrets(object) {
		token, err := site.ReadToken(ctx, c, secret)
		shared := slices.ContainsFunc(sites.Items, func(other v1alpha1.ProxmoxSite) bool {
			return other.Name != object.Name && slices.Contains(site.TokenSecrets(&other), secret)
		})
		switch {
		case err != nil && condition.From(err).Reason != site.NoTokenReason:
			return err
		case err != nil:
		case site.IsSiteUser(proxmox.UserOf(token.ID())) && !shared:
			s.secrets, s.siteFamilies = append(s.secrets, secret), append(s.siteFamilies, proxmox.TokenFamily(token.ID()))
		case secret == object.Spec.OperatorTokenSecret:
			s.givenTokens = append(s.givenTokens, token.ID())
		}
	}
	return nil
}

func (s *survey) hasTenant(name string) bool {
	return slices.ContainsFunc(s.tenants, func(t v1alpha1.ProxmoxTenant) bool { return t.Name == name })
}

func (s *survey) stamped(comment string) bool { return stamp.Installation(comment) == s.installation }

// isOwnPool reports whether Moorage made a pool, or was given it.
func (s *survey) isOwnPool(id string) bool {
	return id == s.site.Object.Spec.Templates.Pool ||
		slices.ContainsFunc(s.tenants, func(t v1alpha1.ProxmoxTenant) bool { return t.Spec.Pool == id }) ||
		slices.ContainsFunc(s.pools, func(p proxmox.Pool) bool { return p.ID == id && s.stamped(p.Comment) })
}

// tokens lists everyone's.
func (s *survey) tokens() (ids []string) {
	for _, user := range s.users {
		for _, token := range user.Tokens {
			ids = append(ids, user.ID+"!"+token.Name)
		}
	}
	return ids
}

func (s *survey) isSiteToken(id string) bool {
	return slices.Contains(s.siteFamilies, proxmox.TokenFamily(id))
}

func (s *survey) isTenantUser(id string) bool {
	return slices.ContainsFunc(s.users, func(u proxmox.User) bool { return u.ID == id && s.stamped(u.Comment) })
}

func (s *survey) isTenantToken(id string) bool { return s.isTenantUser(proxmox.UserOf(id)) }

// isSeedStorage goes by the path, which is a storage's stamp.
func (s *survey) isSeedStorage(storage proxmox.Storage) bool {
	return strings.HasPrefix(storage.Path, site.HostDirectory+"/"+s.installation+"-")
}
