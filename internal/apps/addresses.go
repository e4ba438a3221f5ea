package apps

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/ipam"
)

// carve keeps an AddressPool of the cluster's own on each of the networks, and elsewhere only while a template names it.
func (r *ClusterReconciler) carve(ctx context.Context, cluster *appsv1.Kubernetes, networks []string) error {
	var templates v1alpha1.ProxmoxMachineTemplateList
	var existing v1alpha1.AddressPoolList
	if _, err := listAll(ctx, r.Client, clusterScope(cluster), &templates, &existing); err != nil {
		return err
	}
	var problems []error
	for _, network := range networks {
		problems = append(problems, r.carveFrom(ctx, cluster, network))
	}
	for _, addresses := range existing.Items {
		inUse := slices.ContainsFunc(templates.Items, func(t v1alpha1.ProxmoxMachineTemplate) bool {
			return slices.ContainsFunc(t.Spec.Template.Spec.NICs, func(nic v1alpha1.NIC) bool { return nic.AddressPoolRef.Name == addresses.Name })
		})
		if !inUse && !slices.Contains(networks, addresses.Spec.Parent) {
			problems = append(problems, remove(ctx, r.Client, &addresses))
		}
	}
	return worst(problems...)
}

func (r *ClusterReconciler) carveFrom(ctx context.Context, cluster *appsv1.Kubernetes, network string) error {
	parent := &v1alpha1.AddressPool{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: network}}
	if err := r.Client.Get(ctx, client.ObjectKeyFromObject(parent), parent); err != nil {
		return cmp.Or(client.IgnoreNotFound(err), pending(parent))
	}
	addresses := renderAddressPool(cluster, parent)
	if err := apply(ctx, r.Client, addresses); err != nil {
		return err
	}
	return needs(addresses)
}

// checkAddresses holds machines back until the cluster's own addresses have been accepted.
func (r *PoolReconciler) checkAddresses(ctx context.Context, cluster *appsv1.Kubernetes, attached attachment) error {
	if attached.addressPool == "" {
		return nil
	}
	addresses := &v1alpha1.AddressPool{ObjectMeta: clusterMeta(cluster, attached.addressPool)}
	if err := load(ctx, r.Client, addresses); err != nil {
		return err
	}
	if !slices.Equal(addresses.Spec.Addresses, cluster.Spec.Proxmox.IPv4Config.Addresses) {
		return pending(addresses)
	}
	// Fewer replicas cure exhaustion, so it must not stop an edit. The machines that lack an address report it.
	if err := needs(addresses); err != nil && condition.From(err).Reason != ipam.ReasonExhausted {
		return err
	}
	return nil
}
