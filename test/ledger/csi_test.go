package ledger

import (
	"strings"
	"time"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/csi"
	"moorage.dev/moorage/test/lab"
)

var readWriteOnce = &spec.VolumeCapability{
	AccessType: &spec.VolumeCapability_Mount{Mount: &spec.VolumeCapability_MountVolume{}},
	AccessMode: &spec.VolumeCapability_AccessMode{Mode: spec.VolumeCapability_AccessMode_SINGLE_NODE_WRITER},
}

func on(host string) *spec.Topology {
	return &spec.Topology{Segments: map[string]string{csi.ZoneKey: host}}
}

func claim(name, storage, host string) *spec.CreateVolumeRequest {
	return &spec.CreateVolumeRequest{
		Name: name, CapacityRange: &spec.CapacityRange{RequiredBytes: size}, VolumeCapabilities: []*spec.VolumeCapability{readWriteOnce},
		Parameters:                map[string]string{csi.StorageParameter: storage, csi.ClaimNamespaceParameter: "shop", csi.ClaimNameParameter: name},
		AccessibilityRequirements: &spec.TopologyRequirement{Preferred: []*spec.Topology{on(host)}, Requisite: []*spec.Topology{on(host)}},
	}
}

func fromSnapshot(req *spec.CreateVolumeRequest, handle string) *spec.CreateVolumeRequest {
	req.VolumeContentSource = &spec.VolumeContentSource{Type: &spec.VolumeContentSource_Snapshot{Snapshot: &spec.VolumeContentSource_SnapshotSource{SnapshotId: handle}}}
	return req
}

func fromVolume(req *spec.CreateVolumeRequest, handle string) *spec.CreateVolumeRequest {
	req.VolumeContentSource = &spec.VolumeContentSource{Type: &spec.VolumeContentSource_Volume{Volume: &spec.VolumeContentSource_VolumeSource{VolumeId: handle}}}
	return req
}

func (s *scene) tryCreate(req *spec.CreateVolumeRequest) error {
	_, err := s.csi.CreateVolume(s.T.Context(), req)
	return err
}

func (s *scene) create(req *spec.CreateVolumeRequest) string {
	s.T.Helper()
	response, err := s.csi.CreateVolume(s.T.Context(), req)
	require.NoError(s.T, err)
	return response.GetVolume().GetVolumeId()
}

// filled makes a volume that holds data.
func (s *scene) filled(name, storage, host string) string {
	s.T.Helper()
	handle := s.create(claim(name, storage, host))
	s.WriteDisk(s.holder(handle), data)
	return handle
}

func (s *scene) publish(handle string, machine *v1alpha1.ProxmoxMachine) error {
	_, err := s.csi.ControllerPublishVolume(s.T.Context(), &spec.ControllerPublishVolumeRequest{VolumeId: handle, NodeId: machine.Spec.ID, VolumeCapability: readWriteOnce})
	return err
}

func (s *scene) unpublish(handle string, machine *v1alpha1.ProxmoxMachine) error {
	_, err := s.csi.ControllerUnpublishVolume(s.T.Context(), &spec.ControllerUnpublishVolumeRequest{VolumeId: handle, NodeId: machine.Spec.ID})
	return err
}

func (s *scene) expand(handle string, bytes int64) error {
	_, err := s.csi.ControllerExpandVolume(s.T.Context(), &spec.ControllerExpandVolumeRequest{VolumeId: handle, CapacityRange: &spec.CapacityRange{RequiredBytes: bytes}})
	return err
}

func (s *scene) snapshot(name, source string) (string, error) {
	response, err := s.csi.CreateSnapshot(s.T.Context(), &spec.CreateSnapshotRequest{Name: name, SourceVolumeId: source})
	return response.GetSnapshot().GetSnapshotId(), err
}

func (s *scene) remove(handle string) (err error) {
	if strings.HasPrefix(handle, "snap-") {
		_, err = s.csi.DeleteSnapshot(s.T.Context(), &spec.DeleteSnapshotRequest{SnapshotId: handle})
	} else {
		_, err = s.csi.DeleteVolume(s.T.Context(), &spec.DeleteVolumeRequest{VolumeId: handle})
	}
	return err
}

func (s *scene) refused(err error, code codes.Code, words ...string) {
	s.T.Helper()
	require.Equal(s.T, code, status.Code(err), "%v", err)
	require.True(s.T, lab.HasAll(status.Convert(err).Message(), words), "want %q in: %v", words, err)
}

// persist repeats a call for as long as its failure may pass.
func persist(call func() error) error {
	for {
		if err := call(); status.Code(err) != codes.Unavailable {
			return err
		}
		time.Sleep(200 * time.Millisecond)
	}
}
