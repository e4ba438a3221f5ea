package ipam

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
)

const (
	// addressAnnotation on a claim is its address. It is written before the IPAddress, so the address is kept for a
	// claim whose IPAddress is late, as in a restore or after a create that timed out.
	addressAnnotation = "moorage.dev/address"
	// segmentAnnotation on an IPAddress keeps it taken there, even if its pool goes or moves to another segment.
	segmentAnnotation = "moorage.dev/segment"
	// freedAnnotation on a pool lists the addresses that it last took back, oldest first.
	freedAnnotation = "moorage.dev/freed"
)

// A snapshot is one pool and all that bears on it.
type snapshot struct {
	key types.NamespacedName
	// pool is nil if it does not exist.
	pool  *v1alpha1.AddressPool
	pools poolSet
	// leases has the pool's claims, oldest first.
	leases []*lease
	// unclaimed has the pool's IPAddresses that no claim stands behind.
	unclaimed []*ipamv1.IPAddress
	// holders has the IPAddresses of the pool and its neighbours.
	holders map[netip.Addr][]*ipamv1.IPAddress
}

// read shares the cache's objects, so of a snapshot from the cache only the pool may be changed.
func read(ctx context.Context, from client.Reader, key types.NamespacedName, claimOptions ...client.ListOption) (*snapshot, error) {
	pools, err := listPools(ctx, from)
	if err != nil {
		return nil, err
	}
	var (
		addresses ipamv1.IPAddressList
		claims    ipamv1.IPAddressClaimList
		clusters  clusterv1.ClusterList
	)
	if err := from.List(ctx, &addresses, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	if err := from.List(ctx, &claims, append(claimOptions, client.InNamespace(key.Namespace), client.UnsafeDisableDeepCopy)...); err != nil {
		return nil, err
	}
	if err := from.List(ctx, &clusters, client.InNamespace(key.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	s := &snapshot{key: key, pool: pools[key].DeepCopy(), pools: pools, holders: map[netip.Addr][]*ipamv1.IPAddress{}}
	if s.pool != nil {
		pools[key] = s.pool
	}
	s.addClaims(claims.Items, clusters.Items)
	s.addAddresses(addresses.Items)
	return s, nil
}

func listPools(ctx context.Context, from client.Reader) (poolSet, error) {
	var list v1alpha1.AddressPoolList
	if err := from.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	pools := poolSet{}
	for i := range list.Items {
		pools[client.ObjectKeyFromObject(&list.Items[i])] = &list.Items[i]
	}
	return pools, nil
}

func (s *snapshot) addClaims(claims []ipamv1.IPAddressClaim, clusters []clusterv1.Cluster) {
	byName := map[string]*clusterv1.Cluster{}
	for i := range clusters {
		byName[clusters[i].Name] = &clusters[i]
	}
	for i := range claims {
		if key, ours := poolOf(&claims[i]); ours && key == s.key {
			s.leases = append(s.leases, &lease{claim: &claims[i], cluster: byName[clusterName(&claims[i])]})
		}
	}
	slices.SortFunc(s.leases, func(a, b *lease) int {
		return cmp.Or(a.claim.CreationTimestamp.Compare(b.claim.CreationTimestamp.Time), cmp.Compare(a.claim.Name, b.claim.Name))
	})
}

// addAddresses pairs addresses with claims by name, which outlives a restore.
func (s *snapshot) addAddresses(addresses []ipamv1.IPAddress) {
	byClaim := map[string]*lease{}
	for _, l := range s.leases {
		byClaim[l.claim.Name] = l
	}
	for i := range addresses {
		address := &addresses[i]
		key, ours := poolOf(address)
		if !ours {
			continue
		}
		if s.pool != nil && s.pools.binds(address, s.pool) {
			s.holders[addrOf(address)] = append(s.holders[addrOf(address)], address)
		}
		if key != s.key {
			continue
		}
		switch l := byClaim[address.Spec.ClaimRef.Name]; {
		case l == nil:
			s.unclaimed = append(s.unclaimed, address)
		case l.address == nil:
			l.address = address
		case address.Name == l.claim.Status.AddressRef.Name:
			s.unclaimed, l.address = append(s.unclaimed, l.address), address
		default:
			s.unclaimed = append(s.unclaimed, address)
		}
	}
}

// binds reports whether an IPAddress keeps the pool from giving that address.
func (s poolSet) binds(address *ipamv1.IPAddress, pool *v1alpha1.AddressPool) bool {
	key, _ := poolOf(address)
	return sameSegment(address.Annotations[segmentAnnotation], pool.Spec.Segment) || s[key] != nil && s.neighbours(pool, s[key])
}

// poolOf returns the AddressPool that a claim or an IPAddress refers to, or false for another provider's.
func poolOf(obj client.Object) (types.NamespacedName, bool) {
	var ref ipamv1.IPPoolReference
	switch obj := obj.(type) {
	case *ipamv1.IPAddressClaim:
		ref = obj.Spec.PoolRef
	case *ipamv1.IPAddress:
		ref = obj.Spec.PoolRef
	}
	return types.NamespacedName{Namespace: obj.GetNamespace(), Name: ref.Name}, IsAddressPool(ref)
}

func clusterName(claim *ipamv1.IPAddressClaim) string {
	return cmp.Or(claim.Spec.ClusterName, claim.Labels[clusterv1.ClusterNameLabel])
}

func addrOf(address *ipamv1.IPAddress) netip.Addr { return canonical(address.Spec.Address) }

// canonical reads any spelling of an address, since people can write these objects too. It is zero for other text.
func canonical(text string) netip.Addr {
	addr, _ := netip.ParseAddr(text)
	return addr.Unmap().WithZone("")
}

func freedBy(pool *v1alpha1.AddressPool) []netip.Addr {
	var freed []netip.Addr
	for text := range strings.FieldsSeq(pool.Annotations[freedAnnotation]) {
		if addr := canonical(text); addr.IsValid() {
			freed = append(freed, addr)
		}
	}
	return remember(freed)
}

func deleting(obj client.Object) bool { return !obj.GetDeletionTimestamp().IsZero() }
