package uninstall

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// planUploads deletes the seeds and images that interrupted work left. Removing their storage would leave them on the hosts.
func (s *survey) planUploads(ctx context.Context, plan *Plan) error {
	others := []string{s.site.Object.Spec.Templates.ImportStorage}
	for _, t := range s.tenants {
		if t.Spec.Existing != nil {
			others = append(others, t.Spec.Existing.SeedStorage)
		}
	}
	for _, storage := range s.storages {
		if !s.isSeedStorage(storage) && !slices.Contains(others, storage.ID) {
			continue
		}
		for _, host := range s.inventory.HostNames() {
			seen, listed := s.inventory.Hosts[host].Storages[storage.ID]
			if !listed {
				continue
			}
			files, err := s.api.Volumes(ctx, host, storage.ID)
			if err != nil {
				return err
			}
			for _, file := range files {
				_, name, _ := strings.Cut(file.ID, ":import/")
				if owner := guest.UploadOwner(name); owner == "" || !s.identities[owner] && !s.isSeedStorage(storage) {
					s.foreignFiles[storage.ID] = file.ID
					continue
				}
				upload := proxmox.ImportFile{Host: host, Storage: storage.ID, Name: name}
				plan.then(site.Step{
					Summary: fmt.Sprintf("delete the upload %s on %s", file.ID, host),
					Do:      func(ctx context.Context) error { return s.api.DeleteImportFile(ctx, upload) },
				})
			}
			if seen.Shared {
				break
			}
		}
	}
	return nil
}
