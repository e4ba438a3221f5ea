package apps

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/csi"
)

// cozystackClass is what Cozystack fills in for storageClass. Unless a class has that name, it asks for nothing.
const cozystackClass = "replicated"

func renderVolumes(from *appsv1.KubernetesSpec, to *v1alpha1.ProxmoxClusterSpec) {
	asked := from.Proxmox.CSI
	to.DisableVolumes = !ptr.Deref(asked.Enabled, true)
	for _, class := range asked.StorageClasses {
		rendered := v1alpha1.StorageClass{
			Name: class.Name, Storage: class.Storage, FSType: class.FSType, ReclaimPolicy: corev1.PersistentVolumeReclaimPolicy(class.ReclaimPolicy),
		}
		if class.SSD != nil {
			rendered.Parameters = map[string]string{csi.SSDParameter: strconv.FormatBool(*class.SSD)}
		}
		to.StorageClasses = append(to.StorageClasses, rendered)
	}
	if from.StorageClass != cozystackClass || slices.ContainsFunc(asked.StorageClasses, func(c appsv1.StorageClass) bool { return c.Name == cozystackClass }) {
		to.DefaultStorageClass = from.StorageClass
	}
}

// reportVolumes passes on the broker's condition, which is no part of Ready.
func reportVolumes(cluster *appsv1.Kubernetes, infrastructure *v1alpha1.ProxmoxCluster) {
	if reported := meta.FindStatusCondition(infrastructure.Status.Conditions, v1alpha1.VolumesReadyCondition); reported != nil {
		passed := *reported
		passed.ObservedGeneration = cluster.Generation
		meta.SetStatusCondition(&cluster.Status.Conditions, passed)
	}
}
