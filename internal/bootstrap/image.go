package bootstrap

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/talos"
)

// talosOffset leads from a minor of Talos to the newest minor of Kubernetes that it runs.
const talosOffset = 23

// chooseImage takes the image that is named, or else the tenant's default or only one of Talos.
func (p *Plan) chooseImage(ctx context.Context) error {
	var images v1alpha1.ProxmoxImageList
	if err := p.Plane.List(ctx, &images); err != nil {
		return err
	}
	grant, named := p.tenant.Spec, p.Spec.Machines.Image
	var names []string
	var candidates []v1alpha1.ProxmoxImage
	for _, image := range images.Items {
		if image.Spec.Site != p.site.Name || len(grant.Images) > 0 && !slices.Contains(grant.Images, image.Name) {
			continue
		}
		if names = append(names, image.Name); image.Name == named || named == "" && slices.Contains(tagsOf(&image), "talos") {
			candidates = append(candidates, image)
		}
	}
	if i := slices.IndexFunc(candidates, func(image v1alpha1.ProxmoxImage) bool { return image.Name == grant.DefaultImage }); i >= 0 {
		candidates = candidates[i : i+1]
	}
	if len(candidates) != 1 {
		return fmt.Errorf("spec.machines.image: name a ProxmoxImage of Talos; tenant %s may boot: %s", p.tenant.Name, condition.List(names))
	}
	p.image = candidates[0].Name
	return p.checkImage(&candidates[0])
}

func tagsOf(image *v1alpha1.ProxmoxImage) []string {
	tags := slices.Concat(image.Spec.Tags, image.Status.Tags)
	if schematic, release, ok := talos.ParseImageURL(image.Spec.URL); ok {
		tags = append(tags, talos.ImageTags(schematic, release)...)
	}
	return tags
}

// checkImage goes by the image's tags, and trusts one that has none.
func (p *Plan) checkImage(image *v1alpha1.ProxmoxImage) error {
	if schematic, _, _ := talos.ParseImageURL(image.Spec.URL); p.Spec.Volumes.LINSTOR != nil && schematic == talos.DefaultSchematic {
		return fmt.Errorf("LINSTOR needs Talos's extension siderolabs/drbd, which ProxmoxImage %s lacks; name one that has it in spec.machines.image", image.Name)
	}
	for _, tag := range tagsOf(image) {
		text, isRelease := strings.CutPrefix(tag, "talos-v")
		switch release, err := version.ParseGeneric(text); {
		case !isRelease || err != nil:
		case release.LessThan(version.MustParseGeneric(talosContract)):
			return fmt.Errorf("ProxmoxImage %s has Talos v%s; name one with %s or later in spec.machines.image", image.Name, text, talosContract)
		case version.MustParseSemantic(p.Spec.KubernetesVersion).Minor() > release.Minor()+talosOffset:
			return fmt.Errorf("spec.kubernetesVersion: Talos v%s runs Kubernetes up to v1.%d; choose that, or a newer image", text, release.Minor()+talosOffset)
		}
	}
	return nil
}
