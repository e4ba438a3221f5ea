package network

import (
	"cmp"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// A ledger is all that decides which of a zone's networks has which VLAN.
type ledger struct {
	zone *v1alpha1.ProxmoxNetworkZone
	// claims are the zone's networks.
	claims  []*claim
	tenants map[string]*v1alpha1.ProxmoxTenant
	labels  map[string]labels.Set
	// elsewhere counts each namespace's subnets that have a VLAN in another zone.
	elsewhere map[string]int32
	// foreign are the bridge's VLANs that a grant, another zone or Kube-OVN uses.
	foreign map[int32]bool
	// rights names the tenants that Proxmox lets use each VLAN.
	rights map[int32][]string
	// closed, if set, is why no network can be given a VLAN or have one confirmed just now.
	closed error
	// refusal is why one of the zone's named networks could not be made or removed.
	refusal error
}

// A claim is a network, and what the ledger decides for it.
type claim struct {
	*v1alpha1.ProxmoxNetwork
	hasGuests bool

	// vlan belongs in spec.
	vlan int32
	// confirmed is set if spec has vlan already, and guests may use it.
	confirmed bool
	problem   error
}

func (c *claim) deleting() bool { return !c.DeletionTimestamp.IsZero() }

func (c *claim) named() bool { return c.Spec.VPC == "" }

func byNamespace(claims []*claim) map[string][]*claim {
	grouped := map[string][]*claim{}
	for _, c := range claims {
		grouped[c.Namespace] = append(grouped[c.Namespace], c)
	}
	return grouped
}

func protect(c *claim) { controllerutil.AddFinalizer(c, v1alpha1.Finalizer) }

func protected(c *claim) bool { return controllerutil.ContainsFinalizer(c, v1alpha1.Finalizer) }

// problem is the zone's own.
func (l *ledger) problem() error {
	var all, waiting []string
	var namedProblem error
	for _, c := range l.claims {
		all = append(all, c.Namespace+"/"+c.Name)
		switch {
		case c.problem == nil:
		case condition.From(c.problem).Reason == exhaustedReason:
			waiting = append(waiting, c.Namespace+"/"+c.Name)
		case c.named() && namedProblem == nil:
			namedProblem = ofNamed(c.Namespace, c.Name, c.problem)
		}
	}
	switch {
	case !l.zone.DeletionTimestamp.IsZero():
		return condition.Blocked("InUse", "the zone is being deleted, and waits for these ProxmoxNetworks: %s; remove their guests, and their subnets from the VPCs", condition.List(all))
	case waiting != nil:
		return condition.Blocked(exhaustedReason, "no VLAN is free for %s; widen spec.vlanRanges, or have a subnet removed", condition.List(waiting))
	}
	return cmp.Or(l.closed, l.refusal, namedProblem)
}
