package adopt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/convert"
	"moorage.dev/moorage/internal/csi"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/tenant"
	"moorage.dev/moorage/internal/volume"
)

const (
	// adoptingAnnotation holds, on a paused entry, the old PersistentVolume until the new one exists.
	adoptingAnnotation = "moorage.dev/adopting"
	oldDriverImage     = "proxmox-csi-controller"
)

// volumePlanner plans the adoption of a cluster's disks.
type volumePlanner struct {
	*planner
	entries []volume.Entry
	volumes []corev1.PersistentVolume
	users   users
	// configs holds the current and pending configuration of every VM of the site.
	configs map[int][]proxmox.Config
	// taken holds the VMIDs that a new holder cannot have.
	taken map[int]bool
	// spare is the VMID of one carrier after another.
	spare int
	// promised is the size of the entries that the plan makes, by storage.
	promised map[string]int64
}

// transfer is one disk on its way from proxmox-csi to a holder.
type transfer struct {
	// old is the PersistentVolume as it was before any step.
	old        *corev1.PersistentVolume
	host, disk string
	// entry has a UID once it exists.
	entry *v1alpha1.ProxmoxVolume
}

// Selection is the PersistentVolumes to adopt.
type Selection struct {
	// Names is empty for all.
	Names []string
	// Vouched is the operator's word that the disks of the named ones are this cluster's.
	Vouched bool
}

// Volumes plans to take over PersistentVolumes of proxmox-csi, in a cluster that is Moorage's.
// Their disks are renamed and not copied, and their claims stay.
func Volumes(ctx context.Context, management client.Client, cluster client.ObjectKey, admin proxmox.Token, selection Selection) (*Plan, error) {
	base, err := newPlanner(ctx, management, cluster, admin)
	if err != nil {
		return nil, err
	}
	if base.cluster.Spec.InfrastructureRef.APIGroup != v1alpha1.GroupVersion.Group {
		return nil, fmt.Errorf("cluster %s is not Moorage's, so its workers could not attach the volumes; run `moorage adopt cluster %[1]s` first", cluster.Name)
	}
	p := &volumePlanner{planner: base, promised: map[string]int64{}}
	if p.entries, err = volume.List(ctx, management, client.InNamespace(cluster.Namespace)); err != nil {
		return nil, err
	}
	transfers, err := p.choose(ctx, selection.Names)
	if err != nil || len(transfers) == 0 {
		return &p.Plan, errors.Join(append(p.refusals, err)...)
	}
	if p.users, err = p.readUsers(ctx); err != nil {
		return nil, err
	}
	if err := p.survey(ctx); err != nil {
		return nil, err
	}
	p.needRight("/vms", "VM.Allocate")
	p.needRight("/vms", "VM.Config.Disk")
	for _, t := range transfers {
		p.refuse("PersistentVolume "+t.old.Name, p.planTransfer(ctx, t, selection.Vouched && slices.Contains(selection.Names, t.old.Name)))
	}
	return p.finish()
}

func isOld(pv *corev1.PersistentVolume) bool {
	return pv.Spec.CSI != nil && pv.Spec.CSI.Driver == convert.PeerDriver
}

// choose returns the transfers that were begun, whose PersistentVolume may be gone just now, and those asked for.
func (p *volumePlanner) choose(ctx context.Context, names []string) ([]*transfer, error) {
	var list corev1.PersistentVolumeList
	if err := p.workload.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("the volumes of cluster %s: %w", p.cluster.Name, err)
	}
	p.volumes = list.Items
	var transfers []*transfer
	for _, e := range p.entries {
		entry, isVolume := e.(*v1alpha1.ProxmoxVolume)
		if !isVolume || entry.Spec.Cluster != p.cluster.Name || entry.Annotations[adoptingAnnotation] == "" {
			continue
		}
		t := &transfer{old: &corev1.PersistentVolume{}, entry: entry}
		if err := json.Unmarshal([]byte(entry.Annotations[adoptingAnnotation]), t.old); err != nil || !isOld(t.old) || entry.Spec.Holder == nil {
			return nil, fmt.Errorf("the annotation %s of ProxmoxVolume %s is damaged", adoptingAnnotation, entry.Name)
		}
		transfers = append(transfers, t)
	}
	chosen := func(name string) bool {
		return slices.ContainsFunc(transfers, func(t *transfer) bool { return t.old.Name == name })
	}
	for i := range p.volumes {
		if pv := &p.volumes[i]; isOld(pv) && !chosen(pv.Name) && (len(names) == 0 || slices.Contains(names, pv.Name)) {
			transfers = append(transfers, &transfer{old: pv.DeepCopy()})
		}
	}
	for _, name := range names {
		if pv := named(p.volumes, "", name); !chosen(name) && (pv == nil || pv.Spec.CSI == nil || pv.Spec.CSI.Driver != csi.DriverName) {
			p.refuse("PersistentVolume "+name, fmt.Errorf("cluster %s has none of proxmox-csi's by this name", p.cluster.Name))
		}
	}
	return transfers, nil
}

