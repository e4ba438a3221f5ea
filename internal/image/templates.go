package image

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/schedule"
	"moorage.dev/moorage/internal/site"
)

func (b *build) run(ctx context.Context) error {
	// Spec is saved before status, which may therefore still offer a VMID that has become someone else's.
	b.image.Status.Templates = slices.DeleteFunc(b.image.Status.Templates, func(t v1alpha1.Template) bool {
		return !slices.Contains(b.image.Spec.Templates, t)
	})
	if due, err := b.due(ctx, b.Client); err != nil {
		return err
	} else if due {
		return b.collect(ctx)
	}
	return b.keep(ctx)
}

// keep gives the image the templates that it lacks.
func (b *build) keep(ctx context.Context) error {
	if err := b.allocate(ctx); err != nil {
		return err
	}
	// One host's trouble must not keep the image from the others.
	var failure error
	for _, t := range slices.Clone(b.image.Spec.Templates) {
		if err := b.ensure(ctx, t); failure == nil {
			failure = err
		}
	}
	return failure
}

// allocate gives the image a template wherever a machine waits for one, and a first one in any case, which shows
// early whether the image is good.
func (b *build) allocate(ctx context.Context) error {
	spec := &b.image.Spec
	hosts := b.inventory.HostsWith(spec.Storage)
	if len(hosts) == 0 {
		return condition.Blocked("StorageNotFound", "no online host has an active storage %s with the content type images; create it, or name one of these in spec.storage: %s",
			spec.Storage, condition.List(b.inventory.DiskStorages())).Polled()
	}
	machines, err := machinesOf(ctx, b.Client, b.image)
	if err != nil {
		return err
	}
	templates := slices.Clone(spec.Templates)
	for _, machine := range machines {
		p := machine.Spec.Placement
		if p.Template == nil && machine.DeletionTimestamp.IsZero() && slices.Contains(hosts, p.Host) && Reaching(b.inventory, templates, p.Host, p.Storage) == nil {
			templates = append(templates, v1alpha1.Template{Host: p.Host, Storage: spec.Storage})
		}
	}
	if len(b.image.Status.Templates) == 0 && !slices.ContainsFunc(templates, func(t v1alpha1.Template) bool { return slices.Contains(hosts, t.Host) }) {
		first := max(0, slices.IndexFunc(hosts, func(host string) bool { return b.site.Answers(ctx, host) }))
		templates = append(templates, v1alpha1.Template{Host: hosts[first], Storage: spec.Storage})
	}
	if len(templates) == len(spec.Templates) {
		return nil
	}
	// A bad download is found before anything is allocated, while the checksum can still be corrected.
	if _, err := b.disk(ctx); err != nil {
		return err
	}
	return b.saveWithVMIDs(ctx, templates)
}

func (b *build) saveWithVMIDs(ctx context.Context, templates []v1alpha1.Template) error {
	b.allocating.Lock()
	defer b.allocating.Unlock()
	inventory, err := b.site.InventoryWithin(ctx, 0)
	if err != nil {
		return err
	}
	taken, err := b.site.TakenVMIDs(ctx, inventory, []string{b.image.Spec.Storage})
	if err != nil {
		return err
	}
	var images v1alpha1.ProxmoxImageList
	if err := b.APIReader.List(ctx, &images); err != nil {
		return err
	}
	last := 0
	for _, other := range images.Items {
		for _, t := range other.Spec.Templates {
			if other.Spec.Site == b.image.Spec.Site {
				taken[int(t.VMID)], last = true, max(last, int(t.VMID))
			}
		}
	}
	vmids := b.site.Object.Spec.Templates.VMIDs
	for i := len(b.image.Spec.Templates); i < len(templates); i++ {
		var ok bool
		if last, ok = schedule.NextID(int(vmids.First), int(vmids.Last), last, func(id int) bool { return taken[id] }); !ok {
			return condition.Blocked(site.VMIDsExhaustedReason, "every VMID in %d-%d is taken; widen the site's spec.templates.vmids, or delete an image", vmids.First, vmids.Last).Polled()
		}
		templates[i].VMID, taken[last] = int32(last), true
	}
	return condition.Save(ctx, b.Client, b.image, func() { b.image.Spec.Templates = templates })
}

