package apps

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
)

// reach says of each field that a tenant writes how far its value gets. Adding a field means deciding that here.
type reach struct {
	// ignored fields have no effect anywhere.
	ignored []string
	// own fields act only on what is the tenant's already: its clusters, its VMs, its subnets.
	own []string
	// granted fields name or take something of the operator's, and are held to the grant. No grant covers KubeVirt.
	granted []string
	// hosted fields shape pods of the management cluster, so their values are bounded, or taken from a list.
	hosted []string
}

var reaches = map[string]reach{
	clusterKind: {
		ignored: slices.Concat(
			paths("addons", "gpuOperator hami monitoringAgents ouroboros velero", "enabled valuesOverride"),
			paths("addons", "verticalPodAutoscaler.valuesOverride ingressNginx.exposeMethod ingressNginx.hosts"),
			paths("controlPlane.apiServer", "extraVolumes.name extraVolumes.configMap extraVolumes.secret extraVolumeMounts.name extraVolumeMounts.mountPath"),
			paths("images", "kubectl talosCsrSigner waitForKubeconfig"),
			paths("proxmox", "insecure ccm.credentialsSecretName csi.credentialsSecretName"),
			paths("talos.imageFactoryURL talos.installerRepository nodeGroups nodeHealthCheck maxNodeProvisionTime")),
		own: slices.Concat(
			// Helm renders the values in a bounded child, which has that cluster's credentials alone.
			paths("addons", "certManager cilium coredns ingressNginx metricsServer", "enabled valuesOverride"),
			paths("addons.gatewayAPI.enabled oidc.users.email oidc.users.role talos.registryMirrors talos.timeServers proxmox.dnsServers proxmox.csi.enabled"),
			paths("proxmox.csi.storageClasses", "name fstype reclaimPolicy ssd")),
		granted: slices.Concat(
			paths("substrate storageClass talos.version talos.schematicID proxmox.allowedNodes proxmox.csi.storageClasses.storage"),
			paths("proxmox.ipv4Config", "addresses gateway prefix"), paths("proxmox.network", "name vpc subnet")),
		hosted: slices.Concat(
			// The host is only a name in a certificate of the cluster's own authority: nothing is routed by it.
			paths("version host oidc.mode oidc.customConfig.config oidc.customConfig.secretRef.name"),
			paths("controlPlane", "replicas kubelet.preferredAddressTypes apiServer.extraArgs apiServer.admissionControllers"),
			paths("controlPlane", "apiServer controllerManager scheduler konnectivity.server", "resources.cpu resources.memory resourcesPreset")),
	},
	poolKind: {
		ignored: slices.Concat(
			paths("images.kubectl network.name routeTable sshKeys workerClassName osImage.factory.imageFactoryURL"),
			paths("talos", "imageFactoryCA imageFactoryURL installerRepository")),
		own: slices.Concat(
			paths("version roles labels taints.key taints.value taints.effect kernelModules.name kernelModules.parameters talos.registryMirrors talos.sysctls talos.timeServers"),
			paths("kubelet", "evictionHardMemory evictionSoftMemory kubeReservedCpu kubeReservedMemory systemReservedCpu systemReservedMemory"),
			paths("maxUnavailable maxUnhealthy maxNodeProvisionTime nodeStartupTimeout readyFalseTimeout readyUnknownTimeout logSerialConsole"),
			paths("proxmox", "dnsServers full network.mtu additionalNetworks.name additionalNetworks.mtu")),
		granted: slices.Concat(
			paths("substrate instanceType resources.cpu resources.memory diskSize gpus.name storageClass podCpuLimit podCpuRequest"),
			paths("talos osImage.builtin osImage.factory", "version schematicID"),
			paths("proxmox", "pool storage templateTags additionalNetworks.vpc additionalNetworks.subnet"),
			paths("proxmox.network", "name vpc subnet bridge vlan")),
		// These decide whether there is an autoscaler, and what it may scale. The quota bounds the machines.
		hosted: paths("cluster minReplicas maxReplicas"),
	},
	vpcKind: {
		ignored: paths("egress.internalCidr peers.tenantNamespace peers.vpcName"),
		own:     paths("routes.cidr routes.nextHopIP subnets.cidr subnets.allowSubnets subnets.proxmox.vmRange"),
		granted: paths("egress.enabled egress.replicas subnets.name subnets.proxmox.zone"),
	},
}

func TestEveryFieldsReachIsDecided(t *testing.T) {
	for kind, r := range reaches {
		decided := paths("spec", strings.Join(slices.Concat(r.ignored, r.own, r.granted, r.hosted), " "))
		assert.ElementsMatch(t, vpcLeaves("spec", schemaOf(kind).Properties["spec"]), decided, "%s: put each field in one list of reaches", kind)
	}
}

// The objects set every field between them, which TestEveryFieldIsHonouredOrNamed sees to.
func TestOnlyHostedFieldsShapeManagementPods(t *testing.T) {
	pods := func(obj *unstructured.Unstructured) string {
		cluster, pool := clusterOf(t, `version: v1.34`), poolOf(t, ``)
		if obj.GetKind() == clusterKind {
			cluster = typed[appsv1.Kubernetes](t, obj)
		} else {
			pool = typed[appsv1.KubernetesNodes](t, obj)
		}
		plane, err := withKamaji.renderKamaji(cluster, &v1alpha1.ProxmoxSiteSpec{}, "", usesOIDC(cluster))
		require.NoError(t, err)
		text, err := json.Marshal([]any{plane, renderAutoscaler(&clusterState{cluster: cluster, pools: []appsv1.KubernetesNodes{*pool}, machines: &fleet{}}, "")})
		require.NoError(t, err)
		return string(text)
	}
	for kind, texts := range specs {
		r := reaches[kind]
		for _, text := range texts {
			with := object(t, kind, "acme", text)
			made := pods(with)
			for _, field := range slices.Concat(r.ignored, r.own, r.granted) {
				if without := with.DeepCopy(); drop(without.Object, strings.Split("spec."+field, ".")) {
					assert.Equal(t, made, pods(without), "%s %s reaches a pod of the management cluster", kind, field)
				}
			}
		}
	}
}

func TestNoTwoClustersShareADataStoresPrefix(t *testing.T) {
	prefix := func(namespace, name string) string {
		cluster := clusterOf(t, `version: v1.34`)
		cluster.Namespace, cluster.Name = namespace, name
		plane, err := withKamaji.renderKamaji(cluster, &v1alpha1.ProxmoxSiteSpec{}, "", false)
		require.NoError(t, err)
		spec := plane.Object["spec"].(map[string]any)
		assert.Equal(t, spec["dataStoreSchema"], spec["dataStoreUsername"])
		return spec["dataStoreSchema"].(string)
	}
	assert.NotEqual(t, prefix("acme", "kubernetes-shop"), prefix("acme-kubernetes", "shop"))
}
