package cluster

import (
	"cmp"
	"context"
	"net/netip"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/tenant"
)

const (
	defaultPort = 6443
	// An endpoint's claim has no owner reference, or a deletion in the foreground would free the address while machines
	// still answer on it. The annotation names its ProxmoxCluster instead, and the label has clusterctl move it.
	claimantAnnotation = "moorage.dev/endpoint-of"
	moveLabel          = "clusterctl.cluster.x-k8s.io/move-hierarchy"
)

func claimKey(infra *v1alpha1.ProxmoxCluster) client.ObjectKey {
	return client.ObjectKey{Namespace: infra.Namespace, Name: infra.Name + "-endpoint"}
}

func claimant(_ context.Context, claim client.Object) []ctrl.Request {
	name, ours := claim.GetAnnotations()[claimantAnnotation]
	if !ours {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: claim.GetNamespace(), Name: name}}}
}

// reserveEndpoint returns nil once a claim holds the endpoint's host, and that host is in spec.
func (r *Reconciler) reserveEndpoint(ctx context.Context, grant *tenant.Grant, owner *clusterv1.Cluster, infra *v1alpha1.ProxmoxCluster) error {
	source, endpoint := infra.Spec.ControlPlaneEndpointFrom, &infra.Spec.ControlPlaneEndpoint
	host := cmp.Or(endpoint.Host, owner.Spec.ControlPlaneEndpoint.Host)
	wanted, err := netip.ParseAddr(host)
	if host != "" && err != nil {
		return condition.Blocked("EndpointNotReserved", "the endpoint's host %s is not an IP address, so no pool has it; remove spec.controlPlaneEndpointFrom", host)
	}
	network, err := grant.Network(source.Network)
	if err != nil {
		return err
	}
	if err := condition.Hold(ctx, r.Client, infra); err != nil {
		return err
	}
	claim, err := r.ensureClaim(ctx, newClaim(owner, infra, cmp.Or(source.AddressPoolRef, ipam.PoolRef(network.Name)), wanted), wanted.IsValid())
	if err != nil {
		return err
	}
	address, err := r.addressOf(ctx, claim)
	if err != nil {
		return err
	}
	if wanted.IsValid() && address != wanted {
		return condition.Blocked("EndpointNotReserved", "the endpoint's host is %s, but %s %s gave IPAddressClaim %s the address %s; free %[1]s and delete that claim, or keep %[1]s out of every pool and remove spec.controlPlaneEndpointFrom",
			wanted, claim.Spec.PoolRef.Kind, claim.Spec.PoolRef.Name, claim.Name, address)
	}
	if err := grant.Check(tenant.Use{Addresses: map[string][]netip.Addr{network.Name: {address}}}); err != nil {
		return err
	}
	err = condition.Save(ctx, r.Client, infra, func() {
		endpoint.Host, endpoint.Port = cmp.Or(host, address.String()), cmp.Or(endpoint.Port, owner.Spec.ControlPlaneEndpoint.Port, defaultPort)
	})
	// Only an AddressPool keeps the address of a claim that is deleted and held.
	if err != nil || !ipam.IsAddressPool(claim.Spec.PoolRef) {
		return err
	}
	return condition.Save(ctx, r.Client, claim, func() { controllerutil.AddFinalizer(claim, v1alpha1.AddressInUseFinalizer) })
}

func newClaim(owner *clusterv1.Cluster, infra *v1alpha1.ProxmoxCluster, pool ipamv1.IPPoolReference, wanted netip.Addr) *ipamv1.IPAddressClaim {
	key := claimKey(infra)
	claim := &ipamv1.IPAddressClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: key.Namespace, Name: key.Name,
			Labels:      map[string]string{clusterv1.ClusterNameLabel: owner.Name, moveLabel: ""},
			Annotations: map[string]string{claimantAnnotation: infra.Name},
		},
		Spec: ipamv1.IPAddressClaimSpec{ClusterName: owner.Name, PoolRef: pool},
	}
	if wanted.IsValid() {
		ipam.AskFor(claim, wanted)
	}
	return claim
}

// ensureClaim replaces a claim on another pool only while the endpoint has no host yet.
func (r *Reconciler) ensureClaim(ctx context.Context, wanted *ipamv1.IPAddressClaim, hasHost bool) (*ipamv1.IPAddressClaim, error) {
	claim := &ipamv1.IPAddressClaim{}
	switch err := r.Client.Get(ctx, client.ObjectKeyFromObject(wanted), claim); {
	case apierrors.IsNotFound(err):
		return wanted, client.IgnoreAlreadyExists(r.Client.Create(ctx, wanted))
	case err != nil:
		return nil, err
	case claim.Annotations[claimantAnnotation] != wanted.Annotations[claimantAnnotation]:
		return nil, condition.Blocked("NameTaken", "IPAddressClaim %s is not this cluster's; delete it if nothing uses its address", claim.Name).Polled()
	case claim.Spec.PoolRef != wanted.Spec.PoolRef && !hasHost:
		return wanted, client.IgnoreNotFound(r.Client.Delete(ctx, claim, client.Preconditions{UID: &claim.UID}))
	}
	return claim, nil
}

func (r *Reconciler) addressOf(ctx context.Context, claim *ipamv1.IPAddressClaim) (netip.Addr, error) {
	waiting := ipam.Awaited(claim.Name).Polled()
	ending := !claim.DeletionTimestamp.IsZero() && !controllerutil.ContainsFinalizer(claim, v1alpha1.AddressInUseFinalizer)
	if claim.Status.AddressRef.Name == "" || ending {
		return netip.Addr{}, cmp.Or[error](ipam.Refusal(claim), waiting)
	}
	object := &ipamv1.IPAddress{}
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: claim.Namespace, Name: claim.Status.AddressRef.Name}, object); err != nil {
		return netip.Addr{}, cmp.Or[error](client.IgnoreNotFound(err), waiting)
	}
	address, err := netip.ParseAddr(object.Spec.Address)
	if err != nil {
		return address, condition.Blocked("NoAddress", "IPAddress %s has no valid address; correct its pool", object.Name).Polled()
	}
	return address, nil
}

// freeEndpoint deletes the claim once no machine is left that could answer on its address.
func (r *Reconciler) freeEndpoint(ctx context.Context, infra *v1alpha1.ProxmoxCluster) error {
	claim := &ipamv1.IPAddressClaim{}
	if err := r.APIReader.Get(ctx, claimKey(infra), claim); err != nil || claim.Annotations[claimantAnnotation] != infra.Name {
		return client.IgnoreNotFound(err)
	}
	var machines v1alpha1.ProxmoxMachineList
	if err := r.APIReader.List(ctx, &machines, client.InNamespace(infra.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: claim.Spec.ClusterName}); err != nil {
		return err
	}
	var names []string
	for i := range machines.Items {
		names = append(names, machines.Items[i].Name)
	}
	if names != nil {
		return condition.Blocked(clusterv1.DeletingReason, "the endpoint's address is kept until these machines are deleted: %s", condition.List(names))
	}
	if err := condition.Save(ctx, r.Client, claim, func() { controllerutil.RemoveFinalizer(claim, v1alpha1.AddressInUseFinalizer) }); err != nil {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(r.Client.Delete(ctx, claim))
}
