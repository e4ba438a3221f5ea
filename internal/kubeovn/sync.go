package kubeovn

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/condition"
)

const (
	fieldOwner = client.FieldOwner("moorage")
	// appliedAnnotation is the digest of the spec that was last applied. Kube-OVN rewrites specs, so they cannot be compared.
	appliedAnnotation = "moorage.dev/applied"
)

// Installed reports whether the management cluster has Kube-OVN's kinds.
func Installed(mapper meta.RESTMapper) (bool, error) {
	_, err := mapper.RESTMapping(subnetKind.GroupKind(), subnetKind.Version)
	if meta.IsNoMatchError(err) {
		return false, nil
	}
	return err == nil, err
}

// list finds nothing of a kind that is not installed.
func list(ctx context.Context, reader client.Reader, kind schema.GroupVersionKind, options ...client.ListOption) ([]unstructured.Unstructured, error) {
	objects := &unstructured.UnstructuredList{}
	objects.SetGroupVersionKind(kind)
	err := reader.List(ctx, objects, options...)
	if meta.IsNoMatchError(err) {
		return nil, nil
	}
	return objects.Items, client.IgnoreNotFound(err)
}

// ForeignVLANs returns those on a provider network that Moorage did not make.
func ForeignVLANs(ctx context.Context, reader client.Reader, provider string) ([]int32, error) {
	if provider == "" {
		return nil, nil
	}
	vlans, err := list(ctx, reader, vlanKind)
	if err != nil {
		return nil, err
	}
	var ids []int32
	for _, item := range vlans {
		var vlan struct {
			Spec vlanSpec `json:"spec"`
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &vlan); err != nil {
			return nil, err
		}
		if vlan.Spec.Provider == provider && item.GetLabels()[namespaceLabel] == "" {
			ids = append(ids, vlan.Spec.ID)
		}
	}
	return ids, nil
}

// Prune removes what v no longer has. It returns the ids of the subnets of which something is left, and why.
func Prune(ctx context.Context, c client.Client, v VPC) (left map[string]bool, problem, err error) {
	wanted := v.render()
	left = map[string]bool{}
	// Each kind goes before those that it refers to.
	for _, kind := range []schema.GroupVersionKind{attachmentKind, subnetKind, vlanKind, vpcKind} {
		existing, err := list(ctx, c, kind, client.MatchingLabels(v.labels()))
		if err != nil {
			return nil, nil, err
		}
		for i := range existing {
			obj := &existing[i]
			kept := slices.ContainsFunc(wanted, func(w *unstructured.Unstructured) bool {
				return w.GetKind() == kind.Kind && w.GetName() == obj.GetName()
			})
			if kept || kind == vlanKind && left[obj.GetName()] || kind == vpcKind && len(left) > 0 {
				continue
			}
			if err := remove(ctx, c, obj); err != nil {
				left[obj.GetName()], problem = true, cmp.Or(problem, err)
			}
		}
	}
	return left, problem, nil
}

// remove returns nil only once obj is gone.
func remove(ctx context.Context, c client.Client, obj *unstructured.Unstructured) error {
	err := c.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())})
	if err == nil {
		err = c.Get(ctx, client.ObjectKeyFromObject(obj), obj)
	}
	switch {
	case err == nil:
		return condition.Waiting("Deleting", "waiting for Kube-OVN to let go of %s %s; delete any pod that is still on it", obj.GetKind(), obj.GetName()).Polled()
	case client.IgnoreNotFound(err) != nil:
		return fmt.Errorf("deleting Kube-OVN's %s %s: %w", obj.GetKind(), obj.GetName(), err)
	}
	return nil
}

// Apply makes v's objects, and returns nil once Kube-OVN has accepted its subnets.
func Apply(ctx context.Context, c client.Client, v VPC) error {
	var problem error
	for _, obj := range v.render() {
		existing, err := apply(ctx, c, obj)
		switch {
		case meta.IsNoMatchError(err) && obj.GetKind() == attachmentKind.Kind:
			// Without Multus, a pod can still name the Subnet as its only network.
		case err != nil:
			return err
		case obj.GetKind() == subnetKind.Kind:
			problem = cmp.Or(problem, verdict(existing))
		}
	}
	return problem
}

func apply(ctx context.Context, c client.Client, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	digest := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, obj.Object["spec"])))[:16]
	existing := &unstructured.Unstructured{}
	existing.SetGroupVersionKind(obj.GroupVersionKind())
	switch err := c.Get(ctx, client.ObjectKeyFromObject(obj), existing); {
	case client.IgnoreNotFound(err) != nil:
		return nil, err
	case err != nil:
	case !owns(obj, existing):
		return nil, condition.Blocked("NameTaken", "Kube-OVN has a %s %s that is not this VPC's; give the VPC or the subnet another name", obj.GetKind(), obj.GetName()).Polled()
	case existing.GetDeletionTimestamp() != nil:
		return nil, condition.Waiting("Deleting", "waiting for Kube-OVN's old %s %s to go", obj.GetKind(), obj.GetName()).Polled()
	case existing.GetAnnotations()[appliedAnnotation] == digest:
		return existing, nil
	}
	obj.SetAnnotations(map[string]string{appliedAnnotation: digest})
	if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj), fieldOwner, client.ForceOwnership); err != nil {
		return nil, fmt.Errorf("applying Kube-OVN's %s %s: %w", obj.GetKind(), obj.GetName(), err)
	}
	return obj, nil
}

func owns(wanted, existing *unstructured.Unstructured) bool {
	for key, value := range wanted.GetLabels() {
		if existing.GetLabels()[key] != value {
			return false
		}
	}
	return true
}

// verdict reads what Kube-OVN's controller made of a Subnet.
func verdict(obj *unstructured.Unstructured) error {
	var subnet struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &subnet); err != nil {
		return err
	}
	switch validated := meta.FindStatusCondition(subnet.Status.Conditions, "Validated"); {
	case validated == nil || validated.Status == metav1.ConditionUnknown:
		return condition.Waiting("WaitingForKubeOVN", "waiting for Kube-OVN to accept Subnet %s", obj.GetName()).Polled()
	case validated.Status == metav1.ConditionFalse:
		return condition.Blocked("RefusedByKubeOVN", "Kube-OVN refuses Subnet %s: %s", obj.GetName(), validated.Message).Polled()
	}
	return nil
}
