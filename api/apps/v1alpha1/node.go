package v1alpha1

// Node is what a pool's workers look like from inside.
type Node struct {
	// Roles become the labels node-role.kubernetes.io/ROLE.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?$`
	Roles []string `json:"roles,omitempty"`
	// Labels are put on the Nodes.
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(key, !format.qualifiedName().validate(key).hasValue())",message="each key must be a label's name, such as tier or example.com/tier"
	// +kubebuilder:validation:XValidation:rule="self.all(key, !key.matches('(^|[.])(kubernetes|k8s)[.]io/') || key.matches('^node-role[.]kubernetes[.]io/|(^|[.])(node-restriction|node|kubelet)[.]kubernetes[.]io/'))",message="of kubernetes.io and k8s.io, only node-role, node-restriction, node and kubelet.kubernetes.io are open to pools: choose another prefix"
	Labels map[string]LabelValue `json:"labels,omitempty"`
	// Taints are those that the Nodes register with.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.key == b.key && a.effect == b.effect))",message="each key may have an effect only once"
	Taints []Taint `json:"taints,omitempty"`
	// KernelModules are loaded at boot. Left out, they are NVIDIA's if a GPU's name starts with nvidia.com/.
	// +kubebuilder:validation:MaxItems=64
	KernelModules *[]KernelModule `json:"kernelModules,omitempty"`
	Kubelet       Kubelet         `json:"kubelet,omitzero"`
	Talos         PoolTalos       `json:"talos,omitzero"`
}

// LabelValue is the value of a label or a taint.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^([a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?)?$`
type LabelValue string

// Taint keeps pods off a pool unless they tolerate it.
type Taint struct {
	// +required
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:XValidation:rule="!format.qualifiedName().validate(self).hasValue()",message="must be a name such as dedicated or example.com/dedicated"
	Key   string     `json:"key"`
	Value LabelValue `json:"value,omitempty"`
	// +required
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:Enum=NoSchedule;PreferNoSchedule;NoExecute
	Effect string `json:"effect"`
}

// KernelModule is a module that the image holds.
type KernelModule struct {
	// +required
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_][a-zA-Z0-9_-]*$`
	Name string `json:"name"`
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=256
	Parameters []string `json:"parameters,omitempty"`
}

// PoolTalos adds to Talos what only a pool can set.
type PoolTalos struct {
	Talos `json:",inline"`
	// ImageFactoryCA is not honoured.
	// +kubebuilder:validation:MaxLength=65536
	ImageFactoryCA string `json:"imageFactoryCA,omitempty"`
	// Sysctls are kernel parameters.
	// +kubebuilder:validation:MaxProperties=128
	// +kubebuilder:validation:XValidation:rule="self.all(key, key.matches('^[a-zA-Z0-9_-]{1,64}([./][a-zA-Z0-9_-]{1,64}){1,8}$'))",message="each key must be a kernel parameter, such as vm.max_map_count"
	Sysctls map[string]SysctlValue `json:"sysctls,omitempty"`
}

// SysctlValue is the value of a kernel parameter.
// +kubebuilder:validation:MaxLength=256
type SysctlValue string

// Reservation is an amount such as 100m or 512Mi.
// +kubebuilder:validation:MaxLength=24
// +kubebuilder:validation:Pattern=`^([0-9]{1,15}(\.[0-9]{1,3})?([mkMGT]|[KMGT]i)?)?$`
type Reservation = string

// Threshold is free memory: an amount such as 200Mi, or a percentage.
// +kubebuilder:validation:MaxLength=24
// +kubebuilder:validation:Pattern=`^([0-9]{1,2}(\.[0-9]{1,3})?%|[0-9]{1,15}(\.[0-9]{1,3})?([kMGT]|[KMGT]i)?)?$`
type Threshold = string

// Kubelet keeps part of each node from pods.
// +kubebuilder:validation:XValidation:rule=`(self.?evictionHardMemory.orValue("") == "" || self.evictionHardMemory.endsWith("%")) == (self.?evictionSoftMemory.orValue("") == "" || self.evictionSoftMemory.endsWith("%"))`,message="evictionHardMemory and evictionSoftMemory must both be percentages, as their defaults 7% and 10% are, or both amounts",fieldPath=".evictionHardMemory"
// +kubebuilder:validation:XValidation:rule=`(self.?evictionHardMemory.orValue("") == "" || self.evictionHardMemory.endsWith("%")) != (self.?evictionSoftMemory.orValue("") == "" || self.evictionSoftMemory.endsWith("%")) || (self.?evictionHardMemory.orValue("") == "" ? quantity("7") : quantity(self.evictionHardMemory.replace("%", ""))).isLessThan(self.?evictionSoftMemory.orValue("") == "" ? quantity("10") : quantity(self.evictionSoftMemory.replace("%", "")))`,message="evictionHardMemory (7% unless set) must be below evictionSoftMemory (10% unless set)",fieldPath=".evictionHardMemory"
type Kubelet struct {
	// SystemReservedMemory defaults to 5% of memory, within 256Mi to 1Gi.
	SystemReservedMemory Reservation `json:"systemReservedMemory,omitempty"`
	// KubeReservedMemory defaults to 5% of memory, within 256Mi to 1Gi.
	KubeReservedMemory Reservation `json:"kubeReservedMemory,omitempty"`
	// SystemReservedCPU defaults to 5% of the CPU, within 50m to 500m.
	SystemReservedCPU Reservation `json:"systemReservedCpu,omitempty"`
	// KubeReservedCPU defaults to 5% of the CPU, within 50m to 500m.
	KubeReservedCPU Reservation `json:"kubeReservedCpu,omitempty"`
	// EvictionHardMemory defaults to 7%.
	EvictionHardMemory Threshold `json:"evictionHardMemory,omitempty"`
	// EvictionSoftMemory defaults to 10%.
	EvictionSoftMemory Threshold `json:"evictionSoftMemory,omitempty"`
}
