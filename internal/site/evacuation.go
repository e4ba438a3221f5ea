package site

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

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
