package image

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/talos"
)

// used reports whether a machine is made from an image, or anything on its site may come to ask for it.
func used(ctx context.Context, reader client.Reader, image *v1alpha1.ProxmoxImage) (bool, error) {
	ofGateways, err := gatewayImages(ctx, reader)
	if err != nil || ofGateways[image.Name] {
		return true, err
	}
	var (
		images    v1alpha1.ProxmoxImageList
		tenants   v1alpha1.ProxmoxTenantList
		templates v1alpha1.ProxmoxMachineTemplateList
		machines  v1alpha1.ProxmoxMachineList
	)
	for _, list := range []client.ObjectList{&images, &tenants, &templates, &machines} {
		if err := reader.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
			return true, err
		}
	}
	if slices.ContainsFunc(images.Items, func(other v1alpha1.ProxmoxImage) bool { return borrows(&other, image) }) {
		return true, nil
	}
	onSite := map[string]*v1alpha1.ProxmoxTenant{}
	for i := range tenants.Items {
		if t := &tenants.Items[i]; t.Spec.Site == image.Spec.Site {
			if onSite[t.Name] = t; maySelect(t, v1alpha1.ImageSelector{}, image) {
				return true, nil
			}
		}
	}
	for i := range templates.Items {
		if t := onSite[templates.Items[i].Namespace]; t != nil && maySelect(t, templates.Items[i].Spec.Template.Spec.Image, image) {
			return true, nil
		}
	}
	for i := range machines.Items {
		spec, t := &machines.Items[i].Spec, onSite[machines.Items[i].Namespace]
		if spec.Placement != nil && spec.Placement.Image == image.Name || t != nil && spec.ProviderID == "" && maySelect(t, spec.Image, image) {
			return true, nil
		}
	}
	return false, nil
}

// borrows reports whether an image offers one of owner's templates, which the operator has given its templateTags.
func borrows(image, owner *v1alpha1.ProxmoxImage) bool {
	return image.Spec.URL == "" && image.Spec.Site == owner.Spec.Site && slices.ContainsFunc(image.Status.Templates, func(t v1alpha1.Template) bool {
		return slices.ContainsFunc(owner.Spec.Templates, func(own v1alpha1.Template) bool { return own.VMID == t.VMID })
	})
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
