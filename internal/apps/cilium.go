package apps

import (
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
)

// CiliumValues returns the values that every cluster of Talos nodes needs, for one whose API server is at this address.
func CiliumValues(address string, port int32) map[string]any {
	return ciliumValues(&appsv1.Addons{}, controlPlane{address: address, endpoint: clusterv1.APIEndpoint{Port: port}})
}
