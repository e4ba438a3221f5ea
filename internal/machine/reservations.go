package machine

import (
	"context"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
)

// placer admits machines one at a time, and remembers each until the cache shows it.
type placer struct {
	mu      sync.Mutex
	decided map[types.UID]reservation
}

// reservation is what a placed machine takes, whether or not Proxmox shows it yet.
type reservation struct {
	*v1alpha1.Reserved
	tenant, host, group string
	vmid                int32
}

func reservationOf(machine *v1alpha1.ProxmoxMachine, placement *v1alpha1.Placement) reservation {
	return reservation{
		Reserved: reservedBy(&machine.Spec.MachineConfig, placement),
		tenant:   machine.Namespace, host: placement.Host, vmid: placement.VMID, group: groupOf(machine),
	}
}

// groupOf names the machines that should be on different hosts: a standalone group, a pool, or else a cluster's
// others, such as its control plane.
func groupOf(machine *v1alpha1.ProxmoxMachine) string {
	switch standalone := machine.Spec.Standalone; {
	case standalone == nil:
		return machine.Namespace + "/" + machine.Labels[clusterv1.ClusterNameLabel] + "/" + machine.Labels[clusterv1.MachineDeploymentNameLabel]
	case standalone.Group != "" && !machine.Retired():
		return machine.Namespace + " " + standalone.Group
	}
	return ""
}

func (pl *placer) forget(machine *v1alpha1.ProxmoxMachine) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	delete(pl.decided, machine.UID)
}

// reserve saves a change to what a machine takes that needs no admission.
func (p *pass) reserve(ctx context.Context, change func()) error {
	if err := p.save(ctx, change); err != nil {
		return err
	}
	p.placer.mu.Lock()
	defer p.placer.mu.Unlock()
	if _, ahead := p.placer.decided[p.machine.UID]; ahead {
		p.placer.decided[p.machine.UID] = reservationOf(p.machine, p.machine.Spec.Placement)
	}
	return nil
}

// admit checks the machine's needs against its tenant's quota, has choose place it among the site's other machines,
// and saves that. No other machine is decided on in between.
func (p *pass) admit(ctx context.Context, needs *v1alpha1.Reserved, choose func(others []reservation) (*v1alpha1.Placement, error)) error {
	saved := p.machine.Spec.Placement
	placement, err := p.decide(ctx, needs, choose)
	if err != nil {
		return err
	}
	if err = p.save(ctx, func() { p.machine.Spec.Placement = placement }); err == nil {
		return nil
	}
	p.Sites.VMIDs.Forget(p.machine.Spec.ID)
	p.placer.mu.Lock()
	defer p.placer.mu.Unlock()
	// The cache may not show the earlier placement yet.
	if delete(p.placer.decided, p.machine.UID); saved != nil {
		p.placer.decided[p.machine.UID] = reservationOf(p.machine, saved)
	}
	return err
}

func (p *pass) decide(ctx context.Context, needs *v1alpha1.Reserved, choose func([]reservation) (*v1alpha1.Placement, error)) (*v1alpha1.Placement, error) {
	pl := &p.placer
	pl.mu.Lock()
	defer pl.mu.Unlock()
	others, err := p.otherReservations(ctx)
	if err != nil {
		return nil, err
	}
	var usage Usage
	for _, r := range others {
		if r.tenant == p.machine.Namespace {
			usage.add(r.Reserved)
		}
	}
	if err := checkQuota(p.grant.Tenant, usage, needs); err != nil {
		return nil, err
	}
	placement, err := choose(others)
	if err == nil {
		err = p.checkApart(placement, others)
	}
	if err != nil {
		return nil, err
	}
	if pl.decided == nil {
		pl.decided = map[types.UID]reservation{}
	}
	placement.Reserved = needs
	pl.decided[p.machine.UID] = reservationOf(p.machine, placement)
	return placement, nil
}

// otherReservations returns those of all other machines on the site. The placer's lock must be held.
func (p *pass) otherReservations(ctx context.Context) ([]reservation, error) {
	var tenants v1alpha1.ProxmoxTenantList
	var machines v1alpha1.ProxmoxMachineList
	for _, list := range []client.ObjectList{&tenants, &machines} {
		if err := p.Client.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
			return nil, err
		}
	}
	onSite := map[string]bool{}
	for i := range tenants.Items {
		onSite[tenants.Items[i].Name] = tenants.Items[i].Spec.Site == p.grant.Tenant.Spec.Site
	}
	var others []reservation
	for i := range machines.Items {
		m := &machines.Items[i]
		if !onSite[m.Namespace] || m.UID == p.machine.UID || IsRemains(m) {
			continue
		}
		r, ahead := p.placer.decided[m.UID]
		if m.Spec.Placement != nil {
			if saved := reservationOf(m, m.Spec.Placement); !ahead || r.vmid == saved.vmid && reflect.DeepEqual(r.Reserved, saved.Reserved) {
				delete(p.placer.decided, m.UID)
				r = saved
			}
		}
		if r.Reserved != nil {
			others = append(others, r.without(inheritance(p.machine, m)))
		}
	}
	return others, nil
}

// without leaves out disks that are about to change hands, so that their new owner is not refused for what it has already.
func (r reservation) without(disks []v1alpha1.Disk) reservation {
	if len(disks) == 0 {
		return r
	}
	r.Reserved = r.DeepCopy()
	for _, disk := range disks {
		if has := r.DiskMiB[disk.Storage]; has > 0 {
			r.DiskMiB[disk.Storage] = max(has-proxmox.Mebibytes(disk.Size.Value()), 0)
		}
	}
	return r
}
