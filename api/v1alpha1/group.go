// Package v1alpha1 holds the kinds of moorage.dev/v1alpha1.
//
// Whatever Moorage allocates (an identity, a host, a VMID, a port) it writes to
// spec, because restores and clusterctl move drop status.
//
// +kubebuilder:object:generate=true
// +groupName=moorage.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of these kinds.
var GroupVersion = schema.GroupVersion{Group: "moorage.dev", Version: "v1alpha1"}

// AddToScheme registers these kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&AddressPool{}, &AddressPoolList{},
		&ClusterAddon{}, &ClusterAddonList{},
		&LocalControlPlane{}, &LocalControlPlaneList{},
		&ProxmoxCluster{}, &ProxmoxClusterList{},
		&ProxmoxClusterTemplate{}, &ProxmoxClusterTemplateList{},
		&ProxmoxImage{}, &ProxmoxImageList{},
		&ProxmoxInstance{}, &ProxmoxInstanceList{},
		&ProxmoxMachine{}, &ProxmoxMachineList{},
		&ProxmoxMachineTemplate{}, &ProxmoxMachineTemplateList{},
		&ProxmoxNetwork{}, &ProxmoxNetworkList{},
		&ProxmoxNetworkZone{}, &ProxmoxNetworkZoneList{},
		&ProxmoxSite{}, &ProxmoxSiteList{},
		&ProxmoxSnapshot{}, &ProxmoxSnapshotList{},
		&ProxmoxTenant{}, &ProxmoxTenantList{},
		&ProxmoxVolume{}, &ProxmoxVolumeList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
