package conformance

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/volume"
)

// The cluster is gone when the report is read, so a failure must carry its likely causes.

// fault returns what Moorage reports as standing in the way of a machine or a volume, or nil.
func (r *run) fault(ctx context.Context) error {
	var machines v1alpha1.ProxmoxMachineList
	var volumes v1alpha1.ProxmoxVolumeList
	here := client.InNamespace(r.Tenant.Name)
	err := cmp.Or(r.Client.List(ctx, &machines, here), r.Client.List(ctx, &volumes, here))
	for i := range machines.Items {
		err = cmp.Or(err, blocked("ProxmoxMachine", &machines.Items[i]))
	}
	for i := range volumes.Items {
		err = cmp.Or(err, blocked(volume.Kind, &volumes.Items[i], v1alpha1.AttachmentCondition, v1alpha1.SizeCondition))
	}
	return err
}

// blocked returns a Problem if Ready, or another of these conditions, is false.
func blocked(kind string, object condition.Object, others ...string) error {
	for _, c := range object.GetConditions() {
		if c.Status == metav1.ConditionFalse && (c.Type == v1alpha1.ReadyCondition || slices.Contains(others, c.Type)) {
			return condition.Blocked(c.Reason, "%s %s: %s", kind, object.GetName(), c.Message)
		}
	}
	return nil
}

// serviceFault returns a Problem if the Service has a condition that is false, which says why it gets no address.
func serviceFault(service *corev1.Service) error {
	for _, c := range service.Status.Conditions {
		if c.Status == metav1.ConditionFalse {
			return condition.Blocked(c.Reason, "Service %s: %s", service.Name, c.Message)
		}
	}
	return nil
}

// withInstallation adds what Moorage could not install in the cluster. That may be beside the point, so it ends no wait.
func (r *run) withInstallation(ctx context.Context, err error) error {
	if r.release == nil {
		return err // The cluster is not this run's.
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	cluster, _ := r.clusterObjects()
	if r.Client.Get(ctx, client.ObjectKeyFromObject(cluster), cluster) != nil {
		return err
	}
	for _, kind := range []string{appsv1.AddonsReadyCondition, v1alpha1.VolumesReadyCondition} {
		if c := meta.FindStatusCondition(cluster.Status.Conditions, kind); c != nil && c.Status == metav1.ConditionFalse {
			err = fmt.Errorf("%w; the cluster's %s is false: %s", err, kind, c.Message)
		}
	}
	return err
}

// withWarning adds the latest warning about the pods or claims of these names.
func (r *run) withWarning(ctx context.Context, err error, names ...string) error {
	var events corev1.EventList
	if r.cluster.List(ctx, &events, client.InNamespace(metav1.NamespaceDefault), client.MatchingFields{"type": corev1.EventTypeWarning}) != nil {
		return err
	}
	about := slices.DeleteFunc(events.Items, func(e corev1.Event) bool { return !slices.Contains(names, e.InvolvedObject.Name) })
	if len(about) == 0 {
		return err
	}
	latest := slices.MaxFunc(about, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	return fmt.Errorf("%w; the latest warning is %s: %s", err, latest.Reason, latest.Message)
}
