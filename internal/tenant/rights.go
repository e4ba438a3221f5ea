package tenant

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// archiveRole only reads. It is the inventory's, so that a site needs no new role for it.
var archiveRole = site.InventoryRights()[0].Role

// rights are all that a tenant's token may do.
func rights(s *site.Site, t *v1alpha1.ProxmoxTenant, zoned []v1alpha1.TenantNetwork) []site.Right {
	all := []site.Right{
		{Path: "/pool/" + t.Spec.Pool, Role: site.GuestsRole},
		{Path: "/pool/" + s.Object.Spec.Templates.Pool, Role: site.TemplatesRole},
		{Path: "/storage/" + seedStorageOf(t), Role: site.SeedRole},
	}
	for _, storage := range t.Spec.Storages {
		all = append(all, site.Right{Path: "/storage/" + storage, Role: site.StorageRole})
	}
	for _, storage := range t.Spec.ArchiveStorages {
		all = append(all, site.Right{Path: "/storage/" + storage, Role: archiveRole})
	}
	for _, device := range t.Spec.Devices {
		all = append(all, site.Right{Path: site.DevicesPath + "/" + device, Role: site.DeviceRole})
	}
	return slices.Concat(all, networkRights(t.Spec.Networks), networkRights(zoned))
}

func networkRights(networks []v1alpha1.TenantNetwork) []site.Right {
	var all []site.Right
	for _, network := range networks {
		// The right to the untagged network must not reach the VLANs below it.
		right := site.Right{Path: site.BridgesPath + "/" + network.Bridge, Role: site.NetworkRole, Exact: network.VLAN == 0}
		if network.VLAN != 0 {
			right.Path += "/" + strconv.Itoa(int(network.VLAN))
		}
		all = append(all, right)
	}
	return all
}

// rightsLocks has a mutex for each tenant. It is held from reading the tenant's networks to the last ACL written, so
// that a grant decided earlier cannot undo a revocation.
var rightsLocks sync.Map

func lockRights(tenant string) (unlock func()) {
	entry, _ := rightsLocks.LoadOrStore(tenant, new(sync.Mutex))
	mutex := entry.(*sync.Mutex)
	mutex.Lock()
	return mutex.Unlock
}

// readRights returns the site's ACLs, and the networks that zones give the tenant. live must be no cache.
func readRights(ctx context.Context, live client.Reader, s *site.Site, t *v1alpha1.ProxmoxTenant) ([]proxmox.ACL, []v1alpha1.TenantNetwork, error) {
	acls, err := s.Operator.ACLs(ctx)
	if err != nil {
		return nil, nil, err
	}
	zoned, err := zonedNetworks(ctx, live, t)
	return acls, zoned, err
}

// revocations take from the tenant's user and tokens what the grant does not give.
func revocations(api *proxmox.Client, acls []proxmox.ACL, tenant string, granted []site.Right) []site.Step {
	var steps []site.Step
	for _, acl := range acls {
		holders := map[string]string{userID(tenant): "--users", userID(tenant) + "!" + tokenName: "--tokens"}[proxmox.TokenFamily(acl.Holder)]
		if holders == "" || slices.ContainsFunc(granted, func(r site.Right) bool { return r.Path == acl.Path && r.Role.Name == acl.Role }) {
			continue
		}
		steps = append(steps, site.Step{
			Summary: fmt.Sprintf("take the role %s on %s from %s", acl.Role, acl.Path, acl.Holder),
			Command: site.Command("pveum", "acl", "delete", acl.Path, "--roles", acl.Role, holders, acl.Holder),
			Do:      func(ctx context.Context) error { return api.Revoke(ctx, acl) },
		})
	}
	return steps
}

// revokeUngranted is the half of ensureAccess that only takes away.
func (r *Reconciler) revokeUngranted(ctx context.Context, s *site.Site, t *v1alpha1.ProxmoxTenant) error {
	a, err := readAccess(ctx, s, t)
	if err != nil || !a.ownsUser() {
		return err
	}
	defer lockRights(t.Name)()
	acls, zoned, err := readRights(ctx, r.APIReader, s, t)
	if err != nil {
		return err
	}
	return site.Take(ctx, revocations(s.Operator, acls, t.Name, rights(s, t, zoned)))
}
