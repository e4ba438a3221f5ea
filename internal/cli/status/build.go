package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/apps"
)

// The kinds that the tree is made of.
const (
	siteKind           = "ProxmoxSite"
	imageKind          = "ProxmoxImage"
	tenantKind         = "ProxmoxTenant"
	kubernetesKind     = "Kubernetes"
	poolKind           = "KubernetesNodes"
	clusterKind        = "Cluster"
	deploymentKind     = "MachineDeployment"
	machineKind        = "Machine"
	controlPlaneKind   = "LocalControlPlane"
	proxmoxClusterKind = "ProxmoxCluster"
	proxmoxMachineKind = "ProxmoxMachine"
	addressPoolKind    = "AddressPool"
	addonKind          = "ClusterAddon"
	replicaKind        = "Replica"
	// InstanceKind is that of the nodes among Others that stand for an instance.
	InstanceKind = "ProxmoxInstance"
)

// builder hangs each node under the first of its possible parents that exists.
type builder struct {
	*Snapshot
	report Report
	// parents are keyed by Cluster API's names, which are how its objects refer to each other.
	parents map[Ref]*Node
}

// Build arranges a snapshot as trees.
func Build(s *Snapshot) Report {
	b := &builder{Snapshot: s, report: Report{Sites: []*Node{}, Clusters: []*Node{}, Others: []*Node{}}, parents: map[Ref]*Node{}}
	b.addSites()
	b.addKuberneteses()
	b.addClusters()
	b.addPools()
	b.addDeployments()
	b.addMachines()
	b.addInstances()
	for _, pool := range s.AddressPools.Items {
		if n := NodeOf(addressPoolKind, &pool, pool.Status.Conditions); n.State != Ready {
			b.attach(n)
		}
	}
	// A Kubernetes speaks for its own add-ons. Others stand apart from their cluster, so that nothing waits for them.
	for _, addon := range s.Addons.Items {
		if n := NodeOf(addonKind, &addon, addon.Status.Conditions); addon.Labels[apps.ClusterLabel] == "" {
			n.Version = addon.Spec.Chart.Version
			b.attach(n)
		}
	}
	slices.SortStableFunc(b.report.Clusters, byName)
	b.report.traceCauses()
	return b.report
}

func (b *builder) attach(n *Node, parents ...Ref) {
	for _, ref := range parents {
		if parent, ok := b.parents[ref]; ok {
			parent.Children = append(parent.Children, n)
			return
		}
	}
	b.report.Others = append(b.report.Others, n)
}

// addSites keeps, for one namespace, only its own tenant and that tenant's site.
func (b *builder) addSites() {
	tenants := slices.DeleteFunc(slices.Clone(b.Tenants.Items), func(t v1alpha1.ProxmoxTenant) bool {
		return b.Namespace != "" && t.Name != b.Namespace
	})
	shown := func(site string) bool { return b.Namespace == "" || len(tenants) > 0 && tenants[0].Spec.Site == site }
	for _, site := range b.Sites.Items {
		if !shown(site.Name) {
			continue
		}
		n := NodeOf(siteKind, &site, site.Status.Conditions)
		n.Version = site.Status.Version
		for _, host := range site.Status.Hosts {
			n.Hosts = append(n.Hosts, Host{host.Name, host.Online})
		}
		b.parents[n.Ref] = n
		b.report.Sites = append(b.report.Sites, n)
	}
	for _, image := range b.Images.Items {
		if shown(image.Spec.Site) {
			b.attach(NodeOf(imageKind, &image, image.Status.Conditions), Ref{siteKind, "", image.Spec.Site})
		}
	}
	for _, tenant := range tenants {
		b.attach(NodeOf(tenantKind, &tenant, tenant.Status.Conditions), Ref{siteKind, "", tenant.Spec.Site})
	}
}

func (b *builder) addKuberneteses() {
	for _, cluster := range b.Kuberneteses.Items {
		n := appNode(kubernetesKind, &cluster, cluster.Status)
		b.parents[Ref{clusterKind, cluster.Namespace, apps.ClusterName(cluster.Name)}] = n
		b.report.Clusters = append(b.report.Clusters, n)
	}
}

func (b *builder) addPools() {
	for _, pool := range b.Pools.Items {
		n := appNode(poolKind, &pool, pool.Status.Status)
		cluster := Ref{clusterKind, pool.Namespace, apps.ClusterName(pool.Spec.Cluster)}
		if b.parents[cluster] == nil && n.State != Blocked && !n.Deleting {
			n.State, n.Reason = Blocked, "ClusterMissing"
			n.Message = fmt.Sprintf("there is no Kubernetes %s in this namespace; apply it, or delete this pool", pool.Spec.Cluster)
		}
		b.parents[Ref{deploymentKind, pool.Namespace, apps.DeploymentName(pool.Name)}] = n
		b.attach(n, cluster)
	}
}

func appNode(kind string, object metav1.Object, status appsv1.Status) *Node {
	n := NodeOf(kind, object, status.Conditions)
	n.Version, n.Nodes = status.Version, &Count{status.ReadyReplicas, status.Replicas}
	if c := unmet(status.Conditions, appsv1.HonouredCondition); c != nil {
		n.Note = c.Message
	}
	if c := unmet(status.Conditions, appsv1.AddonsReadyCondition); c != nil {
		n.Addons = join(": ", c.Reason, c.Message)
	}
	if c := unmet(status.Conditions, v1alpha1.VolumesReadyCondition); c != nil && c.Reason != "Disabled" {
		n.Volumes = join(": ", c.Reason, c.Message)
	}
	return n
}

// unmet returns a condition only if it is false.
func unmet(conditions []metav1.Condition, conditionType string) *metav1.Condition {
	if c := meta.FindStatusCondition(conditions, conditionType); c != nil && c.Status == metav1.ConditionFalse {
		return c
	}
	return nil
}

// unclaimed holds nodes until their owner takes them.
type unclaimed map[Ref]*Node

func (u unclaimed) add(n *Node) { u[n.Ref] = n }

func (u unclaimed) take(ref Ref) *Node {
	defer delete(u, ref)
	return u[ref]
}

func (u unclaimed) rest() []*Node { return slices.SortedFunc(maps.Values(u), byName) }

func byName(a, b *Node) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}
