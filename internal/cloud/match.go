package cloud

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
)

// identityIndex finds Nodes and ProxmoxMachines by provider ID and by SMBIOS UUID. Names play no part: a guest can
// call itself anything.
const identityIndex = "cloud.moorage.dev/identity"

// identities returns an object's index keys, the stronger one first.
func identities(providerID, uuid string) []string {
	var keys []string
	if providerID != "" {
		keys = append(keys, "provider:"+strings.ToLower(providerID))
	}
	if uuid != "" {
		keys = append(keys, "uuid:"+strings.ToLower(uuid))
	}
	return keys
}

func nodeIdentities(object client.Object) []string {
	node := object.(*corev1.Node)
	return identities(node.Spec.ProviderID, node.Status.NodeInfo.SystemUUID)
}

func machineIdentities(object client.Object) []string {
	machine := object.(*v1alpha1.ProxmoxMachine)
	return identities(machine.Spec.ProviderID, machine.Spec.ID)
}

// machineOf returns nil for an unknown Node. Whatever a Node claims to be, only its own cluster's machines count.
func (r *Reconciler) machineOf(ctx context.Context, cluster client.ObjectKey, node *corev1.Node) (*v1alpha1.ProxmoxMachine, error) {
	// A Proxmox host is no machine, whatever its firmware says.
	if strings.HasPrefix(node.Spec.ProviderID, v1alpha1.HostProviderPrefix) {
		return nil, nil
	}
	for _, identity := range nodeIdentities(node) {
		var machines v1alpha1.ProxmoxMachineList
		err := r.Client.List(ctx, &machines, client.InNamespace(cluster.Namespace),
			client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}, client.MatchingFields{identityIndex: identity})
		if err != nil {
			return nil, err
		}
		// A copied manifest can give two machines one identity, and then neither speaks for the Node.
		if len(machines.Items) == 1 {
			return &machines.Items[0], nil
		}
	}
	return nil, nil
}

// nodesOf maps a machine to its Nodes. A cluster that is not connected has none, and reports them all when it connects.
func (r *Reconciler) nodesOf(ctx context.Context, machine client.Object) []ctrl.Request {
	cluster := client.ObjectKey{Namespace: machine.GetNamespace(), Name: machine.GetLabels()[clusterv1.ClusterNameLabel]}
	workload, err := r.ClusterCache.GetReader(ctx, cluster)
	if err != nil {
		return nil
	}
	var requests []ctrl.Request
	for _, identity := range machineIdentities(machine) {
		var nodes corev1.NodeList
		if err := workload.List(ctx, &nodes, client.MatchingFields{identityIndex: identity}); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot look for a machine's Node", "cluster", cluster, "machine", machine.GetName())
		}
		for i := range nodes.Items {
			requests = append(requests, request(cluster, nodes.Items[i].Name))
		}
	}
	return requests
}
