package image

import (
	"fmt"
	"slices"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/talos"
)

// candidate is a ProxmoxImage, or the hand-made templates that have one set of tags.
type candidate struct {
	image *v1alpha1.ProxmoxImage
	vmids []int
	tags  []string
}

func candidateOf(image *v1alpha1.ProxmoxImage) candidate {
	c := candidate{image: image, tags: proxmox.NormalTags(append(ownTags(image), image.Status.Tags...))}
	for _, t := range slices.Concat(image.Spec.Templates, image.Status.Templates) {
		c.vmids = append(c.vmids, int(t.VMID))
	}
	return c
}

// ownTags are the tags that an image's spec gives it.
func ownTags(image *v1alpha1.ProxmoxImage) []string {
	tags := slices.Concat(image.Spec.Tags, image.Spec.TemplateTags)
	if schematic, version, ok := talos.ParseImageURL(image.Spec.URL); ok {
		tags = append(tags, talos.ImageTags(schematic, version)...)
	}
	return proxmox.NormalTags(tags)
}

func (c candidate) String() string {
	if c.image != nil {
		return fmt.Sprintf("image %s %v", c.image.Name, c.tags)
	}
	return fmt.Sprintf("template %s %v", strings.ReplaceAll(strings.Trim(fmt.Sprint(c.vmids), "[]"), " ", "/"), c.tags)
}

// choose returns the one candidate that has the selector's name, its template or its tags.
func choose(candidates []candidate, selector v1alpha1.ImageSelector) (candidate, error) {
	wanted := proxmox.NormalTags(selector.Tags)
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
