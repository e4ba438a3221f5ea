package ipam

import (
	"cmp"
	"net/netip"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// PoolRef names an AddressPool.
func PoolRef(name string) ipamv1.IPPoolReference {
	return ipamv1.IPPoolReference{APIGroup: v1alpha1.GroupVersion.Group, Kind: poolKind, Name: name}
}

// IsAddressPool is false for another provider's pool.
func IsAddressPool(ref ipamv1.IPPoolReference) bool { return ref == PoolRef(ref.Name) }

// AskFor has an AddressPool give a new claim this address if it is free. Other providers' pools take no notice.
func AskFor(claim *ipamv1.IPAddressClaim, address netip.Addr) {
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, addressAnnotation, address.String())
}

// Refusal returns the provider's reason for giving a claim no address, or nil if it states none.
func Refusal(claim *ipamv1.IPAddressClaim) error {
	ready := meta.FindStatusCondition(claim.Status.Conditions, v1alpha1.ReadyCondition)
	if ready == nil || ready.Status != metav1.ConditionFalse {
		return nil
	}
	return condition.Blocked("NoAddress", "%s", cmp.Or(ready.Message, ready.Reason))
}

// Awaited is the problem of whoever waits for a claim's address.
func Awaited(claim string) *condition.Problem {
	return condition.Waiting("WaitingForAddress", "waiting for an address for IPAddressClaim %s", claim)
}
