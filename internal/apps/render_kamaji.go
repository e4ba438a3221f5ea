package apps

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/controlplane"
	"moorage.dev/moorage/internal/talos"
)

const (
	defaultKamajiReplicas, maxKamajiReplicas = 2, 5
	konnectivityPort                         = 8132

	trustName         = "talos-trust"
	trustDir          = "/run/talos"
	authenticationDir = "/run/authentication"
)

// The part of a KamajiControlPlane's spec that Moorage sets. It is the same in v1alpha1 and v1alpha2.
type (
	kamajiSpec struct {
		Version              string          `json:"version"`
		Replicas             int32           `json:"replicas"`
		DataStoreName        string          `json:"dataStoreName,omitempty"`
		DataStoreSchema      string          `json:"dataStoreSchema"`
		DataStoreUsername    string          `json:"dataStoreUsername"`
		Registry             string          `json:"registry,omitempty"`
		AdmissionControllers []string        `json:"admissionControllers"`
		APIServer            kamajiComponent `json:"apiServer"`
		ControllerManager    kamajiComponent `json:"controllerManager"`
		Scheduler            kamajiComponent `json:"scheduler"`
		Kubelet              struct {
			PreferredAddressTypes []string `json:"preferredAddressTypes"`
		} `json:"kubelet"`
		Network struct {
			ServiceType            corev1.ServiceType `json:"serviceType"`
			CertSANs               []string           `json:"certSANs"`
			AdditionalServicePorts []kamajiPort       `json:"additionalServicePorts"`
		} `json:"network"`
		Addons struct {
			Konnectivity struct {
				Server konnectivityServer `json:"server"`
				Agent  konnectivityAgent  `json:"agent"`
			} `json:"konnectivity"`
		} `json:"addons"`
		Deployment struct {
			PodAdditionalMetadata struct {
				Labels map[string]string `json:"labels"`
			} `json:"podAdditionalMetadata"`
			ExtraContainers []corev1.Container `json:"extraContainers"`
			ExtraVolumes    []corev1.Volume    `json:"extraVolumes"`
		} `json:"deployment"`
	}
	kamajiComponent struct {
		ExtraArgs         []string                    `json:"extraArgs,omitempty"`
		ExtraVolumeMounts []corev1.VolumeMount        `json:"extraVolumeMounts,omitempty"`
		Resources         corev1.ResourceRequirements `json:"resources"`
	}
	kamajiPort struct {
		Name       string          `json:"name"`
		Protocol   corev1.Protocol `json:"protocol"`
		Port       int32           `json:"port"`
		TargetPort int32           `json:"targetPort"`
	}
	konnectivityServer struct {
		Port      int32                       `json:"port"`
		Image     string                      `json:"image,omitempty"`
		Resources corev1.ResourceRequirements `json:"resources"`
	}
	konnectivityAgent struct {
		Image       string              `json:"image,omitempty"`
		Tolerations []corev1.Toleration `json:"tolerations"`
	}
)

// kamajiHost is the name by which workers know the cluster: that of its Service.
func kamajiHost(namespace, name string) string { return name + "." + namespace + ".svc" }

// dataStoreID names a cluster's keys and its user in Kamaji's DataStore, and can never change. Before 26.7.4, Kamaji's
// own choice could be the same for clusters of two namespaces. MySQL takes 32 characters.
func dataStoreID(cluster *appsv1.Kubernetes) string {
	sum := sha256.Sum256([]byte(cluster.Namespace + "/" + cluster.Name))
	return fmt.Sprintf("moorage_%x", sum[:12])
}

