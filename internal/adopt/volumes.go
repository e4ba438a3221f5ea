package adopt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/broker"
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

// users is whatever in the workload cluster could have a disk attached or deleted.
type users struct {
	pods        []corev1.Pod
	attachments []storagev1.VolumeAttachment
}

func (p *volumePlanner) readUsers(ctx context.Context) (users, error) {
	pods, err := p.livePods(ctx)
	if err != nil {
		return users{}, err
	}
	var attachments storagev1.VolumeAttachmentList
	err = p.workload.List(ctx, &attachments)
	return users{pods, attachments.Items}, err
}

// none says who could still act on an old volume.
func (u users) none(pv *corev1.PersistentVolume) error {
	for i := range u.pods {
		pod, claim := &u.pods[i], pv.Spec.ClaimRef
		if claim != nil && pod.Namespace == claim.Namespace && slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name || v.Ephemeral != nil && pod.Name+"-"+v.Name == claim.Name
		}) {
			return fmt.Errorf("pod %s/%s uses it; scale that workload to zero, while proxmox-csi still runs to detach it", pod.Namespace, pod.Name)
		}
	}
	for i := range u.attachments {
		if spec := u.attachments[i].Spec; spec.Source.PersistentVolumeName != nil && *spec.Source.PersistentVolumeName == pv.Name {
			return fmt.Errorf("it is still attached to Node %s; let proxmox-csi run until VolumeAttachment %s is gone", spec.NodeName, u.attachments[i].Name)
		}
	}
	if pod := podOf(u.pods, oldDriverImage); pod != "" {
		return fmt.Errorf("proxmox-csi's controller runs in pod %s, and could attach or delete the disk meanwhile; scale it to zero", pod)
	}
	return nil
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

// wouldBeReclaimed reports whether a volume made like the old one would be deleted at once, with its disk. A claim that
// was deleted while it was Lost, or while adoption retained its volume, does not ask for that.
func (p *volumePlanner) wouldBeReclaimed(ctx context.Context, t *transfer) (bool, error) {
	if spec := t.old.Spec; spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete || spec.ClaimRef == nil || spec.ClaimRef.UID == "" {
		return false, nil
	}
	claimed, err := p.claimed(ctx, t.old)
	return !claimed, err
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

// newEntry is paused and retained until the adoption is complete.
func (p *volumePlanner) newEntry(ctx context.Context, t *transfer, bytes int64) (*v1alpha1.ProxmoxVolume, error) {
	storage, name := proxmox.DiskStorage(t.disk), csi.VolumeHandle(client.ObjectKeyFromObject(p.cluster), t.old.Name)
	if slices.ContainsFunc(p.entries, func(e volume.Entry) bool { return e.GetName() == name }) {
		return nil, fmt.Errorf("the ledger has an entry %s for a volume of this name already", name)
	}
	left, quota, err := volume.QuotaLeft(ctx, p.management, p.grant.Tenant, storage)
	if err != nil {
		return nil, err
	}
	if bytes > left-p.promised[quota.Storage] {
		return nil, fmt.Errorf("it does not fit the tenant's volume quota of %s; raise that", &quota.Size)
	}
	p.promised[""] += bytes
	p.promised[storage] += bytes
	vmid, err := p.freeVMID()
	if err != nil {
		return nil, err
	}
	saved, err := json.Marshal(&corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: t.old.Name, UID: t.old.UID, Labels: t.old.Labels, Annotations: t.old.Annotations}, Spec: t.old.Spec,
	})
	entry := &v1alpha1.ProxmoxVolume{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: p.cluster.Namespace, Name: name, Finalizers: []string{v1alpha1.Finalizer},
			Annotations: map[string]string{clusterv1.PausedAnnotation: "true", adoptingAnnotation: string(saved)},
		},
		Spec: v1alpha1.ProxmoxVolumeSpec{Options: driveOptions(t.old.Spec.CSI.VolumeAttributes), LedgerSpec: v1alpha1.LedgerSpec{
			Cluster: p.cluster.Name, Retain: true, Storage: storage, SizeBytes: bytes, ReservedBytes: bytes, ID: string(uuid.NewUUID()),
			Holder: &v1alpha1.Holder{Host: t.host, VMID: int32(vmid), MadeAt: metav1.Now()},
		}},
	}
	if claim := t.old.Spec.ClaimRef; claim != nil {
		entry.Spec.Claim = claim.Namespace + "/" + claim.Name
	}
	return entry, err
}

func driveOptions(attributes map[string]string) v1alpha1.DriveOptions {
	iops, speed, ssd := numberOr(attributes["diskIOPS"], 0), numberOr(attributes["diskMBps"], 0), attributes["ssd"] == "1" || attributes["ssd"] == "true"
	options := v1alpha1.DriveOptions{SSD: ssd, Discard: ssd, ReadIOPS: iops, WriteIOPS: iops, ReadMBps: speed, WriteMBps: speed}
	if cache := attributes["cache"]; slices.Contains([]string{"none", "directsync", "writethrough", "writeback"}, cache) {
		options.Cache = cache
	}
	return options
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

// planSwap replaces the PersistentVolume, whose driver cannot change. Its claim is Lost for a moment, and binds again.
func (p *volumePlanner) planSwap(t *transfer, current *corev1.PersistentVolume) {
	if current != nil && current.UID == t.old.UID {
		p.step(func(ctx context.Context) error {
			// Kubernetes puts its finalizer back on a volume that is not being deleted.
			if err := p.workload.Delete(ctx, current, client.Preconditions{UID: &current.UID}); err != nil {
				return client.IgnoreNotFound(err)
			}
			return client.IgnoreNotFound(edit(ctx, p.workload, current, func() error { current.Finalizers = nil; return nil }))
		}, "delete the old PersistentVolume %s", t.old.Name)
	}
	if current == nil || current.UID == t.old.UID {
		p.step(func(ctx context.Context) error {
			accessible, err := csi.Accessible(ctx, p.management, client.ObjectKeyFromObject(p.cluster), p.grant, p.inventory, t.entry.Spec.Storage)
			if err != nil {
				return err
			}
			successor := broker.Successor(t.old, t.entry.Name, accessible)
			reclaimed, err := p.wouldBeReclaimed(ctx, t)
			if err != nil {
				return err
			}
			if reclaimed {
				successor.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
			}
			return p.workload.Create(ctx, successor)
		}, "create PersistentVolume %s of Moorage's driver, for claim %s", t.old.Name, cmp.Or(t.entry.Spec.Claim, "none"))
	}
	p.step(func(ctx context.Context) error {
		return edit(ctx, p.management, t.entry, func() error {
			delete(t.entry.Annotations, adoptingAnnotation)
			delete(t.entry.Annotations, clusterv1.PausedAnnotation)
			return nil
		})
	}, "resume ProxmoxVolume %s", t.entry.Name)
}
