package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/talos"
	"moorage.dev/moorage/internal/tcp"
)

const dialTimeout = 4 * time.Second

// ports checks the workers' way to their control planes, as far as that shows from this machine.
func (v *visit) ports(ctx context.Context) {
	var planes v1alpha1.LocalControlPlaneList
	if err := v.API.List(ctx, &planes); meta.IsNoMatchError(err) {
		return
	} else if err != nil {
		v.cannot(checkPorts, v.String(), err)
		return
	}
	v.listening(ctx, planes.Items)
	if !v.Embedded {
		return
	}
	choose := []Step{
		note("Set ADDRESS to this machine's, as the site's guests reach it."),
		v.patch(v.object, set("/spec/controlPlaneAddress", textVariable("ADDRESS"))),
	}
	switch address, err := netip.ParseAddr(v.site.Spec.ControlPlaneAddress); {
	case err != nil && !v.hasOperator(): // A plain Cluster API provider hosts no control plane.
	case err != nil:
		v.add(checkPorts, Warning, v.String(), "it has no controlPlaneAddress, which a Kubernetes needs", choose...)
	case address.IsLoopback() && !v.simulated():
		v.add(checkPorts, Failure, v.String(), fmt.Sprintf("no guest can reach the controlPlaneAddress %s", address), choose...)
	default:
		v.routes(address)
		if len(planes.Items) == 0 {
			v.vacant(ctx, address)
		}
	}
}

// simulated reports whether Proxmox itself is on a loopback address, as a simulator is, whose guests can reach one.
func (v *visit) simulated() bool {
	return !slices.ContainsFunc(v.site.Spec.Endpoints, func(endpoint string) bool {
		u, err := proxmox.ParseEndpoint(endpoint)
		return err == nil && u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback()
	})
}

// routes checks the tenants' default networks, on which workers are unless they ask for another.
func (v *visit) routes(address netip.Addr) {
	for _, t := range v.tenants {
		if len(t.Spec.Networks) == 0 || address.IsLoopback() {
			continue
		}
		network, o := t.Spec.Networks[0], tenantNamed(t.Name)
		if _, subnet, err := ipam.Usable(network.Addressing); err == nil && network.Gateway == "" && !subnet.Contains(address) {
			v.add(checkPorts, Failure, o.String(), fmt.Sprintf("network %s has no gateway, so workers in %s cannot reach their control plane at %s", network.Name, subnet, address),
				note("Set GATEWAY to the address of the router in that subnet."),
				v.patch(o, provided("/spec/networks/0/name", network.Name), set("/spec/networks/0/gateway", textVariable("GATEWAY"))))
		}
	}
}

func whoListens(port uint16) Step {
	return here("ss", "--listening", "--tcp", "--numeric", "--processes", fmt.Sprintf("sport = :%d", port))
}

// vacant checks, before there is any cluster, that the ports which all clusters share are free.
func (v *visit) vacant(ctx context.Context, address netip.Addr) {
	ports := []uint16{talos.TrustPort}
	if v.site.Spec.MoorageImage == "" {
		ports = append(ports, v1alpha1.RegistryPort)
	}
	for _, port := range ports {
		if errors.Is(tcp.TryListen(ctx, address, port), syscall.EADDRINUSE) {
			v.add(checkPorts, Failure, v.String(), fmt.Sprintf("another program listens on port %d of %s, which clusters need", port, address),
				note("Stop it, or give the site another controlPlaneAddress. This names it:"), whoListens(port))
		}
	}
}

// listening dials each port of the site's control planes at the address that workers are given.
func (v *visit) listening(ctx context.Context, planes []v1alpha1.LocalControlPlane) {
	purposes := map[netip.AddrPort]string{}
	for i := range planes {
		plane := &planes[i]
		address, err := netip.ParseAddr(plane.Spec.Address)
		if err != nil || plane.DeletionTimestamp != nil || !slices.ContainsFunc(v.tenants, func(t *v1alpha1.ProxmoxTenant) bool { return t.Name == plane.Namespace }) {
			continue
		}
		name := plane.Namespace + "/" + plane.Name
		if problem := condition.Of(plane); problem != nil {
			if !problem.Progress {
				v.add(checkPorts, Failure, "LocalControlPlane "+name, problem.Message, here("moorage", "status", "--namespace", plane.Namespace))
			}
			continue
		}
		purposes[netip.AddrPortFrom(address, uint16(plane.Spec.Port))] = "the Kubernetes API of " + name
		purposes[netip.AddrPortFrom(address, uint16(plane.Spec.TunnelPort))] = "the tunnel of " + name
		purposes[netip.AddrPortFrom(address, talos.TrustPort)] = "their Talos certificates"
		if plane.Spec.Image == "" {
			purposes[netip.AddrPortFrom(address, v1alpha1.RegistryPort)] = "Moorage's image"
		}
	}
	targets := slices.SortedFunc(maps.Keys(purposes), netip.AddrPort.Compare)
	errs := make([]error, len(targets))
	var group errgroup.Group
	group.SetLimit(4 * parallelReads)
	for i, target := range targets {
		group.Go(func() error {
			errs[i] = tcp.TryDial(ctx, target.String(), dialTimeout)
			return nil
		})
	}
	_ = group.Wait() // Each has its own error.
	for i, target := range targets {
		if errs[i] != nil {
			v.add(checkPorts, Failure, v.String(), fmt.Sprintf("workers need %s for %s: %v", target, purposes[target], errs[i]),
				note("Open the port in the firewall, and forward it unchanged if the address is behind NAT. On Moorage's machine, this shows whether it listens:"), whoListens(target.Port()))
		}
	}
}
