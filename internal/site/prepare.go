package site

import (
	"context"
	"slices"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

// HostDirectory holds Moorage's import-only storages on each host.
const HostDirectory = "/var/lib/moorage-import"

// templatePoolComment marks a pool as one for templates, which installations may share. It can never change.
const templatePoolComment = "Templates that Moorage tenants may clone"

// IsTemplatePool reports whether a pool bears the mark of one for templates.
func IsTemplatePool(pool proxmox.Pool) bool {
	return strings.Contains(pool.Comment, templatePoolComment)
}

// Preparation returns the steps that give a site what its tenants and images share: roles, a group, the template pool
// and the import storage.
func Preparation(ctx context.Context, api *proxmox.Client, templates v1alpha1.SiteTemplates) ([]Step, error) {
	steps, err := roleSteps(ctx, api, slices.Concat(requiredRoles, optionalRoles))
	if err != nil {
		return nil, err
	}
	groups, err := api.Groups(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(groups, func(g proxmox.Group) bool { return g.ID == TenantGroup }) {
		steps = append(steps, Step{
			Summary: "create the group " + TenantGroup, Command: Command("pveum", "group", "add", TenantGroup),
			Do: func(ctx context.Context) error { return api.CreateGroup(ctx, TenantGroup) },
		})
	}
	pools, err := api.Pools(ctx)
	if err != nil {
		return nil, err
	}
	switch i := slices.IndexFunc(pools, func(p proxmox.Pool) bool { return p.ID == templates.Pool }); {
	case i < 0:
		steps = append(steps, PoolStep(api, proxmox.Pool{ID: templates.Pool, Comment: templatePoolComment}))
	case !IsTemplatePool(pools[i]):
		return nil, condition.Blocked("NameTaken", "the template pool %s exists, and Moorage did not make it; if every tenant may clone what is in it, run: %s",
			templates.Pool, Command("pveum", "pool", "modify", templates.Pool, "--comment", templatePoolComment)).Polled()
	}
	storages, err := api.Storages(ctx)
	if err != nil {
		return nil, err
	}
	switch i := slices.IndexFunc(storages, func(s proxmox.Storage) bool { return s.ID == templates.ImportStorage }); {
	case i < 0:
		steps = append(steps, ImportStorageStep(api, templates.ImportStorage, HostDirectory+"/"+templates.ImportStorage))
	case !slices.Contains(storages[i].Content.List(), "import"):
		return nil, condition.Blocked("StorageUnusable", "storage %s does not have the content type import; add it, or name another in spec.templates.importStorage",
			templates.ImportStorage).Polled()
	}
	return steps, nil
}

// prepare looks at the shared objects when the site becomes Ready, changes, or loses its template pool.
func (s *Site) prepare(ctx context.Context, object *v1alpha1.ProxmoxSite, inventory *Inventory) error {
	if s.prepared.Load() == object.Generation && condition.Of(object) == nil && inventory.Pools[object.Spec.Templates.Pool] {
		return nil
	}
	steps, err := Preparation(ctx, s.Operator, object.Spec.Templates)
	if err != nil {
		return err
	}
	if err := Take(ctx, steps); err != nil {
		return err
	}
	s.prepared.Store(object.Generation)
	return nil
}
