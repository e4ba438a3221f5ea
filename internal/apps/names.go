package apps

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/internal/pki"
)

const (
	// ClusterLabel is on everything made for a Kubernetes or its pools, down to the ProxmoxMachines, and holds its name.
	ClusterLabel = "moorage.dev/cluster"
	// PoolLabel is on everything made for a KubernetesNodes, and holds its name.
	PoolLabel = "moorage.dev/pool"
	// KubeconfigKey is where the Secret named by KubeconfigSecretName holds the administrator's kubeconfig.
	KubeconfigKey = "admin.conf"

	namePrefix = "kubernetes-"
)

// ClusterName names the Cluster, the ProxmoxCluster and the control plane of a Kubernetes.
func ClusterName(cluster string) string { return namePrefix + cluster }

// DeploymentName names the MachineDeployment and the MachineHealthCheck of a KubernetesNodes. It keeps the pool's whole
// name, which is unique in the namespace. That has at most 36 characters and Cluster API adds 12, so a machine's has 59.
func DeploymentName(pool string) string { return namePrefix + pool }

// KubeconfigSecretName names the Secret with the administrator's kubeconfig of a Kubernetes.
func KubeconfigSecretName(cluster string) string {
	return ClusterName(cluster) + pki.AdminKubeconfigSuffix
}

// addressPoolName has a dot, so it can be neither a granted network's name nor another cluster's.
func addressPoolName(cluster, network string) string { return ClusterName(cluster) + "." + network }

// addonName has a dot for the same reason.
func addonName(cluster, chart string) string { return ClusterName(cluster) + "." + chart }

func clusterMeta(cluster *appsv1.Kubernetes, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace:       cluster.Namespace,
		Name:            name,
		Labels:          map[string]string{ClusterLabel: cluster.Name, clusterv1.ClusterNameLabel: ClusterName(cluster.Name)},
		OwnerReferences: ownedBy("Kubernetes", cluster),
	}
}

func poolMeta(pool *appsv1.KubernetesNodes, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace:       pool.Namespace,
		Name:            name,
		Labels:          poolLabels(pool),
		OwnerReferences: ownedBy("KubernetesNodes", pool),
	}
}

func poolLabels(pool *appsv1.KubernetesNodes) map[string]string {
	return map[string]string{
		ClusterLabel:               pool.Spec.Cluster,
		PoolLabel:                  pool.Name,
		clusterv1.ClusterNameLabel: ClusterName(pool.Spec.Cluster),
	}
}

// ownedBy claims no control, because Cluster API makes the Cluster the controller of what it refers to.
func ownedBy(kind string, owner metav1.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: appsv1.GroupVersion.String(), Kind: kind, Name: owner.GetName(), UID: owner.GetUID()}}
}

// digest is a short hash of plain data.
func digest(data any) string {
	text, err := json.Marshal(data)
	utilruntime.Must(err)
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:5])
}
