package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/sim"
)

// lookInterval is the precision of a machine's time.
const lookInterval = 10 * time.Millisecond

// A fleet is a Cluster API cluster of plain Machines, which never form a Kubernetes cluster.
type fleet struct {
	client client.Client
	metav1.ObjectMeta
	size int
}

// Machines makes a cluster of machines in a tenant's namespace, and returns once all are Ready.
//
// Their addresses and bootstrap data must exist before the clock starts, so they get those while their Cluster is
// paused, and one write lets them all go. Calls are counted from before the first object exists.
func Machines(ctx context.Context, proxmox *sim.Server, c client.Client, namespace string, count int) (MachineRun, error) {
	f := fleet{client: c, ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("bench", count)}, size: count}
	before := running(proxmox)
	proxmox.ResetCalls()
	if err := f.prepare(ctx); err != nil {
		return MachineRun{}, fmt.Errorf("preparing %d machines: %w", count, err)
	}
	if slices.ContainsFunc(proxmox.Calls(), func(call sim.Call) bool { return strings.HasSuffix(call.Path, "/clone") }) {
		return MachineRun{}, fmt.Errorf("a machine of %s was begun before the clock started", f.Name)
	}

	began := time.Now()
	if err := f.pause(ctx, false); err != nil {
		return MachineRun{}, err
	}
	err := wait.PollUntilContextCancel(ctx, lookInterval, true, func(context.Context) (bool, error) { return running(proxmox)-before == count, nil })
	if err != nil {
		return MachineRun{}, fmt.Errorf("%d of %d VMs are running: %w", running(proxmox)-before, count, err)
	}
	run := MachineRun{Machines: count, Took: time.Since(began)}
	err = f.awaitMachines(ctx, func(m *v1alpha1.ProxmoxMachine) bool { return condition.Of(m) == nil })
	run.Calls = proxmox.Calls()
	return run, err
}

func running(proxmox *sim.Server) (count int) {
	for _, guest := range proxmox.Snapshot().Guests {
		if guest.Running {
			count++
		}
	}
	return count
}

// prepare leaves the machines paused, with all that they need.
func (f fleet) prepare(ctx context.Context) error {
	for _, object := range f.objects() {
		if err := f.client.Create(ctx, object); err != nil {
			return err
		}
	}
	var claims ipamv1.IPAddressClaimList
	err := f.await(ctx, &claims, func() bool {
		return len(claims.Items) == f.size && !slices.ContainsFunc(claims.Items, func(c ipamv1.IPAddressClaim) bool { return c.Status.AddressRef.Name == "" })
	})
	if err != nil {
		return err
	}
	if err := f.pause(ctx, true); err != nil {
		return err
	}
	if err := f.awaitMachines(ctx, func(m *v1alpha1.ProxmoxMachine) bool {
		return meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.PausedCondition)
	}); err != nil {
		return err
	}
	if err := f.client.Create(ctx, &corev1.Secret{ObjectMeta: f.ObjectMeta, Data: map[string][]byte{"value": []byte("#cloud-config\n")}}); err != nil {
		return err
	}
	var owners clusterv1.MachineList
	return f.await(ctx, &owners, func() bool {
		return !slices.ContainsFunc(owners.Items, func(m clusterv1.Machine) bool {
			return !meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.PausedCondition)
		})
	})
}

func (f fleet) objects() []client.Object {
	reference := func(kind, name string) clusterv1.ContractVersionedObjectReference {
		return clusterv1.ContractVersionedObjectReference{APIGroup: v1alpha1.GroupVersion.Group, Kind: kind, Name: name}
	}
	objects := []client.Object{
		&v1alpha1.ProxmoxCluster{ObjectMeta: f.ObjectMeta},
		&clusterv1.Cluster{ObjectMeta: f.ObjectMeta, Spec: clusterv1.ClusterSpec{InfrastructureRef: reference("ProxmoxCluster", f.Name)}},
	}
	for i := range f.size {
		names := metav1.ObjectMeta{Namespace: f.Namespace, Name: fmt.Sprint(f.Name, "-", i), Labels: map[string]string{clusterv1.ClusterNameLabel: f.Name}}
		machine := &v1alpha1.ProxmoxMachine{ObjectMeta: names}
		machine.Spec.DiskSize = new(resource.MustParse(machineDisk + "i"))
		objects = append(objects, machine, &clusterv1.Machine{ObjectMeta: *names.DeepCopy(), Spec: clusterv1.MachineSpec{
			ClusterName: f.Name, Bootstrap: clusterv1.Bootstrap{DataSecretName: new(f.Name)}, InfrastructureRef: reference("ProxmoxMachine", names.Name),
		}})
	}
	return objects
}

func (f fleet) pause(ctx context.Context, paused bool) error {
	return f.client.Patch(ctx, &clusterv1.Cluster{ObjectMeta: f.ObjectMeta}, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"paused":%t}}`, paused)))
}

func (f fleet) awaitMachines(ctx context.Context, done func(*v1alpha1.ProxmoxMachine) bool) error {
	var machines v1alpha1.ProxmoxMachineList
	return f.await(ctx, &machines, func() bool {
		return !slices.ContainsFunc(machines.Items, func(m v1alpha1.ProxmoxMachine) bool { return !done(&m) })
	})
}

// await lists the cluster's objects of one kind until done says so.
func (f fleet) await(ctx context.Context, list client.ObjectList, done func() bool) error {
	return wait.PollUntilContextCancel(ctx, time.Second/4, true, func(ctx context.Context) (bool, error) {
		err := f.client.List(ctx, list, client.InNamespace(f.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: f.Name})
		return err == nil && done(), err
	})
}
