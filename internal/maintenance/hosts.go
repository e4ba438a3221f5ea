package maintenance

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// Listed is one host of a site, as it is now.
type Listed struct {
	Site        string                    `json:"site"`
	Name        string                    `json:"name"`
	Online      bool                      `json:"online"`
	Maintenance v1alpha1.MaintenanceState `json:"maintenance,omitempty"`
}

// Hosts lists the hosts of all sites, also those under maintenance that Proxmox does not list.
func Hosts(ctx context.Context, c client.Reader) ([]Listed, error) {
	var sites v1alpha1.ProxmoxSiteList
	if err := c.List(ctx, &sites); err != nil {
		return nil, err
	}
	rows := []Listed{}
	for i := range sites.Items {
		object := &sites.Items[i]
		hosts := object.Status.Hosts
		for _, m := range object.Spec.Maintenance {
			if !slices.ContainsFunc(hosts, func(h v1alpha1.SiteHost) bool { return h.Name == m.Host }) {
				hosts = append(hosts, v1alpha1.SiteHost{Name: m.Host})
			}
		}
		for _, h := range hosts {
			rows = append(rows, Listed{Site: object.Name, Name: h.Name, Online: h.Online, Maintenance: object.MaintenanceStateOf(h.Name)})
		}
	}
	return rows, nil
}

// siteOfHost returns the named site, or else the one that has the host. A host that has left its cluster may have
// guests still, so with --site any name will do.
func siteOfHost(ctx context.Context, c client.Reader, name, host string) (*v1alpha1.ProxmoxSite, error) {
	if name != "" {
		object := &v1alpha1.ProxmoxSite{}
		return object, c.Get(ctx, client.ObjectKey{Name: name}, object)
	}
	hosts, err := Hosts(ctx, c)
	if err != nil {
		return nil, err
	}
	var known, sites []string
	for _, h := range hosts {
		if known = append(known, h.Name); h.Name == host {
			sites = append(sites, h.Site)
		}
	}
	switch len(sites) {
	case 0:
		return nil, fmt.Errorf("no site has a host %q, only: %s; for one that was removed from its cluster, add --site", host, condition.List(known))
	case 1:
		return siteOfHost(ctx, c, sites[0], host)
	}
	return nil, fmt.Errorf("the sites %s each have a host %s; choose one with --site", condition.List(sites), host)
}
