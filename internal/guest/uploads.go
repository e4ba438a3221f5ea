package guest

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"

	"moorage.dev/moorage/internal/proxmox"
)

// Disk is the content of a disk that is to be imported.
type Disk struct {
	Content *io.SectionReader
	// Format is raw, qcow2 or vmdk.
	Format string
	SHA256 string
}

// uploadPrefix makes the name of an upload its stamp.
func (g *Guest) uploadPrefix() string { return fmt.Sprintf("moorage-%s-%d.", g.Stamp.ID, g.Stamp.VMID) }

var uploadName = regexp.MustCompile(`^moorage-([0-9a-f-]{36})-\d+\.\w+$`)

// UploadOwner returns the identity in an upload's name, or "" for a file that is none of Moorage's.
func UploadOwner(name string) string {
	if match := uploadName.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

// upload stores a disk's content on the guest's host, and returns the drive property that imports it.
func (g *Guest) upload(ctx context.Context, disk Disk) (proxmox.ImportFile, *proxmox.PropertyString, error) {
	file := proxmox.ImportFile{Host: g.Host, Storage: g.UploadStorage, Name: g.uploadPrefix() + disk.Format}
	err := g.run(ctx, "", func() error { return g.API.Upload(ctx, file, disk.Content, disk.SHA256) })
	return file, new(proxmox.PropertyString).Set("", g.Storage+":0").Set("import-from", file.VolumeID()), err
}

func (g *Guest) deleteUpload(ctx context.Context, file proxmox.ImportFile) error {
	return g.run(ctx, "", func() error { return g.API.DeleteImportFile(ctx, file) })
}

// RemoveUploads deletes what an interrupted attempt left in the upload storage. An offline host is passed over, since
// it would otherwise hold up for ever the deletion of a guest that is gone.
func (g *Guest) RemoveUploads(ctx context.Context) error {
	if g.Container {
		return nil
	}
	inventory, err := g.Site.Inventory(ctx)
	if err != nil || !inventory.Hosts[g.Host].Online {
		return err
	}
	volumes, err := g.API.Volumes(ctx, g.Host, g.UploadStorage)
	if err != nil {
		return err
	}
	for _, volume := range volumes {
		_, name, _ := strings.Cut(volume.ID, ":import/")
		if !strings.HasPrefix(name, g.uploadPrefix()) {
			continue
		}
		if err := g.deleteUpload(ctx, proxmox.ImportFile{Host: g.Host, Storage: g.UploadStorage, Name: name}); err != nil {
			return err
		}
	}
	return nil
}
