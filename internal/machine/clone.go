package machine

import (
	"context"
	"errors"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/image"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// ensureClone returns nil once a VM with the machine's stamp exists.
func (p *pass) ensureClone(ctx context.Context, o order) error {
	state := guest.Absent
	if p.mayHaveVM() {
		g := p.guest()
		if err := g.Settle(ctx); err != nil {
			return err
		}
		var err error
		if state, err = g.Observe(ctx); err != nil {
			return err
		}
		if state == guest.Ours && p.machine.Spec.Replica() != nil {
			return p.readmitReplica(ctx, g, o.kin)
		}
		if state == guest.Ours {
			return p.readmit(ctx)
		}
		if err := g.RemoveUploads(ctx); err != nil {
			return err
		}
	}
	inventory, err := p.grant.Site.Inventory(ctx)
	if err != nil {
		return err
	}
	r, err := p.request(ctx, o, inventory)
	if err != nil {
		return err
	}
	if r.needs.HighAvailability {
		if err := p.grant.Site.CheckHA(ctx); err != nil {
			return err
		}
	}
	if p.machine.Spec.Replica() != nil {
		if err := p.checkWiped(ctx, inventory, r.needs); err != nil {
			return err
		}
	}
	if err := p.place(ctx, r, state == guest.Foreign); err != nil {
		return err
	}
	if placement := p.machine.Spec.Placement; !p.mayHaveVM() {
		return image.Awaited(r.source.Image, placement.Host)
	}
	return p.clone(ctx, o, inventory)
}

func (p *pass) clone(ctx context.Context, o order, inventory *site.Inventory) error {
	placement := p.machine.Spec.Placement
	if err := p.grant.Check(tenant.Use{Hosts: []string{placement.Host}, Storage: placement.Storage}); err != nil {
		return err
	}
	// A retry keeps showing why the last attempt failed.
	progress := condition.Waiting("Creating", "creating VM %d on %s", placement.VMID, placement.Host)
	if condition.BlockedAsIs(p.before) && p.before.Generation == p.machine.Generation {
		progress = condition.Of(p.before)
	}
	if err := condition.Report(ctx, p.Client, p.before, p.machine, progress); err != nil {
		return err
	}
	g, config := p.guest(), p.withNote(p.hardware(o, inventory).MachineConfig, p.withFloating(ctx, o.nics))
	if archive := archiveOf(p.machine); archive != "" {
		return explainClone(g.Unpack(ctx, archive, config, config.DiskSize.Value(), sshKeysOf(p.machine.Spec.Replica())), placement)
	}
	template := placement.Template
	canLink := template.Storage == placement.Storage && inventory.Hosts[placement.Host].Storages[placement.Storage].LinksClones()
	return explainClone(g.Clone(ctx, proxmox.VM{Host: template.Host, ID: int(template.VMID), Container: g.Container}, config, canLink), placement)
}

func explainClone(err error, placement *v1alpha1.Placement) error {
	failure, ok := errors.AsType[*proxmox.Error](err)
	if !ok {
		return err
	}
	if failure.Kind == proxmox.Exists {
		return condition.Waiting("VMIDTaken", "VMID %d seems taken (%v); finding out by whom", placement.VMID, err).Polled()
	}
	// Granting the privilege would be the wrong fix: the tenant would keep it only until its rights are next checked.
	if path, _, _ := failure.MissingPrivilege(); strings.HasPrefix(path, "/sdn/") && placement.Template != nil {
		return condition.Blocked("TemplateUnusable", "template %d has a NIC on %s, which the tenant may not use; remove the template's NICs, since Moorage adds its own",
			placement.Template.VMID, path).Polled()
	}
	return err
}
