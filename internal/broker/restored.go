package broker

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/csi"
	"moorage.dev/moorage/internal/site"
)

// Restored returns, for a volume that was copied from a backup, a claim under its old name, with the PersistentVolume that it binds to.
func Restored(entry *v1alpha1.ProxmoxVolume, inventory *site.Inventory) (*corev1.PersistentVolume, *corev1.PersistentVolumeClaim) {
	namespace, name, _ := strings.Cut(entry.Spec.Claim, "/")
	if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) > 0 {
		namespace, name = metav1.NamespaceDefault, entry.Name
	}
	// The class of the storage's name lets the claim grow.
	class := entry.Spec.Storage
	if len(validation.IsDNS1123Subdomain(class)) > 0 {
		class = ""
	}
	size := storage(entry.Spec.SizeBytes)
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	persistent := &corev1.PersistentVolume{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolume"},
		ObjectMeta: metav1.ObjectMeta{Name: entry.Name, Annotations: map[string]string{provisionedByAnnotation: csi.DriverName}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: size, AccessModes: modes, StorageClassName: class, PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: csi.DriverName, VolumeHandle: entry.Name}},
			ClaimRef:               &corev1.ObjectReference{Namespace: namespace, Name: name},
		},
	}
	if hosts := hostsReaching(inventory, entry.Spec.Storage); hosts != nil {
		persistent.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: v1alpha1.HostLabel, Operator: corev1.NodeSelectorOpIn, Values: hosts}},
		}}}}
	}
	return persistent, &corev1.PersistentVolumeClaim{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       corev1.PersistentVolumeClaimSpec{AccessModes: modes, StorageClassName: &class, VolumeName: entry.Name, Resources: corev1.VolumeResourceRequirements{Requests: size}},
	}
}

// hostsReaching returns the hosts that have a storage, or nil if all do.
func hostsReaching(inventory *site.Inventory, storage string) []string {
	hosts := slices.DeleteFunc(inventory.HostNames(), func(host string) bool { return !inventory.Hosts[host].Storages[storage].HoldsDisks })
	if len(hosts) == len(inventory.Hosts) {
		return nil
	}
	return hosts
}
