package ipam

import (
	"net/netip"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Reservation returns an IPAddress without a claim. Until it is deleted, neither the pool, which need not exist yet,
// nor any other on the segment gives that address out.
func Reservation(key client.ObjectKey, pool, segment string, address netip.Prefix) *ipamv1.IPAddress {
	return &ipamv1.IPAddress{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Annotations: map[string]string{segmentAnnotation: segment}},
		Spec: ipamv1.IPAddressSpec{
			ClaimRef: ipamv1.IPAddressClaimReference{Name: key.Name},
			PoolRef:  PoolRef(pool),
			Address:  address.Addr().String(),
			Prefix:   new(int32(address.Bits())),
		},
	}
}
