package uninstall

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// planHA removes entries in the order that Proxmox allows. Their guests stay as they are.
func (s *survey) planHA(ctx context.Context, plan *Plan) error {
	version, err := s.api.Version(ctx)
	if err != nil {
		return err
	}
	kinds := []proxmox.HAKind{proxmox.HARules, proxmox.HAResources, proxmox.HAGroups}
	if strings.HasPrefix(version, "8.") {
		kinds = kinds[1:]
	}
	for _, kind := range kinds {
		comments, err := s.api.HAComments(ctx, kind)
		if err != nil && !proxmox.Is(err, proxmox.GroupsMigrated) {
			return err
		}
		for _, id := range slices.Sorted(maps.Keys(comments)) {
			if s.stamped(comments[id]) {
				plan.then(site.Step{
					Summary: fmt.Sprintf("remove %s from the HA %s", id, kind),
					Do:      func(ctx context.Context) error { return s.api.DeleteHA(ctx, kind, id) },
				})
			}
		}
	}
	return nil
}
