package doctor

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/image"
	"moorage.dev/moorage/internal/site"
)

func (v *visit) bootImages() {
	pool := v.site.Spec.Templates.Pool
	var names []string
	for _, own := range v.images {
		names = append(names, own.Name)
		for _, template := range own.Status.Templates {
			if g := v.inventory.Guests[int(template.VMID)]; g.Template && g.Pool != pool {
				v.add(checkImages, Failure, imageNamed(own.Name).String(), fmt.Sprintf("its template %d is outside the pool %s, so no tenant may clone it", template.VMID, pool),
					movePool(pool, int(template.VMID)))
			}
		}
	}
	handMade := slices.ContainsFunc(slices.Collect(maps.Values(v.inventory.Guests)), func(g site.Guest) bool { return g.Template && g.Pool == pool })
	if names == nil && !handMade && len(v.tenants) > 0 {
		fix := []Step{note("Set VMID to a template's."), onProxmox("pveum", "pool", "modify", pool, "--vms", textVariable("VMID"))}
		if v.hasOperator() {
			fix = []Step{v.create(v.defaultImage())}
		}
		v.add(checkImages, Failure, v.String(), "it has no image, so no machine can be made", fix...)
		return
	}
	for _, t := range v.tenants {
		o := tenantNamed(t.Name)
		for i, name := range t.Spec.Images {
			if !slices.Contains(names, name) {
				v.add(checkImages, Failure, o.String(), "spec.images: the site has no image "+name, v.rename(o, entry("images", i), name, "IMAGE", names)...)
			}
		}
		granted := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return len(t.Spec.Images) > 0 && !slices.Contains(t.Spec.Images, name) })
		if name := t.Spec.DefaultImage; name != "" && !slices.Contains(granted, name) {
			v.add(checkImages, Failure, o.String(), "spec.defaultImage: it may boot no image "+name, v.rename(o, "/spec/defaultImage", name, "IMAGE", granted)...)
		}
	}
	for _, zone := range v.zones {
		if egress, o := zone.Spec.Egress, zoneNamed(zone.Name); egress != nil && !slices.Contains(names, egress.Image) {
			v.add(checkImages, Failure, o.String(), "spec.egress.image: the site has no image "+egress.Image, v.rename(o, "/spec/egress/image", egress.Image, "IMAGE", names)...)
		}
	}
}

func (v *visit) defaultImage() *v1alpha1.ProxmoxImage {
	return &v1alpha1.ProxmoxImage{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "ProxmoxImage"},
		ObjectMeta: metav1.ObjectMeta{Name: image.DefaultName(v.name)},
		Spec:       image.DefaultSpec(v.name, v.tenants[0].Spec.Storages[0]),
	}
}
