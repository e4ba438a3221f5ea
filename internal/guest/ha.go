package guest

import (
	"context"
	"fmt"
	"strings"

	"moorage.dev/moorage/internal/proxmox"
)

// haPlacement has the guest's identity in its name, so that nothing left by an earlier owner of the VMID is in the way.
func (g *Guest) haPlacement(hosts []string) proxmox.HAPlacement {
	name := fmt.Sprintf("moorage-%d-%.8s", g.Stamp.VMID, g.Stamp.ID)
	return proxmox.HAPlacement{Name: name, Comment: g.Stamp.String(), VMID: g.Stamp.VMID, Hosts: hosts}
}

// haPlacements lists the groups or the rules, whichever the cluster has. The site's version lags behind an upgrade.
func (g *Guest) haPlacements(ctx context.Context) (proxmox.HAKind, map[string]string, error) {
	if strings.HasPrefix(g.Site.Object.Status.Version, "8.") {
		if groups, err := g.Site.Auditor.HAComments(ctx, proxmox.HAGroups); !proxmox.Is(err, proxmox.GroupsMigrated) {
			return proxmox.HAGroups, groups, err
		}
	}
	rules, err := g.Site.Auditor.HAComments(ctx, proxmox.HARules)
	return proxmox.HARules, rules, err
}

// EnterHA has Proxmox HA keep the VM running on one of these hosts, each NAME or NAME:PRIORITY. HA's configuration
// belongs to the whole cluster, so this is the one change for a guest that is made with the operator's token.
func (g *Guest) EnterHA(ctx context.Context, hosts []string) error {
	if _, err := g.own(ctx); err != nil {
		return err
	}
	api, placement := g.Site.Operator, g.haPlacement(hosts)
	resources, err := g.Site.Auditor.HAComments(ctx, proxmox.HAResources)
	if err != nil {
		return err
	}
	comment, managed := resources[proxmox.HAResourceID(g.Stamp.VMID)]
	if managed && !g.Stamp.In(comment) {
		return nil // The operator has made their own arrangement.
	}
	placedBy, placements, err := g.haPlacements(ctx)
	if err != nil {
		return err
	}
	_, placed := placements[placement.Name]
	if !placed && placedBy == proxmox.HAGroups {
		if err := api.CreateHAGroup(ctx, placement); err != nil {
			return err
		}
	}
	if !managed {
		if err := api.CreateHAResource(ctx, placement, placedBy); err != nil {
			return err
		}
	}
	if !placed && placedBy == proxmox.HARules {
		return api.CreateHARule(ctx, placement)
	}
	return nil
}

// leaveHA removes the entries that bear the guest's stamp, in the reverse order of their making.
func (g *Guest) leaveHA(ctx context.Context) error {
	placedBy, placements, err := g.haPlacements(ctx)
	if err != nil {
		return err
	}
	resources, err := g.Site.Auditor.HAComments(ctx, proxmox.HAResources)
	if err != nil {
		return err
	}
	comments := map[proxmox.HAKind]map[string]string{placedBy: placements, proxmox.HAResources: resources}
	order := []proxmox.HAKind{proxmox.HARules, proxmox.HAResources}
	if placedBy == proxmox.HAGroups {
		order = []proxmox.HAKind{proxmox.HAResources, proxmox.HAGroups}
	}
	for _, kind := range order {
		for id, comment := range comments[kind] {
			if !g.Stamp.In(comment) {
				continue
			}
			if err := g.Site.Operator.DeleteHA(ctx, kind, id); err != nil {
				return err
			}
		}
	}
	return nil
}
