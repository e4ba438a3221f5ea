package talos

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
)

var (
	tokenPattern    = regexp.MustCompile(`^[a-z0-9]{6}\.[a-z0-9]{16}$`)
	versionPattern  = regexp.MustCompile(`^v?\d+\.\d+\.\d+(-[0-9A-Za-z.]+)?$`)
	percentPattern  = regexp.MustCompile(`^\d{1,2}(\.\d+)?%$`)
	sysctlPattern   = regexp.MustCompile(`^[\w-]+([./][\w-]+)+$`)
	modulePattern   = regexp.MustCompile(`^[\w-]+$`)
	registryPattern = regexp.MustCompile(`^(\*|[\w\[][\w.:\]-]*)$`)
)

// KubeletMaySet reports whether the API server lets a Node give itself the
// label. Any other, such as node-role.kubernetes.io/worker, goes on the Machine.
func KubeletMaySet(label string) bool {
	switch label {
	case "kubernetes.io/hostname", "kubernetes.io/os", "kubernetes.io/arch",
		"topology.kubernetes.io/region", "topology.kubernetes.io/zone":
		return true
	}
	domain, _, prefixed := strings.Cut(label, "/")
	under := func(parent string) bool { return prefixed && strings.HasSuffix("."+domain, "."+parent) }
	return under("node.kubernetes.io") || under("kubelet.kubernetes.io") || !under("kubernetes.io") && !under("k8s.io")
}

// problems collects everything wrong with a Worker, so that one attempt shows it all.
type problems []string

func (p *problems) require(ok bool, format string, args ...any) {
	if !ok {
		*p = append(*p, fmt.Sprintf(format, args...))
	}
}

// validate refuses what would otherwise show only as a guest that never joins.
func (w Worker) validate() error {
	var p problems
	w.validateCluster(&p)
	w.validateNode(&p)
	w.Kubelet.validate(&p)
	w.validateSystem(&p)
	if len(p) > 0 {
		return errors.New(strings.Join(p, "; "))
	}
	return nil
}

func (w Worker) validateCluster(p *problems) {
	address, err := netip.ParseAddr(w.EndpointHost)
	p.require(w.ClusterName != "", "the cluster name is empty")
	p.require(err == nil && address.Zone() == "" || isDNSName(w.EndpointHost), "endpoint host %q is neither a DNS name nor an IP address", w.EndpointHost)
	p.require(w.EndpointPort > 0 && w.EndpointPort <= 65535, "endpoint port %d is outside 1 to 65535", w.EndpointPort)
	p.require(w.RegistryPort >= 0 && w.RegistryPort <= 65535, "registry port %d is outside 1 to 65535", w.RegistryPort)
	p.require(!w.EndpointAddress.IsUnspecified() && w.EndpointAddress.Zone() == "", "a worker cannot dial endpoint address %q", w.EndpointAddress)
	p.require(onlyCertificates(w.KubernetesCA), "the Kubernetes CA must be PEM certificates and nothing else")
	p.require(onlyCertificates(w.TalosCA), "the Talos CA must be PEM certificates and nothing else")
	p.require(tokenPattern.MatchString(w.MachineToken), "the machine token must have the form abcdef.0123456789abcdef")
	p.require(tokenPattern.MatchString(w.BootstrapToken), "the bootstrap token must have the form abcdef.0123456789abcdef")
	p.require(versionPattern.MatchString(w.KubernetesVersion), "Kubernetes version %q is not an exact one such as v1.34.3", w.KubernetesVersion)
	p.require(w.DNSDomain == "" || isDNSName(w.DNSDomain), "DNS domain %q is not a DNS name", w.DNSDomain)
	p.require(len(w.PodSubnets) > 0 && len(w.ServiceSubnets) > 0, "a pod subnet and a service subnet are required")
	for _, subnet := range slices.Concat(w.PodSubnets, w.ServiceSubnets, w.NodeSubnets) {
		p.require(subnet.IsValid() && subnet == subnet.Masked(), "subnet %q is not a network address with a prefix length", subnet)
	}
}

func (w Worker) validateNode(p *problems) {
	for _, key := range slices.Sorted(maps.Keys(w.NodeLabels)) {
		p.require(isLabel(key, w.NodeLabels[key]), "node label %q with value %q is not a valid Kubernetes label", key, w.NodeLabels[key])
		p.require(KubeletMaySet(key), "a node may not give itself the label %q, so set it on the Machine", key)
	}
	seen := map[Taint]bool{}
	for _, taint := range w.NodeTaints {
		p.require(isLabel(taint.Key, taint.Value), "taint %q with value %q is not a valid Kubernetes taint", taint.Key, taint.Value)
		p.require(slices.Contains([]string{"NoSchedule", "PreferNoSchedule", "NoExecute"}, taint.Effect),
			"taint %q has effect %q, not NoSchedule, PreferNoSchedule or NoExecute", taint.Key, taint.Effect)
		taint.Value = ""
		p.require(!seen[taint], "taint %q is repeated with effect %s", taint.Key, taint.Effect)
		seen[taint] = true
	}
}

func (k Kubelet) validate(p *problems) {
	for _, q := range []string{k.SystemReserved.CPU, k.SystemReserved.Memory, k.KubeReserved.CPU, k.KubeReserved.Memory} {
		p.require(q == "" || isQuantity(q), "kubelet reservation %q is not a quantity such as 100m or 256Mi", q)
	}
	for _, q := range []string{k.EvictionHardMemory, k.EvictionSoftMemory} {
		p.require(q == "" || isQuantity(q) || percentPattern.MatchString(q), "eviction threshold %q is neither a quantity nor a percentage below 100", q)
	}
}

func (w Worker) validateSystem(p *problems) {
	for _, key := range slices.Sorted(maps.Keys(w.Sysctls)) {
		p.require(sysctlPattern.MatchString(key), "sysctl %q is not a name such as vm.max_map_count", key)
	}
	for _, module := range w.KernelModules {
		p.require(modulePattern.MatchString(module.Name), "kernel module %q is not a name such as nvme_tcp", module.Name)
	}
	for _, registry := range slices.Sorted(maps.Keys(w.RegistryMirrors)) {
		endpoints := w.RegistryMirrors[registry].Endpoints
		p.require(registryPattern.MatchString(registry), "mirrored registry %q is neither a host nor *", registry)
		p.require(len(endpoints) > 0, "the mirror of %q has no endpoints", registry)
		for i, endpoint := range endpoints {
			// The URL may hold a password, so it is not quoted.
			u, err := url.Parse(endpoint)
			p.require(err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https"), "endpoint %d of the mirror of %q is not an http or https URL", i+1, registry)
		}
	}
}

func isDNSName(name string) bool {
	return len(validation.IsDNS1123Subdomain(strings.ToLower(name))) == 0
}

func isLabel(key, value string) bool {
	return len(validation.IsQualifiedName(key)) == 0 && len(validation.IsValidLabelValue(value)) == 0
}

func isQuantity(s string) bool {
	q, err := resource.ParseQuantity(s)
	return err == nil && q.Sign() >= 0
}

// onlyCertificates keeps a CA's key, passed by mistake, off the workers.
func onlyCertificates(bundle []byte) bool {
	count := 0
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		if _, err := x509.ParseCertificate(block.Bytes); err != nil || block.Type != "CERTIFICATE" {
			return false
		}
		count++
	}
	return count > 0
}
