// Package restore reconciles a management plane from a backup with a Proxmox that has moved on: it compares the two,
// reserves what only Proxmox has, pauses what differs, and takes the sites over from the original.
package restore

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/volume"
)

// marker is the annotation of what a restore has paused or corrected, and the label of the addresses that it reserved.
const marker = "moorage.dev/restored"

// Change says which side has something.
type Change string

// The changes.
const (
	// Extra is in Proxmox, and was not in the backup.
	Extra Change = "Extra"
	// Missing was in the backup, and is not in Proxmox.
	Missing Change = "Missing"
	// Changed is in both.
	Changed Change = "Changed"
	// Corrected was one of the others, and the plane's record now agrees with Proxmox.
	Corrected Change = "Corrected"
)

// Difference is one line of a report.
type Difference struct {
	Change    Change `json:"change"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Detail    string `json:"detail"`
}

// Report is how the plane and Proxmox differ.
type Report struct {
	Differences []Difference `json:"differences"`
	// Obstacles keep the restore from being resumed, unless it is forced.
	Obstacles []string `json:"obstacles"`
	// Paused waits for a resume of its own.
	Paused []Unit `json:"paused"`
}

// survey is a report with what follows from it.
type survey struct {
	Report
	client client.Client
	sites  *site.Registry

	// differing are the units to pause, and lost holds the machines of each that have no guest.
	differing map[Unit]bool
	lost      map[Unit][]*v1alpha1.ProxmoxMachine
	// blind holds, by tenant, why not all of its guests could be read.
	blind map[string]string
	// strays holds the ids in the stamps of guests that have no object.
	strays map[string]bool

	addresses    []*ipamv1.IPAddress
	reservations []func(context.Context) error
	drifts       []volume.Drift
}

// Compare reads the plane and Proxmox, and changes neither.
func Compare(ctx context.Context, c client.Client) (*Report, error) {
	s, err := takeSurvey(ctx, c)
	if err != nil {
		return nil, err
	}
	return &s.Report, nil
}

func takeSurvey(ctx context.Context, c client.Client) (*survey, error) {
	s := &survey{
		Report: Report{Differences: []Difference{}, Obstacles: []string{}}, client: c, sites: site.NewRegistry(c),
		differing: map[Unit]bool{}, lost: map[Unit][]*v1alpha1.ProxmoxMachine{}, blind: map[string]string{}, strays: map[string]bool{},
	}
	sites, err := ownSites(ctx, c)
	if err != nil {
		return nil, err
	}
	for _, object := range sites {
		if err := s.compareSite(ctx, object.Name); err != nil {
			return nil, fmt.Errorf("ProxmoxSite %s: %w", object.Name, err)
		}
	}
	slices.SortStableFunc(s.Differences, func(a, b Difference) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	slices.Sort(s.Obstacles)
	s.Obstacles = slices.Compact(s.Obstacles)
	s.Paused, err = pausedUnits(ctx, c)
	return s, err
}

// ownSites returns the sites on which this plane may have made something.
func ownSites(ctx context.Context, reader client.Reader) ([]v1alpha1.ProxmoxSite, error) {
	var sites v1alpha1.ProxmoxSiteList
	err := reader.List(ctx, &sites)
	return slices.DeleteFunc(sites.Items, func(s v1alpha1.ProxmoxSite) bool {
		return s.HandedOver() || site.CheckInstalled(&s) != nil || s.Spec.InstallationID == ""
	}), err
}

func tenantsOf(ctx context.Context, reader client.Reader, siteName string) ([]v1alpha1.ProxmoxTenant, error) {
	var tenants v1alpha1.ProxmoxTenantList
	err := reader.List(ctx, &tenants)
	return slices.DeleteFunc(tenants.Items, func(t v1alpha1.ProxmoxTenant) bool { return t.Spec.Site != siteName }), err
}

func (s *survey) compareSite(ctx context.Context, name string) error {
	tenants, err := tenantsOf(ctx, s.client, name)
	if err != nil {
		return err
	}
	// Proxmox comes first: an object is older than its guest, so a guest that a later list lacks is not merely new.
	found, err := readSite(ctx, s.sites, name, tenants)
	if err != nil {
		why := fmt.Sprintf("ProxmoxSite %s cannot be read: %v", name, site.Explain(err))
		s.Obstacles = append(s.Obstacles, why)
		for _, t := range tenants {
			s.blind[t.Name] = why
		}
		return ctx.Err()
	}
	for _, gap := range found.gaps {
		s.noteGap(gap.tenant, gap.why)
	}
	if err := s.compareGuests(ctx, found); err != nil {
		return err
	}
	if err := s.compareVLANs(ctx, found); err != nil {
		return err
	}
	for i := range tenants {
		s.compareTenant(found, &tenants[i])
		if err := s.compareVolumes(ctx, tenants[i].Name); err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) note(change Change, kind string, key client.ObjectKey, format string, args ...any) {
	s.Differences = append(s.Differences, Difference{Change: change, Kind: kind, Namespace: key.Namespace, Name: key.Name, Detail: fmt.Sprintf(format, args...)})
}

func (s *survey) noteGap(tenant, why string) {
	if tenant != "" {
		s.blind[tenant], why = why, "tenant "+tenant+": "+why
	}
	s.Obstacles = append(s.Obstacles, why)
}
