package network

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

const (
	exhaustedReason = "Exhausted"
	takenReason     = "VLANTaken"
)

// byStanding puts first the network with the best right to a VLAN.
func byStanding(a, b *claim) int {
	rank := func(c *claim) int {
		return slices.Index([]bool{c.Status.VLAN != 0, c.hasGuests && c.Spec.VLAN != 0, c.Spec.VLAN != 0, true}, true)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), condition.OldestFirst(a, b))
}

// An allocation is one run through a ledger's claims.
type allocation struct {
	*ledger
	// open are the VLANs of the ranges that the zone sets aside for nothing, lowest first.
	open    []int32
	held    map[int32]bool
	subnets map[string]int32
}

// decide settles every claim. It changes nothing else, and the same ledger gives the same answer.
func (l *ledger) decide() (allocated, free int32) {
	a := allocation{ledger: l, open: openVLANs(&l.zone.Spec), held: map[int32]bool{}, subnets: map[string]int32{}}
	slices.SortFunc(l.claims, byStanding)
	// Every VLAN that a network has saved is spoken for before any is picked.
	var wanting []*claim
	for _, c := range l.claims {
		if !a.keep(c) {
			wanting = append(wanting, c)
		}
	}
	for _, c := range wanting {
		c.vlan, c.problem = a.pick(c)
	}
	for _, c := range l.claims {
		if c.vlan != 0 && !c.named() {
			allocated++
		}
	}
	for _, vlan := range a.open {
		if !a.held[vlan] && !l.foreign[vlan] {
			free++
		}
	}
	return allocated, free
}

// keep settles a claim to the VLAN that it has saved, and reports false if it is to get another.
func (a *allocation) keep(c *claim) bool {
	c.vlan, c.confirmed, c.problem = cmp.Or(c.Status.VLAN, c.Spec.VLAN), false, nil
	if c.vlan == 0 {
		return c.deleting()
	}
	switch {
	case c.Status.VLAN != 0 && !a.held[c.vlan]:
		// What was confirmed stays, whatever has become of the zone's ranges or the tenant's quota.
		c.confirmed = true
	case c.deleting():
	default:
		if c.problem = a.obstacle(c, c.vlan); c.problem == nil {
			c.problem = a.admit(c)
			c.confirmed = c.problem == nil
		} else if !c.named() && !c.hasGuests && c.Status.VLAN == 0 && !hasRights(c.ProxmoxNetwork) {
			return false
		}
	}
	a.held[c.vlan] = true
	if c.confirmed && !c.named() {
		a.subnets[c.Namespace]++
	}
	return true
}

func (a *allocation) pick(c *claim) (int32, error) {
	if err := a.admit(c); err != nil {
		return 0, err
	}
	vlan := a.assigned(c)
	if vlan == 0 && !c.named() {
		i := slices.IndexFunc(a.open, func(vlan int32) bool { return a.available(c, vlan) })
		if i < 0 {
			return 0, condition.Blocked(exhaustedReason, "zone %s has no free VLAN; remove a subnet, or ask the operator to widen its vlanRanges", a.zone.Name).Polled()
		}
		vlan = a.open[i]
	}
	if err := a.obstacle(c, vlan); err != nil {
		return 0, err
	}
	a.held[vlan] = true
	if !c.named() {
		a.subnets[c.Namespace]++
	}
	return vlan, nil
}

// admit refuses a network that is to have no VLAN at all.
func (a *allocation) admit(c *claim) error {
	t := a.tenants[c.Namespace]
	switch {
	case a.closed != nil:
		return a.closed
	case t == nil:
		return condition.Blocked("NoTenant", "namespace %s has no grant; ask the operator for a ProxmoxTenant of that name", c.Namespace)
	case c.named():
		return onSite(a.zone, t)
	}
	if err := Admits(a.zone, t, a.labels[c.Namespace]); err != nil {
		return err
	}
	if most := t.Spec.Quota.Subnets; most != nil && a.subnets[c.Namespace]+a.elsewhere[c.Namespace] >= *most {
		return condition.Blocked("QuotaExceeded", "tenant %s has all the %d subnets of its quota; remove one, or ask the operator to raise quota.subnets", t.Name, *most)
	}
	return nil
}

// obstacle says why a network cannot have a VLAN. Tenants read it, so it names nobody else.
func (a *allocation) obstacle(c *claim, vlan int32) error {
	_, open := slices.BinarySearch(a.open, vlan)
	if vlan == 0 || vlan != a.assigned(c) && (c.named() || !open) {
		return condition.Blocked("VLANNotOffered", "zone %s does not offer VLAN %d to %s; ask the operator to add it to the zone", a.zone.Name, vlan, c.Describe())
	}
	if !a.available(c, vlan) {
		return condition.Blocked(takenReason, "VLAN %d of zone %s is in use by something else; ask the operator to free it", vlan, a.zone.Name).Polled()
	}
	return nil
}

func (a *allocation) available(c *claim, vlan int32) bool {
	return !a.held[vlan] && !a.foreign[vlan] && !slices.ContainsFunc(a.rights[vlan], func(tenant string) bool { return tenant != c.Namespace })
}

// assigned returns the VLAN that the operator chose for a network, or 0.
func (a *allocation) assigned(c *claim) int32 {
	for _, named := range a.zone.Spec.Networks {
		if c.named() && named.Namespace == c.Namespace && named.Name == c.Name {
			return named.VLAN
		}
	}
	for _, pin := range a.zone.Spec.StaticAssignments {
		if pin.Namespace == c.Namespace && pin.VPC == c.Spec.VPC && pin.Subnet == c.Spec.Subnet {
			return pin.VLAN
		}
	}
	return 0
}

func openVLANs(zone *v1alpha1.ProxmoxNetworkZoneSpec) []int32 {
	var open [4095]bool
	for _, text := range zone.VLANRanges {
		// The schema has checked the text.
		from, to, _ := strings.Cut(text, "-")
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(cmp.Or(to, from))
		for vlan := first; vlan <= last; vlan++ {
			open[vlan] = true
		}
	}
	for _, vlan := range zone.ReservedVLANs {
		open[vlan] = false
	}
	for _, pin := range zone.StaticAssignments {
		open[pin.VLAN] = false
	}
	for _, named := range zone.Networks {
		open[named.VLAN] = false
	}
	var vlans []int32
	for vlan := range int32(len(open)) {
		if open[vlan] {
			vlans = append(vlans, vlan)
		}
	}
	return vlans
}
