package site

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// followMaintenance says in status what has come of spec.maintenance. Status must have the hosts.
func (s *Site) followMaintenance(ctx context.Context, object *v1alpha1.ProxmoxSite, inventory *Inventory) error {
	for i, host := range object.Status.Hosts {
		object.Status.Hosts[i].Closed = object.Closed(host.Name)
	}
	var states []v1alpha1.HostMaintenanceStatus
	for _, m := range object.Spec.Maintenance {
		state, was := v1alpha1.Draining, object.MaintenanceStateOf(m.Host)
		switch {
		case !inventory.knows(m.Host):
			state = v1alpha1.UnknownHost
		case m.Mode != v1alpha1.Fence:
		case was == v1alpha1.FenceLifted:
			state = was
		case was == v1alpha1.Fenced && !inventory.Hosts[m.Host].Online:
			state = was
		default:
			// The inventory may be from before the host died.
			members, err := s.Auditor.Membership(ctx)
			if err != nil {
				return err
			}
			if state = v1alpha1.Fenced; members.Online[m.Host] {
				state = v1alpha1.FenceLifted
			}
		}
		states = append(states, v1alpha1.HostMaintenanceStatus{Host: m.Host, State: state})
	}
	object.Status.Maintenance = states
	return nil
}

// Off reports whether a host is out of the cluster right now. It fails if the host that answers cannot tell.
func (s *Site) Off(ctx context.Context, host string) (bool, error) {
	members, err := s.Auditor.Membership(ctx)
	if err == nil && !members.Quorate {
		err = condition.Blocked("NoQuorum", "the host that answers has no quorum, so it cannot tell whether %s is off; check `pvecm status`", host).Polled()
	}
	return err == nil && !members.Online[host], err
}

// Fenced reports whether the guests on a host may be taken for stopped. It costs a call only for a host under a fence.
func (s *Site) Fenced(ctx context.Context, host string) (bool, error) {
	if !s.Object.Fences(host) {
		return false, nil
	}
	return s.Off(ctx, host)
}

// MaintenanceChanged passes the updates of a ProxmoxSite that begin, change or end a host's maintenance.
func MaintenanceChanged() predicate.Predicate {
	return predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(e event.UpdateEvent) bool {
			was, is := e.ObjectOld.(*v1alpha1.ProxmoxSite), e.ObjectNew.(*v1alpha1.ProxmoxSite)
			return !slices.Equal(was.Spec.Maintenance, is.Spec.Maintenance) || !slices.Equal(was.Status.Maintenance, is.Status.Maintenance)
		},
	}
}
