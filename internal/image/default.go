package image

import (
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/talos"
)

// DefaultName names the image that a new site is given.
func DefaultName(siteName string) string { return siteName + "-talos" }

// DefaultSpec is that image's.
func DefaultSpec(siteName, storage string) v1alpha1.ProxmoxImageSpec {
	return v1alpha1.ProxmoxImageSpec{
		Site: siteName, Storage: storage, URL: talos.ImageURL(talos.DefaultFactory, talos.DefaultSchematic, talos.DefaultVersion),
		// Cozystack's manifests ask for this build of Talos by that tag.
		Tags: []string{"cozystack"},
	}
}
