package ipam

import (
	"cmp"
	"fmt"
	"slices"

	"go4.org/netipx"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// The reasons why an AddressPool is not Ready.
const (
	// ReasonExhausted means that claims are waiting. The pool is sound otherwise, and its addresses stay valid.
	ReasonExhausted = "Exhausted"

	reasonInvalid  = "InvalidAddresses"
	reasonOverlap  = "Overlap"
	reasonParent   = "InvalidParent"
	reasonDeleting = "Deleting"
)

// poolSet is every AddressPool there is.
type poolSet map[types.NamespacedName]*v1alpha1.AddressPool

func (s poolSet) parent(pool *v1alpha1.AddressPool) *v1alpha1.AddressPool {
	return s[types.NamespacedName{Namespace: pool.Namespace, Name: pool.Spec.Parent}]
}

// lineage is the pool and then its ancestors, up to a missing one or a loop.
func (s poolSet) lineage(pool *v1alpha1.AddressPool) []*v1alpha1.AddressPool {
	var line []*v1alpha1.AddressPool
	for ; pool != nil && !slices.Contains(line, pool); pool = s.parent(pool) {
		line = append(line, pool)
	}
	return line
}

func (s poolSet) root(pool *v1alpha1.AddressPool) *v1alpha1.AddressPool {
	line := s.lineage(pool)
	return line[len(line)-1]
}

// neighbours reports whether two pools must never give the same address.
func (s poolSet) neighbours(a, b *v1alpha1.AddressPool) bool {
	return sameSegment(a.Spec.Segment, b.Spec.Segment) || a.Namespace == b.Namespace && s.root(a) == s.root(b)
}

func sameSegment(a, b string) bool { return a != "" && a == b }

// A standing is a pool's place among its neighbours.
type standing struct {
	pool *v1alpha1.AddressPool
	// whole is all that the pool covers, and share what its children leave of that. Both are empty if it is refused.
	whole, share *netipx.IPSet
	refusal      *condition.Problem
}

// standing admits the pool's neighbours from the top down and from the oldest on. A refused pool takes nothing from
// the others, so one mistake does not spread.
func (s poolSet) standing(pool *v1alpha1.AddressPool) standing {
	children := map[*v1alpha1.AddressPool][]*v1alpha1.AddressPool{}
	for _, other := range s {
		if parent := s.parent(other); (parent != nil || other.Spec.Parent == "") && s.neighbours(pool, other) {
			children[parent] = append(children[parent], other)
		}
	}
	var above standing
	for _, step := range slices.Backward(s.lineage(pool)) {
		siblings := admit(children[above.pool], above)
		i := slices.IndexFunc(siblings, func(sibling standing) bool { return sibling.pool == step })
		switch {
		case i < 0 && s.parent(step) == nil:
			return refuse(pool, reasonParent, "pool %s, which it is carved from, does not exist; create it or correct spec.parent", step.Spec.Parent)
		case i < 0:
			return refuse(pool, reasonParent, "pool %s is carved from itself; correct its spec.parent", s.parent(step).Name)
		case siblings[i].refusal != nil && step != pool:
			return refuse(pool, reasonParent, "it is carved from pool %s, which is not Ready: %v", step.Name, siblings[i].refusal)
		}
		above = siblings[i]
	}
	if above.refusal == nil {
		for _, child := range admit(children[pool], above) {
			above.share = without(above.share, child.whole)
		}
	}
	return above
}

// admit judges the children of a parent, or for the zero parent the pools that have none.
func admit(siblings []*v1alpha1.AddressPool, parent standing) []standing {
	slices.SortFunc(siblings, bySeniority)
	var judged []standing
	for _, pool := range siblings {
		judged = append(judged, judge(pool, parent, judged))
	}
	return judged
}

func judge(pool *v1alpha1.AddressPool, parent standing, elders []standing) standing {
	whole, _, err := Usable(pool.Spec.Addressing)
	if err != nil {
		return refuse(pool, reasonInvalid, "%v", err)
	}
	if parent.pool != nil {
		if want := link(parent.pool); link(pool) != want {
			return refuse(pool, reasonParent, "it differs from its parent %s; give it %s", parent.pool.Name, want)
		}
		if outside := without(whole, parent.whole); !isEmpty(outside) {
			return refuse(pool, reasonParent, "%s is outside its parent %s, which has %s; change %s",
				describe(outside), parent.pool.Name, describe(parent.whole), source(pool))
		}
	}
	for _, elder := range elders {
		if elder.pool.Spec.Segment != pool.Spec.Segment || !whole.Overlaps(elder.whole) {
			continue
		}
		other := "the older pool " + elder.pool.Name
		if elder.pool.Namespace != pool.Namespace {
			other = "an older pool of another namespace on segment " + pool.Spec.Segment
		}
		return refuse(pool, reasonOverlap, "it overlaps %s in %s; take that out of %s", other, describe(intersection(whole, elder.whole)), source(pool))
	}
	return standing{pool: pool, whole: whole, share: whole}
}

func refuse(pool *v1alpha1.AddressPool, reason, format string, args ...any) standing {
	return standing{pool: pool, whole: setOf(), share: setOf(), refusal: condition.Blocked(reason, format, args...)}
}

// bySeniority settles a tie for the pool that is already in service, since timestamps are whole seconds.
func bySeniority(a, b *v1alpha1.AddressPool) int {
	rank := func(pool *v1alpha1.AddressPool) int {
		if problem := condition.Of(pool); problem == nil || problem.Reason == ReasonExhausted || problem.Reason == reasonDeleting {
			return 0
		}
		return 1
	}
	return cmp.Or(
		a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
		cmp.Compare(rank(a), rank(b)),
		cmp.Compare(client.ObjectKeyFromObject(a).String(), client.ObjectKeyFromObject(b).String()),
	)
}

// link is what a child must have in common with its parent.
func link(pool *v1alpha1.AddressPool) string {
	return fmt.Sprintf("segment %q, prefix %d and gateway %q", pool.Spec.Segment, pool.Spec.Prefix, gatewayOf(pool))
}

// gatewayOf is in canonical form, or empty.
func gatewayOf(pool *v1alpha1.AddressPool) string {
	if gateway, ok := parseAddr(pool.Spec.Gateway); ok {
		return gateway.String()
	}
	return ""
}

// source says where a pool's addresses are to be edited: its owner would undo a change to the pool itself.
func source(pool *v1alpha1.AddressPool) string {
	for _, owner := range pool.OwnerReferences {
		if owner.Kind == "ProxmoxTenant" {
			return fmt.Sprintf("the addresses of network %s in ProxmoxTenant %s", pool.Name, owner.Name)
		}
	}
	if owner := metav1.GetControllerOf(pool); owner != nil {
		return fmt.Sprintf("the addresses in %s %s", owner.Kind, owner.Name)
	}
	return "spec.addresses of AddressPool " + pool.Name
}
