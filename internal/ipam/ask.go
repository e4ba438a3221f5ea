package ipam

import (
	"net/netip"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
)

// AskFor has an AddressPool give a new claim this address if it is free. Other providers' pools take no notice.
func AskFor(claim *ipamv1.IPAddressClaim, address netip.Addr) {
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, addressAnnotation, address.String())
}
