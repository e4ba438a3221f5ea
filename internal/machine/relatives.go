package machine

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
)

// relatives are the other machines of a replica's instance.
type relatives struct {
	// forebears are the retired machines of its index that keep a disk which it names.
	forebears []*v1alpha1.ProxmoxMachine
	// siblings have another index, and a host.
	siblings []*v1alpha1.ProxmoxMachine
}

// findRelatives asks the API server, since a forebear that is missed would mean a start with empty disks.
func (p *pass) findRelatives(ctx context.Context) (found relatives, err error) {
	replica := p.machine.Spec.Replica()
	if replica == nil {
		return found, nil
	}
	var machines v1alpha1.ProxmoxMachineList
	if err := p.APIReader.List(ctx, &machines, client.InNamespace(p.machine.Namespace), client.MatchingLabels{v1alpha1.InstanceLabel: replica.Instance}); err != nil {
		return found, err
	}
	for i := range machines.Items {
		switch m := &machines.Items[i]; {
		case m.UID == p.machine.UID || m.Spec.Replica() == nil || m.Spec.Placement == nil:
		case len(inheritance(p.machine, m)) > 0:
			found.forebears = append(found.forebears, m)
		case m.Spec.Replica().Index != replica.Index && (!m.Retired() || len(sharedDisks(p.machine, m)) > 0):
			found.siblings = append(found.siblings, m)
		}
	}
	return found, nil
}

// sharedDisks returns the disks that other keeps, and that a machine names too.
func sharedDisks(machine, other *v1alpha1.ProxmoxMachine) []v1alpha1.Disk {
	kept := other.Spec.Replica().Kept()
	return slices.DeleteFunc(slices.Clone(other.Spec.Disks), func(theirs v1alpha1.Disk) bool {
		return !slices.Contains(kept, theirs.Name) || !slices.ContainsFunc(machine.Spec.Disks, func(d v1alpha1.Disk) bool { return d.Name == theirs.Name })
	})
}

// inheritance returns the disks that heir is to take over from other, as other has them.
func inheritance(heir, other *v1alpha1.ProxmoxMachine) []v1alpha1.Disk {
	a, b := heir.Spec.Replica(), other.Spec.Replica()
	if a == nil || !other.Retired() || heir.Namespace != other.Namespace || a.Instance != b.Instance || a.Index != b.Index {
		return nil
	}
	return sharedDisks(heir, other)
}

// withInheritance returns the machine's config with the kept disks as they are: on their storage, and never smaller.
func (p *pass) withInheritance(kin relatives) *v1alpha1.MachineConfig {
	config := p.machine.Spec.MachineConfig.DeepCopy()
	for _, forebear := range kin.forebears {
		for _, kept := range inheritance(p.machine, forebear) {
			disk := &config.Disks[slices.IndexFunc(config.Disks, func(d v1alpha1.Disk) bool { return d.Name == kept.Name })]
			if disk.Storage = kept.Storage; kept.Size.Cmp(disk.Size) > 0 {
				disk.Size = kept.Size
			}
		}
	}
	return config
}

// checkForebears holds a machine back until the disks that it is to take over are at rest.
func (p *pass) checkForebears(kin relatives) error {
	for _, forebear := range kin.forebears {
		if theirs, ours := forebear.Spec.Replica().Runtime, p.machine.Spec.Replica().Runtime; theirs != ours {
			return condition.Blocked("WrongRuntime", "the disk %s was kept from runtime %s, and Proxmox cannot give it to runtime %s; use that runtime, or another name for the instance or the disk",
				inheritance(p.machine, forebear)[0].Name, theirs, ours).Polled()
		}
		if !stripped(forebear) {
			return condition.Waiting("WaitingForDisks", "waiting for machine %s to give up its disks", forebear.Name).Polled()
		}
	}
	return nil
}

// keepApart rules out, for a replica, the hosts of the others, and all but the host of its kept disks.
func (r request) keepApart(kin relatives) {
	for _, sibling := range kin.siblings {
		// Disks that are only kept there are no reason to leave one's own behind.
		if !sibling.Retired() || len(kin.forebears) == 0 {
			r.unfit[sibling.Spec.Placement.Host] = fmt.Sprintf("has replica %d; ask for no more replicas than there are hosts", sibling.Spec.Replica().Index)
		}
	}
	for _, forebear := range kin.forebears {
		for _, host := range r.inventory.HostNames() {
			if placement := forebear.Spec.Placement; host != placement.Host {
				r.unfit[host] = fmt.Sprintf("does not have the kept disks, which VM %d holds on %s", placement.VMID, placement.Host)
			}
		}
	}
}

// checkApart catches a sibling that took the host while this replica was surveying. The placer's lock must be held.
func (p *pass) checkApart(placement *v1alpha1.Placement, others []reservation) error {
	if saved := p.machine.Spec.Placement; p.machine.Spec.Replica() == nil || saved != nil && saved.Host == placement.Host {
		return nil
	}
	if group := groupOf(p.machine); group != "" && slices.ContainsFunc(others, func(r reservation) bool { return r.group == group && r.host == placement.Host }) {
		return condition.Waiting("Placing", "another replica has just taken %s", placement.Host).Polled()
	}
	return nil
}

// inherit gives a new guest the disks that its forebears keep.
func (p *pass) inherit(ctx context.Context, g *guest.Guest, kin relatives) error {
	for _, forebear := range kin.forebears {
		holder := p.guestOf(forebear)
		if state, err := holder.Observe(ctx); err != nil {
			return err
		} else if state != guest.Ours {
			return disksGone(forebear)
		}
		if err := g.TakeOver(ctx, p.machine.Spec.Disks, holder, forebear.Spec.Disks, forebear.Spec.Replica().Kept()); err != nil {
			return err
		}
	}
	return p.recount(ctx, kin)
}

// recount has the forebears stop keeping what they no longer have.
func (p *pass) recount(ctx context.Context, kin relatives) error {
	for _, forebear := range kin.forebears {
		if !stripped(forebear) {
			continue
		}
		state, held, err := p.guestOf(forebear).Held(ctx, forebear.Spec.Disks)
		if err == nil && state == guest.Ours {
			err = condition.Save(ctx, p.Client, forebear, func() { keepOnly(forebear, held) })
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
