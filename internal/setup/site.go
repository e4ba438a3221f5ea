package setup

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/stamp"
)

// defaultTemplates repeats the schema's defaults, which the steps in Proxmox need before the site exists.
var defaultTemplates = v1alpha1.SiteTemplates{Pool: "moorage-templates", VMIDs: v1alpha1.VMIDRange{First: 9900, Last: 9999}, ImportStorage: "moorage-import"}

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
