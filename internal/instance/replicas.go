package instance

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/machine"
)

func (p *pass) replicaName(index int32) string { return fmt.Sprintf("%s-%d", p.instance.Name, index) }

// current returns the machine that is a replica now, or nil.
func (p *pass) current(index int32) *v1alpha1.ProxmoxMachine {
	for _, m := range p.machines {
		if m.Spec.Replica().Index == index && !m.Retired() {
			return m
		}
	}
	return nil
}

func (p *pass) provideReplica(ctx context.Context, index int32) error {
	m := p.current(index)
	if m == nil {
		return p.create(ctx, index)
	}
	if m.Spec.Replica().Runtime != p.instance.Spec.Runtime {
		return condition.Blocked("NameTaken", "machine %s is left from an earlier instance of this name, and has runtime %s; ask the operator to delete it", m.Name, m.Spec.Replica().Runtime)
	}
	resized := m.DeepCopy()
	p.setSizes(resized)
	// A machine that is down, or that cannot have the size that it was last given, loses nothing by going first.
	waits := !sameSizes(m, resized) && problemOf(m) == nil && p.anotherIsUnwell(m)
	err := condition.Save(ctx, p.Client, m, func() {
		for i, disk := range m.Spec.Replica().Disks {
			if asked := p.disk(disk.Name); asked != nil {
				m.Spec.Replica().Disks[i].Keep = asked.Keep
			}
		}
		if !waits {
			p.setSizes(m)
		}
	})
	switch {
	case err != nil:
		return err
	case waits:
		return condition.Waiting("Resizing", "to be resized once the other replicas run at their size")
	}
	return problemOf(m)
}

// anotherIsUnwell keeps a resize to one replica at a time. One that has never run is no loss.
func (p *pass) anotherIsUnwell(than *v1alpha1.ProxmoxMachine) bool {
	return slices.ContainsFunc(p.machines, func(m *v1alpha1.ProxmoxMachine) bool {
		return m != than && !m.Retired() && m.Spec.ProviderID != "" && problemOf(m) != nil
	})
}

func (p *pass) disk(name string) *v1alpha1.InstanceDisk {
	disks := p.instance.Spec.Disks
	if i := slices.IndexFunc(disks, func(d v1alpha1.InstanceDisk) bool { return d.Name == name }); i >= 0 {
		return &disks[i]
	}
	return nil
}

func gibibytes(n int32) *resource.Quantity {
	return resource.NewQuantity(int64(n)<<30, resource.BinarySI)
}

func (p *pass) setSizes(m *v1alpha1.ProxmoxMachine) {
	asked := &p.instance.Spec
	m.Spec.Cores, m.Spec.MemoryMiB, m.Spec.DiskSize = asked.Cores, asked.MemoryMiB, gibibytes(asked.RootDiskGiB)
	for i, disk := range m.Spec.Disks {
		if asked := p.disk(disk.Name); asked != nil {
			m.Spec.Disks[i].Size = *gibibytes(asked.SizeGiB)
		}
	}
}

func sameSizes(a, b *v1alpha1.ProxmoxMachine) bool {
	return equality.Semantic.DeepEqual(a.Spec.MachineConfig, b.Spec.MachineConfig)
}

// create waits for the replica's earlier machines, since what they keep is known only once they are at rest.
func (p *pass) create(ctx context.Context, index int32) error {
	m := p.render(index)
	for _, earlier := range p.machines {
		if earlier.Spec.Replica().Index != index {
			continue
		}
		if err := leaving(earlier); err != nil {
			return err
		}
		for i, disk := range m.Spec.Disks {
			j := slices.IndexFunc(earlier.Spec.Disks, func(d v1alpha1.Disk) bool { return d.Name == disk.Name })
			if j >= 0 && slices.Contains(earlier.Spec.Replica().Kept(), disk.Name) {
				m.Spec.Disks[i].Storage = earlier.Spec.Disks[j].Storage
			}
		}
	}
	switch err := p.Client.Create(ctx, m); {
	case apierrors.IsAlreadyExists(err):
		return condition.Blocked("NameTaken", "another machine is named %s; give the instance another name", m.Name).Polled()
	case err != nil:
		return err
	}
	p.machines = append(p.machines, m)
	return problemOf(m)
}

