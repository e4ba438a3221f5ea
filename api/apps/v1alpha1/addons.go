package v1alpha1

import "k8s.io/apimachinery/pkg/runtime"

// Addons are the charts in a cluster. gpuOperator, hami, monitoringAgents, ouroboros, velero and verticalPodAutoscaler
// are not honoured.
// +kubebuilder:validation:XValidation:rule="!self.?hami.?enabled.orValue(false) || self.?gpuOperator.?enabled.orValue(false)",message="hami needs gpuOperator: enable that too",fieldPath=".hami.enabled"
// +kubebuilder:validation:XValidation:rule="!self.?ouroboros.?enabled.orValue(false) || self.?ingressNginx.?enabled.orValue(false)",message="ouroboros needs ingressNginx: enable that too",fieldPath=".ouroboros.enabled"
type Addons struct {
	CertManager           Addon        `json:"certManager,omitzero"`
	Cilium                DefaultAddon `json:"cilium,omitzero"`
	CoreDNS               DefaultAddon `json:"coredns,omitzero"`
	GatewayAPI            Switch       `json:"gatewayAPI,omitzero"`
	GPUOperator           Addon        `json:"gpuOperator,omitzero"`
	HAMi                  Addon        `json:"hami,omitzero"`
	IngressNginx          IngressNginx `json:"ingressNginx,omitzero"`
	MetricsServer         DefaultAddon `json:"metricsServer,omitzero"`
	MonitoringAgents      Addon        `json:"monitoringAgents,omitzero"`
	Ouroboros             Addon        `json:"ouroboros,omitzero"`
	Velero                Addon        `json:"velero,omitzero"`
	VerticalPodAutoscaler Chart        `json:"verticalPodAutoscaler,omitzero"`
}

// Switch turns an add-on on.
type Switch struct {
	Enabled bool `json:"enabled,omitempty"`
}

// Chart tunes an add-on.
type Chart struct {
	// ValuesOverride holds Helm values.
	ValuesOverride *runtime.RawExtension `json:"valuesOverride,omitempty"`
}

// DefaultAddon is a chart that a cluster has unless it brings its own.
type DefaultAddon struct {
	// Enabled is true if left out. False removes the add-on.
	Enabled *bool `json:"enabled,omitempty"`
	Chart   `json:",inline"`
}

// Addon is an optional chart.
type Addon struct {
	Switch `json:",inline"`
	Chart  `json:",inline"`
}

// IngressNginx is the ingress controller.
type IngressNginx struct {
	Addon `json:",inline"`
	// ExposeMethod is always served as LoadBalancer.
	// +kubebuilder:validation:Enum="";Proxied;LoadBalancer
	ExposeMethod string `json:"exposeMethod,omitempty"`
	// Hosts are not honoured.
	// +kubebuilder:validation:MaxItems=256
	Hosts []Name `json:"hosts,omitempty"`
}
