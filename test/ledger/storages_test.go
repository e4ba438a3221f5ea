package ledger

import (
	"maps"
	"slices"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/csi"
)

func storages() []scenario {
	scenarios := []scenario{{name: "requests that cannot be met leave nothing", run: badRequests}}
	for _, storage := range storageTypes {
		scenarios = append(scenarios, scenario{name: "the life of a volume on " + storage, run: func(s *scene) { life(s, storage) }})
	}
	return scenarios
}

func life(s *scene, storage string) {
	s.up(storage)
	near, far := s.worker("near", "pve1"), s.worker("far", "pve2")
	req := claim("data", storage, "pve1")
	req.CapacityRange.RequiredBytes = size - 1000
	maps.Copy(req.Parameters, map[string]string{"cache": "writeback", "ssd": "true", "readIOPS": "500", "writeMBps": "80"})
	created, err := s.csi.CreateVolume(s.T.Context(), req)
	s.must(err)
	handle := created.GetVolume().GetVolumeId()
	assert.EqualValues(s.T, size, created.GetVolume().GetCapacityBytes())
	require.Len(s.T, created.GetVolume().GetAccessibleTopology(), 1)
	assert.Equal(s.T, map[string]string{csi.RegionKey: s.Name}, created.GetVolume().GetAccessibleTopology()[0].GetSegments())
	assert.Equal(s.T, handle, s.create(req))
	s.WriteDisk(s.holder(handle), data)

	published, err := s.csi.ControllerPublishVolume(s.T.Context(), &spec.ControllerPublishVolumeRequest{VolumeId: handle, NodeId: near.Spec.ID, VolumeCapability: readWriteOnce})
	s.must(err)
	drive := s.vm(vmid(near)).Config[s.slotOf(handle, near)]
	assert.Regexp(s.T, `^0x[0-9a-f]{16}$`, published.GetPublishContext()[csi.WWNKey])
	for _, property := range []string{"wwn=" + published.GetPublishContext()[csi.WWNKey], "backup=0", "cache=writeback", "discard=on", "ssd=1", "iops_rd=500", "mbps_wr=80"} {
		assert.Contains(s.T, drive, property)
	}
	s.refused(s.publish(handle, far), codes.FailedPrecondition, "machine near")
	s.refused(s.remove(handle), codes.FailedPrecondition, "machine near")
	s.must(s.expand(handle, 2*size))
	assert.EqualValues(s.T, 2*size, s.DiskOf(s.holder(handle)).Size)

	_, err = s.snapshot("nightly", handle)
	if slices.Contains([]string{"lvmthin", "rbd"}, storage) {
		s.must(err)
	} else {
		s.refused(err, codes.FailedPrecondition, "storage "+storage, "machine near", "once it is detached")
	}
	s.must(s.unpublish(handle, near))
	assert.Empty(s.T, s.slotOf(handle, near))
	snapshot := csi.SnapshotHandle(client.ObjectKey{Namespace: s.Name, Name: s.cluster}, "nightly")
	s.AwaitReady(s.entry(snapshot))
	s.DiskHolds(s.holder(snapshot), data)

	s.WriteDisk(s.holder(handle), "later")
	s.must(s.expand(handle, 3*size))
	assert.EqualValues(s.T, 3*size, s.DiskOf(s.holder(handle)).Size)
	s.refused(s.tryCreate(fromVolume(claim("clone", storage, "pve1"), handle)), codes.OutOfRange)
	req = fromVolume(claim("clone", storage, "pve1"), handle)
	req.CapacityRange = nil
	clone := s.create(req)

	s.must(s.publish(handle, far))
	assert.NotEmpty(s.T, s.slotOf(handle, far))
	s.DiskHolds(s.holder(handle), "later")
	assert.Contains(s.T, []string{"", "pve2"}, s.DiskOf(s.holder(handle)).Host)
	s.must(s.unpublish(handle, far))
	s.must(s.remove(handle))

	// The copies outlive their source, and a restore may be larger and on another storage.
	req = fromSnapshot(claim("restored", shared, "pve2"), snapshot)
	req.CapacityRange.RequiredBytes = 4 * size
	restored := s.create(req)
	s.must(s.remove(snapshot))
	s.DiskHolds(s.holder(clone), "later")
	s.DiskHolds(s.holder(restored), data)
	assert.EqualValues(s.T, 4*size, s.DiskOf(s.holder(restored)).Size)
	s.must(s.remove(clone))
	s.must(s.remove(restored))
	s.hasHolders(0)
}

func badRequests(s *scene) {
	s.up("unwiped")
	s.refused(s.tryCreate(claim("exposed", "unwiped", "pve1")), codes.Unavailable, "pvesm set unwiped --saferemove 1")
	for words, change := range map[string]func(*spec.CreateVolumeRequest){
		"ReadWriteMany": func(r *spec.CreateVolumeRequest) {
			r.VolumeCapabilities = append(r.VolumeCapabilities, &spec.VolumeCapability{AccessMode: &spec.VolumeCapability_AccessMode{Mode: spec.VolumeCapability_AccessMode_MULTI_NODE_MULTI_WRITER}})
		},
		"use none, directsync": func(r *spec.CreateVolumeRequest) { r.Parameters["cache"] = "none,file=/dev/sda" },
		"use a whole number":   func(r *spec.CreateVolumeRequest) { r.Parameters["readIOPS"] = "-1" },
		"use true or false":    func(r *spec.CreateVolumeRequest) { r.Parameters["ssd"] = "yes" },
		`"format" is unknown`:  func(r *spec.CreateVolumeRequest) { r.Parameters["format"] = "qcow2" },
		"not granted":          func(r *spec.CreateVolumeRequest) { r.Parameters["storage"] = local },
		"spec.hosts":           func(r *spec.CreateVolumeRequest) { r.AccessibilityRequirements.Preferred[0] = on("../pve1") },
	} {
		req := claim("data", shared, "pve1")
		change(req)
		s.refused(s.tryCreate(req), codes.InvalidArgument, words)
	}
	req := claim("data", shared, "pve1")
	req.CapacityRange = &spec.CapacityRange{RequiredBytes: size + 1, LimitBytes: size + 2}
	s.refused(s.tryCreate(req), codes.OutOfRange, "4 MiB")
	s.hasHolders(0)

	// A claim's name stays text, in the holder's notes too.
	req = claim("data", shared, "pve1")
	req.Parameters[csi.ClaimNameParameter] = "x\nmoorage/1 kind=ProxmoxMachine"
	handle := s.create(req)
	assert.NotContains(s.T, s.vm(int(s.holder(handle).VMID)).Config["description"], "\nmoorage/1 kind")
	req.CapacityRange.RequiredBytes = 2 * size
	s.refused(s.tryCreate(req), codes.AlreadyExists)
}
