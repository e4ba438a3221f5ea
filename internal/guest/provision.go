package guest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
)

// Clone makes the guest, which must be absent, from a template. The same call writes the stamp. The clone is linked
// unless the machine or the storage rules that out.
func (g *Guest) Clone(ctx context.Context, template proxmox.VM, config *v1alpha1.MachineConfig, canLink bool) error {
	clone := proxmox.Clone{Target: g.vm(), Pool: g.Pool, Name: g.Stamp.Name, Description: g.description(config), Format: config.DiskOptions.Format}
	if !canLink || config.FullClone || clone.Format != "" {
		clone.FullOn = g.Storage
	}
	return g.run(ctx, g.Storage, func() error { return g.API.Clone(ctx, template, clone) })
}

func (g *Guest) description(config *v1alpha1.MachineConfig) string {
	if config.Description == "" {
		return g.Stamp.Description()
	}
	return config.Description + "\n\n" + g.Stamp.Description()
}

// Boot takes a clone through the steps that it still lacks: hardware and seed, disk size, and its first start.
func (g *Guest) Boot(ctx context.Context, hardware Hardware, seed []byte) error {
	config, err := g.ownUnprotected(ctx)
	if err != nil {
		return err
	}
	if err := g.equip(ctx, config, hardware, seed); err != nil {
		return err
	}
	if err := g.growRoot(ctx, config, hardware.DiskSize); err != nil {
		return err
	}
	return g.Start(ctx)
}

// equip gives a clone its hardware and its seed.
func (g *Guest) equip(ctx context.Context, config proxmox.Config, hardware Hardware, seed []byte) error {
	changes, err := hardware.changes(g.Stamp.ID, g.Storage, config)
	if err != nil {
		return err
	}
	cleanUp := g.RemoveUploads
	if config[seedSlot] == "" {
		sum := sha256.Sum256(seed)
		file, drive, err := g.upload(ctx, Disk{Content: io.NewSectionReader(bytes.NewReader(seed), 0, int64(len(seed))), Format: "raw", SHA256: hex.EncodeToString(sum[:])})
		if err != nil {
			return err
		}
		if changes[seedSlot], err = drive.Build(); err != nil {
			return err
		}
		cleanUp = func(ctx context.Context) error { return g.deleteUpload(ctx, file) }
	}
	if len(changes) > 0 {
		if err := g.configure(ctx, g.Storage, config, changes); err != nil {
			return err
		}
	}
	return cleanUp(ctx)
}
