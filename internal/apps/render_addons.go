package apps

import (
	"cmp"
	"encoding/json"
	"net/netip"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/talos"
)

// values are Helm's.
type values = map[string]any

// A catalogEntry is a chart that a Kubernetes can have. Its release has the chart's name.
type catalogEntry struct {
	chart     v1alpha1.Chart
	namespace string
	// choice reads the tenant's part.
	choice func(*appsv1.Addons) (enabled bool, override *runtime.RawExtension)
	values func(*appsv1.Addons, controlPlane) values
	// stays is set where removing the release would take the tenant's own objects with it.
	stays bool
}

// catalog holds the add-ons. A new one needs an entry here, a row in docs/addons.md, and its fields out of clusterGaps.
// A changed version or value reaches every cluster when Moorage is upgraded, and Cilium moves one minor at a time.
var catalog = []catalogEntry{
	{
		chart:     v1alpha1.Chart{Repository: "https://helm.cilium.io", Name: "cilium", Version: "1.19.5"},
		namespace: metav1.NamespaceSystem,
		choice:    func(a *appsv1.Addons) (bool, *runtime.RawExtension) { return unlessOff(a.Cilium) },
		values:    ciliumValues,
	},
	{
		chart:     v1alpha1.Chart{Repository: "https://coredns.github.io/helm", Name: "coredns", Version: "1.46.2"},
		namespace: metav1.NamespaceSystem,
		choice:    func(a *appsv1.Addons) (bool, *runtime.RawExtension) { return unlessOff(a.CoreDNS) },
		values:    coreDNSValues,
	},
	{
		chart:     v1alpha1.Chart{Repository: "https://kubernetes-sigs.github.io/metrics-server", Name: "metrics-server", Version: "3.13.1"},
		namespace: metav1.NamespaceSystem,
		choice:    func(a *appsv1.Addons) (bool, *runtime.RawExtension) { return unlessOff(a.MetricsServer) },
		// Kubelets have certificates from the cluster's authority, so the chart's checks of them stay on.
		values: func(*appsv1.Addons, controlPlane) values { return values{"tolerations": criticalTolerations} },
	},
	{
		chart:     v1alpha1.Chart{Repository: "https://charts.jetstack.io", Name: "cert-manager", Version: "v1.20.2"},
		namespace: "cert-manager",
		choice: func(a *appsv1.Addons) (bool, *runtime.RawExtension) {
			return a.CertManager.Enabled, a.CertManager.ValuesOverride
		},
		values: certManagerValues,
	},
	{
		chart:     v1alpha1.Chart{Repository: "https://kubernetes.github.io/ingress-nginx", Name: "ingress-nginx", Version: "4.15.1"},
		namespace: "ingress-nginx",
		choice: func(a *appsv1.Addons) (bool, *runtime.RawExtension) {
			return a.IngressNginx.Enabled, a.IngressNginx.ValuesOverride
		},
		values: ingressValues,
	},
	{
		// Gateway API publishes no chart. The version is the one that Cilium's supports.
		chart:     v1alpha1.Chart{Repository: "https://wiremind.github.io/wiremind-helm-charts", Name: "gateway-api-crds", Version: "1.4.1"},
		namespace: metav1.NamespaceSystem,
		choice:    func(a *appsv1.Addons) (bool, *runtime.RawExtension) { return a.GatewayAPI.Enabled, nil },
		values:    func(*appsv1.Addons, controlPlane) values { return values{} },
		stays:     true,
	},
}

// Charts lists the charts of the add-ons, which is what a site's own chart repository must hold.
func Charts() []v1alpha1.Chart {
	charts := make([]v1alpha1.Chart, len(catalog))
	for i, entry := range catalog {
		charts[i] = entry.chart
	}
	return charts
}

func unlessOff(addon appsv1.DefaultAddon) (bool, *runtime.RawExtension) {
	return ptr.Deref(addon.Enabled, true), addon.ValuesOverride
}

// criticalTolerations leave a tenant's own taints in force, and let a node be drained.
var criticalTolerations = []values{
	{"key": "CriticalAddonsOnly", "operator": "Exists"},
	{"key": "node.cloudprovider.kubernetes.io/uninitialized", "operator": "Exists"},
}

// CiliumValues returns the values that every cluster of Talos nodes needs, for one whose API server is at this address.
func CiliumValues(address string, port int32) map[string]any {
	return ciliumValues(&appsv1.Addons{}, controlPlane{address: address, endpoint: clusterv1.APIEndpoint{Port: port}})
}

