package broker

import (
	"slices"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

func isBlock(mode *corev1.PersistentVolumeMode) bool {
	return ptr.Deref(mode, "") == corev1.PersistentVolumeBlock
}

// capability passes on the modes for several nodes too, which the service refuses in its own words.
func capability(access corev1.PersistentVolumeAccessMode, mode *corev1.PersistentVolumeMode, fsType string, options []string) *spec.VolumeCapability {
	c := &spec.VolumeCapability{
		AccessMode: &spec.VolumeCapability_AccessMode{Mode: spec.VolumeCapability_AccessMode_SINGLE_NODE_WRITER},
		AccessType: &spec.VolumeCapability_Mount{Mount: &spec.VolumeCapability_MountVolume{FsType: fsType, MountFlags: options}},
	}
	switch access {
	case corev1.ReadWriteMany:
		c.AccessMode.Mode = spec.VolumeCapability_AccessMode_MULTI_NODE_MULTI_WRITER
	case corev1.ReadOnlyMany:
		c.AccessMode.Mode = spec.VolumeCapability_AccessMode_MULTI_NODE_READER_ONLY
	}
	if isBlock(mode) {
		c.AccessType = &spec.VolumeCapability_Block{Block: &spec.VolumeCapability_BlockVolume{}}
	}
	return c
}

// capabilityOf takes the widest of a volume's access modes.
func capabilityOf(volume *corev1.PersistentVolume) *spec.VolumeCapability {
	access := corev1.ReadWriteOnce
	for _, mode := range []corev1.PersistentVolumeAccessMode{corev1.ReadOnlyMany, corev1.ReadWriteMany} {
		if slices.Contains(volume.Spec.AccessModes, mode) {
			access = mode
		}
	}
	return capability(access, volume.Spec.VolumeMode, volume.Spec.CSI.FSType, volume.Spec.MountOptions)
}
