package gateway

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// BalancerFailedReason is EgressReady's while the gateway in charge routes, and cannot forward load balancers.
const BalancerFailedReason = "BalancerFailed"

// member is one of a VPC's gateways.
type member struct {
	machine *v1alpha1.ProxmoxMachine
	contact
	// outdated is set if it is not what the plan would make, or where.
	outdated bool
}

func (m *member) deleting() bool { return !m.machine.DeletionTimestamp.IsZero() }
func (m *member) started() bool  { return m.machine.Spec.ProviderID != "" }
func (m *member) current() bool  { return !m.outdated && !m.deleting() }
func (m *member) routes() bool   { return m.heard && m.Version != "" && m.RoutingError == "" }
func (m *member) ready() bool    { return m.routes() && m.BalancingError == "" }
func (m *member) serves() bool   { return m.routes() && m.Holding }

// awaited is set while a gateway may well be running, and has had no time to say so.
func (m *member) awaited() bool {
	return m.started() && !m.silent && m.Version == "" && m.RoutingError == ""
}

func (m *member) uplink() string { return NodeNetwork(m.machine) }

func (m *member) on(network string) bool {
	return slices.ContainsFunc(m.machine.Spec.NICs, func(n v1alpha1.NIC) bool { return n.Network == network })
}

func (m *member) machineReason() string {
	if problem := condition.Of(m.machine); problem != nil {
		return problem.Reason
	}
	return ""
}

// evicted is set if the gateway cannot migrate off a drained host.
func (m *member) evicted() bool {
	state := meta.FindStatusCondition(m.machine.Status.Conditions, v1alpha1.EvacuatedCondition)
	return state != nil && state.Reason == v1alpha1.ReplacingReason
}

// lacksRoom is set if the gateway could be made once another is gone.
func (m *member) lacksRoom() bool {
	return !m.started() && slices.Contains([]string{"QuotaExceeded", "NoAddress"}, m.machineReason())
}

// problem returns nil for a gateway that is ready.
func (m *member) problem() *condition.Problem {
	name := "gateway " + m.machine.Name
	switch machine := condition.Of(m.machine); {
	case m.ready():
		return nil
	case m.RoutingError != "":
		return condition.Blocked("RoutingFailed", "%s cannot route: %s", name, m.RoutingError)
	case m.BalancingError != "":
		return condition.Blocked(BalancerFailedReason, "%s cannot forward load balancers: %s", name, m.BalancingError)
	case machine != nil:
		machine.Message = name + ": " + machine.Message
		return machine
	case m.silent:
		return condition.Blocked("GatewaySilent", "%s does not report; look at its console, and at its way to Moorage's port %d", name, v1alpha1.GatewayPort)
	}
	return condition.Waiting("Starting", "waiting for %s to report", name)
}

// fleet is a VPC's gateways, oldest first.
type fleet []*member

func (f fleet) where(test func(*member) bool) fleet {
	return slices.DeleteFunc(slices.Clone(f), func(m *member) bool { return !test(m) })
}

func (f fleet) has(test func(*member) bool) bool { return slices.ContainsFunc(f, test) }

// missing counts the gateways to make. They are made before any that they replace is removed.
func (f fleet) missing(replicas int) int { return max(0, replicas-len(f.where((*member).current))) }

// surplus returns a gateway that can go now, or nil. It is never one that has the floating addresses.
func (f fleet) surplus(replicas int) *member {
	current := f.where((*member).current)
	replaced := len(current.where((*member).ready)) >= replicas && current.has((*member).serves)
	crowded := current.has((*member).lacksRoom) && !f.has((*member).deleting)
	var spare *member
	for _, m := range f {
		covered := f.has(func(other *member) bool { return other != m && !other.deleting() && other.serves() })
		switch {
		case m.deleting():
		case m.machineReason() == v1alpha1.GuestGoneReason, m.machineReason() == v1alpha1.HostFencedReason:
			return m
		case m.Holding || m.awaited() && !covered:
		case m.outdated && (!m.started() || replaced || crowded && (covered || m.silent)):
			return m
		case !m.outdated && len(current) > replicas && (spare == nil || spare.ready()):
			spare = m
		}
	}
	return spare
}

// health is how a fleet stands.
type health struct {
	// served is set if a gateway routes all the subnets, and unknown if one may be doing so unheard.
	served, unknown bool
	// problem is the most pressing, or nil.
	problem *condition.Problem
}

func (f fleet) health(replicas int, subnets []v1alpha1.ProxmoxNetwork) health {
	complete := f.where(func(m *member) bool {
		return !slices.ContainsFunc(subnets, func(n v1alpha1.ProxmoxNetwork) bool { return !m.on(n.Name) })
	})
	h := health{served: complete.has((*member).serves)}
	h.unknown = !h.served && complete.has((*member).awaited)
	current := f.where((*member).current)
	for _, m := range append(complete.where((*member).serves), current...) {
		if problem := m.problem(); problem != nil && (h.problem == nil || h.problem.Progress && !problem.Progress) {
			if h.problem = problem; m.lacksRoom() && len(current) < len(f) {
				problem.Message += "; or delete the ProxmoxMachine of the gateway that it replaces, at the cost of an outage"
			}
			if problem.Reason == BalancerFailedReason && !m.Holding {
				problem.Reason = "StandbyFailed"
			}
		}
	}
	switch {
	case h.problem != nil:
	case len(current) < replicas || !h.served:
		h.problem = condition.Waiting("Starting", "waiting for %s", count(replicas))
	case len(f) > replicas:
		h.problem = condition.Waiting("Replacing", "removing %s", count(len(f)-replicas))
	}
	return h
}

func count(gateways int) string {
	if gateways == 1 {
		return "1 gateway"
	}
	return fmt.Sprintf("%d gateways", gateways)
}
