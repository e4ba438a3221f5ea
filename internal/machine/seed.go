package machine

import (
	"bytes"
	"context"
	"errors"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/nocloud"
)

func (p *pass) buildSeed(ctx context.Context, o order) ([]byte, error) {
	spec := &p.machine.Spec
	seed := nocloud.Seed{
		InstanceID: spec.ID, Hostname: p.machine.Name, ProviderID: ProviderIDPrefix + spec.ID, SearchDomains: spec.SearchDomains,
		DNSServers: addrs(firstSet(spec.DNSServers, o.infra.Spec.DNSServers, o.nics[0].network.DNSServers)),
	}
	if err := p.readUserData(ctx, &seed); err != nil {
		return nil, err
	}
	if p.owner != nil {
		seed.KubernetesVersion = p.owner.Spec.Version
	}
	for i, n := range o.nics {
		seed.NICs = append(seed.NICs, n.seeded(guest.MAC(spec.ID, i)))
	}
	for _, l := range o.nics[spec.NodeNIC()].leases {
		seed.NodeAddresses = append(seed.NodeAddresses, l.address.Addr())
	}
	for _, v := range spec.VRFs {
		vrf := nocloud.VRF{Name: v.Name, Table: int(v.Table), Routing: routingOf(v.Routing)}
		for _, index := range v.NICs {
			vrf.NICs = append(vrf.NICs, int(index))
		}
		seed.VRFs = append(seed.VRFs, vrf)
	}
	image, err := seed.Image()
	if _, ok := errors.AsType[nocloud.InvalidError](err); ok {
		return nil, invalid("%v", err)
	}
	return image, err
}

func (p *pass) readUserData(ctx context.Context, seed *nocloud.Seed) error {
	if replica := p.machine.Spec.Replica(); replica != nil {
		seedReplica(seed, replica)
		return nil
	}
	name := userDataSecret(p.machine, p.owner)
	if name == "" {
		return condition.Waiting("WaitingForBootstrapData", "waiting for the bootstrap provider")
	}
	secret := &corev1.Secret{}
	if err := p.Client.Get(ctx, p.key(name), secret); client.IgnoreNotFound(err) != nil {
		return err
	}
	seed.UserData, seed.Ignition = secret.Data["value"], string(secret.Data["format"]) == "ignition"
	if len(seed.UserData) == 0 {
		return condition.Waiting("WaitingForBootstrapData", "waiting for Secret %s to have the key value", name).Polled()
	}
	placeholder := []byte(v1alpha1.ControlPlaneHostPlaceholder)
	if p.cluster == nil || !bytes.Contains(seed.UserData, placeholder) {
		return nil
	}
	host := p.cluster.Spec.ControlPlaneEndpoint.Host
	if address, err := netip.ParseAddr(host); err != nil || address.Zone() != "" {
		return condition.Blocked("NoEndpoint", "the bootstrap data has %s, so the endpoint of Cluster %s must be an IP address, not %q; set controlPlaneEndpointFrom on its ProxmoxCluster",
			placeholder, p.cluster.Name, host)
	}
	seed.UserData = bytes.ReplaceAll(seed.UserData, placeholder, []byte(host))
	return nil
}

// userDataSecret is empty while the bootstrap provider has named none. owner may be nil.
func userDataSecret(machine *v1alpha1.ProxmoxMachine, owner *clusterv1.Machine) string {
	switch {
	case machine.Spec.Standalone != nil:
		return machine.Spec.Standalone.UserDataSecret
	case owner != nil && owner.Spec.Bootstrap.DataSecretName != nil:
		return *owner.Spec.Bootstrap.DataSecretName
	}
	return ""
}

// seedReplica takes everything from the machine. A replica names no Secret, so its tenant can have none read.
func seedReplica(seed *nocloud.Seed, replica *v1alpha1.Replica) {
	seed.UserData, seed.PublicKeys = []byte(replica.UserData), sshKeysOf(replica)
	if replica.UserData == "" {
		seed.UserData = []byte("#cloud-config\n{}\n")
	}
	for _, disk := range replica.Disks {
		seed.Mounts = append(seed.Mounts, nocloud.Mount{Serial: disk.Name, Path: disk.MountPath})
	}
}

func sshKeysOf(replica *v1alpha1.Replica) []string {
	keys := make([]string, len(replica.SSHKeys))
	for i, key := range replica.SSHKeys {
		keys[i] = strings.TrimSpace(key)
	}
	return keys
}

func (n nic) seeded(mac string) nocloud.NIC {
	seeded := nocloud.NIC{
		MAC: mac, MTU: int(n.MTU), Metric: int(n.Metric), DNSServers: addrs(n.DNSServers), Routing: routingOf(n.Routing),
		DHCP4: n.IPv4 == v1alpha1.AddressFromDHCP, DHCP6: n.IPv6 == v1alpha1.AddressFromDHCP, NoDHCPRoutes: n.NoDefaultRoute,
	}
	for _, l := range n.leases {
		seeded.Addresses = append(seeded.Addresses, l.address)
		if l.routed && l.gateway.IsValid() {
			seeded.Gateways = append(seeded.Gateways, l.gateway)
		}
	}
	return seeded
}

// routingOf relies on the API server's checks of addresses: what does not parse was left out.
func routingOf(r v1alpha1.Routing) nocloud.Routing {
	var routing nocloud.Routing
	for _, route := range r.Routes {
		to, _ := netip.ParsePrefix(route.To)
		via, _ := netip.ParseAddr(route.Via)
		routing.Routes = append(routing.Routes, nocloud.Route{To: to, Via: via, Metric: int(route.Metric), Table: int(route.Table)})
	}
	for _, rule := range r.RoutingPolicy {
		from, _ := netip.ParsePrefix(rule.From)
		to, _ := netip.ParsePrefix(rule.To)
		routing.Rules = append(routing.Rules, nocloud.Rule{From: from, To: to, Table: int(rule.Table), Priority: int(rule.Priority)})
	}
	return routing
}

// addrs gives the zero address, which a seed refuses, for text that is none.
func addrs(texts []string) []netip.Addr {
	parsed := make([]netip.Addr, len(texts))
	for i, text := range texts {
		parsed[i], _ = netip.ParseAddr(text)
	}
	return parsed
}

func firstSet(lists ...[]string) []string {
	for _, list := range lists {
		if len(list) > 0 {
			return list
		}
	}
	return nil
}
