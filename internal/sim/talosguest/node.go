package talosguest

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/version"

	"moorage.dev/moorage/internal/sim"
)

// describeNode returns the Node that the guest's kubelet registers.
func (g *guest) describeNode(machine sim.Machine, image image, diskSize int64) (*corev1.Node, error) {
	kubelet, name := g.config.Machine.Kubelet, g.network.hostname
	tag := imageTag(kubelet.Image)
	if _, err := version.ParseSemantic(tag); err != nil || tag[0] != 'v' {
		return nil, fmt.Errorf("machine.kubelet.image %q has no tag such as v1.34.3", kubelet.Image)
	}
	ips, err := g.nodeIPs()
	if err != nil {
		return nil, err
	}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name: name,
		Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
			"beta.kubernetes.io/os": "linux", "beta.kubernetes.io/arch": "amd64",
		},
		Annotations: map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"},
	}}
	node.Spec.ProviderID = kubelet.ExtraArgs["provider-id"]
	node.Spec.Taints = slices.Clone(kubelet.ExtraConfig.RegisterWithTaints)
	if kubelet.ExtraArgs["cloud-provider"] == "external" || g.config.Cluster.ExternalCloudProvider.Enabled {
		node.Annotations["alpha.kubernetes.io/provided-node-ip"] = strings.Join(ips, ",")
		node.Spec.Taints = append(node.Spec.Taints,
			corev1.Taint{Key: "node.cloudprovider.kubernetes.io/uninitialized", Value: "true", Effect: corev1.TaintEffectNoSchedule})
	}

	status := &node.Status
	for _, ip := range ips {
		status.Addresses = append(status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: ip})
	}
	status.Addresses = append(status.Addresses, corev1.NodeAddress{Type: corev1.NodeHostName, Address: name})
	status.DaemonEndpoints.KubeletEndpoint.Port = 10250
	status.NodeInfo = corev1.NodeSystemInfo{
		SystemUUID: machine.UUID, MachineID: strings.ReplaceAll(machine.UUID, "-", ""), BootID: string(uuid.NewUUID()),
		OperatingSystem: "linux", Architecture: "amd64", OSImage: "Talos (" + image.version + ")", KubeletVersion: tag,
		KernelVersion: "simulated", ContainerRuntimeVersion: "simulated://0",
	}
	status.Capacity = corev1.ResourceList{
		corev1.ResourceCPU:              *resource.NewQuantity(int64(machine.Cores), resource.DecimalSI),
		corev1.ResourceMemory:           *resource.NewQuantity(int64(machine.MemoryMiB)<<20, resource.BinarySI),
		corev1.ResourceEphemeralStorage: *resource.NewQuantity(diskSize, resource.BinarySI),
		corev1.ResourcePods:             resource.MustParse("110"),
	}
	status.Allocatable, err = kubelet.allocatable(status.Capacity)
	return node, err
}

// nodeIPs picks as Talos does: one address of each family, from the valid
// subnets or else of the service subnets' families, and never a pod's or a Service's.
func (g *guest) nodeIPs() ([]string, error) {
	cluster, valid := g.config.Cluster.Network, g.config.Machine.Kubelet.NodeIP.ValidSubnets
	if len(valid) == 0 {
		for _, subnet := range cluster.ServiceSubnets {
			valid = append(valid, netip.PrefixFrom(subnet.Addr(), 0))
		}
	}
	excluded := slices.Concat(cluster.PodSubnets, cluster.ServiceSubnets)
	var ips []string
	picked := map[int]bool{}
	for _, subnet := range valid {
		for _, address := range g.network.addresses {
			inCluster := slices.ContainsFunc(excluded, func(p netip.Prefix) bool { return p.Contains(address) })
			if subnet.Contains(address) && !inCluster && !picked[address.BitLen()] {
				picked[address.BitLen()] = true
				ips = append(ips, address.String())
			}
		}
	}
	if len(ips) == 0 {
		return nil, fmt.Errorf("no suitable node IP: of %v, none is in %v and outside the pod and service subnets %v", g.network.addresses, valid, excluded)
	}
	return ips, nil
}

func (k kubeletConfig) allocatable(capacity corev1.ResourceList) (corev1.ResourceList, error) {
	signals := map[corev1.ResourceName]string{corev1.ResourceMemory: "memory.available", corev1.ResourceEphemeralStorage: "nodefs.available"}
	allocatable := corev1.ResourceList{}
	for name, total := range capacity {
		left := total.DeepCopy()
		for _, text := range []string{k.ExtraConfig.SystemReserved[string(name)], k.ExtraConfig.KubeReserved[string(name)], k.ExtraConfig.EvictionHard[signals[name]]} {
			kept, err := amount(text, total)
			if err != nil {
				return nil, fmt.Errorf("reservation %q of %s: %w", text, name, err)
			}
			left.Sub(kept)
		}
		if left.Sign() < 0 {
			return nil, fmt.Errorf("the reservations of %s exceed its capacity of %s", name, &total)
		}
		allocatable[name] = left
	}
	return allocatable, nil
}

// amount reads a quantity, or a percentage of the total.
func amount(text string, total resource.Quantity) (resource.Quantity, error) {
	number, isPercentage := strings.CutSuffix(text, "%")
	switch {
	case text == "":
		return resource.Quantity{}, nil
	case !isPercentage:
		return resource.ParseQuantity(text)
	}
	percent, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return resource.Quantity{}, errors.New("not a percentage")
	}
	return *resource.NewQuantity(int64(float64(total.Value())*percent/100), total.Format), nil
}
