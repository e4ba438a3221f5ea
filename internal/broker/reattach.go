package broker

import (
	"context"

	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/csi"
)

// Reattach has the broker serve again each of a cluster's attachments that counts as done, and is not. nodes holds, by
// handle, the id of the machine that has each volume.
func Reattach(ctx context.Context, api client.Client, nodes map[string]string) error {
	var all storagev1.VolumeAttachmentList
	if err := api.List(ctx, &all); err != nil {
		return err
	}
	for i := range all.Items {
		a := &all.Items[i]
		if a.Spec.Attacher != csi.DriverName || !a.Status.Attached || nodes[a.Annotations[handleAnnotation]] == a.Annotations[nodeIDAnnotation] {
			continue
		}
		if err := condition.EditStatus(ctx, api, a, func() { a.Status = storagev1.VolumeAttachmentStatus{} }); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
