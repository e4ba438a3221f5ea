package instance

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/machine"
)

// problemOf returns nil if a machine runs at the size that it was given. A tenant cannot read machines, so this is how it hears.
func problemOf(m *v1alpha1.ProxmoxMachine) error {
	problem := condition.Of(m)
	size := meta.FindStatusCondition(m.Status.Conditions, v1alpha1.SizeCondition)
	switch {
	case problem != nil && problem.Reason == v1alpha1.GuestGoneReason && m.Spec.ProviderID != "":
		return condition.Blocked(problem.Reason, "VM %d no longer exists; have it restored, or delete the instance and make it again", m.Spec.Placement.VMID)
	case problem != nil:
		return problem
	case machine.Sized(m):
		return nil
	case size != nil && size.Status == metav1.ConditionFalse && size.ObservedGeneration == m.Generation:
		return condition.Blocked(size.Reason, "it runs, but was not resized: %s", size.Message)
	}
	return condition.Waiting("Resizing", "bringing it to its size")
}

func about(replica string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", replica, err)
}

// mostUrgent returns the first failure that needs a retry, or else the first that needs someone to act, or else the first.
func mostUrgent(problems ...error) (chosen error) {
	best := 0
	for _, err := range problems {
		if err == nil {
			continue
		}
		rank := 1
		if problem := condition.From(err); problem.Poll {
			rank = 3
		} else if !problem.Progress {
			rank = 2
		}
		if rank > best {
			chosen, best = err, rank
		}
	}
	return chosen
}

func (p *pass) summarize() {
	status := &p.instance.Status
	status.Guests, status.ReadyReplicas = nil, 0
	for index := range p.instance.Spec.Replicas {
		guest := v1alpha1.InstanceGuest{Name: p.replicaName(index)}
		if m := p.current(index); m != nil {
			guest.Ready = condition.Of(m) == nil
			if placement := m.Spec.Placement; placement != nil {
				guest.Host, guest.VMID = placement.Host, placement.VMID
			}
			for _, address := range m.Status.Addresses {
				if address.Type == clusterv1.MachineInternalIP {
					guest.Addresses = append(guest.Addresses, address.Address)
				}
			}
		}
		if status.Guests = append(status.Guests, guest); guest.Ready {
			status.ReadyReplicas++
		}
	}
}
