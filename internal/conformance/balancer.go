package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/gateway"
	"moorage.dev/moorage/internal/ipam"
)

const (
	balancerName = "public"
	visitTimeout = 5 * time.Second
)

// checkBalancerAddress has a Service allocated one of the granted addresses. Announcing it takes pods.
func (r *run) checkBalancerAddress(ctx context.Context) error {
	network := r.Tenant.Spec.Networks[0]
	if len(network.LoadBalancerAddresses) == 0 {
		return skip("no --load-balancer-addresses were given")
	}
	granted, _, err := ipam.Usable(v1alpha1.Addressing{Addresses: network.LoadBalancerAddresses, Prefix: network.Prefix, Gateway: network.Gateway})
	if err != nil {
		return err
	}
	service := writerService(balancerName, corev1.ServiceTypeLoadBalancer)
	if err := r.cluster.Create(ctx, service); err != nil {
		return err
	}
	return r.await(ctx, func() error {
		var claims ipamv1.IPAddressClaimList
		if err := r.Client.List(ctx, &claims, client.InNamespace(r.Tenant.Name), client.HasLabels{v1alpha1.LoadBalancerLabel}); err != nil || len(claims.Items) == 0 {
			err = cmp.Or(err, r.cluster.Get(ctx, client.ObjectKeyFromObject(service), service))
			return cmp.Or(err, serviceFault(service), errors.New("no address is claimed for the Service"))
		}
		address, err := gateway.AddressOf(ctx, r.Client, &claims.Items[0])
		if err == nil && !granted.Contains(address.Addr()) {
			err = fmt.Errorf("the Service got %s, which was not granted", address.Addr())
		}
		r.address = address.Addr().String()
		return err
	})
}

// checkBalancerTraffic reads the proof through the Service's address, from this machine.
func (r *run) checkBalancerTraffic(ctx context.Context) error {
	return r.await(ctx, func() error {
		service := &corev1.Service{ObjectMeta: inCluster(balancerName)}
		if err := r.cluster.Get(ctx, client.ObjectKeyFromObject(service), service); err != nil {
			return err
		}
		if !slices.ContainsFunc(service.Status.LoadBalancer.Ingress, func(i corev1.LoadBalancerIngress) bool { return i.IP == r.address }) {
			why := "it has no condition"
			for _, c := range service.Status.Conditions {
				why = c.Message
			}
			return cmp.Or(serviceFault(service), fmt.Errorf("the Service does not show %s: %s", r.address, why))
		}
		return visit(ctx, net.JoinHostPort(r.address, "80"), r.proof)
	})
}

// visit goes past any proxy and follows no redirect, so that only the address itself can answer.
func visit(ctx context.Context, address, proof string) error {
	ctx, cancel := context.WithTimeout(ctx, visitTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return fmt.Errorf("this machine gets no answer from %s: %w", address, err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<10))
	if err == nil && !strings.Contains(string(body), proof) {
		err = fmt.Errorf("something other than the pod answers at %s: %s", address, response.Status)
	}
	return err
}