// ciliumValues keeps the chart's tolerations: the agent's are total, and the operator's cover a node without a network.
func ciliumValues(addons *appsv1.Addons, plane controlPlane) values {
	all := values{
		// The controller manager gives each Node its part of the Cluster's pod range.
		"ipam": values{"mode": "kubernetes"},
		// There is neither kube-proxy nor KubePrism, so Cilium dials the API server itself.
		"kubeProxyReplacement": true,
		"k8sServiceHost":       plane.address,
		"k8sServicePort":       plane.endpoint.Port,
		// Talos has mounted the cgroups, and grants no pod SYS_MODULE.
		"cgroup": values{"autoMount": values{"enabled": false}, "hostRoot": "/sys/fs/cgroup"},
		"securityContext": values{"capabilities": values{
			"ciliumAgent": []string{
				"CHOWN", "DAC_OVERRIDE", "FOWNER", "IPC_LOCK", "KILL", "NET_ADMIN", "NET_RAW", "SETGID", "SETUID", "SYS_ADMIN", "SYS_RESOURCE",
			},
			"cleanCiliumState": []string{"NET_ADMIN", "SYS_ADMIN", "SYS_RESOURCE"},
		}},
		// Hubble's certificates would expire after a year without a change to the release.
		"hubble": values{"enabled": false},
		// Pods read their settings only at the start. A second operator would never fit a cluster of one node.
		"rollOutCiliumPods": true,
		"envoy":             values{"rollOutPods": true},
		"operator":          values{"rollOutPods": true, "replicas": 1},
	}
	if addons.GatewayAPI.Enabled {
		// Cilium looks for the kinds only as it starts. With the class, Helm fails and is retried until they exist.
		all["gatewayAPI"] = values{"enabled": true, "enableAlpn": true, "gatewayClass": values{"create": "true"}}
	}
	return all
}

// Neither of the next two may have a hook: it would wait for a node, and the cluster may have none.

func certManagerValues(addons *appsv1.Addons, _ controlPlane) values {
	all := values{"crds": values{"enabled": true}, "startupapicheck": values{"enabled": false}}
	if addons.GatewayAPI.Enabled {
		all["config"] = values{"apiVersion": "controller.config.cert-manager.io/v1alpha1", "kind": "ControllerConfiguration", "enableGatewayAPI": true}
	}
	return all
}

func ingressValues(*appsv1.Addons, controlPlane) values {
	return values{"controller": values{
		"kind":                 "DaemonSet",
		"service":              values{"type": "LoadBalancer"},
		"ingressClassResource": values{"default": true},
		"admissionWebhooks":    values{"enabled": false},
	}}
}

func coreDNSValues(*appsv1.Addons, controlPlane) values {
	return values{
		"service": values{"name": "kube-dns", "clusterIP": talos.ClusterDNS(netip.MustParsePrefix(serviceRange)).String()},
		// Network policies commonly allow DNS by this label.
		"k8sAppLabelOverride": "kube-dns",
		// Otherwise the chart gives its rights to the namespace's default account.
		"serviceAccount":    values{"create": true},
		"replicaCount":      2,
		"priorityClassName": "system-cluster-critical",
		"tolerations":       criticalTolerations,
		"topologySpreadConstraints": []values{{
			"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "ScheduleAnyway",
			"labelSelector": values{"matchLabels": values{"k8s-app": "kube-dns"}},
		}},
	}
}

func (e catalogEntry) render(cluster *appsv1.Kubernetes, plane controlPlane, site v1alpha1.SiteAddons) (*v1alpha1.ClusterAddon, error) {
	merged := e.values(&cluster.Spec.Addons, plane)
	if _, override := e.choice(&cluster.Spec.Addons); override != nil {
		var own values
		if err := utiljson.Unmarshal(override.Raw, &own); err != nil {
			return nil, condition.Blocked("Invalid", "the valuesOverride of %s is not a map: %v", e.chart.Name, err)
		}
		// Cozystack wraps each chart in one of its own, so its users write their values under the chart's name.
		if wrapped, ok := own[e.chart.Name].(values); ok {
			delete(own, e.chart.Name)
			own = loader.MergeMaps(own, wrapped)
		}
		merged = loader.MergeMaps(merged, own)
	}
	text, err := json.Marshal(merged)
	if err != nil {
		return nil, err
	}
	chart := e.chart
	chart.Repository = cmp.Or(site.ChartRepository, chart.Repository)
	return &v1alpha1.ClusterAddon{
		ObjectMeta: clusterMeta(cluster, addonName(cluster.Name, chart.Name)),
		Spec: v1alpha1.ClusterAddonSpec{
			ClusterName: ClusterName(cluster.Name), ReleaseName: chart.Name, TargetNamespace: e.namespace,
			Chart: chart, Values: &runtime.RawExtension{Raw: text},
		},
	}, nil
}
