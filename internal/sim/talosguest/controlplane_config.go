package talosguest

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"moorage.dev/moorage/internal/sim"
)

// controlPlaneConfig is what only a control-plane node reads under cluster.
type controlPlaneConfig struct {
	Name           string    `yaml:"clusterName"`
	SecretboxKey   string    `yaml:"secretboxEncryptionSecret"`
	AggregatorCA   authority `yaml:"aggregatorCA"`
	ServiceAccount struct {
		Key string `yaml:"key"`
	} `yaml:"serviceAccount"`
	Etcd struct {
		CA authority `yaml:"ca"`
	} `yaml:"etcd"`
	APIServer struct {
		program   `yaml:",inline"`
		CertSANs  []string `yaml:"certSANs"`
		Admission []struct {
			Name          string         `yaml:"name" json:"name"`
			Configuration map[string]any `yaml:"configuration" json:"configuration"`
		} `yaml:"admissionControl"`
	} `yaml:"apiServer"`
	ControllerManager program `yaml:"controllerManager"`
	AllowScheduling   bool    `yaml:"allowSchedulingOnControlPlanes"`
}

type program struct {
	Image     string            `yaml:"image"`
	ExtraArgs map[string]string `yaml:"extraArgs"`
}

// minor returns v1.34 for an image with the tag v1.34.3.
func (p program) minor() (string, error) {
	parts := strings.Split(imageTag(p.Image), ".")
	if len(parts) < 3 || parts[0] != "v1" {
		return "", fmt.Errorf("the image %q has no tag such as v1.34.3", p.Image)
	}
	return parts[0] + "." + parts[1], nil
}

// device is an entry of machine.network.interfaces.
type device struct {
	Interface string `yaml:"interface"`
	Selector  *struct {
		Physical bool   `yaml:"physical"`
		MAC      string `yaml:"hardwareAddr"`
	} `yaml:"deviceSelector"`
	VIP struct {
		IP netip.Addr `yaml:"ip"`
	} `yaml:"vip"`
}

func (d device) matches(index int, nic sim.NIC) bool {
	if d.Selector == nil {
		return d.Interface == fmt.Sprint("eth", index)
	}
	return strings.EqualFold(d.Selector.MAC, nic.MAC) || d.Selector.MAC == "" && d.Selector.Physical
}

// floatingAddresses leaves out those that are for a link which the VM lacks, or that nobody on the link would ask for.
func (g *guest) floatingAddresses(nics []sim.NIC) []netip.Addr {
	var addresses []netip.Addr
	for _, d := range g.config.Machine.Network.Interfaces {
		reachable := slices.ContainsFunc(g.network.links, func(link Link) bool {
			return d.matches(link.NIC, nics[link.NIC]) && slices.ContainsFunc(link.Addresses, func(p netip.Prefix) bool { return p.Contains(d.VIP.IP) })
		})
		if reachable {
			addresses = append(addresses, d.VIP.IP)
		} else if d.VIP.IP.IsValid() {
			g.printf("the floating address %s is in the subnet of no link that its entry selects", d.VIP.IP)
		}
	}
	return addresses
}
