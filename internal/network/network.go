// Package network gives the subnets of VPCs, and the named networks of zones, their VLANs, rights and addresses.
package network

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/tenant"
)

// OfVPC returns the ProxmoxNetworks of a VPC, by name, whatever their state.
func OfVPC(ctx context.Context, reader client.Reader, vpc client.ObjectKey) ([]v1alpha1.ProxmoxNetwork, error) {
	var networks v1alpha1.ProxmoxNetworkList
	err := reader.List(ctx, &networks, client.InNamespace(vpc.Namespace), client.MatchingLabels{v1alpha1.VPCLabel: vpc.Name})
	slices.SortFunc(networks.Items, func(a, b v1alpha1.ProxmoxNetwork) int { return strings.Compare(a.Name, b.Name) })
	return networks.Items, err
}

// Admits refuses a tenant whose VPCs may not take VLANs of a zone.
func Admits(zone *v1alpha1.ProxmoxNetworkZone, t *v1alpha1.ProxmoxTenant, namespace labels.Set) error {
	if err := onSite(zone, t); err != nil || zone.Spec.NamespaceSelector == nil {
		return err
	}
	selector, err := metav1.LabelSelectorAsSelector(zone.Spec.NamespaceSelector)
	if err != nil {
		return condition.Blocked("InvalidSelector", "spec.namespaceSelector of zone %s: %v; ask the operator to correct it", zone.Name, err)
	}
	if !selector.Matches(namespace) {
		return condition.Blocked("NotGranted", "zone %s does not serve namespace %s; choose another, or ask the operator to widen its namespaceSelector", zone.Name, t.Name)
	}
	return nil
}

func onSite(zone *v1alpha1.ProxmoxNetworkZone, t *v1alpha1.ProxmoxTenant) error {
	if t.Spec.Site != zone.Spec.Site {
		return condition.Blocked("NotGranted", "zone %s is on site %s, and tenant %s on %s; choose a zone there", zone.Name, zone.Spec.Site, t.Name, t.Spec.Site)
	}
	return tenant.TakesZones(t)
}
