package site

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

const (
	// MigrationFailedReason says that Proxmox tried to migrate a guest, and gave up.
	MigrationFailedReason = "MigrationFailed"
	// migrationPause spares the hosts another copy of what has just failed to arrive.
	migrationPause = 5 * time.Minute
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
		case !inventory.Knows(m.Host):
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

// Knows reports whether a host is in the cluster, or has left guests in it.
func (i *Inventory) Knows(host string) bool {
	if _, member := i.Hosts[host]; member {
		return true
	}
	for _, g := range i.Guests {
		if g.Host == host {
			return true
		}
	}
	return false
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

// ExplainMigration tells a migration that Proxmox gave up from one that could not be asked for.
func ExplainMigration(err error, vmid int, from, to string) error {
	if !proxmox.Is(err, proxmox.Other) {
		return err
	}
	return condition.Blocked(MigrationFailedReason, "VM %d did not migrate to %s (%v); its task's log on %s says why, and Moorage tries again every %.0f minutes",
		vmid, to, err, from, migrationPause.Minutes()).Polled()
}

// RecentMigrationFailure returns the failure that an object reports, for as long as another attempt should wait.
func RecentMigrationFailure(obj condition.Object) error {
	last := meta.FindStatusCondition(obj.GetConditions(), v1alpha1.EvacuatedCondition)
	if last == nil || last.Reason != MigrationFailedReason || time.Since(last.LastTransitionTime.Time) > migrationPause {
		return nil
	}
	return condition.Blocked(last.Reason, "%s", last.Message).Polled()
}

// SetEvacuated says why an object is still on a host under maintenance. With nil it is on none.
func SetEvacuated(obj condition.Object, outcome error) {
	// A new failure gets a new time, from which the pause counts.
	if outcome == nil || condition.From(outcome).Reason == MigrationFailedReason && RecentMigrationFailure(obj) == nil {
		conditions := obj.GetConditions()
		if meta.RemoveStatusCondition(&conditions, v1alpha1.EvacuatedCondition) {
			obj.SetConditions(conditions)
		}
	}
	if outcome != nil {
		condition.Set(obj, v1alpha1.EvacuatedCondition, Explain(outcome))
	}
}
