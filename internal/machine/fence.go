package machine

import (
	"cmp"
	"context"
	"maps"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// IsRemains reports whether a machine only stands for the VM that a deleted one left on a fenced host.
func IsRemains(machine *v1alpha1.ProxmoxMachine) bool {
	return machine.Annotations[v1alpha1.RemainsAnnotation] != ""
}

// stampedName is the name in the VM's stamp.
func stampedName(machine *v1alpha1.ProxmoxMachine) string {
	return cmp.Or(machine.Annotations[v1alpha1.RemainsAnnotation], machine.Name)
}

// onFencedHost is false on any doubt, which the ordinary steps then report. It opens the grant if it is true.
func (p *pass) onFencedHost(ctx context.Context) bool {
	if !p.mayHaveVM() {
		return false
	}
	placement, object := p.machine.Spec.Placement, &v1alpha1.ProxmoxSite{}
	t, err := tenant.Of(ctx, p.Client, p.machine.Namespace)
	if err != nil || p.Client.Get(ctx, client.ObjectKey{Name: t.Spec.Site}, object) != nil || !object.Fences(placement.Host) || p.openGrant(ctx) != nil {
		return false
	}
	// HA, or the operator, may have given the VM to another host.
	inventory, err := p.grant.Site.Inventory(ctx)
	if err != nil || inventory.Guests[int(placement.VMID)].Host != placement.Host {
		return false
	}
	fenced, err := p.grant.Site.Fenced(ctx, placement.Host)
	if err != nil {
		p.lookAgain = site.PollInterval
	}
	return fenced
}

// giveUp has a machine on a fenced host replaced, if anything would replace it.
func (p *pass) giveUp(ctx context.Context) error {
	placement := p.machine.Spec.Placement
	if p.guest().MayHaveHA && p.machine.Spec.ProviderID != "" {
		site.SetEvacuated(p.machine, condition.Blocked("HighAvailability", "VM %d is left to Proxmox HA, which restarts it on another host", placement.VMID))
		return condition.Blocked("HostUnreachable", "host %s of VM %d is fenced; waiting for Proxmox HA to restart the VM", placement.Host, placement.VMID)
	}
	site.SetEvacuated(p.machine, p.replaceFenced(ctx))
	if p.machine.Spec.Standalone != nil && !p.replaceable() {
		return condition.Blocked(v1alpha1.HostFencedReason, "host %s of VM %d is fenced; bring the host back and undrain it", placement.Host, placement.VMID)
	}
	// On this reason the cloud controller deletes the Node, and a VPC its gateway.
	return condition.Blocked(v1alpha1.HostFencedReason, "host %s of VM %d is fenced; have the machine replaced, or bring the host back and undrain it", placement.Host, placement.VMID)
}

func (p *pass) replaceFenced(ctx context.Context) error {
	if err := p.skipRemediation(ctx, false); err != nil {
		p.lookAgain = site.PollInterval
		return err
	}
	switch {
	case !p.replaceable():
		return condition.Blocked("NotReplaceable", "the VM is off with its host, and Moorage does not replace it%s", p.byHand())
	case p.owner == nil || !p.owner.DeletionTimestamp.IsZero():
		return condition.Waiting(v1alpha1.ReplacingReason, "being replaced")
	}
	p.lookAgain = site.Fresh
	// The Node is the second witness: it is deleted only once no kubelet reports for it.
	if node := meta.FindStatusCondition(p.owner.Status.Conditions, clusterv1.MachineNodeReadyCondition); p.owner.Status.NodeRef.IsDefined() &&
		(node == nil || node.Reason != clusterv1.MachineNodeDeletedReason) {
		return condition.Waiting("WaitingForNode", "waiting for Node %s to stop being Ready; if it stays Ready, the host is not off", p.owner.Status.NodeRef.Name)
	}
	return p.replace(ctx)
}

// retire returns nil once a deleted machine may go.
func (p *pass) retire(ctx context.Context) error {
	// An instance's disks are its state, so nothing takes the place of a replica.
	if p.machine.Spec.Replica() != nil || !p.onFencedHost(ctx) {
		return p.destroy(ctx)
	}
	placement := p.machine.Spec.Placement
	if IsRemains(p.machine) {
		return condition.Blocked(v1alpha1.HostFencedReason, "VM %d is destroyed, and its addresses are freed, once host %s is back; if it never comes back, remove /etc/pve/nodes/%[2]s/qemu-server/%[1]d.conf",
			placement.VMID, placement.Host)
	}
	// Cluster API makes the next machine only when this one is gone, but the VM and its addresses must not be forgotten.
	return client.IgnoreAlreadyExists(p.Client.Create(ctx, remainsOf(p.machine)))
}

// remainsOf belongs to no cluster and no VPC. It has the machine's identity, by which the address claims are found.
func remainsOf(machine *v1alpha1.ProxmoxMachine) *v1alpha1.ProxmoxMachine {
	remains := &v1alpha1.ProxmoxMachine{Spec: *machine.Spec.DeepCopy(), ObjectMeta: metav1.ObjectMeta{
		Namespace: machine.Namespace, Name: "remains-" + machine.Spec.ID, Annotations: maps.Clone(machine.Annotations), Finalizers: []string{v1alpha1.Finalizer},
	}}
	metav1.SetMetaDataAnnotation(&remains.ObjectMeta, v1alpha1.RemainsAnnotation, machine.Name)
	return remains
}
