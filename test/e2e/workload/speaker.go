package main

import (
	"cmp"
	"context"
	"log"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"time"
)

type addressPool struct {
	Metadata struct{ Name string }
	Spec     struct{ Addresses []netip.Prefix }
}

type advertisement struct {
	Spec struct{ IPAddressPools []string }
}

// announce makes this node answer ARP for what MetalLB would. It takes no address back.
func announce(ctx context.Context) error {
	api, err := newAPIClient()
	if err != nil {
		return err
	}
	for ; ; time.Sleep(time.Second) {
		addresses, err := advertised(ctx, api)
		for _, address := range addresses {
			err = cmp.Or(err, command(ctx, "busybox", "ip", "address", "replace", address.String()+"/32", "dev", "lo"))
		}
		if err != nil {
			log.Print(err)
		}
	}
}

// advertised returns the addresses that a Service shows, and that are in a pool which an advertisement names.
func advertised(ctx context.Context, api *http.Client) (addresses []netip.Addr, err error) {
	own := "/apis/metallb.io/v1beta1/namespaces/" + os.Getenv("NAMESPACE")
	services, servicesErr := list[service](ctx, api, "/api/v1/services")
	pools, poolsErr := list[addressPool](ctx, api, own+"/ipaddresspools")
	advertisements, err := list[advertisement](ctx, api, own+"/l2advertisements")
	var allowed []netip.Prefix
	for _, pool := range pools {
		if slices.ContainsFunc(advertisements, func(a advertisement) bool { return slices.Contains(a.Spec.IPAddressPools, pool.Metadata.Name) }) {
			allowed = append(allowed, pool.Spec.Addresses...)
		}
	}
	for _, s := range services {
		for _, ingress := range s.Status.LoadBalancer.Ingress {
			if slices.ContainsFunc(allowed, func(p netip.Prefix) bool { return p.Contains(ingress.IP) }) {
				addresses = append(addresses, ingress.IP)
			}
		}
	}
	return addresses, cmp.Or(servicesErr, poolsErr, err)
}
