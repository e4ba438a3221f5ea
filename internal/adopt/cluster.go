package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/convert"
	"moorage.dev/moorage/internal/proxmox"
)

// oldCloudControllers are the images of the cloud controllers that go with the old providers.
var oldCloudControllers = []string{"proxmox-cloud-controller-manager", "cloud-provider-proxmox"}

// clusterPlanner plans the adoption of a cluster's VMs.
type clusterPlanner struct {
	*planner
	nodes []corev1.Node
	// templates are Moorage's that the cluster will make machines from.
	templates []*v1alpha1.ProxmoxMachineTemplate
	addresses addressBook
	// claimed holds the Machine that names each VMID and each UUID.
	claimed map[string]string
}

// Cluster plans to take over the VMs of a paused cluster of capmox or CAPPX. No step stops or starts one, and the
// cluster stays paused.
func Cluster(ctx context.Context, management client.Client, cluster client.ObjectKey, admin proxmox.Token) (*Plan, error) {
	base, err := newPlanner(ctx, management, cluster, admin)
	if err != nil {
		return nil, err
	}
	p := &clusterPlanner{planner: base, claimed: map[string]string{}}
	subject := "Cluster " + cluster.Name
	old, err := p.readOld(ctx, p.cluster.Spec.InfrastructureRef, clusterKind)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", subject, err)
	}
	owners, err := p.readMachines(ctx)
	switch {
	case err != nil:
		return nil, err
	// The old ProxmoxCluster is the last thing to go, unless someone else deleted it.
	case old == nil && !slices.ContainsFunc(owners, func(m clusterv1.Machine) bool { return m.Spec.InfrastructureRef.APIGroup == convert.PeerGroup }):
		return &Plan{}, nil
	case p.cluster.Spec.Topology.IsDefined():
		return nil, fmt.Errorf("%s comes from a ClusterClass, whose infrastructure Cluster API does not let change; make a new cluster from the converted class", subject)
	case old != nil && !ownedBy(old, p.cluster):
		return nil, fmt.Errorf("%s does not own the old ProxmoxCluster %s", subject, old.GetName())
	}
	p.refuse(subject, paused(p.cluster))
	p.refuse(subject, p.checkSuccessor(ctx))
	if err := p.readWorkload(ctx); err != nil {
		return nil, err
	}
	makers, err := p.readMakers(ctx)
	if err != nil {
		return nil, err
	}
	if p.addresses, err = readAddresses(ctx, management); err != nil {
		return nil, err
	}

	if old != nil {
		p.silence(old)
	}
	if err := p.planMachines(ctx, owners); err != nil {
		return nil, err
	}
	for _, maker := range makers {
		p.repointMaker(maker)
	}
	if p.cluster.Spec.InfrastructureRef.APIGroup == convert.PeerGroup {
		p.step(func(ctx context.Context) error {
			return edit(ctx, management, p.cluster, func() error {
				p.cluster.Spec.InfrastructureRef.APIGroup = v1alpha1.GroupVersion.Group
				return nil
			})
		}, "point %s at Moorage's ProxmoxCluster", subject)
	}
	if old != nil {
		p.retire(old)
	}
	p.onlyWhilePaused()
	return p.finish()
}

// paused is how the old provider is kept away. Stopping it would not do: its webhooks must answer while its objects go.
func paused(cluster *clusterv1.Cluster) error {
	if ptr.Deref(cluster.Spec.Paused, false) {
		return nil
	}
	return fmt.Errorf(`it is not paused, so the old provider may still act on its VMs; run: kubectl -n %s patch clusters.cluster.x-k8s.io %s --type merge -p '{"spec":{"paused":true}}'`,
		cluster.Namespace, cluster.Name)
}

func (p *clusterPlanner) onlyWhilePaused() {
	for i, step := range p.Steps {
		p.Steps[i].do = func(ctx context.Context) error {
			now := &clusterv1.Cluster{}
			if err := p.management.Get(ctx, client.ObjectKeyFromObject(p.cluster), now); err != nil {
				return err
			}
			if err := paused(now); err != nil {
				return fmt.Errorf("cluster %s: %w", now.Name, err)
			}
			return step.do(ctx)
		}
	}
}

func (p *clusterPlanner) notConverted(kind, name string) error {
	return fmt.Errorf("there is no %s %s of group %s yet; convert the old one with `moorage convert`, and apply that alone", kind, name, v1alpha1.GroupVersion.Group)
}

// checkSuccessor requires a ProxmoxCluster that would give new machines the endpoint that the others have.
func (p *clusterPlanner) checkSuccessor(ctx context.Context) error {
	infra, name := &v1alpha1.ProxmoxCluster{}, p.cluster.Spec.InfrastructureRef.Name
	switch found, err := exists(ctx, p.management, client.ObjectKey{Namespace: p.cluster.Namespace, Name: name}, infra); {
	case err != nil:
		return err
	case !found:
		return p.notConverted(clusterKind, name)
	case len(infra.OwnerReferences) > 0 && !ownedBy(infra, p.cluster):
		return fmt.Errorf("the new ProxmoxCluster %s belongs to another cluster", name)
	case infra.Spec.ControlPlaneEndpoint.IsValid() && infra.Spec.ControlPlaneEndpoint != p.cluster.Spec.ControlPlaneEndpoint:
		return fmt.Errorf("its endpoint is %s, and the new ProxmoxCluster %s has %s; correct that", p.cluster.Spec.ControlPlaneEndpoint, name, infra.Spec.ControlPlaneEndpoint)
	}
	return nil
}

func (p *clusterPlanner) readWorkload(ctx context.Context) error {
	pods, err := p.livePods(ctx)
	if err != nil {
		return err
	}
	if pod := podOf(pods, oldCloudControllers...); pod != "" {
		p.refuse("pod "+pod, errors.New("the old cloud controller deletes the Nodes of VMs that it cannot see, and would race Moorage's for new ones; uninstall it"))
	}
	var nodes corev1.NodeList
	err = p.workload.List(ctx, &nodes)
	p.nodes = nodes.Items
	return err
}

func (p *clusterPlanner) readMachines(ctx context.Context) ([]clusterv1.Machine, error) {
	var machines clusterv1.MachineList
	err := p.management.List(ctx, &machines, client.InNamespace(p.cluster.Namespace))
	return slices.DeleteFunc(machines.Items, func(m clusterv1.Machine) bool { return m.Spec.ClusterName != p.cluster.Name }), err
}

func (p *clusterPlanner) planMachines(ctx context.Context, owners []clusterv1.Machine) error {
	var arrivals []*arrival
	for i := range owners {
		owner := &owners[i]
		a, err := p.examine(ctx, owner)
		if p.refuse("Machine "+owner.Name, err); err == nil && a != nil {
			arrivals = append(arrivals, a)
		}
	}
	// No VM changes hands while the old provider could be woken for another.
	for _, a := range arrivals {
		p.silence(a.old)
	}
	for _, a := range arrivals {
		p.planArrival(a)
	}
	return ctx.Err()
}
