package adopt

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/csi"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/volume"
)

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
