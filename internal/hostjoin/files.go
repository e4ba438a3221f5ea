package hostjoin

import (
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeletv1 "k8s.io/kubelet/config/v1beta1"
	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/api/v1alpha1"
)

const runtimeConfig = `version = 2
root = "` + dataDir + `/containerd"
state = "` + runDir + `/containerd"
disabled_plugins = ["io.containerd.internal.v1.opt"]

[grpc]
address = "` + runtimeSocket + `"

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "registry.k8s.io/pause:3.10"
# When memory runs out, no pod may be spared at the cost of a guest.
restrict_oom_score_adj = true

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { SystemdCgroup = true }

[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/opt/cni/bin"
conf_dir = "/etc/cni/net.d"

[plugins."io.containerd.grpc.v1.cri".registry]
config_path = "/etc/containerd/certs.d"
`

// KillMode keeps pods running through a restart of containerd.
const runtimeUnitText = `[Unit]
Description=containerd for Moorage's kubelet
After=network.target local-fs.target

[Service]
Type=notify
ExecStart=containerd --config ` + runtimeConfigFile + `
Restart=always
RestartSec=5
Delegate=yes
KillMode=process
TasksMax=infinity

[Install]
WantedBy=multi-user.target
`

// A kubelet limits its pods' memory, but gives them only a share of the CPUs, which can outweigh that of all guests.
const podsSliceFormat = `[Unit]
Description=Pods of this Proxmox host

[Slice]
CPUQuota=%d%%
`

const kubeletUnitFormat = `[Unit]
Description=kubelet of this Proxmox host
Wants=network-online.target ` + runtimeUnit + ` ` + podsSlice + `
After=network-online.target ` + runtimeUnit + ` ` + podsSlice + `
StartLimitIntervalSec=0

[Service]
ExecStart=` + kubeletProgram + ` --config=` + kubeletConfigFile + ` \
  --bootstrap-kubeconfig=` + bootstrapKubeconfig + ` --kubeconfig=` + kubeletKubeconfig + ` \
  --hostname-override=%[1]s --node-ip=%[2]s --node-labels=` + v1alpha1.HostNodeKey + `=true,` + v1alpha1.HostLabel + `=%[1]s
Restart=always
RestartSec=5

[Install]
WantedBy=multi-user.target
`

type file struct{ path, text string }

// render relies on the node's name being a DNS label, and on its address having no zone.
func render(c *cluster, node string, address netip.Addr, reserved reservation) ([]file, error) {
	config, err := yaml.Marshal(kubeletConfig(c, node, address, reserved))
	return []file{
		{authorityFile, string(c.authority)},
		{runtimeConfigFile, runtimeConfig},
		{kubeletConfigFile, string(config)},
		{unitDir + "/" + runtimeUnit, runtimeUnitText},
		{unitDir + "/" + podsSlice, fmt.Sprintf(podsSliceFormat, reserved.podMillicores/10)},
		{unitDir + "/" + kubeletUnit, fmt.Sprintf(kubeletUnitFormat, node, address)},
	}, err
}

func kubeletConfig(c *cluster, node string, address netip.Addr, reserved reservation) kubeletv1.KubeletConfiguration {
	return kubeletv1.KubeletConfiguration{
		TypeMeta:                 metav1.TypeMeta{APIVersion: kubeletv1.SchemeGroupVersion.String(), Kind: "KubeletConfiguration"},
		Authentication:           kubeletv1.KubeletAuthentication{X509: kubeletv1.KubeletX509Authentication{ClientCAFile: authorityFile}},
		Address:                  address.String(),
		RotateCertificates:       true,
		ClusterDNS:               c.dns,
		ClusterDomain:            c.domain,
		ProviderID:               v1alpha1.HostProviderPrefix + node,
		RegisterWithTaints:       []corev1.Taint{{Key: v1alpha1.HostNodeKey, Value: "true", Effect: corev1.TaintEffectNoSchedule}},
		SystemReserved:           map[string]string{"memory": reserved.memory.String(), "cpu": reserved.cpu.String()},
		ContainerRuntimeEndpoint: "unix://" + runtimeSocket,
		CgroupDriver:             "systemd",
		VolumePluginDir:          kubeletDir + "/volume-plugins",
		// Proxmox's installer makes swap, which pods still do not get.
		FailSwapOn: new(false),
		// The host's firewall is Proxmox's.
		MakeIPTablesUtilChains: new(false),
		// The default would have a guest killed before the kubelet.
		OOMScoreAdj: new(int32(0)),
	}
}
