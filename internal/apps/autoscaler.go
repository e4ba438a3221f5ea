package apps

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	workloadv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

const defaultAutoscalerImage = "registry.k8s.io/autoscaling/cluster-autoscaler"

// autoscalerPatches are by minor, which an autoscaler shares with its cluster. Each knows Cluster API's v1beta2.
var autoscalerPatches = map[int]int{31: 5, 32: 7, 33: 6, 34: 5, 35: 2}

func autoscalerLists() []client.ObjectList {
	return []client.ObjectList{&workloadv1.DeploymentList{}, &rbacv1.RoleBindingList{}, &rbacv1.RoleList{}, &corev1.ServiceAccountList{}}
}

// keepAutoscaler runs one while any pool may grow, and sets AutoscalerReady.
func (r *ClusterReconciler) keepAutoscaler(ctx context.Context, s *clusterState) error {
	if s.on.local() || !s.controlPlane.hasServed() {
		return nil
	}
	objects := renderAutoscaler(s, r.Hosting.AutoscalerImage)
	if len(objects) == 0 {
		meta.RemoveStatusCondition(&s.cluster.Status.Conditions, appsv1.AutoscalerReadyCondition)
		left, err := listAll(ctx, r.Client, clusterScope(s.cluster), autoscalerLists()...)
		return cmp.Or(err, blocking(removeAll(ctx, r.Client, left)))
	}
	if err := apply(ctx, r.Client, objects...); err != nil {
		return err
	}
	var problem error
	if deployment := objects[len(objects)-1].(*workloadv1.Deployment); deployment.Status.AvailableReplicas == 0 {
		problem = condition.Waiting("Starting", "Deployment %s has no pod available, so no pool grows or shrinks", deployment.Name)
	}
	condition.Set(s.cluster, appsv1.AutoscalerReadyCondition, problem)
	return nil
}

// renderAutoscaler returns nothing if no pool may grow, and else the Deployment last.
func renderAutoscaler(s *clusterState, image string) []client.Object {
	var pools, machines []string
	for i := range s.pools {
		if pool := &s.pools[i]; scalable(&pool.Spec) {
			pools = append(pools, DeploymentName(pool.Name))
		}
	}
	if len(pools) == 0 {
		return nil
	}
	for _, machine := range s.machines.machines {
		if slices.Contains(pools, machine.Labels[clusterv1.MachineDeploymentNameLabel]) {
			machines = append(machines, machine.Name)
		}
	}
	name := ClusterName(s.cluster.Name) + "-autoscaler"
	return []client.Object{
		&corev1.ServiceAccount{ObjectMeta: clusterMeta(s.cluster, name)},
		&rbacv1.Role{ObjectMeta: clusterMeta(s.cluster, name), Rules: autoscalerRules(s.cluster.Spec.Substrate, pools, machines)},
		&rbacv1.RoleBinding{
			ObjectMeta: clusterMeta(s.cluster, name),
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: s.cluster.Namespace, Name: name}},
		},
		autoscalerDeployment(s.cluster, name, image),
	}
}

// autoscalerRules let it change only its own pools and machines. It lists the namespace's: RBAC cannot narrow a list.
func autoscalerRules(substrate appsv1.Substrate, pools, machines []string) []rbacv1.PolicyRule {
	core, read := []string{clusterv1.GroupVersion.Group}, []string{"get", "list", "watch"}
	templates := rbacv1.PolicyRule{APIGroups: []string{v1alpha1.GroupVersion.Group}, Resources: []string{"proxmoxmachinetemplates"}, Verbs: read}
	if substrate == appsv1.SubstrateKubeVirt {
		templates.APIGroups, templates.Resources = []string{kubeVirtTemplateKind.Group}, []string{"kubevirtmachinetemplates"}
	}
	rules := []rbacv1.PolicyRule{
		{APIGroups: core, Resources: []string{"machinedeployments", "machinepools", "machines", "machinesets"}, Verbs: read},
		templates,
		{APIGroups: core, Resources: []string{"machinedeployments/scale"}, ResourceNames: pools, Verbs: []string{"get", "patch", "update"}},
	}
	// It marks the machine that is to go. A rule without names would cover all.
	if len(machines) > 0 {
		rules = append(rules, rbacv1.PolicyRule{APIGroups: core, Resources: []string{"machines"}, ResourceNames: machines, Verbs: []string{"update"}})
	}
	return rules
}

func autoscalerDeployment(cluster *appsv1.Kubernetes, name, image string) *workloadv1.Deployment {
	const kubeconfig, dir, key = "kubeconfig", "/run/cluster", "value"
	if image = cmp.Or(image, defaultAutoscalerImage); !strings.ContainsAny(path.Base(image), ":@") {
		version := minor(cluster.Spec.Version)
		image = fmt.Sprintf("%s:v1.%d.%d", image, version, autoscalerPatches[version])
	}
	selector := map[string]string{"app.kubernetes.io/name": "cluster-autoscaler", ClusterLabel: cluster.Name}
	labels := map[string]string{"policy.cozystack.io/allow-to-apiserver": "true"}
	maps.Copy(labels, selector)
	container := corev1.Container{
		Name: "cluster-autoscaler", Image: image, Command: []string{"/cluster-autoscaler"},
		Args: []string{
			"--cloud-provider=clusterapi",
			"--kubeconfig=" + dir + "/" + key,
			// Otherwise that kubeconfig would serve for the management side too.
			"--clusterapi-cloud-config-authoritative",
			"--node-group-auto-discovery=clusterapi:namespace=" + cluster.Namespace + ",clusterName=" + ClusterName(cluster.Name),
			"--ignore-daemonsets-utilization=true",
		},
		// It reads its kubeconfig once, so it must be restarted when that has expired.
		LivenessProbe: &corev1.Probe{
			ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/health-check", Port: intstr.FromInt32(8085)}},
		},
		VolumeMounts:    []corev1.VolumeMount{{Name: kubeconfig, MountPath: dir, ReadOnly: true}},
		Resources:       requirements(resource.MustParse("500m"), resource.MustParse("512Mi")),
		SecurityContext: unprivileged(),
	}
	return &workloadv1.Deployment{
		ObjectMeta: clusterMeta(cluster, name),
		Spec: workloadv1.DeploymentSpec{
			Replicas: new(int32(1)),
			Selector: &metav1.LabelSelector{MatchLabels: selector},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{
				ServiceAccountName: name, EnableServiceLinks: new(false), Containers: []corev1.Container{container},
				Volumes: []corev1.Volume{secretVolume(kubeconfig, ClusterName(cluster.Name)+"-kubeconfig", key)},
			}},
		},
	}
}
