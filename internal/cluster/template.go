package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// templateReconciler keeps the status of ProxmoxMachineTemplates, which follows from their spec alone.
type templateReconciler struct{ client client.Client }

func (r *templateReconciler) setupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&v1alpha1.ProxmoxMachineTemplate{}).WithOptions(condition.Options(1)).Complete(r)
}

func (r *templateReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	template := &v1alpha1.ProxmoxMachineTemplate{}
	if err := r.client.Get(ctx, req.NamespacedName, template); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	before := template.DeepCopy()
	template.Status = v1alpha1.ProxmoxMachineTemplateStatus{
		Capacity: capacity(template.Spec.Template.Spec),
		NodeInfo: v1alpha1.NodeInfo{Architecture: "amd64", OperatingSystem: "linux"},
	}
	if equality.Semantic.DeepEqual(before.Status, template.Status) {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, client.IgnoreNotFound(r.client.Status().Patch(ctx, template, client.MergeFrom(before)))
}

func capacity(config v1alpha1.MachineConfig) corev1.ResourceList {
	list := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewQuantity(int64(config.Cores), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(int64(config.MemoryMiB)<<20, resource.BinarySI),
	}
	if config.DiskSize != nil {
		list[corev1.ResourceEphemeralStorage] = *config.DiskSize
	}
	for _, device := range config.Devices {
		if name := corev1.ResourceName(device.Resource); name != "" {
			count := list[name]
			list[name] = *resource.NewQuantity(count.Value()+1, resource.DecimalSI)
		}
	}
	return list
}
