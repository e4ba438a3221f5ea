package restore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/image"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/stamp"
	"moorage.dev/moorage/internal/tenant"
	"moorage.dev/moorage/internal/volume"
)

// identity is what a stamp and its object must agree on.
type identity struct {
	id   string
	vmid int
}

func (s *survey) compareGuests(ctx context.Context, f *found) error {
	known := map[identity]bool{}
	for _, t := range f.tenants {
		var machines v1alpha1.ProxmoxMachineList
		if err := s.client.List(ctx, &machines, client.InNamespace(t.Name)); err != nil {
			return err
		}
		for i := range machines.Items {
			m := &machines.Items[i]
			if placement := m.Spec.Placement; placement != nil && f.has(placement.VMID, m.Spec.ID) {
				known[identity{m.Spec.ID, int(placement.VMID)}] = true
				s.compareReplica(m, f.guests[int(placement.VMID)])
			} else if err := f.proveGone(ctx, m); err != nil {
				s.noteGap(t.Name, err.Error())
			} else if m.DeletionTimestamp.IsZero() {
				s.noteLost(m)
			}
		}
	}
	var images v1alpha1.ProxmoxImageList
	if err := s.client.List(ctx, &images); err != nil {
		return err
	}
	for _, i := range images.Items {
		for _, t := range i.Spec.Templates {
			if known[identity{i.Spec.ID, int(t.VMID)}] = true; i.Spec.Site == f.site.Object.Name && !f.has(t.VMID, i.Spec.ID) {
				s.note(Missing, image.Kind, client.ObjectKey{Name: i.Name}, "template %d no longer exists, and is imported again", t.VMID)
			}
		}
	}
	for _, vmid := range slices.Sorted(maps.Keys(f.guests)) {
		g := f.guests[vmid]
		// The ledger has a comparison of its own.
		ledgers := g.stamp != nil && volume.IsHolderKind(g.stamp.Kind) && f.isTenant(g.stamp.Namespace)
		if g.stamp != nil && !ledgers && !known[identity{g.stamp.ID, vmid}] {
			s.noteStray(f, g)
		}
	}
	return nil
}

func (f *found) isTenant(name string) bool {
	return slices.ContainsFunc(f.tenants, func(t v1alpha1.ProxmoxTenant) bool { return t.Name == name })
}

// compareReplica pauses a replica that has since been taken down to the disks that it keeps, which leaves it no NIC.
func (s *survey) compareReplica(m *v1alpha1.ProxmoxMachine, g *guestFound) {
	if m.Spec.Replica() == nil || m.Retired() || m.Spec.ProviderID == "" || g == nil || g.config == nil || g.config["net0"] != "" {
		return
	}
	s.differing[unitOf(m)] = true
	s.note(Changed, machineKind, client.ObjectKeyFromObject(m), "VM %d is now only the holder of kept disks; set keep on those, and delete or scale down instance %s",
		m.Spec.Placement.VMID, m.Spec.Replica().Instance)
}

func (s *survey) noteLost(m *v1alpha1.ProxmoxMachine) {
	detail := "it was still to be made, and has no guest"
	if m.Spec.ProviderID != "" && m.Spec.Placement != nil {
		detail = fmt.Sprintf("VM %d no longer exists", m.Spec.Placement.VMID)
	}
	s.note(Missing, machineKind, client.ObjectKeyFromObject(m), "%s", detail)
	// Nothing replaces such a machine by itself.
	if unit := unitOf(m); unit.Kind != machineKind || m.Spec.ProviderID == "" {
		s.differing[unit], s.lost[unit] = true, append(s.lost[unit], m)
	}
}

func (s *survey) noteStray(f *found, g *guestFound) {
	mark := g.stamp
	s.strays[mark.ID] = true
	note, noted := stamp.FindNote(g.config["description"])
	if note.Cluster != "" {
		s.differing[Unit{Kind: clusterKind, Namespace: mark.Namespace, Name: note.Cluster}] = true
	}
	reserved := []string{"its VMID"}
	for _, lease := range note.Leases {
		nic := proxmox.ParseProperties(g.config[lease.NIC])
		vlan, _ := strconv.ParseInt(nic["tag"], 10, 32) // None is 0.
		name := fmt.Sprintf("restored-%d-%s", mark.VMID, strings.NewReplacer(".", "-", ":", "-").Replace(lease.Address.Addr().StringExpanded()))
		address := ipam.Reservation(client.ObjectKey{Namespace: mark.Namespace, Name: name}, lease.Pool, tenant.Segment(f.site.Object.Name, nic["bridge"], int32(vlan)), lease.Address)
		address.Labels = map[string]string{marker: ""}
		s.addresses, reserved = append(s.addresses, address), append(reserved, lease.Address.Addr().String())
	}
	if !noted && mark.Kind == machineKind {
		s.noteGap(mark.Namespace, fmt.Sprintf("the notes of VM %d do not say which addresses it has; remove the VM, or take them out of the pool and force the resume", mark.VMID))
	}
	s.note(Extra, mark.Kind, client.ObjectKey{Namespace: mark.Namespace, Name: mark.Name}, "VM %d on %s was made since, and is left alone; reserved: %s",
		mark.VMID, f.inventory.Guests[mark.VMID].Host, strings.Join(reserved, ", "))
}

func (s *survey) compareTenant(f *found, t *v1alpha1.ProxmoxTenant) {
	if t.Spec.Existing == nil && t.Status.TokenID != "" && t.DeletionTimestamp.IsZero() && !f.inventory.Pools[t.Spec.Pool] {
		s.note(Missing, tenant.Kind, client.ObjectKey{Name: t.Name}, "pool %s no longer exists", t.Spec.Pool)
		s.Obstacles = append(s.Obstacles, fmt.Sprintf("tenant %s was removed from Proxmox, and would be made again; delete the ProxmoxTenant without waiting for it", t.Name))
	}
	// The allocator skips every VMID that is in use. This also keeps it from those that were freed since.
	last := t.Status.LastVMID
	for vmid, g := range f.guests {
		if g.stamp != nil && g.stamp.Namespace == t.Name && t.Spec.VMIDs.Contains(int32(vmid)) {
			last = max(last, int32(vmid))
		}
	}
	if last != t.Status.LastVMID {
		s.reservations = append(s.reservations, func(ctx context.Context) error {
			return s.client.Status().Patch(ctx, t, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"lastVMID":%d}}`, last)))
		})
	}
}
