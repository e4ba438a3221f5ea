package bootstrap

// values are a document of another program's: Helm's values, a patch for Talos, or an object of a foreign kind.
type values = map[string]any

// patches turn what talosctl generates into this cluster's configuration. All nodes get the same: a node's name and
// addresses are in its seed.
func (p *Plan) patches(address string) []any {
	machine := values{
		"network": values{"interfaces": []values{{"deviceSelector": values{"physical": true}, "vip": values{"ip": address}}}},
		// These nodes are all that there is to announce load balancers.
		"nodeLabels": values{"node.kubernetes.io/exclude-from-external-load-balancers": values{"$patch": "delete"}},
	}
	if mirrors := p.site.Spec.RegistryMirrors; len(mirrors) > 0 {
		machine["registries"] = values{"mirrors": mirrors}
	}
	patches := []any{values{"machine": machine, "cluster": values{
		"allowSchedulingOnControlPlanes": true,
		// Cilium is both the pod network and the proxy.
		"network": values{"cni": values{"name": "none"}, "podSubnets": []string{p.Spec.PodSubnet}, "serviceSubnets": []string{p.Spec.ServiceSubnet}},
		"proxy":   values{"disabled": true},
	}}}
	if patch := p.Spec.Volumes.talosPatch(); patch != nil {
		patches = append(patches, patch)
	}
	for _, patch := range p.Spec.TalosPatches {
		patches = append(patches, patch)
	}
	return patches
}
