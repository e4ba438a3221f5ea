package apps

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/talos"
)

// fields are part of a KubeVirt object, whose types Moorage does not import.
type fields = map[string]any

// vmChoices is machineChoices for KubeVirt, under the same rules.
type vmChoices struct {
	InstanceType  string             `json:"instanceType,omitempty"`
	Size          size               `json:"size,omitzero"`
	DiskSize      string             `json:"diskSize,omitempty"`
	StorageClass  string             `json:"storageClass,omitempty"`
	Image         imageChoice        `json:"image,omitzero"`
	GPUs          []appsv1.Reference `json:"gpus,omitempty"`
	SerialConsole bool               `json:"serialConsole,omitempty"`
	CPULimit      string             `json:"cpuLimit,omitempty"`
	CPURequest    string             `json:"cpuRequest,omitempty"`
}

// renderKubeVirtCluster leaves the endpoint and the status to Kamaji's provider.
func renderKubeVirtCluster(cluster *appsv1.Kubernetes) *unstructured.Unstructured {
	metadata := clusterMeta(cluster, ClusterName(cluster.Name))
	metadata.Annotations = map[string]string{clusterv1.ManagedByAnnotation: "kamaji"}
	return foreign(kubeVirtClusterKind, metadata, nil)
}

func renderKubeVirtTemplate(cluster *appsv1.Kubernetes, pool *appsv1.KubernetesNodes, factory string) (*unstructured.Unstructured, error) {
	spec := &pool.Spec
	machine, instanceType, err := sizeOf(spec)
	if err != nil {
		return nil, err
	}
	choices := vmChoices{
		DiskSize: spec.DiskSize.Text, StorageClass: cmp.Or(spec.StorageClass, cluster.Spec.StorageClass), Image: chooseImage(cluster, pool),
		GPUs: spec.GPUs, SerialConsole: spec.LogSerialConsole, CPULimit: spec.PodCPULimit.Text, CPURequest: spec.PodCPURequest.Text,
	}
	choices.InstanceType, choices.Size = sizeChoice(spec, machine)
	if err := checkKubeVirtCPU(spec, instanceType); err != nil {
		return nil, err
	}
	disk, err := choices.bootDisk(factory)
	if err != nil {
		return nil, err
	}
	domain, err := choices.domain()
	if err != nil {
		return nil, err
	}
	vm := fields{
		"runStrategy":         "Always",
		"dataVolumeTemplates": []fields{disk},
		"template": fields{
			"metadata": fields{
				"annotations": fields{"kubevirt.io/allow-pod-bridge-network-live-migration": "true"},
				"labels":      machineSelector(pool).MatchLabels,
			},
			"spec": fields{
				"domain": domain,
				// The provider then drains the node before the VM goes.
				"evictionStrategy": "External",
				"volumes":          []fields{{"name": "system", "dataVolume": fields{"name": "disk-system"}}},
				"networks":         []fields{{"name": "default", "pod": fields{}}},
			},
		},
	}
	if instanceType != "" {
		vm["instancetype"] = fields{"kind": "VirtualMachineClusterInstancetype", "name": instanceType}
	}
	return foreign(kubeVirtTemplateKind, poolMeta(pool, DeploymentName(pool.Name)+"-"+digest(choices)), fields{"template": fields{"spec": fields{
		// The other strategy needs SSH, which Talos lacks.
		"virtualMachineBootstrapCheck": fields{"checkStrategy": "none"},
		"virtualMachineTemplate":       fields{"metadata": fields{"namespace": pool.Namespace}, "spec": vm},
	}}}), nil
}

func checkKubeVirtCPU(spec *appsv1.KubernetesNodesSpec, instanceType string) error {
	if instanceType != "" && spec.PodCPULimit.Text+spec.PodCPURequest.Text != "" {
		return condition.Blocked("Invalid", "KubeVirt takes no podCpuLimit or podCpuRequest beside an instanceType; size the pool with resources, or remove them")
	}
	if cpu, err := resource.ParseQuantity(spec.Resources.CPU.Text); err == nil && cpu.MilliValue()%1000 != 0 {
		return condition.Blocked("Invalid", "resources.cpu is %s, and KubeVirt takes whole cores; round it", spec.Resources.CPU.Text)
	}
	return nil
}

func (c vmChoices) bootDisk(factory string) (fields, error) {
	capacity, err := diskSize(c.DiskSize)
	storage := fields{"resources": fields{"requests": fields{"storage": capacity.String()}}}
	if c.StorageClass != "" {
		storage["storageClassName"] = c.StorageClass
	}
	url := talos.ConfigDriveImageURL(cmp.Or(factory, talos.DefaultFactory), cmp.Or(c.Image.Schematic, talos.DefaultSchematic), cmp.Or(c.Image.Version, talos.DefaultVersion))
	return fields{
		"metadata": fields{"name": "disk-system"},
		"spec":     fields{"source": fields{"http": fields{"url": url}}, "storage": storage},
	}, err
}

func (c vmChoices) domain() (fields, error) {
	devices := fields{
		"disks": []fields{{
			"name": "system", "disk": fields{"bus": "virtio"},
			// Talos's image has sectors of 512 bytes, whatever the volume has.
			"blockSize": fields{"custom": fields{"logical": 512, "physical": 4096}},
		}},
		"interfaces": []fields{{"name": "default", "bridge": fields{}}},
	}
	var gpus []fields
	for i, gpu := range c.GPUs {
		gpus = append(gpus, fields{"name": fmt.Sprint("gpu", i+1), "deviceName": gpu.Name})
		devices["gpus"] = gpus
	}
	if c.SerialConsole {
		devices["logSerialConsole"] = true
	}
	domain := fields{"devices": devices}
	if c.Size != (size{}) {
		domain["cpu"] = fields{"sockets": 1, "cores": c.Size.Cores, "threads": 1}
		domain["memory"] = fields{"guest": fmt.Sprint(c.Size.MemoryMiB, "Mi")}
	}
	resources, err := c.podResources()
	if len(resources) > 0 {
		domain["resources"] = resources
	}
	return domain, err
}

func (c vmChoices) podResources() (fields, error) {
	limit, err := amount("podCpuLimit", cmp.Or(c.CPULimit, "1024"), "1024")
	if err != nil {
		return nil, err
	}
	request, err := amount("podCpuRequest", cmp.Or(c.CPURequest, "0"), limit.String())
	resources := fields{}
	if c.CPULimit != "" {
		resources["limits"] = fields{"cpu": limit.String()}
	}
	if c.CPURequest != "" {
		resources["requests"] = fields{"cpu": request.String()}
	}
	return resources, err
}
