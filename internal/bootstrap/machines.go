package bootstrap

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// machine describes a VM, counted from 1.
func (p *Plan) machine(number int) *v1alpha1.ProxmoxMachine {
	m := p.Spec.Machines
	return &v1alpha1.ProxmoxMachine{ObjectMeta: p.objectMeta(strconv.Itoa(number)), Spec: v1alpha1.ProxmoxMachineSpec{
		Standalone: &v1alpha1.Standalone{UserDataSecret: p.secretName(), Group: "management-cluster/" + p.Metadata.Name},
		MachineConfig: v1alpha1.MachineConfig{
			Image: v1alpha1.ImageSelector{Name: p.image}, Cores: m.Cores, MemoryMiB: m.MemoryMiB, DiskSize: new(resource.MustParse(m.DiskSize)),
			Storage: m.Storage, Hosts: m.Hosts, NICs: []v1alpha1.NIC{{Network: p.network.Name}},
			// These VMs outlive any template.
			FullClone:   true,
			Description: "A control-plane node of the cluster that runs Moorage.",
		},
	}}
}

// listMachines returns the cluster's machines, the oldest first.
func (p *Plan) listMachines(ctx context.Context, from client.Reader) ([]v1alpha1.ProxmoxMachine, error) {
	var machines v1alpha1.ProxmoxMachineList
	err := from.List(ctx, &machines, client.InNamespace(p.Metadata.Namespace), client.MatchingLabels{clusterLabel: p.Metadata.Name})
	slices.SortFunc(machines.Items, func(a, b v1alpha1.ProxmoxMachine) int { return condition.OldestFirst(&a, &b) })
	return machines.Items, err
}

// areThePlanesNodes reports whether the plane runs on the cluster's own machines.
func (p *Plan) areThePlanesNodes(ctx context.Context) (bool, error) {
	var nodes corev1.NodeList
	err := p.Plane.List(ctx, &nodes, client.HasLabels{controlPlaneLabel})
	return slices.ContainsFunc(nodes.Items, func(node corev1.Node) bool {
		return slices.ContainsFunc(p.machines, func(machine v1alpha1.ProxmoxMachine) bool {
			return machine.Spec.ID != "" && strings.EqualFold(node.Status.NodeInfo.SystemUUID, machine.Spec.ID)
		})
	}), err
}

func (p *Plan) ensureMachines(ctx context.Context) error {
	for number := 1; number <= *p.Spec.Replicas; number++ {
		if err := p.ensureMachine(ctx, p.machine(number)); err != nil {
			return err
		}
	}
	return p.await(ctx, func() (err error) {
		if p.machines, err = p.listMachines(ctx, p.Plane); err == nil && len(p.machines) != *p.Spec.Replicas {
			return fmt.Errorf("there are %d machines, not %d; run this again", len(p.machines), *p.Spec.Replicas)
		}
		return cmp.Or(err, allReady(p.machines))
	})
}

// ensureMachine passes a change of the file on only to a machine that has found no place, where it may be the cure.
func (p *Plan) ensureMachine(ctx context.Context, wanted *v1alpha1.ProxmoxMachine) error {
	machine := &v1alpha1.ProxmoxMachine{}
	if err := p.Plane.Get(ctx, client.ObjectKeyFromObject(wanted), machine); apierrors.IsNotFound(err) {
		return client.IgnoreAlreadyExists(p.Plane.Create(ctx, wanted))
	} else if err != nil {
		return err
	}
	if err := p.own("ProxmoxMachine", machine); err != nil || machine.Spec.Placement != nil {
		return err
	}
	return condition.Record(ctx, p.Plane, machine, func() {
		have, want := &machine.Spec, wanted.Spec
		have.Image, have.Cores, have.MemoryMiB, have.DiskSize, have.Storage, have.Hosts = want.Image, want.Cores, want.MemoryMiB, want.DiskSize, want.Storage, want.Hosts
	})
}

func allReady(machines []v1alpha1.ProxmoxMachine) error {
	for i := range machines {
		if !machines[i].DeletionTimestamp.IsZero() {
			return fmt.Errorf("ProxmoxMachine %s is being deleted; run this again once it is gone", machines[i].Name)
		}
		if err := condition.Needs("ProxmoxMachine", &machines[i]); err != nil {
			return err
		}
	}
	return nil
}

// nodes returns the VMs' own addresses, the oldest machine's first.
func (p *Plan) nodes() []string {
	var addresses []string
	for _, machine := range p.machines {
		if i := slices.IndexFunc(machine.Status.Addresses, func(a clusterv1.MachineAddress) bool { return a.Type == clusterv1.MachineInternalIP }); i >= 0 {
			addresses = append(addresses, machine.Status.Addresses[i].Address)
		}
	}
	return addresses
}
