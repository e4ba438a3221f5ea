package apps

import (
	"fmt"
	"maps"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	capilabels "sigs.k8s.io/cluster-api/util/labels"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/talos"
)

const (
	bootstrapDataKey = "value"
	// versionAnnotation is the exact release in a bootstrap Secret. Machines take theirs from it, not from the control
	// plane, whose patch release may move without replacing them.
	versionAnnotation = "moorage.dev/kubernetes-version"
)

// joining is what a worker needs of its control plane and its site.
type joining struct {
	controlPlane controlPlane
	kubernetesCA []byte
	talosSecret  map[string][]byte
	siteMirrors  map[string]v1alpha1.RegistryMirror
}

// nodeChoices is the cluster's identity and what the tenant chose about a pool's nodes.
// Its digest names the bootstrap Secret, under the same rules as machineChoices.
type nodeChoices struct {
	ClusterID       string                           `json:"clusterID"`
	Endpoint        string                           `json:"endpoint"`
	Address         string                           `json:"address"`
	Minor           int                              `json:"minor"`
	InstanceType    string                           `json:"instanceType,omitempty"`
	Size            size                             `json:"size,omitzero"`
	Kubelet         appsv1.Kubelet                   `json:"kubelet,omitzero"`
	Labels          map[string]string                `json:"labels,omitempty"`
	Taints          []appsv1.Taint                   `json:"taints,omitempty"`
	KernelModules   []appsv1.KernelModule            `json:"kernelModules,omitempty"`
	Sysctls         map[string]appsv1.SysctlValue    `json:"sysctls,omitempty"`
	RegistryMirrors map[string]appsv1.RegistryMirror `json:"registryMirrors,omitempty"`
	NoCloudProvider bool                             `json:"noCloudProvider,omitempty"`
	TimeServers     []string                         `json:"timeServers,omitempty"`
}

// nodeLabels splits a pool's labels by how they reach a Node. NodeRestriction keeps a kubelet from setting roles, and
// Cluster API copies only those and two more domains from the Machine.
func nodeLabels(spec *appsv1.KubernetesNodesSpec) (fromMachine, fromKubelet map[string]string) {
	all := map[string]string{}
	for _, role := range spec.Roles {
		all[clusterv1.NodeRoleLabelPrefix+"/"+role] = ""
	}
	for key, value := range spec.Labels {
		all[key] = string(value)
	}
	fromMachine = capilabels.GetManagedLabels(all)
	for key := range fromMachine {
		delete(all, key)
	}
	return fromMachine, all
}

func renderBootstrap(cluster *appsv1.Kubernetes, pool *appsv1.KubernetesNodes, join joining) (*corev1.Secret, error) {
	spec, controlPlane := &pool.Spec, join.controlPlane
	version, err := kubeletVersion(spec.Version, cluster.Spec.Version, controlPlane.running)
	if err != nil {
		return nil, err
	}
	machine, _, err := sizeOf(spec)
	if err != nil {
		return nil, err
	}
	choices := nodeChoices{
		ClusterID:       controlPlane.id,
		Endpoint:        fmt.Sprintf("%s:%d", controlPlane.endpoint.Host, controlPlane.endpoint.Port),
		Address:         controlPlane.address,
		Minor:           minor(version),
		Kubelet:         spec.Kubelet,
		Taints:          spec.Taints,
		Sysctls:         spec.Talos.Sysctls,
		RegistryMirrors: map[string]appsv1.RegistryMirror{},
	}
	choices.InstanceType, choices.Size = sizeChoice(spec, machine)
	_, choices.Labels = nodeLabels(spec)
	choices.KernelModules = kernelModules(spec)
	choices.NoCloudProvider = cluster.Spec.Substrate == appsv1.SubstrateKubeVirt
	if choices.TimeServers = spec.Talos.TimeServers; len(choices.TimeServers) == 0 {
		choices.TimeServers = cluster.Spec.Talos.TimeServers
	}
	// Kamaji's has no identity but its keys.
	if choices.ClusterID == "" {
		choices.ClusterID = digest([][]byte{join.kubernetesCA, join.talosSecret[v1alpha1.TalosClusterIDKey]})
	}
	// Like the site's address, its mirrors are part of the name: a worker with the old ones may be unable to start.
	for host, mirror := range join.siteMirrors {
		choices.RegistryMirrors[host] = appsv1.RegistryMirror(mirror)
	}
	maps.Copy(choices.RegistryMirrors, cluster.Spec.Talos.RegistryMirrors)
	maps.Copy(choices.RegistryMirrors, spec.Talos.RegistryMirrors)

	data, err := workerConfig(choices, machine, version, join)
	if err != nil {
		return nil, err
	}
	secret := &corev1.Secret{
		ObjectMeta: poolMeta(pool, DeploymentName(pool.Name)+"-"+digest(choices)),
		Type:       clusterv1.ClusterSecretType,
		Immutable:  new(true),
		Data:       map[string][]byte{bootstrapDataKey: data},
	}
	secret.Annotations = map[string]string{versionAnnotation: version}
	return secret, nil
}

func workerConfig(choices nodeChoices, machine size, version string, join joining) ([]byte, error) {
	kubelet, err := reserve(choices.Kubelet, machine)
	if err != nil {
		return nil, err
	}
	address, err := netip.ParseAddr(choices.Address)
	if err != nil {
		return nil, fmt.Errorf("the control plane's address: %w", err)
	}
	endpoint := join.controlPlane.endpoint
	worker := talos.Worker{
		ClusterName:       join.controlPlane.name,
		ClusterID:         string(join.talosSecret[v1alpha1.TalosClusterIDKey]),
		ClusterSecret:     string(join.talosSecret[v1alpha1.TalosClusterSecretKey]),
		EndpointHost:      endpoint.Host,
		EndpointPort:      int(endpoint.Port),
		EndpointAddress:   address,
		RegistryPort:      join.controlPlane.registryPort,
		NoCloudProvider:   choices.NoCloudProvider,
		KubernetesCA:      join.kubernetesCA,
		TalosCA:           join.talosSecret[v1alpha1.TalosCACertKey],
		MachineToken:      string(join.talosSecret[v1alpha1.TalosTokenKey]),
		BootstrapToken:    string(join.talosSecret[v1alpha1.TalosBootstrapTokenKey]),
		KubernetesVersion: version,
		PodSubnets:        []netip.Prefix{netip.MustParsePrefix(podRange)},
		ServiceSubnets:    []netip.Prefix{netip.MustParsePrefix(serviceRange)},
		NodeLabels:        choices.Labels,
		Kubelet:           kubelet,
		TimeServers:       choices.TimeServers,
		Sysctls:           map[string]string{},
		RegistryMirrors:   map[string]talos.RegistryMirror{},
	}
	for _, taint := range choices.Taints {
		worker.NodeTaints = append(worker.NodeTaints, talos.Taint{Key: taint.Key, Value: string(taint.Value), Effect: taint.Effect})
	}
	for _, module := range choices.KernelModules {
		worker.KernelModules = append(worker.KernelModules, talos.KernelModule(module))
	}
	for key, value := range choices.Sysctls {
		worker.Sysctls[key] = string(value)
	}
	for host, mirror := range choices.RegistryMirrors {
		worker.RegistryMirrors[host] = talos.RegistryMirror(mirror)
	}
	data, err := worker.Render()
	if err != nil {
		return nil, condition.Blocked("Invalid", "%v", err)
	}
	return data, nil
}
