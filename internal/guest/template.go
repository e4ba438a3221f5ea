package guest

import (
	"context"

	"moorage.dev/moorage/internal/proxmox"
)

// Import makes the guest, which must be absent, as a VM with one disk. It has no NIC, because cloning one needs rights on its bridge.
func (g *Guest) Import(ctx context.Context, name string, disk Disk, asQCOW2 bool) error {
	_, drive, err := g.upload(ctx, disk)
	if err != nil {
		return err
	}
	if asQCOW2 {
		drive.Set("format", "qcow2")
	}
	scsi0, err := drive.Set("discard", "on").Build()
	if err != nil {
		return err
	}
	return g.run(ctx, g.Storage, func() error {
		return g.API.Create(ctx, g.vm(), g.Pool, proxmox.Config{
			"name": name, "description": g.Stamp.Description(), "ostype": "l26", "scsihw": scsiController, "scsi0": scsi0, "boot": "order=scsi0",
		})
	})
}

// Seal turns an imported guest into a template. The upload goes first, so that a template proves that nothing is left to do.
func (g *Guest) Seal(ctx context.Context) error {
	if err := g.RemoveUploads(ctx); err != nil {
		return err
	}
	return g.change(ctx, g.Storage, func(config proxmox.Config) error {
		if config["template"] == "1" {
			return nil
		}
		return g.API.MakeTemplate(ctx, g.vm())
	})
}
