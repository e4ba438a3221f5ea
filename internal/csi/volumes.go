package csi

import (
	"context"
	"reflect"
	"slices"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/tenant"
	"moorage.dev/moorage/internal/volume"
)

// CreateVolume makes an empty volume, a clone of a volume, or a restore of a snapshot.
func (c *Controller) CreateVolume(ctx context.Context, req *spec.CreateVolumeRequest) (*spec.CreateVolumeResponse, error) {
	switch reason := unsupported(req.GetVolumeCapabilities()...); {
	case req.GetName() == "" || len(req.GetVolumeCapabilities()) == 0:
		return nil, invalid("a volume needs a name and capabilities")
	case len(req.GetMutableParameters()) > 0:
		return nil, invalid("VolumeAttributesClasses are not supported; put the parameters in the StorageClass")
	case reason != "":
		return nil, invalid("%s", reason)
	}
	needed := req.GetAccessibilityRequirements()
	p, err := c.place(ctx, req.GetParameters(), slices.Concat(needed.GetPreferred(), needed.GetRequisite())...)
	if err != nil {
		return nil, err
	}
	class := p.class
	capacity, source := req.GetCapacityRange(), sourceOf(req.GetVolumeContentSource())
	same := func(e volume.Entry) bool {
		has := e.(*v1alpha1.ProxmoxVolume).Spec
		fits := has.SizeBytes >= capacity.GetRequiredBytes() && (capacity.GetLimitBytes() == 0 || has.SizeBytes <= capacity.GetLimitBytes())
		return fits && has.Storage == class.storage && has.Options == class.options && reflect.DeepEqual(has.Source, source)
	}
	e, err := c.create(ctx, volume.Kind, VolumeHandle(c.cluster, req.GetName()), same, func() (volume.Entry, error) {
		bytes, err := c.newSize(ctx, capacity, source)
		if err == nil && source != nil {
			err = p.canAttachOnOne()
		}
		return &v1alpha1.ProxmoxVolume{Spec: v1alpha1.ProxmoxVolumeSpec{Options: class.options, LedgerSpec: v1alpha1.LedgerSpec{
			Claim: class.claim, Retain: class.retain, Storage: class.storage, SizeBytes: bytes, Source: source, Hosts: p.hosts,
		}}}, err
	})
	if err != nil {
		return nil, err
	}
	return &spec.CreateVolumeResponse{Volume: &spec.Volume{
		VolumeId: e.GetName(), CapacityBytes: sizeOf(e), ContentSource: req.GetVolumeContentSource(), AccessibleTopology: p.zones.accessible(p.grant, p.inventory, class.storage),
	}}, nil
}

func sourceOf(content *spec.VolumeContentSource) *v1alpha1.LedgerSource {
	switch {
	case content.GetSnapshot() != nil:
		return &v1alpha1.LedgerSource{Kind: volume.SnapshotKind, Name: content.GetSnapshot().GetSnapshotId()}
	case content.GetVolume() != nil:
		return &v1alpha1.LedgerSource{Kind: volume.Kind, Name: content.GetVolume().GetVolumeId()}
	}
	return nil
}

// newSize returns the size of a new volume. Its source, if it has one, must be the cluster's and fit into it.
func (c *Controller) newSize(ctx context.Context, capacity *spec.CapacityRange, source *v1alpha1.LedgerSource) (int64, error) {
	if source == nil {
		return sizeFor(capacity, defaultBytes)
	}
	from, err := c.findSource(ctx, source.Kind, source.Name)
	if err != nil {
		return 0, err
	}
	bytes, err := sizeFor(capacity, sizeOf(from))
	if err == nil && bytes < sizeOf(from) {
		err = status.Errorf(codes.OutOfRange, "%s has %d bytes, and a copy cannot be smaller; ask for at least that", source.Name, sizeOf(from))
	}
	return bytes, err
}

func (c *Controller) findSource(ctx context.Context, kind, handle string) (volume.Entry, error) {
	from, err := c.find(ctx, kind, handle, reach{released: true})
	if err == nil && sizeOf(from) == 0 {
		err = status.Errorf(codes.Unavailable, "%s is not ready to be copied yet", handle)
	}
	return from, err
}

// DeleteVolume frees a volume that is not attached, from its handle alone.
func (c *Controller) DeleteVolume(ctx context.Context, req *spec.DeleteVolumeRequest) (*spec.DeleteVolumeResponse, error) {
	if err := c.remove(ctx, volume.Kind, req.GetVolumeId()); err != nil {
		return nil, err
	}
	return &spec.DeleteVolumeResponse{}, nil
}

// ControllerExpandVolume grows a volume, attached or not. A request replaces a larger one that has not been met.
func (c *Controller) ControllerExpandVolume(ctx context.Context, req *spec.ControllerExpandVolumeRequest) (*spec.ControllerExpandVolumeResponse, error) {
	if req.GetCapacityRange() == nil {
		return nil, invalid("the size is missing")
	}
	bytes, err := sizeFor(req.GetCapacityRange(), 1)
	if err != nil {
		return nil, err
	}
	t, err := tenant.Of(ctx, c.service.Client, c.cluster.Namespace)
	if err != nil {
		return nil, asStatus(err)
	}
	r, err := c.edit(ctx, volume.Kind, req.GetVolumeId(), reach{}, func(e volume.Entry) error {
		if err := volume.WithinQuota(ctx, c.service.Client, t, e.Ledger(), bytes); err != nil {
			return asStatus(err)
		}
		e.Ledger().SizeBytes = max(sizeOf(e), bytes)
		return nil
	})
	if err != nil {
		return nil, err
	}
	e, err := c.awaitExisting(ctx, r, func(e volume.Entry) bool { return sizeOf(e) >= bytes }, v1alpha1.SizeCondition)
	if status.Code(err) == codes.ResourceExhausted {
		// A refused request must not be met later, when nobody expects it. If this fails, the next refusal tries again.
		_, _ = c.edit(ctx, volume.Kind, req.GetVolumeId(), reach{}, func(e volume.Entry) error {
			e.Ledger().SizeBytes = e.Ledger().ReservedBytes
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	return &spec.ControllerExpandVolumeResponse{CapacityBytes: sizeOf(e), NodeExpansionRequired: true}, nil
}

// ValidateVolumeCapabilities confirms the ways in which a volume can be used.
func (c *Controller) ValidateVolumeCapabilities(ctx context.Context, req *spec.ValidateVolumeCapabilitiesRequest) (*spec.ValidateVolumeCapabilitiesResponse, error) {
	if len(req.GetVolumeCapabilities()) == 0 {
		return nil, invalid("the capabilities are missing")
	}
	if _, err := c.find(ctx, volume.Kind, req.GetVolumeId(), reach{released: true}); err != nil {
		return nil, err
	}
	if reason := unsupported(req.GetVolumeCapabilities()...); reason != "" {
		return &spec.ValidateVolumeCapabilitiesResponse{Message: reason}, nil
	}
	return &spec.ValidateVolumeCapabilitiesResponse{Confirmed: &spec.ValidateVolumeCapabilitiesResponse_Confirmed{VolumeCapabilities: req.GetVolumeCapabilities()}}, nil
}
