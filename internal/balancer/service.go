package balancer

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/gateway/protocol"
)

const (
	maxPorts   = 64
	maxSources = 128
	// llmnrPort is systemd-resolved's on every address of a gateway. HAProxy would fail there, for all Services.
	llmnrPort = 5355
)

func unsupported(format string, args ...any) error {
	return condition.Blocked("Unsupported", format, args...)
}

// checkService refuses what no load balancer here can do. address is the one that the Service has, if any.
func checkService(service *corev1.Service, ipv6 bool, address netip.Addr) error {
	family := corev1.IPv4Protocol
	if ipv6 {
		family = corev1.IPv6Protocol
	}
	switch spec := service.Spec; {
	case !slices.Contains(spec.IPFamilies, family):
		return unsupported("the load balancers' addresses are %s; add that to spec.ipFamilies", family)
	case spec.LoadBalancerIP != "" && spec.LoadBalancerIP != address.String():
		return unsupported("Moorage chooses the address; remove spec.loadBalancerIP")
	}
	return nil
}

// forwardingOf says what a gateway is to do for a Service, or why it cannot.
func forwardingOf(service *corev1.Service) (f protocol.Forwarding, _ error) {
	spec := service.Spec
	if len(spec.Ports) > maxPorts {
		return f, unsupported("a gateway forwards at most %d ports for a Service; split it", maxPorts)
	}
	for _, port := range spec.Ports {
		switch {
		case port.Protocol != corev1.ProtocolTCP:
			return f, unsupported("port %d is %.8s, and the gateway of a private subnet forwards only TCP; remove that port, or put the nodes on a routed network", port.Port, port.Protocol)
		case port.Port == llmnrPort:
			return f, unsupported("port %d is the gateway's own; choose another", port.Port)
		case !isPort(port.Port) || !isPort(port.NodePort):
			return f, unsupported("port %d has no node port for the gateway to forward to; remove spec.allocateLoadBalancerNodePorts", port.Port)
		case !slices.ContainsFunc(f.Ports, func(p protocol.Port) bool { return int32(p.Listen) == port.Port }):
			f.Ports = append(f.Ports, protocol.Port{Listen: uint16(port.Port), Node: uint16(port.NodePort)})
		}
	}
	if spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal && isPort(spec.HealthCheckNodePort) {
		f.HealthPort = uint16(spec.HealthCheckNodePort)
	}
	f.Sticky = spec.SessionAffinity == corev1.ServiceAffinityClientIP

	ranges := spec.LoadBalancerSourceRanges
	if older := strings.TrimSpace(service.Annotations[corev1.AnnotationLoadBalancerSourceRangesKey]); len(ranges) == 0 && older != "" {
		ranges = strings.Split(older, ",")
	}
	if len(ranges) > maxSources {
		return f, unsupported("a gateway takes at most %d source ranges for a Service; merge some", maxSources)
	}
	for _, text := range ranges {
		source, err := netip.ParsePrefix(strings.TrimSpace(text))
		if err != nil {
			return f, unsupported("the source range %.60q is not a CIDR such as 192.0.2.0/24; correct it", text)
		}
		f.Sources = append(f.Sources, source.Masked())
	}
	return f, nil
}

func isPort(number int32) bool { return number > 0 && number < 1<<16 }
