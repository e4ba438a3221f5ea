package csi

import (
	"context"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/api/meta"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/volume"
)

// ControllerPublishVolume attaches a volume to one of the cluster's machines. A released volume becomes the cluster's.
func (c *Controller) ControllerPublishVolume(ctx context.Context, req *spec.ControllerPublishVolumeRequest) (*spec.ControllerPublishVolumeResponse, error) {
	node := req.GetNodeId()
	if req.GetVolumeId() == "" || node == "" || req.GetVolumeCapability() == nil {
		return nil, invalid("a handle, a node id and a capability are needed")
	}
	if reason := unsupported(req.GetVolumeCapability()); reason != "" {
		return nil, invalid("%s", reason)
	}
	if machine, err := volume.Machine(ctx, c.service.Client, c.cluster, node); err != nil {
		return nil, asStatus(err)
	} else if machine == nil {
		return nil, status.Errorf(codes.NotFound, "cluster %s has no machine with the id %q", c.cluster.Name, node)
	}
	r, err := c.edit(ctx, volume.Kind, req.GetVolumeId(), reach{released: true}, func(e volume.Entry) error {
		v := e.(*v1alpha1.ProxmoxVolume)
		// This only spares the caller a wait. It is package volume that never attaches twice.
		if a := v.Spec.Attachment; a != nil && a.Node != node && v.Spec.Node != node {
			return status.Errorf(codes.FailedPrecondition, "%s is attached to machine %s, and can have only one; detach it first", v.Name, a.Machine)
		}
		v.Spec.Cluster, v.Spec.Node = c.cluster.Name, node
		return nil
	})
	if err != nil {
		return nil, err
	}
	e, err := c.awaitExisting(ctx, r, func(e volume.Entry) bool {
		v := e.(*v1alpha1.ProxmoxVolume)
		return v.Spec.Node != node || volume.AttachedAsAsked(v) && meta.IsStatusConditionTrue(v.GetConditions(), v1alpha1.AttachmentCondition)
	}, v1alpha1.AttachmentCondition)
	switch code := status.Code(err); {
	case code == codes.NotFound, code == codes.ResourceExhausted:
		// The caller takes these to mean that there is nothing to detach.
		if err := c.unpublish(ctx, req.GetVolumeId(), node); err != nil {
			return nil, err
		}
		return nil, err
	case err != nil:
		return nil, err
	case e.(*v1alpha1.ProxmoxVolume).Spec.Node != node:
		return nil, status.Errorf(codes.Aborted, "%s was asked to go elsewhere meanwhile, or the machine is gone", e.GetName())
	}
	return &spec.ControllerPublishVolumeResponse{PublishContext: map[string]string{WWNKey: volume.WWN(e)}}, nil
}

// ControllerUnpublishVolume returns once the node is proven not to have the volume.
func (c *Controller) ControllerUnpublishVolume(ctx context.Context, req *spec.ControllerUnpublishVolumeRequest) (*spec.ControllerUnpublishVolumeResponse, error) {
	if err := c.unpublish(ctx, req.GetVolumeId(), req.GetNodeId()); err != nil {
		return nil, err
	}
	return &spec.ControllerUnpublishVolumeResponse{}, nil
}

// unpublish detaches from a node, or from any if that is empty.
func (c *Controller) unpublish(ctx context.Context, handle, node string) error {
	meant := func(id string) bool { return id != "" && (node == "" || id == node) }
	r, err := c.edit(ctx, volume.Kind, handle, reach{deleting: true}, func(e volume.Entry) error {
		if v := e.(*v1alpha1.ProxmoxVolume); meant(v.Spec.Node) {
			v.Spec.Node = ""
		}
		return nil
	})
	if status.Code(err) == codes.NotFound {
		return nil
	} else if err != nil {
		return err
	}
	_, err = c.await(ctx, r, func(e volume.Entry) bool {
		return volume.AttachmentOf(e) == nil || !meant(volume.AttachmentOf(e).Node)
	}, v1alpha1.AttachmentCondition)
	return err
}
