package uninstall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/image"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/volume"
)

var (
	driveKey = regexp.MustCompile(`^((ide|sata|scsi|virtio|efidisk|tpmstate|mp|unused)\d+|rootfs)$`)
	// baseName is a template's disk within the volume id of a linked clone.
	baseName = regexp.MustCompile(`base(?:vol)?-(\d+)-`)
)

func (g *surveyed) isTemplate() bool { return g.stamp.Kind == image.Kind }
func (g *surveyed) isHolder() bool   { return volume.IsHolderKind(g.stamp.Kind) }

func (g *surveyed) String() string {
	return fmt.Sprintf("guest %d (%s %s)", g.vm.ID, g.stamp.Kind, strings.TrimPrefix(g.stamp.Namespace+"/"+g.stamp.Name, "/"))
}

func (g *surveyed) disks() (ids []string) {
	for _, key := range slices.Sorted(maps.Keys(g.config)) {
		if driveKey.MatchString(key) {
			ids = append(ids, proxmox.DiskOf(g.config[key]))
		}
	}
	return ids
}

// needs returns the VMIDs whose destruction would take a disk from this guest.
func (g *surveyed) needs() (vmids []int) {
	for _, disk := range g.disks() {
		vmids = append(vmids, proxmox.DiskOwner(disk))
		for _, match := range baseName.FindAllStringSubmatch(disk, -1) {
			vmid, _ := strconv.Atoi(match[1]) // One that is too long is nobody's.
			vmids = append(vmids, vmid)
		}
	}
	return vmids
}

// doom chooses the guests to destroy. It spares those that somebody has taken into a pool of their own, and those with
// a disk that a guest which stays needs.
func (s *survey) doom(plan *Plan, keep bool) {
	byVMID := map[int]*surveyed{}
	var staying []*surveyed
	for _, g := range s.guests {
		byVMID[g.vm.ID], g.doomed = g, g.ours && (!keep || g.isTemplate())
		if g.doomed && g.pool != "" && !s.isOwnPool(g.pool) {
			g.doomed = false
			plan.leave(g.String(), "it was moved to the pool %s", g.pool)
		}
		if !g.doomed {
			staying = append(staying, g)
		}
	}
	for i := 0; i < len(staying); i++ {
		for _, vmid := range staying[i].needs() {
			if needed := byVMID[vmid]; needed != nil && needed.doomed {
				needed.doomed, staying = false, append(staying, needed)
				plan.leave(needed.String(), "guest %d needs its disk", staying[i].vm.ID)
			}
		}
	}
}

func (s *survey) planGuests(ctx context.Context, plan *Plan, keep bool) error {
	s.doom(plan, keep)
	// Machines go before the volumes that are attached to them, and templates after their clones.
	var machines, holders, templates []site.Step
	var obstacles []error
	kept := 0
	for _, found := range s.guests {
		if !found.ours {
			continue
		}
		s.identities[found.stamp.ID] = true
		g := guest.Guest{Site: s.site, API: s.api, Stamp: found.stamp, Pool: found.pool, Host: found.vm.Host, Container: found.vm.Container}
		if disks := found.disks(); len(disks) > 0 {
			g.Storage = proxmox.DiskStorage(disks[0])
		}
		step := site.Step{Summary: "destroy " + found.String(), Do: g.Destroy}
		switch {
		case !found.doomed && found.isTemplate():
		case !found.doomed:
			kept++
			obstacles = append(obstacles, s.planFilter(ctx, plan, found, &g))
		case found.isHolder():
			step.Do = (&guest.Holder{Guest: g}).Destroy
			holders = append(holders, step)
		case found.config["protection"] == "1":
			obstacles = append(obstacles, fmt.Errorf("%s is protected; lift that in its options to let it go, or pass --keep-guests", found))
		case found.isTemplate():
			templates = append(templates, step)
		default:
			obstacles = append(obstacles, s.audit(ctx, found, &g))
			machines = append(machines, step)
		}
	}
	if keep && kept > 0 {
		plan.leave(fmt.Sprintf("%d machines and volumes", kept), "you asked to keep them")
	}
	plan.Machines, plan.Volumes = len(machines), len(holders)
	plan.stages = append(plan.stages, machines, holders, templates)
	return errors.Join(obstacles...)
}

// audit keeps a machine from taking along a disk that Moorage did not add, now and when it is destroyed.
func (s *survey) audit(ctx context.Context, found *surveyed, g *guest.Guest) error {
	forgotten := &v1alpha1.ProxmoxMachine{ObjectMeta: metav1.ObjectMeta{Namespace: found.stamp.Namespace}}
	g.Audit = volume.Audit{APIReader: s.management, Machine: cmp.Or(s.machines[found.stamp.ID], forgotten), Guest: g}
	return g.AuditDestruction(ctx, found.config)
}

// planFilter frees a guest that stays from addresses that nothing keeps up to date any more.
func (s *survey) planFilter(ctx context.Context, plan *Plan, found *surveyed, g *guest.Guest) error {
	if found.isHolder() {
		return nil
	}
	sets, err := s.api.IPSets(ctx, found.vm)
	if slices.ContainsFunc(sets, func(set string) bool { return strings.HasPrefix(set, "ipfilter-") }) {
		plan.then(site.Step{Summary: "remove the address filter of " + found.String(), Do: func(ctx context.Context) error { return g.Restrict(ctx, nil) }})
	}
	return err
}
