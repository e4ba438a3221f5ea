package apps

import (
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
}

// blanks ask for nothing, in any field.
var blanks = []string{`""`, `false`, `[]`, `{}`}

const (
	whyNoFactory = "the operator chooses where images come from"
	whyNoJobs    = "Moorage runs no such containers"
)

var clusterGaps = []gap{
	{why: "the only add-ons so far are cilium, coredns and metricsServer", fields: slices.Concat(
		paths("addons", "certManager gatewayAPI gpuOperator hami ingressNginx monitoringAgents ouroboros velero", "enabled"),
		paths("addons", "certManager gpuOperator hami ingressNginx monitoringAgents ouroboros velero verticalPodAutoscaler", "valuesOverride"),
		paths("addons.ingressNginx", "exposeMethod hosts"),
	), harmless: `"Proxied"`},
	{why: "OIDC is not available yet", fields: paths("oidc", "mode users customConfig.config customConfig.secretRef.name"), harmless: `"None"`},
	{why: "the control plane runs once", fields: paths("controlPlane.replicas"), harmless: `1`},
	{why: "the control plane runs as processes without limits", fields: paths(
		"controlPlane", "apiServer controllerManager scheduler konnectivity.server", "resources.cpu resources.memory resourcesPreset")},
	{why: "the API server takes no files", fields: paths("controlPlane.apiServer", "extraVolumes extraVolumeMounts")},
	{why: "the operator decides whom to trust as Proxmox", fields: paths("proxmox.insecure")},
	{why: "without addresses of its own the cluster uses the network's settings", fields: paths("proxmox.ipv4Config", "gateway prefix"),
		harmless: `24`, without: "proxmox.ipv4Config.addresses"},
	{why: whyNoFactory, fields: paths("talos", "imageFactoryURL installerRepository")},
	{why: whyNoJobs, fields: paths("images", "waitForKubeconfig kubectl talosCsrSigner")},
	{why: "pools are KubernetesNodes objects", fields: paths("nodeGroups nodeHealthCheck maxNodeProvisionTime")},
}

var poolGaps = []gap{
	{why: "there is no autoscaler yet, so the pool runs minReplicas machines", fields: paths("maxReplicas maxNodeProvisionTime"), sameAs: "minReplicas"},
	{why: "proxmox.storage chooses where the disks are", fields: paths("storageClass")},
	{why: whyNoFactory, fields: paths("talos.imageFactoryURL talos.imageFactoryCA talos.installerRepository osImage.factory.imageFactoryURL")},
	{why: "proxmox.templateTags chooses the image", fields: paths("talos", "version schematicID"), with: "proxmox.templateTags"},
	{why: whyNoJobs, fields: paths("images.kubectl")},
	{why: "workers run Talos, which has no SSH", fields: paths("sshKeys workerClassName")},
	{why: "proxmox.network chooses the network", fields: paths("network.name routeTable")},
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
		if (g.with != "" && !isSet(g.with)) || isSet(g.without) {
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
