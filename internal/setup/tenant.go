package setup

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

const vmidsPerTenant = 1000

// tenant changes only the first network and the first storage of one that exists.
func (i *interview) tenant(s *v1alpha1.ProxmoxSite) (*v1alpha1.ProxmoxTenant, error) {
	t := i.memory.tenant.DeepCopy()
	spec := &t.Spec
	spec.Site, spec.Pool = s.Name, cmp.Or(i.request.Pool, spec.Pool, tenant.DefaultPool(t.Name))
	if earlier := i.memory.tenant.Spec.Pool; earlier != "" && earlier != spec.Pool {
		return nil, fmt.Errorf("--pool: tenant %s has its guests in pool %s, which cannot change", t.Name, earlier)
	}
	if spec.Existing != nil {
		return nil, fmt.Errorf("tenant %s has a pool and a token that Moorage does not keep; edit it as a manifest, or name another tenant with --tenant", t.Name)
	}
	isNew := i.memory.tenant.Spec.Site == ""
	if isNew {
		if i.survey.inventory.Pools[spec.Pool] {
			return nil, fmt.Errorf("the pool %s exists, and Moorage takes nothing over; name a new one with --pool, or another tenant with --tenant", spec.Pool)
		}
		spec.Storages, spec.DefaultImage = []string{""}, i.memory.image.Name
	}
	// A tenant may live on zones or on DHCP alone.
	if isNew || i.request.describesNetwork() || len(spec.Networks) > 0 && len(spec.Networks[0].Addresses) > 0 {
		if len(spec.Networks) == 0 {
			spec.Networks = []v1alpha1.TenantNetwork{{Name: "default"}}
		}
		if err := i.network(&spec.Networks[0], s.Spec.ControlPlaneAddress); err != nil {
			return nil, err
		}
	}
	if err := i.storage(spec); err != nil {
		return nil, err
	}
	if err := i.vmids(spec, s.Spec.Templates); err != nil {
		return nil, err
	}
	if err := tenant.CheckClashes(t, s.Spec.Templates, i.memory.tenants.Items); err != nil {
		return nil, err
	}
	return &v1alpha1.ProxmoxTenant{ObjectMeta: declared(t.ObjectMeta), Spec: *spec}, nil
}

// storage makes a storage the tenant's default. An earlier one stays granted, since disks may be on it.
func (i *interview) storage(spec *v1alpha1.ProxmoxTenantSpec) error {
	usable := i.survey.inventory.DiskStorages()
	if len(usable) == 0 {
		return errors.New("no storage has the content type images; add that to one under Datacenter, Storage")
	}
	q := Question{Flag: "storage", Text: "Storage for disks (" + condition.List(usable) + ")", Proposal: i.survey.bestStorage()}
	return i.settle(cmp.Or(i.request.Storage, spec.Storages[0]), q, func(id string) error {
		if !slices.Contains(usable, id) {
			return fmt.Errorf("no host has an active storage %q with the content type images; use one of: %s", id, condition.List(usable))
		}
		spec.Storages = append([]string{id}, slices.DeleteFunc(spec.Storages, func(other string) bool { return other == id || other == "" })...)
		return nil
	})
}

func (i *interview) vmids(spec *v1alpha1.ProxmoxTenantSpec, templates v1alpha1.SiteTemplates) (err error) {
	if text := i.request.VMIDs; text != "" {
		if spec.VMIDs, err = ParseVMIDs(text); err != nil {
			return err
		}
	}
	taken := []v1alpha1.VMIDRange{templates.VMIDs}
	for _, other := range i.memory.tenants.Items {
		if other.Spec.Site == spec.Site {
			taken = append(taken, other.Spec.VMIDs)
		}
	}
	spec.VMIDs = cmp.Or(spec.VMIDs, freeBlock(append(taken, i.survey.inventory.GuestRanges()...)))
	return nil
}

// freeBlock returns the first round block of VMIDs that overlaps nothing taken.
func freeBlock(taken []v1alpha1.VMIDRange) v1alpha1.VMIDRange {
	return site.FreeRange(taken, vmidsPerTenant, vmidsPerTenant)
}
