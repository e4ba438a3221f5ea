package bootstrap

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/ipam"
)

const (
	controlPlaneLabel = "node-role.kubernetes.io/control-plane"
	kamajiNamespace   = "kamaji-system"

	moorageChart = "moorage"
	// clusterAPIVersion is the one that Moorage is built and tested with.
	clusterAPIVersion     = "v1.14.2"
	kamajiVersion         = "26.8.2-edge"
	kamajiProviderVersion = "v0.20.0"
)

var (
	ciliumChart      = addonChart("cilium")
	certManagerChart = addonChart("cert-manager")
	// Kamaji publishes its chart under this version alone, so it is the image that is pinned.
	kamajiChart   = v1alpha1.Chart{Repository: "https://clastix.github.io/charts", Name: "kamaji", Version: "0.0.0+latest"}
	operatorChart = v1alpha1.Chart{Repository: "https://kubernetes-sigs.github.io/cluster-api-operator", Name: "cluster-api-operator", Version: "0.28.0"}
)

// addonChart returns a chart that tenants' clusters get too, so that a site's repository needs one version of it.
func addonChart(name string) v1alpha1.Chart {
	for _, chart := range apps.Charts() {
		if chart.Name == name {
			return chart
		}
	}
	panic("no add-on has the chart " + name)
}

// A component is a Helm release with the chart's name, and the objects that put it to work.
type component struct {
	title     string
	chart     v1alpha1.Chart
	namespace string
	// privileged lifts the Pod Security level that Talos gives every namespace but kube-system.
	privileged bool
	values     values
	// objects are applied in order, once the release's pods run.
	objects []object
}

type object struct {
	content values
	// awaited names a condition that must become true.
	awaited string
}

func newObject(apiVersion, kind, namespace, name string, spec values) values {
	return values{"apiVersion": apiVersion, "kind": kind, "metadata": values{"namespace": namespace, "name": name}, "spec": spec}
}

// components are in the order in which they need each other.
func (p *Plan) components() []component {
	if p.site.Spec.Addons.Skip {
		return []component{p.moorage()}
	}
	certManager := component{title: "cert-manager", chart: certManagerChart, namespace: "cert-manager", values: values{
		"crds": values{"enabled": true}, "webhook": values{"replicaCount": p.spares()},
	}}
	return []component{p.cilium(), certManager, p.volumes(), p.kamaji(), p.clusterAPI(), p.moorage()}
}

// spares is the number of replicas for what one pod can do.
func (p *Plan) spares() int { return min(2, *p.Spec.Replicas) }

func (p *Plan) cilium() component {
	// It dials the floating address, because Proxmox hosts that join have no KubePrism.
	all := apps.CiliumValues(p.address(), apiServerPort)
	all["operator"] = values{"rollOutPods": true, "replicas": p.spares()}
	all["l2announcements"] = values{"enabled": true}
	// It renews a Lease for each control plane's address every few seconds, and by default makes ten calls a second.
	all["k8sClientRateLimit"] = values{"qps": 100, "burst": 200}
	// On such a host, Cilium must pass the guests' tagged frames, and keep out of its containers' sockets.
	all["bpf"], all["socketLB"] = values{"vlanBypass": []int{0}}, values{"hostNamespaceOnly": true}
	c := component{title: "Cilium", chart: ciliumChart, namespace: metav1.NamespaceSystem, values: all}

	addresses, err := ipam.ParseRanges(p.network.LoadBalancerAddresses)
	if err != nil || len(addresses.Ranges()) == 0 { // A tenant whose ranges are malformed is not Ready.
		return c
	}
	var blocks []values
	for _, r := range addresses.Ranges() {
		blocks = append(blocks, values{"start": r.From().String(), "stop": r.To().String()})
	}
	c.objects = []object{
		{content: newObject("cilium.io/v2", "CiliumLoadBalancerIPPool", "", "moorage", values{"blocks": blocks})},
		{content: newObject("cilium.io/v2alpha1", "CiliumL2AnnouncementPolicy", "", "moorage", values{
			"loadBalancerIPs": true, "nodeSelector": values{"matchLabels": values{controlPlaneLabel: ""}},
		})},
	}
	return c
}

func (p *Plan) kamaji() component {
	return component{title: "Kamaji", chart: kamajiChart, namespace: kamajiNamespace, values: values{
		"image":        values{"tag": kamajiVersion, "pullPolicy": "IfNotPresent"},
		"replicaCount": p.spares(),
		// It caches every control plane's objects, and the chart allows it 100 MiB.
		"resources": values{"limits": values{"cpu": "1", "memory": "1Gi"}},
		"telemetry": values{"disabled": true},
		"kamaji-etcd": values{
			"replicas":              *p.Spec.Replicas,
			"persistentVolumeClaim": values{"storageClassName": p.Spec.Volumes.class()},
			"topologySpreadConstraints": []values{{
				"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "DoNotSchedule", "nodeTaintsPolicy": "Honor",
				"labelSelector": values{"matchLabels": values{"application": "kamaji-etcd"}},
			}},
		},
	}}
}

// clusterAPI makes the providers itself. The chart would make them in a hook, before their webhook runs.
func (p *Plan) clusterAPI() component {
	const operator, core = "operator.cluster.x-k8s.io/v1alpha2", "capi-system"
	// It caches every Secret, and its release allows it 128 MiB.
	roomy := values{"containers": []values{{"name": "controller", "resources": values{
		"requests": values{"cpu": "10m", "memory": "64Mi"}, "limits": values{"memory": "1Gi"},
	}}}}
	return component{title: "Cluster API", chart: operatorChart, namespace: "capi-operator-system", objects: []object{
		{content: namespace(core, false)},
		{content: newObject(operator, "CoreProvider", core, "cluster-api", values{"version": clusterAPIVersion}), awaited: "Ready"},
		{content: newObject(operator, "ControlPlaneProvider", kamajiNamespace, "kamaji", values{"version": kamajiProviderVersion, "deployment": roomy}), awaited: "Ready"},
	}}
}

func (p *Plan) moorage() component {
	all := values{"image": p.moorageImage(), "replicas": p.spares()}
	if p.Spec.ExternalManager {
		if all["replicas"] = 0; p.moorageImage() == "" {
			all["image"] = "moorage.invalid/unset" // The chart requires one.
		}
	}
	return component{title: "Moorage", chart: v1alpha1.Chart{Name: moorageChart}, namespace: v1alpha1.SystemNamespace, values: all}
}

func namespace(name string, privileged bool) values {
	metadata := values{"name": name}
	if privileged {
		metadata["labels"] = values{"pod-security.kubernetes.io/enforce": "privileged"}
	}
	return values{"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
}
