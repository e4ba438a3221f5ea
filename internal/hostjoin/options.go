package hostjoin

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Options are the flags of `moorage host join`. Those that are empty are found out.
type Options struct {
	Name, Address             string
	ReserveMemory, ReserveCPU string
	ClusterDNS                []string
	ClusterDomain             string
	// Kubelet is a program to copy, in place of a download.
	Kubelet string
}

func (o Options) check() error {
	for _, server := range o.ClusterDNS {
		if net.ParseIP(server) == nil {
			return fmt.Errorf("--cluster-dns %.60q is not an IP address", server)
		}
	}
	if o.ClusterDomain != "" && len(validation.IsDNS1123Subdomain(o.ClusterDomain)) > 0 {
		return fmt.Errorf("--cluster-domain %.60q is not a domain name such as %s", o.ClusterDomain, usualDomain)
	}
	return nil
}

// nodeName is by default the host's name in Proxmox, which is its short one.
func (o Options) nodeName(joined *record) (string, error) {
	name := o.Name
	switch {
	case joined != nil && name != "" && name != joined.Node:
		return "", fmt.Errorf("this host has joined as %s; to rename it, run `moorage host leave` first", joined.Node)
	case joined != nil:
		name = joined.Node
	case name == "":
		hostname, err := os.Hostname()
		if err != nil {
			return "", err
		}
		name, _, _ = strings.Cut(strings.ToLower(hostname), ".")
	}
	if len(validation.IsDNS1123Label(name)) > 0 {
		return "", fmt.Errorf("%.80q cannot name a Node; pass --name with at most 63 lower-case letters, digits and hyphens", name)
	}
	return name, nil
}

// nodeAddress is by default the one from which the host reaches the API server.
func (o Options) nodeAddress(toServer netip.Addr) (netip.Addr, error) {
	if o.Address == "" {
		if !toServer.IsGlobalUnicast() {
			return toServer, fmt.Errorf("this host reaches the API server from %s, where other nodes cannot reach it; pass --address", toServer)
		}
		return toServer.WithZone(""), nil
	}
	address, err := netip.ParseAddr(o.Address)
	own, _ := net.InterfaceAddrs() // Without them no address passes.
	if err != nil || !address.IsGlobalUnicast() || !slices.ContainsFunc(own, func(a net.Addr) bool { return strings.HasPrefix(a.String(), address.String()+"/") }) {
		return address, fmt.Errorf("--address %.60q is not an address at which other nodes reach this host; `ip address` lists its addresses", o.Address)
	}
	return address, nil
}
