package status

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"moorage.dev/moorage/api/v1alpha1"
)

// addInstances tells of the replicas from the instance's own status, which a tenant may read too.
func (b *builder) addInstances() {
	for _, instance := range b.Instances.Items {
		n := NodeOf(InstanceKind, &instance, instance.Status.Conditions)
		n.Runtime, n.Service = string(instance.Spec.Runtime), instance.Status.Service
		for _, guest := range instance.Status.Guests {
			replica := &Node{Ref: Ref{replicaKind, instance.Namespace, guest.Name}, State: Progressing, Machine: &Machine{VMID: guest.VMID, Host: guest.Host}}
			if len(guest.Addresses) > 0 {
				replica.Machine.Address = guest.Addresses[0]
			}
			if guest.Ready {
				replica.State = Ready
			}
			n.Children = append(n.Children, replica)
		}
		b.attach(n)
	}
	for _, machine := range b.ProxmoxMachines.Items {
		if machine.Spec.Replica() == nil || !machine.Retired() && b.hasInstance(&machine) {
			continue
		}
		n := vmNode(&machine)
		if retired := meta.FindStatusCondition(machine.Status.Conditions, v1alpha1.RetiredCondition); retired != nil && n.State == Ready {
			n.Reason, n.Message = retired.Reason, retired.Message
		}
		b.attach(n)
	}
}

func (b *builder) hasInstance(machine *v1alpha1.ProxmoxMachine) bool {
	return slices.ContainsFunc(b.Instances.Items, func(instance v1alpha1.ProxmoxInstance) bool {
		return instance.Namespace == machine.Namespace && instance.Name == machine.Spec.Replica().Instance
	})
}
