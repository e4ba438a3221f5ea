package site

import (
	"context"

	"moorage.dev/moorage/internal/proxmox"
)

// Answers is false for a host that its cluster cannot reach, though the inventory may list it as online. A yes may be
// a minute old.
func (s *Site) Answers(ctx context.Context, host string) bool {
	_, err := s.bridges.get(ctx, host, Recent, func() ([]proxmox.Bridge, error) { return s.Auditor.Bridges(ctx, host) })
	return !proxmox.Is(err, proxmox.HostDown)
}
