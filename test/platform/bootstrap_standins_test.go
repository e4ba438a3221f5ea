package platform

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/addon/addontest"
	"moorage.dev/moorage/internal/apps"
)

const (
	hookPod   = "set-up-etcd"
	hookEvent = "a hook of Helm's"
)

// standIn has a pod, and shows its values. Talos admits a pod on the host's network only where that has been allowed.
func standIn(name, version string, hostNetwork bool, files map[string]string) addontest.Chart {
	files["templates/all.yaml"] = fmt.Sprintf(`apiVersion: v1
kind: ConfigMap
metadata: {name: %[1]s-values}
data: {values: {{ toJson .Values | quote }}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {hostNetwork: %[2]t, containers: [{name: main, image: unused}]}
`, name, hostNetwork)
	return addontest.Chart{Name: name, Version: version, Files: files}
}

func openKind(group, version, kind, plural, scope string) string {
	return fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[4]s.%[1]s}
spec:
  group: %[1]s
  scope: %[5]s
  names: {kind: %[3]s, plural: %[4]s}
  versions: [{name: %[2]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, group, version, kind, plural, scope)
}

// serveStandInCharts serves what bootstrap installs, under the real names and versions. The operator's brings Cluster
// API's kinds along, as the real one would later.
func serveStandInCharts(t *testing.T) string {
	versions := map[string]string{}
	for _, chart := range apps.Charts() {
		versions[chart.Name] = chart.Version
	}
	const operatorGroup = "operator.cluster.x-k8s.io"
	operator := map[string]string{"templates/kinds.yaml": openKind(operatorGroup, "v1alpha2", "CoreProvider", "coreproviders", "Namespaced") +
		openKind(operatorGroup, "v1alpha2", "ControlPlaneProvider", "controlplaneproviders", "Namespaced")}
	for name, text := range addontest.Files(t, os.DirFS("../../internal/manifests/clusterapi/core/crds")) {
		if strings.Contains(name, "ipam") || strings.Contains(name, "_clusters") || strings.Contains(name, "_machine") {
			operator["crds/"+name] = text
		}
	}
	return addontest.Serve(t,
		standIn("cilium", versions["cilium"], true, map[string]string{"templates/kinds.yaml": openKind("cilium.io", "v2", "CiliumLoadBalancerIPPool", "ciliumloadbalancerippools", "Cluster") +
			openKind("cilium.io", "v2alpha1", "CiliumL2AnnouncementPolicy", "ciliuml2announcementpolicies", "Cluster")}),
		standIn("cert-manager", versions["cert-manager"], false, map[string]string{}),
		standIn("local-path-provisioner", "0.0.37", true, map[string]string{}),
		standIn("kamaji", "0.0.0+latest", false, map[string]string{"templates/hook.yaml": `apiVersion: v1
kind: Pod
metadata: {name: ` + hookPod + `, annotations: {helm.sh/hook: post-install}}
spec: {restartPolicy: Never, containers: [{name: main, image: unused}]}
`}),
		standIn("cluster-api-operator", "0.28.0", false, operator),
	).URL
}

func foreignObject(apiVersion, kind string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
}

// playPods reports pods and providers as running, which no simulated node does. It holds back the first hook, at which
// the run is killed, and Moorage's pods until a run has waited for them.
func playPods(t *testing.T, c client.Client, k *killer) {
	ctx, cancel := context.WithCancel(t.Context())
	var playing sync.WaitGroup
	t.Cleanup(func() { cancel(); playing.Wait() })
	var abandoned types.UID
	playing.Go(func() {
		for ; ctx.Err() == nil && !k.hasKilledAt("a change among proxmoxsites"); time.Sleep(time.Second / 2) {
			var pods corev1.PodList
			_ = c.List(ctx, &pods, client.MatchingFields{"status.phase": "Pending"}) // Whatever fails is tried again.
			for _, pod := range pods.Items {
				if pod.Name == hookPod && k.at(hookEvent) {
					abandoned = pod.UID
				}
				if pod.UID == abandoned || pod.Namespace == "moorage-system" && !k.hasKilledAt("moorage-manager has 0") {
					continue
				}
				pod.Status.Phase = corev1.PodRunning
				pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}}
				if pod.Name == hookPod {
					pod.Status.Phase = corev1.PodSucceeded
				}
				_ = c.Status().Update(ctx, &pod)
			}
			if k.hasKilledAt("Installing Cluster API") && !k.hasKilledAt("moorage-manager has 0") {
				ready := client.RawPatch(types.MergePatchType, []byte(`{"status":{"conditions":[{"type":"Ready","status":"True"}]}}`))
				for kind, key := range map[string][2]string{"CoreProvider": {"capi-system", "cluster-api"}, "ControlPlaneProvider": {"kamaji-system", "kamaji"}} {
					provider := foreignObject("operator.cluster.x-k8s.io/v1alpha2", kind)
					provider.SetNamespace(key[0])
					provider.SetName(key[1])
					_ = c.Patch(ctx, provider, ready)
				}
			}
		}
	})
}
