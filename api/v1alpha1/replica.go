package v1alpha1

const (
	// InstanceLabel holds the name of the ProxmoxInstance that a machine or a Service is for.
	InstanceLabel = "moorage.dev/instance"
	// RetiredCondition is true once nothing is left of a replica's guest but the disks that it keeps.
	RetiredCondition = "Retired"
)

// Replica makes a standalone machine one of a ProxmoxInstance's. Such a machine follows changes to its sizes, and its
// data disks can outlive it.
// +kubebuilder:validation:XValidation:rule="self.instance == oldSelf.instance && self.index == oldSelf.index && self.runtime == oldSelf.runtime",message="a replica stays what it is: instance, index and runtime are fixed"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.retired) || !oldSelf.retired || (has(self.retired) && self.retired)",message="a retired machine never runs again",fieldPath=".retired"
type Replica struct {
	// Instance names the ProxmoxInstance, which need not exist any more.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Instance string `json:"instance"`
	// Index tells an instance's replicas apart. A machine takes over the disks that retired ones of its index keep.
	// +kubebuilder:validation:Minimum=0
	Index   int32   `json:"index"`
	Runtime Runtime `json:"runtime"`
	// Archive is what a container is made from, unless the machine's image names a template.
	// +optional
	Archive Archive `json:"archive,omitempty"`
	// +kubebuilder:validation:MaxItems=16
	// +optional
	SSHKeys []SSHKey `json:"sshKeys,omitempty"`
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	UserData string `json:"userData,omitempty"`
	// Disks says more about the machine's disks. A container has its Nth disk as mpN, so those keep their order.
	// +kubebuilder:validation:MaxItems=15
	// +listType=map
	// +listMapKey=name
	// +optional
	Disks []ReplicaDisk `json:"disks,omitempty"`
	// Retired stops the guest for good, and strips it of all but the disks that it keeps. With none, the machine is deleted.
	// +optional
	Retired bool `json:"retired,omitempty"`
}

// ReplicaDisk is about the machine's disk of the same name.
type ReplicaDisk struct {
	// +kubebuilder:validation:MaxLength=20
	Name      string    `json:"name"`
	MountPath MountPath `json:"mountPath"`
	// Keep lets the disk outlive the replica. Moorage clears it once a retired guest lacks the disk.
	// +optional
	Keep bool `json:"keep,omitempty"`
}

// Kept names the disks that outlive the replica.
func (r *Replica) Kept() []string {
	var names []string
	for _, disk := range r.Disks {
		if disk.Keep {
			names = append(names, disk.Name)
		}
	}
	return names
}

// Replica is nil for a machine of no instance.
func (s *ProxmoxMachineSpec) Replica() *Replica {
	if s.Standalone == nil {
		return nil
	}
	return s.Standalone.Replica
}

// IsContainer reports whether the machine's guest is an LXC container.
func (s *ProxmoxMachineSpec) IsContainer() bool {
	return s.Replica() != nil && s.Replica().Runtime == RuntimeLXC
}

// Retired reports whether the machine is a replica whose guest is not to run again.
func (o *ProxmoxMachine) Retired() bool {
	return o.Spec.Replica() != nil && (o.Spec.Replica().Retired || !o.DeletionTimestamp.IsZero())
}
