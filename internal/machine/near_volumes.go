package machine

import (
	"context"
	"maps"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/schedule"
	"moorage.dev/moorage/internal/site"
)

// placeNearVolumes is policy.Place, but first tries the hosts that a volume of the machine's cluster is confined to.
// Spreading alone would put a successor anywhere but beside the machine that it replaces, and leave that one's pods
// with no node that can attach their volumes. The placer's lock must be held.
func (p *pass) placeNearVolumes(ctx context.Context, policy schedule.Policy, hosts []schedule.Host, asked schedule.Request, inventory *site.Inventory) (string, error) {
	unserved, err := p.unservedStorages(ctx, inventory)
	if err != nil {
		return "", err
	}
	for _, reach := range unserved {
		near := asked
		near.HostLists = append(slices.Clone(asked.HostLists), schedule.HostList{Owner: "volumes", Hosts: reach})
		if host, err := policy.Place(hosts, near); err == nil {
			return host, nil
		}
	}
	return policy.Place(hosts, asked)
}

// unservedStorages returns the hosts of each storage that holds a volume which the machine's pool may need, and that no
// other machine of its MachineSet reaches. The storage with the fewest hosts comes first.
func (p *pass) unservedStorages(ctx context.Context, inventory *site.Inventory) ([][]string, error) {
	own := p.machine.Labels
	if own[clusterv1.MachineSetNameLabel] == "" {
		return nil, nil
	}
	confined, err := p.confinedVolumes(ctx, inventory)
	if err != nil || len(confined) == 0 {
		return nil, err
	}
	var pool v1alpha1.ProxmoxMachineList
	inPool := client.MatchingLabels{clusterv1.MachineDeploymentNameLabel: own[clusterv1.MachineDeploymentNameLabel]}
	if err := p.Client.List(ctx, &pool, client.InNamespace(p.machine.Namespace), inPool, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	members, served := map[string]bool{}, map[string]bool{}
	for i := range pool.Items {
		m := &pool.Items[i]
		members[m.Name] = true
		if m.UID == p.machine.UID || !m.DeletionTimestamp.IsZero() || m.Labels[clusterv1.MachineSetNameLabel] != own[clusterv1.MachineSetNameLabel] {
			continue
		}
		if decided, ok := p.placer.decided[m.UID]; ok {
			served[decided.host] = true
		} else if m.Spec.Placement != nil {
			served[m.Spec.Placement.Host] = true
		}
	}
	unserved := map[string][]string{}
	for _, volume := range confined {
		reach := inventory.HostsWith(volume.Storage)
		if (volume.Attachment == nil || members[volume.Attachment.Machine]) && !slices.ContainsFunc(reach, func(host string) bool { return served[host] }) {
			unserved[volume.Storage] = reach
		}
	}
	return slices.SortedFunc(maps.Values(unserved), func(a, b []string) int {
		if len(a) != len(b) {
			return len(a) - len(b)
		}
		return slices.Compare(a, b)
	}), nil
}

// confinedVolumes returns the cluster's volumes on storages that only some hosts have.
func (p *pass) confinedVolumes(ctx context.Context, inventory *site.Inventory) (confined []*v1alpha1.ProxmoxVolumeSpec, _ error) {
	partial := map[string]bool{}
	for _, storage := range p.grant.Tenant.Spec.Storages {
		if hosts := len(inventory.HostsWith(storage)); hosts > 0 && hosts < len(inventory.Hosts) {
			partial[storage] = true
		}
	}
	if len(partial) == 0 {
		return nil, nil
	}
	var volumes v1alpha1.ProxmoxVolumeList
	if err := p.Client.List(ctx, &volumes, client.InNamespace(p.machine.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	for i := range volumes.Items {
		volume := &volumes.Items[i]
		if partial[volume.Spec.Storage] && volume.Spec.Cluster == p.machine.Labels[clusterv1.ClusterNameLabel] && volume.DeletionTimestamp.IsZero() {
			confined = append(confined, &volume.Spec)
		}
	}
	return confined, nil
}
