package apps

import (
	"context"
	"errors"
	"fmt"
	"net/netip"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// controlPlane is what pools and add-ons need to know of either kind of control plane.
type controlPlane struct {
	name string
	// id tells a LocalControlPlane from another of the same name.
	id string
	// endpoint is empty until it is known. Workers map its host to address.
	endpoint clusterv1.APIEndpoint
	address  string
	// registryPort is where it serves Moorage's image, if it does.
	registryPort int
	// wanted is the version in its spec, and running the exact release that it has reported.
	wanted, running string
	// problem is nil while it is ready.
	problem error
}

func (c controlPlane) hasServed() bool { return c.endpoint.IsValid() && c.running != "" }

// readControlPlane returns one that has only a problem, if the cluster has none.
func (p platform) readControlPlane(ctx context.Context, c client.Reader, cluster *appsv1.Kubernetes) (controlPlane, error) {
	named := clusterMeta(cluster, ClusterName(cluster.Name))
	var obj client.Object = &v1alpha1.LocalControlPlane{ObjectMeta: named}
	if !p.local() {
		if p.kamaji.Empty() {
			return controlPlane{problem: errNoControlPlane}, nil
		}
		obj = foreign(p.kamaji, named, nil)
	}
	err := load(ctx, c, obj)
	if _, expected := errors.AsType[*condition.Problem](err); expected {
		return controlPlane{problem: err}, nil
	}
	if err != nil {
		return controlPlane{}, err
	}
	return describeControlPlane(obj)
}

func describeControlPlane(obj client.Object) (controlPlane, error) {
	if local, ok := obj.(*v1alpha1.LocalControlPlane); ok {
		return describeLocal(local), nil
	}
	return describeKamaji(obj.(*unstructured.Unstructured))
}

func describeLocal(plane *v1alpha1.LocalControlPlane) controlPlane {
	return controlPlane{
		name: plane.Name, id: plane.Spec.ID, endpoint: plane.Spec.ControlPlaneEndpoint, address: plane.Spec.Address,
		registryPort: v1alpha1.RegistryPort, wanted: plane.Spec.Version, running: plane.Status.Version, problem: needs(plane),
	}
}

// kamajiReport is what both versions of KamajiControlPlane say alike.
type kamajiReport struct {
	Spec struct {
		Version              string                `json:"version"`
		ControlPlaneEndpoint clusterv1.APIEndpoint `json:"controlPlaneEndpoint"`
	} `json:"spec"`
	Status struct {
		Ready      bool               `json:"ready"`
		Version    string             `json:"version"`
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func describeKamaji(obj *unstructured.Unstructured) (controlPlane, error) {
	var report kamajiReport
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &report); err != nil {
		return controlPlane{}, fmt.Errorf("reading %s %s: %w", obj.GetKind(), obj.GetName(), err)
	}
	described := controlPlane{name: obj.GetName(), wanted: report.Spec.Version, running: report.Status.Version}
	if published := report.Spec.ControlPlaneEndpoint; published.IsValid() {
		if _, err := netip.ParseAddr(published.Host); err == nil {
			described.address = published.Host
			described.endpoint = clusterv1.APIEndpoint{Host: kamajiHost(obj.GetNamespace(), obj.GetName()), Port: published.Port}
		}
	}
	if problem := report.problem(described); problem != nil {
		described.problem = fmt.Errorf("%s %s: %w", obj.GetKind(), obj.GetName(), problem)
	}
	return described, nil
}

func (r *kamajiReport) problem(described controlPlane) error {
	// The provider's other conditions are false during ordinary progress.
	for _, step := range []string{"TenantControlPlaneCreated", "InfrastructureClusterPatched"} {
		if c := meta.FindStatusCondition(r.Status.Conditions, step); c != nil && c.Status == metav1.ConditionFalse {
			return condition.Blocked("KamajiFailed", "%s; ask the operator to look at Kamaji's provider", c.Message)
		}
	}
	switch published := r.Spec.ControlPlaneEndpoint; {
	case !published.IsValid():
		return condition.Waiting("Starting", "waiting for Kamaji, and for its LoadBalancer Service to get an address")
	case described.address == "":
		return condition.Blocked("InvalidAddress", "its endpoint %s is a name, and workers need an IP address; ask the operator for a load balancer that gives one", published.Host)
	case !r.Status.Ready || r.Status.Version != r.Spec.Version:
		return condition.Waiting("Starting", "waiting for Kamaji to run %s", r.Spec.Version)
	}
	return nil
}

func controlPlaneProblem(cluster *appsv1.Kubernetes, plane controlPlane) error {
	if minor(plane.running) != minor(cluster.Spec.Version) {
		return worst(blocking(plane.problem), awaitUpgrade(cluster.Spec.Version))
	}
	return plane.problem
}
