package apps

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// A gap is a set of fields that Moorage accepts and does not act on. The tables below give the FieldsHonoured
// condition, and a test writes the admission warnings in manifests/policies from them.
type gap struct {
	// fields are paths under spec.
	fields []string
	why    string
	// harmless is a value, as JSON, that asks for what happens anyway. So does the value of the field sameAs.
	harmless, sameAs string
	// The gap exists only while the field with is set, and the field without is not.
	with, without string
	// among, if given, are the strings that the field with must be one of instead. An absent field is the empty one.
	among []string
	// substrate, if given, is the only one with the gap.
	substrate appsv1.Substrate
	// local is set if only moorage up has the gap.
	local bool
}

// blanks ask for nothing, in any field.
var blanks = []string{`""`, `false`, `[]`, `{}`}

const (
	whyNoFactory = "the operator chooses where images come from"
	whyNoJobs    = "Moorage runs no such containers"
	whyKubeVirt  = "the substrate is kubevirt"

	onKubeVirt, onProxmox = appsv1.SubstrateKubeVirt, appsv1.SubstrateProxmox
)

var clusterGaps = []gap{
	{why: "Moorage has no such add-on", fields: slices.Concat(
		paths("addons", "gpuOperator hami monitoringAgents ouroboros velero", "enabled valuesOverride"), paths("addons.verticalPodAutoscaler.valuesOverride"))},
	{why: "ingress-nginx has a LoadBalancer Service of its own", fields: paths("addons.ingressNginx", "exposeMethod hosts"),
		harmless: `"LoadBalancer"`, with: "addons.ingressNginx.enabled"},
	{why: "OIDC needs version v1.34 or later", fields: paths("oidc.mode"), harmless: `"None"`, with: "version", among: []string{"v1.31", "v1.32", "v1.33"}},
	{why: "oidc.mode is None", fields: paths("oidc.users"), with: "oidc.mode", among: []string{"", "None"}},
	{why: "oidc.mode is not CustomConfig", fields: paths("oidc.customConfig", "config secretRef.name"), with: "oidc.mode", among: []string{"", "None", oidcSystem}},
	{why: "the issuer for System is a ProxmoxSite's", fields: paths("oidc.mode"), with: "oidc.mode", among: []string{oidcSystem}, substrate: onKubeVirt},
	{why: "the control plane runs once", fields: paths("controlPlane.replicas"), harmless: `1`, local: true},
	{why: "the control plane runs as processes without limits", local: true, fields: paths(
		"controlPlane", "apiServer controllerManager scheduler konnectivity.server", "resources.cpu resources.memory resourcesPreset")},
	{why: "the API server takes no files", fields: paths("controlPlane.apiServer", "extraVolumes extraVolumeMounts")},
	{why: "the operator decides whom to trust as Proxmox", fields: paths("proxmox.insecure")},
	{why: "Moorage holds the tenant's token", fields: paths("proxmox", "ccm csi", "credentialsSecretName")},
	{why: "without addresses of its own the cluster uses the network's settings", fields: paths("proxmox.ipv4Config", "gateway prefix"),
		harmless: `24`, without: "proxmox.ipv4Config.addresses", substrate: onProxmox},
	{why: whyKubeVirt, substrate: onKubeVirt, harmless: `24`, fields: paths(
		"proxmox", "allowedNodes dnsServers ipv4Config.addresses ipv4Config.gateway ipv4Config.prefix network.name network.vpc network.subnet csi.enabled csi.storageClasses")},
	{why: whyNoFactory, fields: paths("talos", "imageFactoryURL installerRepository")},
	{why: whyNoJobs, fields: paths("images", "waitForKubeconfig kubectl talosCsrSigner")},
	{why: "pools are KubernetesNodes objects", fields: paths("nodeGroups nodeHealthCheck maxNodeProvisionTime")},
}

var poolGaps = []gap{
	{why: "moorage up runs no autoscaler, so the pool grows only when its MachineDeployment is scaled", local: true,
		fields: paths("maxReplicas maxNodeProvisionTime"), sameAs: "minReplicas"},
	{why: "on Proxmox, proxmox.storage chooses where the disks are", fields: paths("storageClass"), substrate: onProxmox},
	{why: "on Proxmox, a machine is no pod", fields: paths("podCpuLimit podCpuRequest logSerialConsole"), substrate: onProxmox},
	{why: whyNoFactory, fields: paths("talos.imageFactoryURL talos.imageFactoryCA talos.installerRepository osImage.factory.imageFactoryURL")},
	{why: "proxmox.templateTags chooses the image", fields: paths("talos", "version schematicID"), with: "proxmox.templateTags", substrate: onProxmox},
	{why: whyKubeVirt, substrate: onKubeVirt, harmless: `0`, fields: slices.Concat(
		paths("proxmox", "templateTags full storage pool dnsServers additionalNetworks"), paths("proxmox.network", "name vpc subnet bridge vlan mtu"))},
	{why: whyNoJobs, fields: paths("images.kubectl")},
	{why: "workers run Talos, which has no SSH", fields: paths("sshKeys workerClassName")},
	{why: "a machine is on the network that proxmox.network chooses, or on KubeVirt on the pod network", fields: paths("network.name routeTable")},
}

// gaps returns those of all that exist here. An unknown substrate counts as Proxmox.
func (p platform) gaps(all []gap, substrate appsv1.Substrate) []gap {
	return slices.DeleteFunc(slices.Clone(all), func(g gap) bool {
		return g.local && !p.local() || g.substrate != "" && g.substrate != cmp.Or(substrate, onProxmox)
	})
}

// paths joins each word of the first argument to each of the next, and so on.
func paths(levels ...string) []string {
	if len(levels) == 1 {
		return strings.Fields(levels[0])
	}
	var joined []string
	for _, head := range strings.Fields(levels[0]) {
		for _, tail := range paths(levels[1:]...) {
			joined = append(joined, head+"."+tail)
		}
	}
	return joined
}

// unhonoured returns one sentence for each gap that obj's spec falls into.
func unhonoured(obj runtime.Object, gaps []gap) []string {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	utilruntime.Must(err)
	value := func(path string) string {
		field, _, _ := unstructured.NestedFieldNoCopy(content, strings.Split("spec."+path, ".")...)
		text, err := json.Marshal(field)
		utilruntime.Must(err)
		return string(text)
	}
	isSet := func(path string) bool { return value(path) != "null" && !slices.Contains(blanks, value(path)) }

	var sentences []string
	for _, g := range gaps {
		with, _, _ := unstructured.NestedString(content, strings.Split("spec."+g.with, ".")...)
		if g.among == nil && g.with != "" && !isSet(g.with) || g.among != nil && !slices.Contains(g.among, with) || isSet(g.without) {
			continue
		}
		var named []string
		for _, field := range g.fields {
			if isSet(field) && value(field) != g.harmless && value(field) != value(g.sameAs) {
				named = append(named, "spec."+field)
			}
		}
		if len(named) > 0 {
			sentences = append(sentences, strings.Join(named, ", ")+g.verdict())
		}
	}
	return sentences
}

func (g gap) verdict() string { return " not honoured: " + g.why }

func reportUnhonoured(obj condition.Object, sentences []string) {
	var problem error
	if len(sentences) > 0 {
		problem = condition.Blocked("NotHonoured", "%s", strings.Join(sentences, "; "))
	}
	condition.Set(obj, appsv1.HonouredCondition, problem)
}