// machineName is the replica's, with a number after it while a holder of kept disks still has that name.
func (p *pass) machineName(index int32) string {
	name := p.replicaName(index)
	for n := 2; slices.ContainsFunc(p.machines, func(m *v1alpha1.ProxmoxMachine) bool { return m.Name == name }); n++ {
		name = fmt.Sprintf("%s-r%d", p.replicaName(index), n)
	}
	return name
}

// render copies field by field, so that a tenant reaches nothing else of a machine.
func (p *pass) render(index int32) *v1alpha1.ProxmoxMachine {
	asked := &p.instance.Spec
	replica := &v1alpha1.Replica{
		Instance: p.instance.Name, Index: index, Runtime: asked.Runtime, Archive: asked.Image.Archive, SSHKeys: asked.SSHKeys, UserData: asked.UserData,
	}
	m := &v1alpha1.ProxmoxMachine{ObjectMeta: metav1.ObjectMeta{
		Namespace: p.instance.Namespace, Name: p.machineName(index), Labels: map[string]string{v1alpha1.InstanceLabel: p.instance.Name},
	}}
	m.Spec.Standalone = &v1alpha1.Standalone{Group: "instance/" + p.instance.Name, Replica: replica}
	m.Spec.Image = v1alpha1.ImageSelector{Name: asked.Image.Name, Tags: asked.Image.Tags, VMID: asked.Image.VMID}
	m.Spec.Storage = asked.Storage
	// Disks are mounted in order. One that came before the path above it would be hidden, and its data would go to the other.
	for _, disk := range slices.SortedFunc(slices.Values(asked.Disks), func(a, b v1alpha1.InstanceDisk) int { return strings.Compare(a.MountPath, b.MountPath) }) {
		m.Spec.Disks = append(m.Spec.Disks, v1alpha1.Disk{Name: disk.Name, Storage: disk.Storage})
		replica.Disks = append(replica.Disks, v1alpha1.ReplicaDisk{Name: disk.Name, MountPath: disk.MountPath, Keep: disk.Keep})
	}
	for i, network := range asked.Networks {
		if network.VPC != "" {
			network.Name = v1alpha1.SubnetNetwork(network.VPC, network.Subnet)
		}
		m.Spec.NICs = append(m.Spec.NICs, v1alpha1.NIC{Network: network.Name, NoDefaultRoute: i > 0})
	}
	p.setSizes(m)
	return m
}

// retire ends a machine. A disk that the instance does not name, or could not take over, stays as it was last asked for.
func (p *pass) retire(ctx context.Context, m *v1alpha1.ProxmoxMachine) error {
	return client.IgnoreNotFound(condition.Save(ctx, p.Client, m, func() {
		replica, retired := m.Spec.Replica(), m.Retired()
		for i, disk := range replica.Disks {
			// What a retired machine has stopped keeping may be gone.
			if asked := p.disk(disk.Name); asked != nil && replica.Runtime == p.instance.Spec.Runtime {
				replica.Disks[i].Keep = asked.Keep && (disk.Keep || !retired)
			}
		}
		replica.Retired = true
	}))
}

// retiring returns nil once each retired machine is gone, or holds only the disks that it keeps.
func (p *pass) retiring() error {
	var problems []error
	for _, m := range p.machines {
		if m.Retired() {
			problems = append(problems, about(p.replicaName(m.Spec.Replica().Index), leaving(m)))
		}
	}
	return mostUrgent(problems...)
}

func leaving(m *v1alpha1.ProxmoxMachine) error {
	switch {
	case machine.AtRest(m):
		return nil
	case condition.BlockedAsIs(m):
		return condition.Of(m)
	}
	return condition.Waiting("Deleting", "removing all but the kept disks of machine %s", m.Name)
}
