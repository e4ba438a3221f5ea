package volume

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/tenant"
)

// NoteOwnDisks names the slots whose disks may be destroyed with a VM that Moorage did not start.
func NoteOwnDisks(machine *v1alpha1.ProxmoxMachine, slots []string) {
	metav1.SetMetaDataAnnotation(&machine.ObjectMeta, ownDisksAnnotation, strings.Join(slots, ","))
}

// HolderOf locates the holder of an entry that has one, for work outside the entry's reconcile. The entry must be paused.
func HolderOf(grant *tenant.Grant, e Entry) *guest.Holder {
	spec := e.Ledger()
	stamp := grant.Site.Stamp(KindOf(e), e.GetNamespace(), e.GetName())
	stamp.ID, stamp.VMID = spec.ID, int(spec.Holder.VMID)
	return &guest.Holder{
		Guest:  guest.Guest{Site: grant.Site, API: grant.API, Stamp: stamp, Pool: grant.Tenant.Spec.Pool, Host: spec.Holder.Host, Storage: spec.Storage},
		Record: recordOf(e),
	}
}
