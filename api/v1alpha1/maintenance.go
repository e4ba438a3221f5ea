package v1alpha1

const (
	// EvacuatedCondition is on a machine, volume or snapshot only while it is on a host under maintenance. It is
	// unknown while the object is leaving, and false while it cannot.
	EvacuatedCondition = "Evacuated"
	// ReplacingReason is EvacuatedCondition's for a machine that cannot migrate, and makes way for another.
	ReplacingReason = "Replacing"
	// HostFencedReason is a ProxmoxMachine's Ready reason while its VM is on a fenced host.
	HostFencedReason = "HostFenced"
	// RemainsAnnotation marks a ProxmoxMachine that only keeps the VM and addresses of a deleted one, which it names,
	// until the fenced host is back and the VM can be destroyed.
	RemainsAnnotation = "moorage.dev/remains-of"
)

// MaintenanceMode is what the operator asks for on a host.
// +kubebuilder:validation:Enum=Drain;Fence
type MaintenanceMode string

// The modes.
const (
	Drain MaintenanceMode = "Drain"
	Fence MaintenanceMode = "Fence"
)

// HostMaintenance closes a host to new guests, and to restarts.
type HostMaintenance struct {
	Host HostName `json:"host"`
	// Mode Drain moves guests off a host that runs. Fence is your word that a dead host is switched off: its machines
	// are replaced, and their shared volumes attach elsewhere.
	Mode MaintenanceMode `json:"mode"`
}

// MaintenanceState is what has come of a HostMaintenance.
type MaintenanceState string

// The states.
const (
	Draining MaintenanceState = "Draining"
	Fenced   MaintenanceState = "Fenced"
	// FenceLifted is a fence whose host has been online since. It stays so, since the next outage may be a mere
	// network fault, and the host is drained instead.
	FenceLifted MaintenanceState = "FenceLifted"
	// UnknownHost is a name that Proxmox does not list.
	UnknownHost MaintenanceState = "UnknownHost"
)

// HostMaintenanceStatus is the state of one host in spec.maintenance.
type HostMaintenanceStatus struct {
	Host string `json:"host"`
	// State is Draining, Fenced, FenceLifted or UnknownHost.
	State MaintenanceState `json:"state"`
}

// MaintenanceOf returns the mode asked for on a host, or nothing.
func (o *ProxmoxSite) MaintenanceOf(host string) MaintenanceMode {
	for _, m := range o.Spec.Maintenance {
		if m.Host == host {
			return m.Mode
		}
	}
	return ""
}

// MaintenanceStateOf returns what status says of a host's maintenance, or nothing.
func (o *ProxmoxSite) MaintenanceStateOf(host string) MaintenanceState {
	for _, m := range o.Status.Maintenance {
		if m.Host == host {
			return m.State
		}
	}
	return ""
}

// Closed reports whether a host is under maintenance, so that nothing is placed or restarted there.
func (o *ProxmoxSite) Closed(host string) bool { return o.MaintenanceOf(host) != "" }

// Fences reports whether a fence of a host is asked for and has been accepted.
func (o *ProxmoxSite) Fences(host string) bool {
	return o.MaintenanceOf(host) == Fence && o.MaintenanceStateOf(host) == Fenced
}
