package site

import (
	"context"
	"fmt"
	"regexp"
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

// Step is one change in Proxmox, which can be shown before it is made or be left to an administrator.
type Step struct {
	Summary string
	// Command does the same on a host.
	Command string
	Do      func(context.Context) error
	// optional marks a step that only one feature needs, so that a site from before the feature stays Ready.
	optional bool
}

// Take makes the changes in order. One that the token may not make is handed to the operator as a command.
func Take(ctx context.Context, steps []Step) error {
	for _, step := range steps {
		err := step.Do(ctx)
		if proxmox.Is(err, proxmox.Forbidden) {
			if step.optional {
				continue
			}
			return condition.Blocked(MissingPrivilegeReason, "cannot %s: %v; run `moorage setup` with an administrator's token, or on a host: %s",
				step.Summary, err, step.Command).Polled()
		}
		if err != nil {
			return fmt.Errorf("cannot %s: %w", step.Summary, err)
		}
	}
	return nil
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Command joins words into a line that a shell splits into the same words.
func Command(words ...string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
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
	if !slices.Contains(groups, proxmox.Group{ID: TenantGroup}) {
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

// PoolStep creates a pool.
func PoolStep(api *proxmox.Client, pool proxmox.Pool) Step {
	return Step{
		Summary: "create the pool " + pool.ID, Command: Command("pveum", "pool", "add", pool.ID, "--comment", pool.Comment),
		Do: func(ctx context.Context) error { return api.CreatePool(ctx, pool) },
	}
}

// ImportStorageStep creates an import-only directory storage.
func ImportStorageStep(api *proxmox.Client, id, path string) Step {
	return Step{
		Summary: "create the import-only storage " + id, Command: Command("pvesm", "add", "dir", id, "--path", path, "--content", "import"),
		Do: func(ctx context.Context) error { return api.CreateImportStorage(ctx, id, path) },
	}
}

// UserStep creates a user, in a group unless that is empty.
func UserStep(api *proxmox.Client, id, group, comment string) Step {
	words := []string{"pveum", "user", "add", id, "--comment", comment}
	if group != "" {
		words = append(words, "--groups", group)
	}
	return Step{
		Summary: "create the user " + id, Command: Command(words...),
		Do: func(ctx context.Context) error { return api.CreateUser(ctx, id, group, comment) },
	}
}

// TokenSteps issue a user's token and hand it to keep. Proxmox shows a secret once, so a token of that name is
// replaced, and so is what it was rotated to.
func TokenSteps(api *proxmox.Client, user proxmox.User, name string, keep func(context.Context, proxmox.Token) error) []Step {
	var steps []Step
	for _, id := range user.Family(name) {
		step := RevokeStep(api, id)
		step.Summary += ", whose secret Moorage does not have"
		steps = append(steps, step)
	}
	return append(steps, Step{
		Summary: fmt.Sprintf("create the token %s!%s", user.ID, name),
		Command: Command("pveum", "user", "token", "add", user.ID, name, "--privsep", "1"),
		Do: func(ctx context.Context) error {
			token, err := api.CreateToken(ctx, user.ID, name)
			if err != nil {
				return err
			}
			return keep(ctx, token)
		},
	})
}

// RevokeStep revokes a token, and with it its rights.
func RevokeStep(api *proxmox.Client, tokenID string) Step {
	user, name, _ := strings.Cut(tokenID, "!")
	return Step{
		Summary: "revoke the token " + tokenID, Command: Command("pveum", "user", "token", "remove", user, name),
		Do: func(ctx context.Context) error { return api.DeleteToken(ctx, user, name) },
	}
}

var (
	requiredRoles = []Role{
		GuestsRole, TemplatesRole, StorageRole, SeedRole, NetworkRole,
		inventoryRole, operatorUsersRole, operatorPoolsRole, operatorStorageRole, operatorNetworkRole,
	}
	optionalRoles = []Role{DeviceRole, operatorDevicesRole, operatorHARole}
)

// RoleNamed returns one of Moorage's roles.
func RoleNamed(name string) (Role, bool) {
	for _, role := range slices.Concat(requiredRoles, optionalRoles) {
		if role.Name == name {
			return role, true
		}
	}
	return Role{}, false
}

// roleSteps only adds privileges, since another installation or a newer release may rely on the others.
func roleSteps(ctx context.Context, api *proxmox.Client, roles []Role) ([]Step, error) {
	existing, err := api.Roles(ctx)
	if err != nil {
		return nil, err
	}
	var steps []Step
	for _, role := range roles {
		privileges := strings.Join(role.Privileges, ",")
		wanted := proxmox.Role{ID: role.Name, Privileges: proxmox.Text(privileges)}
		switch i := slices.IndexFunc(existing, func(r proxmox.Role) bool { return r.ID == role.Name }); {
		case i < 0:
			steps = append(steps, Step{
				Summary: "create the role " + role.Name, Command: Command("pveum", "role", "add", role.Name, "--privs", privileges),
				Do:       func(ctx context.Context) error { return api.CreateRole(ctx, wanted) },
				optional: slices.ContainsFunc(optionalRoles, func(r Role) bool { return r.Name == role.Name }),
			})
		case slices.ContainsFunc(role.Privileges, func(p string) bool { return !slices.Contains(existing[i].Privileges.List(), p) }):
			steps = append(steps, Step{
				Summary: "add the missing privileges to the role " + role.Name,
				Command: Command("pveum", "role", "modify", role.Name, "--append", "1", "--privs", privileges),
				Do:      func(ctx context.Context) error { return api.ExtendRole(ctx, wanted) },
			})
		}
	}
	return steps, nil
}