// renderKamaji keeps the patch release of current, the version that it has now, while the minor stays.
func (p platform) renderKamaji(cluster *appsv1.Kubernetes, site *v1alpha1.ProxmoxSiteSpec, current string, oidc bool) (*unstructured.Unstructured, error) {
	asked, name := cluster.Spec.ControlPlane, ClusterName(cluster.Name)
	host := kamajiHost(cluster.Namespace, name)
	flags, _ := controlplane.AllowedFlags(apiServerOf(cluster)) // FieldsHonoured names the rest
	spec := kamajiSpec{
		Version: current, Replicas: ptr.Deref(asked.Replicas, defaultKamajiReplicas),
		DataStoreName: p.hosting.DataStore, DataStoreSchema: dataStoreID(cluster), DataStoreUsername: dataStoreID(cluster),
		Registry:             p.hosting.KubernetesRegistry,
		AdmissionControllers: kamajiAdmission(flags.AdmissionControllers),
		APIServer:            kamajiComponent{ExtraArgs: flags.Args},
	}
	if wanted := minor(cluster.Spec.Version); minor(current) != wanted {
		spec.Version = patchRelease(wanted)
	}
	image := cmp.Or(site.MoorageImage, p.hosting.Image)
	switch {
	case spec.Replicas > maxKamajiReplicas:
		return nil, condition.Blocked("Invalid", "controlPlane.replicas is %d; set at most %d", spec.Replicas, maxKamajiReplicas)
	case cluster.Spec.Host != "" && net.ParseIP(cluster.Spec.Host) == nil && len(validation.IsDNS1123Subdomain(strings.ToLower(cluster.Spec.Host))) > 0:
		return nil, condition.Blocked("Invalid", "host is %q; set a host name or an IP address, without a port", cluster.Spec.Host)
	case image == "":
		return nil, condition.Blocked("NoImage", "there is no image for the workers' certificate service; ask the operator to give moorage manager its own image")
	}
	for _, addressType := range flags.KubeletAddressTypes {
		if !slices.Contains(spec.Kubelet.PreferredAddressTypes, addressType) { // a set, to Kamaji
			spec.Kubelet.PreferredAddressTypes = append(spec.Kubelet.PreferredAddressTypes, addressType)
		}
	}

	// Talos looks for its certificate service on the API server's host, so both ports are on one Service.
	spec.Network.ServiceType, spec.Network.CertSANs = corev1.ServiceTypeLoadBalancer, []string{host}
	spec.Network.AdditionalServicePorts = []kamajiPort{{trustName, corev1.ProtocolTCP, talos.TrustPort, talos.TrustPort}}
	if cluster.Spec.Host != "" {
		spec.Network.CertSANs = append(spec.Network.CertSANs, cluster.Spec.Host)
	}
	konnectivity, pods := &spec.Addons.Konnectivity, &spec.Deployment
	konnectivity.Server = konnectivityServer{Port: konnectivityPort, Image: p.hosting.KonnectivityServerImage}
	konnectivity.Agent = konnectivityAgent{Image: p.hosting.KonnectivityAgentImage, Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}}}
	pods.PodAdditionalMetadata.Labels = map[string]string{"policy.cozystack.io/allow-to-etcd": "true"}
	pods.ExtraContainers = []corev1.Container{trustContainer(image, host)}
	pods.ExtraVolumes = []corev1.Volume{secretVolume(trustName, name+v1alpha1.TalosSecretSuffix, v1alpha1.TalosCACertKey, v1alpha1.TalosCAKeyKey, v1alpha1.TalosTokenKey)}
	if oidc {
		const volume = "authentication-config"
		pods.ExtraVolumes = append(pods.ExtraVolumes, secretVolume(volume, authenticationSecretName(cluster.Name), authenticationKey))
		spec.APIServer.ExtraVolumeMounts = []corev1.VolumeMount{{Name: volume, MountPath: authenticationDir, ReadOnly: true}}
		spec.APIServer.ExtraArgs = append(spec.APIServer.ExtraArgs, "--authentication-config="+authenticationDir+"/"+authenticationKey)
	}
	if err := spec.size(asked); err != nil {
		return nil, err
	}

	metadata := clusterMeta(cluster, name)
	// The provider takes the first owner for the Cluster, whatever its kind.
	metadata.OwnerReferences = nil
	metadata.Annotations = map[string]string{"kamaji.clastix.io/kubeconfig-secret-key": "super-admin.svc"}
	return foreign(p.kamaji, metadata, spec), nil
}

// kamajiAdmission adds NodeRestriction, which Kamaji leaves off, and drops a default that its schema does not list.
func kamajiAdmission(asked []string) []string {
	all := slices.Compact(slices.Sorted(slices.Values(append([]string{"NodeRestriction"}, asked...))))
	return slices.DeleteFunc(all, func(name string) bool { return name == "ValidatingAdmissionPolicy" })
}

func (s *kamajiSpec) size(asked appsv1.ControlPlane) error {
	for _, part := range []struct {
		field, preset string
		asked         appsv1.Component
		into          *corev1.ResourceRequirements
	}{
		{"apiServer", "c1.medium", asked.APIServer.Component, &s.APIServer.Resources},
		{"controllerManager", "t1.micro", asked.ControllerManager, &s.ControllerManager.Resources},
		{"scheduler", "t1.micro", asked.Scheduler, &s.Scheduler.Resources},
		{"konnectivity.server", "t1.micro", asked.Konnectivity.Server, &s.Addons.Konnectivity.Server.Resources},
	} {
		milliCPU, memoryMiB := preset(cmp.Or(part.asked.ResourcesPreset, part.preset))
		field := "controlPlane." + part.field + ".resources."
		cpu, err := amount(field+"cpu", cmp.Or(part.asked.Resources.CPU.Text, fmt.Sprint(milliCPU, "m")), "32")
		if err != nil {
			return err
		}
		memory, err := amount(field+"memory", cmp.Or(part.asked.Resources.Memory.Text, fmt.Sprint(memoryMiB, "Mi")), "256Gi")
		if err != nil {
			return err
		}
		if cpu.IsZero() || memory.IsZero() { // which would mean no limit
			return condition.Blocked("Invalid", "%scpu and memory must be above 0; raise them, or remove them", field)
		}
		*part.into = requirements(cpu, memory)
	}
	return nil
}

func trustContainer(image, host string) corev1.Container {
	return corev1.Container{
		Name: trustName, Image: image,
		Args:            []string{"talos-trust", "--name=" + host, "--credentials=" + trustDir},
		Ports:           []corev1.ContainerPort{{Name: trustName, ContainerPort: talos.TrustPort, Protocol: corev1.ProtocolTCP}},
		VolumeMounts:    []corev1.VolumeMount{{Name: trustName, MountPath: trustDir, ReadOnly: true}},
		Resources:       requirements(resource.MustParse("200m"), resource.MustParse("128Mi")),
		SecurityContext: unprivileged(),
	}
}
