package maintenance

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/machine"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/volume"
)

var pausedProblem = condition.Blocked("Paused", "it or its cluster is paused, so Moorage does not touch it")

// whyMachineStays returns nil for a machine that has no VM to move.
func (h *Host) whyMachineStays(one *v1alpha1.ProxmoxMachine) *condition.Problem {
	ready, fenced := condition.Of(one), h.fenced()
	evacuation := evacuationOf(one)
	switch {
	case meta.IsStatusConditionTrue(one.Status.Conditions, clusterv1.PausedCondition):
		return pausedProblem
	case ready != nil && ready.Reason == v1alpha1.GuestGoneReason:
		return nil
	case one.Retired() && len(one.Spec.Replica().Kept()) > 0:
		return condition.Blocked("DisksKept", "it only holds an instance's kept disks, and does not run; Moorage follows it if you migrate it")
	case !one.DeletionTimestamp.IsZero():
		// What it showed before its deletion is no reason to stop waiting.
		stuck := ready != nil && !ready.Progress && (machine.IsRemains(one) || one.Spec.Replica() != nil || !fenced && condition.BlockedAsIs(one))
		if stuck && (fenced || ready.Reason != v1alpha1.HostFencedReason) {
			return ready
		}
		return condition.Waiting("Deleting", "being deleted")
	case one.Spec.ProviderID == "" && evacuation == nil && ready != nil:
		return ready
	case evacuation == nil, fenced && evacuation.Reason == "HostUnreachable":
		return condition.Waiting("Pending", "not looked at yet")
	}
	return evacuation
}

// whyDiskStays returns nil for a disk that does not depend on the host. worker is its machine, if that is on the host.
func (h *Host) whyDiskStays(e volume.Entry, worker *v1alpha1.ProxmoxMachine, inventory *site.Inventory) *condition.Problem {
	holder := e.Ledger().Holder
	shared := slices.ContainsFunc(inventory.HostNames(), func(host string) bool { return inventory.Hosts[host].Storages[proxmox.DiskStorage(holder.Disk)].Shared })
	stuck := worker != nil && !machine.IsRemains(worker) && !h.whyMachineStays(worker).Progress
	if worker != nil && shared && h.fenced() {
		if stuck {
			return condition.Blocked("InUse", "machine %s keeps it until its cluster asks for it elsewhere", worker.Name)
		}
		if ready := condition.Of(e); ready != nil && (ready.Reason == volume.CannotRenameReason || ready.Reason == volume.NoStorageReason) {
			return ready
		}
		return condition.Waiting("Detaching", "being taken from its machine%s", detailOf(e, v1alpha1.AttachmentCondition))
	}
	switch evacuation := evacuationOf(e); {
	case holder.Host != h.Name:
		return nil
	case !e.Ledger().Made() || e.GetDeletionTimestamp() != nil:
		return cmp.Or(condition.Of(e), condition.Waiting("Deleting", "being deleted"))
	case evacuation == nil:
		return condition.Waiting("Pending", "waiting for its turn to move")
	case stuck && evacuation.Reason == volume.WaitingForDetachReason:
		return condition.Blocked("InUse", "the disk is host-local, and machine %s has it", worker.Name)
	default:
		return evacuation
	}
}

func evacuationOf(object condition.Object) *condition.Problem {
	return condition.Stated(meta.FindStatusCondition(object.GetConditions(), v1alpha1.EvacuatedCondition))
}

func detailOf(object condition.Object, conditionType string) string {
	if state := meta.FindStatusCondition(object.GetConditions(), conditionType); state != nil && state.Message != "" {
		return ": " + state.Message
	}
	return ""
}
