package image

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/talos"
	"moorage.dev/moorage/internal/tenant"
)

// Source is what a machine is cloned from.
type Source struct {
	// Image is nil for templates that the operator made and no ProxmoxImage names.
	Image     *v1alpha1.ProxmoxImage
	Templates []v1alpha1.Template
}

// Name names the ProxmoxImage, if there is one.
func (s Source) Name() string {
	if s.Image == nil {
		return ""
	}
	return s.Image.Name
}

// OnDemandStorage names the storage on which further templates are made, or nothing if none are.
func (s Source) OnDemandStorage() string {
	if s.Image == nil {
		return ""
	}
	return s.Image.Spec.Storage
}

// Reaching returns the template that can be cloned to a storage on a host, one on that host first.
func Reaching(inventory *site.Inventory, templates []v1alpha1.Template, host, storage string) *v1alpha1.Template {
	var remote *v1alpha1.Template
	for _, t := range templates {
		there := inventory.Hosts[host].Storages
		if t.Host == host {
			return &t
		}
		if remote == nil && inventory.Hosts[t.Host].Online && there[t.Storage].Shared && there[t.Storage].Active && there[storage].Shared {
			remote = &t
		}
	}
	return remote
}

// Select resolves a machine's choice among what its tenant may boot.
func Select(ctx context.Context, reader client.Reader, grant *tenant.Grant, inventory *site.Inventory, machine *v1alpha1.ProxmoxMachineSpec) (Source, error) {
	var images v1alpha1.ProxmoxImageList
	if err := reader.List(ctx, &images); err != nil {
		return Source{}, err
	}
	ofGateways, err := gatewayImages(ctx, reader)
	if err != nil {
		return Source{}, err
	}
	granted, selector := grant.Tenant.Spec.Images, orDefault(grant.Tenant, machine.Image)
	mayBoot := func(name string) bool {
		switch {
		case ofGateways[name] && choosesNothing(selector):
			return false
		case ofGateways[name] && machine.Standalone != nil && selector.Name == name:
			return true
		}
		return grant.Check(tenant.Use{Image: name}) == nil
	}
	if selector.Name != "" && !mayBoot(selector.Name) {
		return Source{}, grant.Check(tenant.Use{Image: selector.Name})
	}
	var candidates []candidate
	named := map[int]bool{}
	for i := range images.Items {
		image := &images.Items[i]
		if image.Spec.Site != grant.Site.Object.Name {
			continue
		}
		c := candidateOf(image)
		for _, vmid := range c.vmids {
			named[vmid] = true
		}
		if image.DeletionTimestamp.IsZero() && mayBoot(image.Name) {
			candidates = append(candidates, c)
		}
	}
	if len(granted) == 0 {
		candidates = append(candidates, handMade(inventory, func(vmid int, g site.Guest) bool {
			return g.Pool == grant.Site.Object.Spec.Templates.Pool && !named[vmid]
		})...)
	}
	chosen, err := choose(candidates, selector)
	switch {
	case err != nil:
		return Source{}, err
	case chosen.image == nil:
		templates, err := locate(ctx, grant.Site, inventory, chosen.vmids)
		return Source{Templates: templates}, err
	case len(chosen.image.Status.Templates) == 0:
		return Source{}, Awaited(chosen.image, "any host")
	}
	return Source{Image: chosen.image, Templates: chosen.image.Status.Templates}, nil
}

// Awaited is the problem of a machine for which an image has no template yet.
func Awaited(image *v1alpha1.ProxmoxImage, host string) error {
	if problem := condition.Needs(Kind, image); problem != nil {
		return problem
	}
	return condition.Waiting("WaitingForImage", "waiting for image %s to reach %s", image.Name, host)
}

// orDefault gives a selector that chooses nothing the tenant's default image, if it has one.
func orDefault(t *v1alpha1.ProxmoxTenant, selector v1alpha1.ImageSelector) v1alpha1.ImageSelector {
	if choosesNothing(selector) {
		if selector.Name = t.Spec.DefaultImage; selector.Name == "" && len(t.Spec.Images) > 0 {
			selector.Name = t.Spec.Images[0]
		}
	}
	return selector
}

func choosesNothing(selector v1alpha1.ImageSelector) bool {
	return selector.Name == "" && len(selector.Tags) == 0 && selector.VMID == 0
}

// gatewayImages names the images that the operator offers for gateways rather than for Nodes.
func gatewayImages(ctx context.Context, reader client.Reader) (map[string]bool, error) {
	var zones v1alpha1.ProxmoxNetworkZoneList
	if err := reader.List(ctx, &zones, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for i := range zones.Items {
		if egress := zones.Items[i].Spec.Egress; egress != nil {
			names[egress.Image] = true
		}
	}
	return names, nil
}

// maySelect is true wherever Select could return the image, and also where it would find the choice ambiguous.
func maySelect(t *v1alpha1.ProxmoxTenant, selector v1alpha1.ImageSelector, image *v1alpha1.ProxmoxImage) bool {
	if len(t.Spec.Images) > 0 && !slices.Contains(t.Spec.Images, image.Name) {
		return false
	}
	selector = orDefault(t, selector)
	selector.Match = ""
	_, err := choose([]candidate{candidateOf(image)}, selector)
	return err == nil
}

// TalosVersion returns the release of Talos that a tenant's choice boots. It is empty unless exactly one ProxmoxImage
// matches, and that has a tag such as talos-v1.13.6.
func TalosVersion(ctx context.Context, reader client.Reader, t *v1alpha1.ProxmoxTenant, selector v1alpha1.ImageSelector) (string, error) {
	var images v1alpha1.ProxmoxImageList
	if err := reader.List(ctx, &images); err != nil {
		return "", err
	}
	ofGateways, err := gatewayImages(ctx, reader)
	if err != nil {
		return "", err
	}
	matches := slices.DeleteFunc(images.Items, func(image v1alpha1.ProxmoxImage) bool {
		return image.Spec.Site != t.Spec.Site || !image.DeletionTimestamp.IsZero() || !maySelect(t, selector, &image) ||
			ofGateways[image.Name] && choosesNothing(orDefault(t, selector))
	})
	if len(matches) != 1 {
		return "", nil
	}
	return talos.VersionInTags(candidateOf(&matches[0]).tags), nil
}
