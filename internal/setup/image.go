package setup

import (
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/image"
	"moorage.dev/moorage/internal/talos"
)

// image leaves one that exists as it is, unless it is to come from another factory.
func (i *interview) image(t *v1alpha1.ProxmoxTenant) *v1alpha1.ProxmoxImage {
	wanted := &v1alpha1.ProxmoxImage{ObjectMeta: declared(i.memory.image.ObjectMeta), Spec: i.memory.image.Spec}
	spec := &wanted.Spec
	spec.Templates = nil // The controller's, and it may be adding to them.
	if spec.Site == "" {
		*spec = image.DefaultSpec(t.Spec.Site, t.Spec.Storages[0])
	}
	if schematic, version, ok := talos.ParseImageURL(spec.URL); ok && i.request.ImageFactory != "" {
		spec.URL = talos.ImageURL(i.request.ImageFactory, schematic, version)
	}
	return wanted
}
