package balancer

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/gateway"
	"moorage.dev/moorage/internal/ipam"
)

const (
	// serviceAnnotation is for people: it has the Service's namespace and name.
	serviceAnnotation = "moorage.dev/service"
	// networkAnnotation names the network of the nodes that the address leads to.
	networkAnnotation = "moorage.dev/node-network"
)

var errWaitingForAddress = condition.Waiting("WaitingForAddress", "waiting for an address")

func (p *pass) claimName(service *corev1.Service) string {
	return fmt.Sprintf("%s-lb-%.8x", p.cluster.Name, sha256.Sum256([]byte(client.ObjectKeyFromObject(service).String())))
}

// keepClaim leaves a claim as it was if its Service has been changed to something that cannot be served.
func (p *pass) keepClaim(ctx context.Context, b *balancer, w way) error {
	if err := checkService(b.service, w.ipv6, b.address); err != nil {
		return err
	}
	var forwarding []byte
	if w.vpc != nil {
		f, err := forwardingOf(b.service)
		if err != nil {
			return err
		}
		if forwarding, err = json.Marshal(f); err != nil {
			return err
		}
	}
	describe := func(claim *ipamv1.IPAddressClaim) {
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, networkAnnotation, w.network)
		if w.vpc == nil {
			delete(claim.Labels, v1alpha1.GatewayLabel)
			delete(claim.Annotations, gateway.ForwardingAnnotation)
			return
		}
		claim.Labels[v1alpha1.GatewayLabel], claim.Annotations[gateway.ForwardingAnnotation] = w.vpc.Name, string(forwarding)
	}
	switch pool := ipam.PoolRef(w.outside.LoadBalancerPool()); {
	case b.claim == nil:
		claim := p.newClaim(b.service, pool)
		describe(claim)
		return p.createWithinQuota(ctx, claim, w.tenant)
	case !b.claim.DeletionTimestamp.IsZero() || b.claim.Spec.PoolRef != pool:
		// The nodes have moved to where the address is of no use.
		b.address = netip.Addr{}
		if err := p.Client.Delete(ctx, b.claim); client.IgnoreNotFound(err) != nil {
			return err
		}
		return errWaitingForAddress
	}
	return condition.Save(ctx, p.Client, b.claim, func() { describe(b.claim) })
}

func (p *pass) newClaim(service *corev1.Service, pool ipamv1.IPPoolReference) *ipamv1.IPAddressClaim {
	return &ipamv1.IPAddressClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: p.cluster.Namespace, Name: p.claimName(service),
			Labels:      map[string]string{v1alpha1.LoadBalancerLabel: "true", clusterv1.ClusterNameLabel: p.cluster.Name},
			Annotations: map[string]string{serviceAnnotation: client.ObjectKeyFromObject(service).String()},
			// The API server may finish a deletion that races with the first finalizer, and the address would be left.
			Finalizers: []string{v1alpha1.Finalizer},
		},
		Spec: ipamv1.IPAddressClaimSpec{ClusterName: p.cluster.Name, PoolRef: pool},
	}
}

// createWithinQuota counts what the API server holds, which includes claims that are on their way out.
func (p *pass) createWithinQuota(ctx context.Context, claim *ipamv1.IPAddressClaim, t *v1alpha1.ProxmoxTenant) error {
	if p.overQuota != nil {
		return p.overQuota
	}
	if quota := t.Spec.Quota.LoadBalancers; quota != nil {
		p.counting.Lock()
		defer p.counting.Unlock()
		var held ipamv1.IPAddressClaimList
		if err := p.APIReader.List(ctx, &held, client.InNamespace(t.Name), client.HasLabels{v1alpha1.LoadBalancerLabel}); err != nil {
			return err
		}
		if slices.ContainsFunc(held.Items, func(other ipamv1.IPAddressClaim) bool { return other.Name == claim.Name }) {
			return errWaitingForAddress
		}
		if len(held.Items) >= int(*quota) {
			p.overQuota = condition.Blocked("QuotaExceeded", "tenant %s has used its quota of %d load balancers; delete one, or ask the operator to raise spec.quota.loadBalancers", t.Name, *quota)
			return p.overQuota
		}
	}
	if err := controllerutil.SetControllerReference(p.cluster, claim, p.Client.Scheme()); err != nil {
		return err
	}
	if err := p.Client.Create(ctx, claim); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return errWaitingForAddress
}

func (p *pass) releaseAllBut(ctx context.Context, balancers []*balancer) error {
	for name, claim := range p.claims {
		if slices.ContainsFunc(balancers, func(b *balancer) bool { return b.claim == claim }) {
			continue
		}
		p.released = true
		if delete(p.claims, name); claim.DeletionTimestamp.IsZero() {
			if err := p.Client.Delete(ctx, claim); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}
