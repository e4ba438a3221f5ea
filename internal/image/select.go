package image

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/proxmox"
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

// candidate is a ProxmoxImage, or the hand-made templates that have one set of tags.
type candidate struct {
	image *v1alpha1.ProxmoxImage
	vmids []int
	tags  []string
}

func candidateOf(image *v1alpha1.ProxmoxImage) candidate {
	c := candidate{image: image, tags: normalize(append(ownTags(image), image.Status.Tags...))}
	for _, t := range slices.Concat(image.Spec.Templates, image.Status.Templates) {
		c.vmids = append(c.vmids, int(t.VMID))
	}
	return c
}

func (c candidate) String() string {
	if c.image != nil {
		return fmt.Sprintf("image %s %v", c.image.Name, c.tags)
	}
	return fmt.Sprintf("template %s %v", strings.ReplaceAll(strings.Trim(fmt.Sprint(c.vmids), "[]"), " ", "/"), c.tags)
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

// choose returns the one candidate that has the selector's name, its template or its tags.
func choose(candidates []candidate, selector v1alpha1.ImageSelector) (candidate, error) {
	wanted := normalize(selector.Tags)
	asked := fmt.Sprintf("the tags %v", wanted)
	misses := func(c candidate) bool {
		return slices.ContainsFunc(wanted, func(tag string) bool { return !slices.Contains(c.tags, tag) })
	}
	switch {
	case selector.Name != "":
		asked, misses = "the name "+selector.Name, func(c candidate) bool { return c.image == nil || c.image.Name != selector.Name }
	case selector.VMID != 0:
		asked, misses = fmt.Sprintf("the VMID %d", selector.VMID), func(c candidate) bool { return !slices.Contains(c.vmids, int(selector.VMID)) }
	case selector.Match == "Exact" && len(wanted) > 0:
		asked, misses = "exactly "+asked, func(c candidate) bool { return !slices.Equal(c.tags, wanted) }
	}
	matches := slices.DeleteFunc(slices.Clone(candidates), misses)
	if selector.Match == "Closest" && len(matches) > 1 {
		fewest := len(slices.MinFunc(matches, func(a, b candidate) int { return len(a.tags) - len(b.tags) }).tags)
		matches = slices.DeleteFunc(matches, func(c candidate) bool { return len(c.tags) > fewest })
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) == 0:
		return candidate{}, condition.Blocked("ImageNotFound", "no image or template that may be used has %s; the candidates are: %s; choose one of those, or ask the operator for a ProxmoxImage",
			asked, describe(candidates)).Polled()
	case len(wanted) == 0:
		return candidate{}, condition.Blocked("ImageAmbiguous", "no image is chosen, and there are several: %s; choose one by its tags, or have the operator list the default first in the ProxmoxTenant's spec.images",
			describe(matches)).Polled()
	}
	return candidate{}, condition.Blocked("ImageAmbiguous", "several images or templates have %s: %s; add a tag that tells them apart", asked, describe(matches)).Polled()
}

func describe(candidates []candidate) string {
	names := make([]string, len(candidates))
	for i, c := range candidates {
		names[i] = c.String()
	}
	return condition.List(names)
}

// handMade groups templates by their tags. Those on different hosts are copies of one image; a second on the same host is another.
func handMade(inventory *site.Inventory, eligible func(vmid int, g site.Guest) bool) []candidate {
	var candidates []candidate
	for _, vmid := range slices.Sorted(maps.Keys(inventory.Guests)) {
		g := inventory.Guests[vmid]
		if !g.Template || g.Container || !eligible(vmid, g) {
			continue
		}
		tags := normalize(g.Tags.List())
		i := slices.IndexFunc(candidates, func(c candidate) bool {
			return len(tags) > 0 && slices.Equal(c.tags, tags) && !slices.ContainsFunc(c.vmids, func(other int) bool { return inventory.Guests[other].Host == g.Host })
		})
		if i < 0 {
			i, candidates = len(candidates), append(candidates, candidate{tags: tags})
		}
		candidates[i].vmids = append(candidates[i].vmids, vmid)
	}
	return candidates
}

// locate reads where hand-made templates keep their boot disks. Those on offline hosts are left out.
func locate(ctx context.Context, s *site.Site, inventory *site.Inventory, vmids []int) ([]v1alpha1.Template, error) {
	var templates []v1alpha1.Template
	for _, vmid := range vmids {
		host := inventory.Guests[vmid].Host
		if !inventory.Hosts[host].Online {
			continue
		}
		config, err := s.TemplateConfig(ctx, proxmox.VM{Host: host, ID: vmid})
		if proxmox.Is(err, proxmox.HostDown) {
			continue
		}
		if err != nil {
			return nil, err
		}
		disk, err := guest.BootDisk(config)
		if err != nil {
			return nil, condition.Blocked("TemplateUnusable", "template %d: %v", vmid, err).Polled()
		}
		storage, _, _ := strings.Cut(proxmox.ParseProperties(config[disk])[""], ":")
		templates = append(templates, v1alpha1.Template{VMID: int32(vmid), Host: host, Storage: storage})
	}
	if templates == nil {
		return nil, condition.Blocked("HostUnreachable", "every host that has the template %v is offline; bring one back", vmids).Polled()
	}
	return templates, nil
}

// ownTags are the tags that an image's spec gives it.
func ownTags(image *v1alpha1.ProxmoxImage) []string {
	tags := slices.Concat(image.Spec.Tags, image.Spec.TemplateTags)
	if schematic, version, ok := talos.ParseImageURL(image.Spec.URL); ok {
		tags = append(tags, talos.ImageTags(schematic, version)...)
	}
	return normalize(tags)
}

// normalize does to tags what Proxmox does.
func normalize(tags []string) []string {
	lower := make([]string, len(tags))
	for i, tag := range tags {
		lower[i] = strings.ToLower(tag)
	}
	slices.Sort(lower)
	return slices.Compact(lower)
}
