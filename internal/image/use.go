package image

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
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
	)
	for _, list := range []client.ObjectList{&images, &tenants, &templates} {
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
	// There are many more of these, so they come last.
	var machines v1alpha1.ProxmoxMachineList
	if err := reader.List(ctx, &machines, client.UnsafeDisableDeepCopy); err != nil {
		return true, err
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

// machinesOf lists the machines that are cloned from an image, or are about to be.
func machinesOf(ctx context.Context, reader client.Reader, image *v1alpha1.ProxmoxImage) ([]v1alpha1.ProxmoxMachine, error) {
	var machines v1alpha1.ProxmoxMachineList
	if err := reader.List(ctx, &machines, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing machines: %w", err)
	}
	return slices.DeleteFunc(machines.Items, func(m v1alpha1.ProxmoxMachine) bool {
		return m.Spec.Placement == nil || m.Spec.Placement.Image != image.Name
	}), nil
}
