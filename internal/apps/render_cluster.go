package apps

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
)

// Every cluster has Cozystack's ranges.
const (
	podRange     = "10.243.0.0/16"
	serviceRange = "10.95.0.0/16"
)

func (p platform) renderCluster(cluster *appsv1.Kubernetes) *clusterv1.Cluster {
	name := ClusterName(cluster.Name)
	controlPlane, infrastructure := reference("LocalControlPlane", name), reference("ProxmoxCluster", name)
	if !p.local() {
		controlPlane = foreignReference(kamajiKind, name)
	}
	if cluster.Spec.Substrate == appsv1.SubstrateKubeVirt {
		infrastructure = foreignReference(kubeVirtClusterKind.GroupKind(), name)
	}
	return &clusterv1.Cluster{
		ObjectMeta: clusterMeta(cluster, name),
		Spec: clusterv1.ClusterSpec{
			ClusterNetwork: clusterv1.ClusterNetwork{
				Pods:     clusterv1.NetworkRanges{CIDRBlocks: []string{podRange}},
				Services: clusterv1.NetworkRanges{CIDRBlocks: []string{serviceRange}},
			},
			ControlPlaneRef:   controlPlane,
			InfrastructureRef: infrastructure,
		},
	}
}

func reference(kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: v1alpha1.GroupVersion.Group, Kind: kind, Name: name}
}

func foreignReference(kind schema.GroupKind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: kind.Group, Kind: kind.Kind, Name: name}
}

func renderProxmoxCluster(cluster *appsv1.Kubernetes) *v1alpha1.ProxmoxCluster {
	infrastructure := &v1alpha1.ProxmoxCluster{
		ObjectMeta: clusterMeta(cluster, ClusterName(cluster.Name)),
		Spec:       v1alpha1.ProxmoxClusterSpec{Hosts: cluster.Spec.Proxmox.AllowedNodes, DNSServers: cluster.Spec.Proxmox.DNSServers},
	}
	renderVolumes(&cluster.Spec, &infrastructure.Spec)
	return infrastructure
}

// renderHosted returns the cluster's control plane, and then whatever that refers to.
func (p platform) renderHosted(cluster *appsv1.Kubernetes, site *v1alpha1.ProxmoxSiteSpec, current controlPlane, authentication string) ([]client.Object, error) {
	if p.local() {
		plane := renderControlPlane(cluster, site)
		plane.Spec.APIServer.Authentication = authentication
		return []client.Object{plane}, nil
	}
	plane, err := p.renderKamaji(cluster, site, current.wanted, authentication != "")
	if authentication == "" {
		return []client.Object{plane}, err
	}
	return []client.Object{plane, renderAuthenticationSecret(cluster, authentication)}, err
}

func apiServerOf(cluster *appsv1.Kubernetes) v1alpha1.LocalAPIServer {
	spec := cluster.Spec.ControlPlane
	return v1alpha1.LocalAPIServer{
		ExtraArgs:                    spec.APIServer.ExtraArgs,
		AdmissionControllers:         spec.APIServer.AdmissionControllers,
		KubeletPreferredAddressTypes: spec.Kubelet.PreferredAddressTypes,
	}
}

func renderControlPlane(cluster *appsv1.Kubernetes, site *v1alpha1.ProxmoxSiteSpec) *v1alpha1.LocalControlPlane {
	return &v1alpha1.LocalControlPlane{
		ObjectMeta: clusterMeta(cluster, ClusterName(cluster.Name)),
		Spec: v1alpha1.LocalControlPlaneSpec{
			Version: cluster.Spec.Version, Host: cluster.Spec.Host, APIServer: apiServerOf(cluster),
			Address: site.ControlPlaneAddress, Image: site.MoorageImage,
		},
	}
}

// renderAddressPool carves the cluster's own addresses out of a granted network's pool.
func renderAddressPool(cluster *appsv1.Kubernetes, parent *v1alpha1.AddressPool) *v1alpha1.AddressPool {
	config := cluster.Spec.Proxmox.IPv4Config
	return &v1alpha1.AddressPool{
		ObjectMeta: clusterMeta(cluster, addressPoolName(cluster.Name, parent.Name)),
		Spec: v1alpha1.AddressPoolSpec{
			Addressing: v1alpha1.Addressing{
				Addresses: config.Addresses,
				Prefix:    cmp.Or(config.Prefix, parent.Spec.Prefix),
				Gateway:   cmp.Or(config.Gateway, parent.Spec.Gateway),
			},
			Segment: parent.Spec.Segment,
			Parent:  parent.Name,
		},
	}
}