// ensure completes one template.
func (b *build) ensure(ctx context.Context, t v1alpha1.Template) error {
	complete := slices.Contains(b.image.Status.Templates, t)
	if !b.inventory.Hosts[t.Host].Online || complete && b.vouchedFor(t) {
		return nil
	}
	b.sightings.Forget(sightingOf(b.image, t))
	g := guestOf(b.site, b.image, t)
	if err := g.Settle(ctx); err != nil {
		return err
	}
	state, err := g.Observe(ctx)
	if err != nil {
		return err
	}
	if state != guest.Ours || g.Host != t.Host {
		b.image.Status.Templates = without(b.image.Status.Templates, t)
		complete = false
	}
	switch {
	case state == guest.Foreign:
		if err := g.RemoveUploads(ctx); err != nil {
			return err
		}
		err := condition.Save(ctx, b.Client, b.image, func() { b.image.Spec.Templates = without(b.image.Spec.Templates, t) })
		return errors.Join(err, condition.Waiting("VMIDTaken", "another guest took VMID %d; choosing another", t.VMID).Polled())
	case state == guest.Absent:
		if err := b.importDisk(ctx, g); err != nil {
			return err
		}
	case g.Host != t.Host:
		i := slices.Index(b.image.Spec.Templates, t)
		if err := condition.Save(ctx, b.Client, b.image, func() { b.image.Spec.Templates[i].Host = g.Host }); err != nil {
			return err
		}
		t.Host = g.Host
	}
	if err := g.Seal(ctx); err != nil {
		return err
	}
	b.sightings.Note(sightingOf(b.image, t))
	if !complete {
		b.image.Status.Templates = append(b.image.Status.Templates, t)
	}
	return nil
}

// vouchedFor reports whether the inventory shows a finished template, or may only be behind.
func (b *build) vouchedFor(t v1alpha1.Template) bool {
	if listed := b.inventory.Guests[int(t.VMID)]; listed.Template && listed.Host == t.Host && listed.Name == templateName(b.image) {
		b.sightings.Forget(sightingOf(b.image, t))
		return true
	}
	inPlace := b.inventory.InPlace(int(t.VMID), t.Host, b.site.Object.Spec.Templates.Pool)
	if !b.sightings.Outranks(b.inventory, sightingOf(b.image, t), inPlace) {
		return false
	}
	b.lookAgain = site.PollInterval
	return true
}

func sightingOf(image *v1alpha1.ProxmoxImage, t v1alpha1.Template) string {
	return fmt.Sprint(image.Spec.ID, "/", t.VMID)
}

func (b *build) importDisk(ctx context.Context, g *guest.Guest) error {
	disk, err := b.disk(ctx)
	if err != nil {
		return err
	}
	if err := b.progress(ctx, "Importing", "making template %d on %s", g.Stamp.VMID, g.Host); err != nil {
		return err
	}
	return g.Import(ctx, templateName(b.image), disk, b.inventory.Hosts[g.Host].Storages[g.Storage].HoldsFiles())
}

// disk downloads the image and pins its checksum, so that every template is of the same bytes.
func (b *build) disk(ctx context.Context) (guest.Disk, error) {
	disk, err := b.downloads.get(ctx, b.image, b.SpoolDir, func() error { return b.progress(ctx, "Downloading", "downloading and unpacking the image") })
	if err != nil {
		return guest.Disk{}, err
	}
	if b.image.Spec.Checksum == "" {
		err = condition.Save(ctx, b.Client, b.image, func() { b.image.Spec.Checksum = checksumPrefix + disk.SourceSHA256 })
	}
	return guest.Disk{Content: disk.Content, Format: disk.Format, SHA256: disk.ContentSHA256}, err
}

// progress reports long work, and with it the templates finished so far. A retry keeps showing why the last attempt failed.
func (b *build) progress(ctx context.Context, reason, format string, args ...any) error {
	if condition.BlockedAsIs(b.before) {
		return nil
	}
	return condition.Report(ctx, b.Client, b.before, b.image, condition.Waiting(reason, format, args...))
}

func guestOf(s *site.Site, image *v1alpha1.ProxmoxImage, t v1alpha1.Template) *guest.Guest {
	stamp := s.Stamp(Kind, "", image.Name)
	stamp.ID, stamp.VMID = image.Spec.ID, int(t.VMID)
	settings := s.Object.Spec.Templates
	return &guest.Guest{Site: s, API: s.Operator, Stamp: stamp, Pool: settings.Pool, Host: t.Host, Storage: t.Storage, UploadStorage: settings.ImportStorage}
}

// templateName is a DNS name, as Proxmox wants.
func templateName(image *v1alpha1.ProxmoxImage) string {
	name := "moorage-" + image.Name
	return strings.TrimRight(name[:min(len(name), 63)], ".-")
}

func without(templates []v1alpha1.Template, t v1alpha1.Template) []v1alpha1.Template {
	return slices.DeleteFunc(slices.Clone(templates), func(other v1alpha1.Template) bool { return other == t })
}
