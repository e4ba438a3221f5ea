package broker

import (
	"cmp"
	"maps"
	"strconv"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/csi"
	"moorage.dev/moorage/internal/csinode"
	"moorage.dev/moorage/internal/manifests"
)

const (
	// pluginName names the DaemonSet and its service account.
	pluginName        = "moorage-csi-node"
	snapshotClassName = "moorage"

	// managedLabel marks what the broker installed, and so may change or remove.
	managedLabel           = csi.DriverName + "/managed"
	defaultClassAnnotation = "storageclass.kubernetes.io/is-default-class"
)

func managed(obj client.Object) bool { return obj.GetLabels()[managedLabel] == "true" }

func managedMeta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{managedLabel: "true"}}
}

func renderDriver() *storagev1.CSIDriver {
	return &storagev1.CSIDriver{ObjectMeta: managedMeta("", csi.DriverName), Spec: storagev1.CSIDriverSpec{
		AttachRequired: new(true), FSGroupPolicy: new(storagev1.FileFSGroupPolicy), SELinuxMount: new(true),
		VolumeLifecycleModes: []storagev1.VolumeLifecycleMode{storagev1.VolumeLifecyclePersistent},
	}}
}

// renderAccount has no rights and no token. It only keeps the plugin from sharing the namespace's default account.
func renderAccount() *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: managedMeta(metav1.NamespaceSystem, pluginName), AutomountServiceAccountToken: new(false)}
}

// renderPlugin mounts only paths that Talos's kubelet has too, and runs in kube-system, which Talos exempts from pod
// security. The host's network lets it start before a CNI does; it opens no port.
func renderPlugin(image string) *appsv1.DaemonSet {
	const sysRoot = "/host/sys"
	labels := map[string]string{"app.kubernetes.io/name": pluginName}
	hostPath := func(name, path string) corev1.Volume {
		return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: path, Type: new(corev1.HostPathDirectory)}}}
	}
	pod := corev1.PodSpec{
		ServiceAccountName: pluginName, AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
		HostNetwork: true, DNSPolicy: corev1.DNSDefault, PriorityClassName: "system-node-critical",
		NodeSelector: map[string]string{corev1.LabelOSStable: "linux"},
		Tolerations:  []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		Volumes:      []corev1.Volume{hostPath("kubelet", csinode.DefaultKubeletDir), hostPath("dev", "/dev"), hostPath("sys", csinode.DefaultSysRoot)},
		Containers: []corev1.Container{{
			Name: "plugin", Image: image, Args: []string{"csi-node", "--sys-root=" + sysRoot},
			SecurityContext:          &corev1.SecurityContext{Privileged: new(true), RunAsUser: new(int64(0)), ReadOnlyRootFilesystem: new(true)},
			TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
			// With a memory limit, checking a large file system could be killed halfway.
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
				corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("64Mi"),
			}},
			VolumeMounts: []corev1.VolumeMount{
				{Name: "kubelet", MountPath: csinode.DefaultKubeletDir, MountPropagation: new(corev1.MountPropagationBidirectional)},
				{Name: "dev", MountPath: "/dev"},
				{Name: "sys", MountPath: sysRoot},
			},
		}},
	}
	return &appsv1.DaemonSet{ObjectMeta: managedMeta(metav1.NamespaceSystem, pluginName), Spec: appsv1.DaemonSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: pod},
		UpdateStrategy: appsv1.DaemonSetUpdateStrategy{
			Type: appsv1.RollingUpdateDaemonSetStrategyType, RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromString("25%"))},
		},
	}}
}

func renderClass(class v1alpha1.StorageClass, isDefault bool) *storagev1.StorageClass {
	rendered := &storagev1.StorageClass{
		ObjectMeta:           managedMeta("", class.Name),
		Provisioner:          csi.DriverName,
		Parameters:           map[string]string{csi.StorageParameter: class.Storage},
		MountOptions:         class.MountOptions,
		AllowVolumeExpansion: new(true),
		ReclaimPolicy:        new(cmp.Or(class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)),
		VolumeBindingMode:    new(cmp.Or(class.VolumeBindingMode, storagev1.VolumeBindingWaitForFirstConsumer)),
	}
	rendered.Annotations = map[string]string{defaultClassAnnotation: strconv.FormatBool(isDefault)}
	maps.Copy(rendered.Parameters, class.Parameters)
	if class.FSType != "" {
		rendered.Parameters[fsTypeParameter] = class.FSType
	}
	return rendered
}

func renderSnapshotClass(isDefault bool) *snapshotv1.VolumeSnapshotClass {
	class := &snapshotv1.VolumeSnapshotClass{ObjectMeta: managedMeta("", snapshotClassName), Driver: csi.DriverName, DeletionPolicy: snapshotv1.VolumeSnapshotContentDelete}
	class.Annotations = map[string]string{defaultSnapshotClassAnnotation: strconv.FormatBool(isDefault)}
	return class
}

func renderDefinitions() []client.Object {
	var objects []client.Object
	for _, definition := range manifests.SnapshotCRDs() {
		definition.SetLabels(map[string]string{managedLabel: "true"})
		// An API server refuses a group under k8s.io without the address of its review.
		definition.SetAnnotations(map[string]string{"api-approved.kubernetes.io": "https://github.com/kubernetes-csi/external-snapshotter/pull/814"})
		objects = append(objects, definition)
	}
	return objects
}
