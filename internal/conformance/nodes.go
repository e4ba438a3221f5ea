package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/tenant"
)

const (
	clusterName = "conformance"
	// workerCount lets a volume move.
	workerCount = 2
	// VMIDsNeeded is one for each worker and one for the volume's holder.
	VMIDsNeeded = workerCount + 1
	// simulatedRuntime is how the simulator's ordinary guests own up.
	simulatedRuntime = "simulated://0"
	requestTimeout   = 30 * time.Second
)

func (r *run) clusterObjects() (*appsv1.Kubernetes, *appsv1.KubernetesNodes) {
	return &appsv1.Kubernetes{ObjectMeta: metav1.ObjectMeta{Namespace: r.Tenant.Name, Name: clusterName}},
		&appsv1.KubernetesNodes{
			ObjectMeta: metav1.ObjectMeta{Namespace: r.Tenant.Name, Name: clusterName + "-md0"},
			Spec:       appsv1.KubernetesNodesSpec{Cluster: clusterName, MinReplicas: workerCount},
		}
}

// checkNodes makes a cluster, and compares each Node with its VM.
func (r *run) checkNodes(ctx context.Context) error {
	cluster, pool := r.clusterObjects()
	if r.FSType != "" {
		cluster.Spec.Proxmox.CSI.StorageClasses = []appsv1.StorageClass{{Name: clusterName, Storage: r.Tenant.Spec.Storages[0], FSType: r.FSType}}
	}
	if err := cmp.Or(r.Client.Create(ctx, cluster), r.Client.Create(ctx, pool)); err != nil {
		return err
	}
	err := r.await(ctx, func() error {
		return cmp.Or(r.fault(ctx), r.ready(ctx, "Kubernetes", cluster), r.ready(ctx, "KubernetesNodes", pool))
	})
	if err != nil {
		return err
	}
	return r.await(ctx, func() error {
		if err := r.connect(ctx); err != nil {
			return err
		}
		return r.findWorkers(ctx)
	})
}

func (r *run) connect(ctx context.Context) (err error) {
	var secret corev1.Secret
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: r.Tenant.Name, Name: apps.KubeconfigSecretName(clusterName)}, &secret); err != nil {
		return err
	}
	if r.config, err = clientcmd.RESTConfigFromKubeConfig(secret.Data[apps.KubeconfigKey]); err != nil {
		return err
	}
	r.config.QPS, r.config.Timeout = -1, requestTimeout
	r.cluster, err = client.New(r.config, client.Options{})
	return err
}

func (r *run) findWorkers(ctx context.Context) error {
	var nodes corev1.NodeList
	var machines v1alpha1.ProxmoxMachineList
	if err := cmp.Or(r.cluster.List(ctx, &nodes), r.Client.List(ctx, &machines, client.InNamespace(r.Tenant.Name))); err != nil {
		return err
	}
	if len(nodes.Items) != workerCount {
		return fmt.Errorf("the cluster has %d nodes, not %d", len(nodes.Items), workerCount)
	}
	var workers []worker
	for _, node := range nodes.Items {
		i := slices.IndexFunc(machines.Items, func(m v1alpha1.ProxmoxMachine) bool {
			return m.Spec.ProviderID != "" && m.Spec.ProviderID == node.Spec.ProviderID
		})
		if i < 0 {
			return fmt.Errorf("no machine has the providerID %q of node %s", node.Spec.ProviderID, node.Name)
		}
		workers = append(workers, worker{node, machines.Items[i]})
		if err := workers[len(workers)-1].check(); err != nil {
			return fmt.Errorf("node %s %w", node.Name, err)
		}
	}
	r.workers = workers
	return nil
}

func (w worker) vm() proxmox.VM {
	return proxmox.VM{Host: w.machine.Spec.Placement.Host, ID: int(w.machine.Spec.Placement.VMID)}
}

func (w worker) check() error {
	info, labels := w.node.Status.NodeInfo, w.node.Labels
	switch {
	case !slices.ContainsFunc(w.node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}):
		return errors.New("is not Ready")
	case !strings.Contains(info.OSImage, "Talos"):
		return fmt.Errorf("runs %q, not Talos", info.OSImage)
	case !strings.EqualFold(info.SystemUUID, w.machine.Spec.ID):
		return fmt.Errorf("has the UUID %s, and its VM was given %s", info.SystemUUID, w.machine.Spec.ID)
	case labels[corev1.LabelTopologyRegion] == "" || labels[corev1.LabelTopologyZone] != w.machine.Status.Zone:
		return fmt.Errorf("has the region %q and the zone %q, and its VM is in %s", labels[corev1.LabelTopologyRegion], labels[corev1.LabelTopologyZone], w.machine.Status.Zone)
	}
	return nil
}

// checkConfinement only reads: the guests are within the grant, and Proxmox shows the tenant's token no others.
func (r *run) checkConfinement(ctx context.Context) error {
	grant, err := tenant.Open(ctx, r.Client, r.sites, r.Tenant.Name)
	if err != nil {
		return err
	}
	resources, err := grant.API.Resources(ctx)
	if err != nil {
		return err
	}
	inventory, err := grant.Site.InventoryWithin(ctx, 0)
	if err != nil {
		return err
	}
	spec := grant.Tenant.Spec
	for _, w := range r.workers {
		if vmid := w.vm().ID; inventory.Guests[vmid].Pool != spec.Pool || !spec.VMIDs.Contains(int32(vmid)) {
			return fmt.Errorf("node %s is VM %d in the pool %q, which is outside the grant", w.node.Name, vmid, inventory.Guests[vmid].Pool)
		}
	}
	for _, seen := range resources {
		guest, exists := inventory.Guests[int(seen.VMID)]
		if exists && guest.Pool != spec.Pool && guest.Pool != grant.Site.Object.Spec.Templates.Pool {
			return fmt.Errorf("token %s sees guest %d, which is not the tenant's; `moorage doctor` names the right that it has too many", grant.API.TokenID(), seen.VMID)
		}
	}
	return nil
}
