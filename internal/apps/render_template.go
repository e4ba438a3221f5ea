package apps

import (
	"cmp"
	"slices"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/talos"
)

// machineChoices is what the tenant chose about a pool's VMs. Its digest names the template, so a change to it replaces
// every machine: it holds no default of ours, and a new field must be left out while empty.
type machineChoices struct {
	InstanceType string            `json:"instanceType,omitempty"`
	Size         size              `json:"size,omitzero"`
	DiskSize     string            `json:"diskSize,omitempty"`
	Image        imageChoice       `json:"image,omitzero"`
	Storage      string            `json:"storage,omitempty"`
	FullClone    bool              `json:"fullClone,omitempty"`
	DNSServers   []string          `json:"dnsServers,omitempty"`
	Network      string            `json:"network,omitempty"`
	OwnAddresses bool              `json:"ownAddresses,omitempty"`
	MTU          int32             `json:"mtu,omitempty"`
	FurtherNICs  []v1alpha1.NIC    `json:"furtherNICs,omitempty"`
	Devices      []v1alpha1.Device `json:"devices,omitempty"`
}

// imageChoice is tags, or a build of Talos, or nothing for the tenant's default.
type imageChoice struct {
	Tags      []string `json:"tags,omitempty"`
	Talos     bool     `json:"talos,omitempty"`
	Schematic string   `json:"schematic,omitempty"`
	Version   string   `json:"version,omitempty"`
}

func chooseImage(cluster *appsv1.Kubernetes, pool *appsv1.KubernetesNodes) imageChoice {
	if tags := pool.Spec.Proxmox.TemplateTags; len(tags) > 0 && cluster.Spec.Substrate != appsv1.SubstrateKubeVirt {
		return imageChoice{Tags: slices.Compact(slices.Sorted(slices.Values(tags)))}
	}
	osImage := pool.Spec.OSImage.Builtin
	if factory := pool.Spec.OSImage.Factory; factory != nil {
		osImage = &factory.TalosImage
	}
	named := cmp.Or(osImage, &appsv1.TalosImage{})
	schematic := cmp.Or(named.SchematicID, pool.Spec.Talos.SchematicID, cluster.Spec.Talos.SchematicID)
	version := cmp.Or(named.Version, pool.Spec.Talos.Version, cluster.Spec.Talos.Version)
	return imageChoice{Talos: osImage != nil || schematic != "" || version != "", Schematic: schematic, Version: version}
}

func (i imageChoice) selector() v1alpha1.ImageSelector {
	if i.Talos {
		return v1alpha1.ImageSelector{Tags: talos.ImageTags(i.Schematic, i.Version)}
	}
	return v1alpha1.ImageSelector{Tags: i.Tags}
}

// sizeChoice is the size as the tenant gave it: by name, or in numbers.
func sizeChoice(spec *appsv1.KubernetesNodesSpec, resolved size) (string, size) {
	if spec.Resources == (appsv1.Resources{}) {
		return spec.InstanceType, size{}
	}
	return "", resolved
}

func renderTemplate(cluster *appsv1.Kubernetes, pool *appsv1.KubernetesNodes, attached attachment) (*v1alpha1.ProxmoxMachineTemplate, error) {
	spec := &pool.Spec
	machine, instanceType, err := sizeOf(spec)
	if err != nil {
		return nil, err
	}
	disk, err := diskSize(spec.DiskSize.Text)
	if err != nil {
		return nil, err
	}
	choices := machineChoices{
		DiskSize:     spec.DiskSize.Text,
		Image:        chooseImage(cluster, pool),
		Storage:      spec.Proxmox.Storage,
		FullClone:    spec.Proxmox.Full,
		DNSServers:   spec.Proxmox.DNSServers,
		OwnAddresses: attached.addressPool != "",
		MTU:          spec.Proxmox.Network.MTU,
		FurtherNICs:  attached.further,
		Devices:      devicesOf(spec.GPUs),
	}
	choices.InstanceType, choices.Size = sizeChoice(spec, machine)
	if len(choices.DNSServers) == 0 {
		choices.DNSServers = cluster.Spec.Proxmox.DNSServers
	}
	// A pool stays on the default network that it started on, even if the operator puts another first.
	if !attached.byDefault {
		choices.Network = attached.network.Name
	}

	nic := v1alpha1.NIC{Network: attached.network.Name, MTU: choices.MTU}
	if choices.OwnAddresses {
		nic.AddressPoolRef = ipam.PoolRef(attached.addressPool)
	}
	template := &v1alpha1.ProxmoxMachineTemplate{ObjectMeta: poolMeta(pool, DeploymentName(pool.Name)+"-"+digest(choices))}
	template.Spec.Template.Spec = v1alpha1.MachineConfig{
		Image:        choices.Image.selector(),
		Cores:        machine.Cores,
		MemoryMiB:    machine.MemoryMiB,
		DiskSize:     &disk,
		Storage:      choices.Storage,
		FullClone:    choices.FullClone,
		NICs:         append([]v1alpha1.NIC{nic}, attached.further...),
		DNSServers:   choices.DNSServers,
		Devices:      choices.Devices,
		InstanceType: instanceType,
	}
	return template, nil
}