// readHandle reads region/host/storage/disk, whose host is empty on shared storage.
func (p *volumePlanner) readHandle(t *transfer) error {
	parts := strings.SplitN(t.old.Spec.CSI.VolumeHandle, "/", 4)
	if len(parts) < 4 || proxmox.DiskOwner(parts[2]+":"+parts[3]) == 0 || strings.ContainsAny(parts[3], ",= \n") || strings.Contains(parts[3], "base-") {
		return fmt.Errorf("its handle %q does not name a VM disk as region/host/storage/disk", t.old.Spec.CSI.VolumeHandle)
	}
	region, host, storage := parts[0], parts[1], parts[2]
	if region != p.grant.Site.Region() {
		return fmt.Errorf("it is in region %s, and site %s is region %s; if they are one, set the ProxmoxSite's spec.region", region, p.grant.Site.Object.Name, p.grant.Site.Region())
	}
	if err := p.grant.Check(tenant.Use{Storage: storage}); err != nil {
		return err
	}
	hosts := slices.DeleteFunc(p.inventory.HostsWith(storage), func(name string) bool {
		return name != host && !p.inventory.Hosts[name].Storages[storage].Shared || p.grant.Check(tenant.Use{Hosts: []string{name}}) != nil
	})
	switch {
	case len(hosts) == 0 && host == "":
		return fmt.Errorf("storage %s is not shared by any of the tenant's hosts; a replicated volume cannot be adopted, so copy its data to a new claim", storage)
	case len(hosts) == 0:
		return fmt.Errorf("host %s is offline, is not the tenant's, or lacks storage %s", host, storage)
	}
	t.host, t.disk = hosts[0], storage+":"+parts[3]
	if t.entry != nil {
		t.host = t.entry.Spec.Holder.Host
	}
	return nil
}

// claimed reports whether the very claim that a volume refers to is there to stay, and refers to it in turn.
func (p *volumePlanner) claimed(ctx context.Context, pv *corev1.PersistentVolume) (bool, error) {
	ref, claim := pv.Spec.ClaimRef, &corev1.PersistentVolumeClaim{}
	if ref == nil || ref.Namespace == "" || ref.Name == "" {
		return false, nil
	}
	found, err := exists(ctx, p.workload, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, claim)
	return found && claim.UID == ref.UID && claim.Spec.VolumeName == pv.Name && claim.DeletionTimestamp.IsZero(), err
}

// checkVolume refuses what Moorage's driver could not mount as it is, and what may not be this cluster's.
func (p *volumePlanner) checkVolume(ctx context.Context, t *transfer, vouched bool) error {
	pv, source := t.old, t.old.Spec.CSI
	claimed, err := p.claimed(ctx, pv)
	if err != nil {
		return err
	}
	// The cluster's API lets its administrator write all of a PersistentVolume, but not choose a claim's UID.
	provisioned := claimed && strings.HasSuffix(strings.TrimSuffix(t.disk, path.Ext(source.VolumeHandle)), "-pvc-"+string(pv.Spec.ClaimRef.UID))
	switch {
	case !pv.DeletionTimestamp.IsZero(), pv.Status.Phase == corev1.VolumeReleased && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete:
		return errors.New("it is being deleted; let proxmox-csi finish, or set its reclaim policy to Retain")
	case source.NodeStageSecretRef != nil:
		return errors.New("it may be encrypted, and Moorage's driver has no LUKS; copy its data to a new claim")
	case !slices.Contains([]string{"", "ext4", "xfs"}, source.FSType):
		return fmt.Errorf("its file system is %s, and Moorage's driver has ext4 and xfs; copy its data to a new claim", source.FSType)
	case slices.Contains(pv.Spec.AccessModes, corev1.ReadWriteMany), slices.Contains(pv.Spec.AccessModes, corev1.ReadOnlyMany):
		return errors.New("it is for several nodes, and Moorage's volumes are for one at a time")
	case !provisioned && !vouched:
		return fmt.Errorf("disk %s was not made for a claim that is bound to it, so only this cluster says that it is this cluster's; if you know that it is, name the volume and add --vouch", t.disk)
	}
	for i := range p.volumes {
		other := &p.volumes[i]
		if isOld(other) && other.Name != pv.Name && strings.HasSuffix(other.Spec.CSI.VolumeHandle, "/"+strings.Replace(t.disk, ":", "/", 1)) {
			return fmt.Errorf("PersistentVolume %s names the same disk; retain and delete one of them", other.Name)
		}
	}
	if source.VolumeAttributes["backup"] == "1" {
		p.warn("the disk of %s will no longer be in its worker's Proxmox backups", pv.Name)
	}
	if pv.Spec.VolumeAttributesClassName != nil {
		p.warn("%s loses the settings of its VolumeAttributesClass", pv.Name)
	}
	return nil
}

func (p *volumePlanner) planTransfer(ctx context.Context, t *transfer, vouched bool) error {
	if err := p.readHandle(t); err != nil {
		return err
	}
	if t.entry == nil {
		if err := p.checkVolume(ctx, t, vouched); err != nil {
			return err
		}
	}
	current := named(p.volumes, "", t.old.Name)
	if current != nil && current.UID != t.old.UID && (current.Spec.CSI == nil || current.Spec.CSI.VolumeHandle != t.entry.Name) {
		return fmt.Errorf("it was replaced since its adoption began; retain and delete it, so that it can be made for ProxmoxVolume %s", t.entry.Name)
	}
	if t.entry == nil || !t.entry.Spec.Made() {
		if err := p.planDisk(ctx, t, current); err != nil {
			return err
		}
	}
	reclaimed, err := p.wouldBeReclaimed(ctx, t)
	if reclaimed {
		p.warn("the claim of %s is gone, so its reclaim policy becomes Retain; remove its claimRef to bind it again, or delete it", t.old.Name)
	}
	p.planSwap(t, current)
	return err
}
