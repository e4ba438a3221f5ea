package image

import (
	"context"
	"maps"
	"slices"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// handMade groups templates by their tags. Those on different hosts are copies of one image; a second on the same host is another.
func handMade(inventory *site.Inventory, eligible func(vmid int, g site.Guest) bool) []candidate {
	var candidates []candidate
	for _, vmid := range slices.Sorted(maps.Keys(inventory.Guests)) {
		g := inventory.Guests[vmid]
		if !g.Template || g.Container || !eligible(vmid, g) {
			continue
		}
		tags := proxmox.NormalTags(g.Tags.List())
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
		templates = append(templates, v1alpha1.Template{VMID: int32(vmid), Host: host, Storage: proxmox.DiskStorage(proxmox.DiskOf(config[disk]))})
	}
	if templates == nil {
		return nil, condition.Blocked("HostUnreachable", "every host that has the template %v is offline; bring one back", vmids).Polled()
	}
	return templates, nil
}

func findExisting(ctx context.Context, s *site.Site, inventory *site.Inventory, image *v1alpha1.ProxmoxImage) error {
	image.Status.Templates = nil
	chosen, err := choose(handMade(inventory, func(int, site.Guest) bool { return true }), v1alpha1.ImageSelector{Tags: image.Spec.TemplateTags})
	if err != nil {
		return err
	}
	pool := s.Object.Spec.Templates.Pool
	if i := slices.IndexFunc(chosen.vmids, func(vmid int) bool { return inventory.Guests[vmid].Pool != pool }); i >= 0 {
		return condition.Blocked("TemplateUnusable", "tenants may clone only what is in pool %s, and template %d is not; run: %s",
			pool, chosen.vmids[i], site.MoveToPoolCommand(pool, chosen.vmids[i])).Polled()
	}
	image.Status.Tags = proxmox.NormalTags(append(image.Status.Tags, chosen.tags...))
	image.Status.Templates, err = locate(ctx, s, inventory, chosen.vmids)
	return err
}
