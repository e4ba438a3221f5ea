package site

import (
	"context"
	"slices"
	"strings"

	"moorage.dev/moorage/internal/proxmox"
)

// Role is one of Moorage's roles. Its privileges exist in both Proxmox VE 8 and 9.
type Role struct {
	Name       string
	Privileges []string
}

// The roles of a tenant's token.
var (
	GuestsRole = Role{"MoorageGuests", []string{
		"Pool.Audit", "VM.Allocate", "VM.Audit", "VM.Config.CDROM", "VM.Config.CPU", "VM.Config.Cloudinit", "VM.Config.Disk",
		"VM.Config.HWType", "VM.Config.Memory", "VM.Config.Network", "VM.Config.Options", "VM.PowerMgmt",
		// For holders: to copy a volume, and to take it to another host.
		"VM.Clone", "VM.Migrate", "VM.Snapshot",
	}}
	TemplatesRole = Role{"MoorageTemplates", []string{"VM.Audit", "VM.Clone"}}
	// StorageRole must never have Datastore.Allocate, which opens every tenant's disks.
	StorageRole = Role{"MoorageStorage", []string{"Datastore.AllocateSpace", "Datastore.Audit"}}
	SeedRole    = Role{"MoorageSeed", []string{"Datastore.Allocate", "Datastore.AllocateTemplate", "Datastore.Audit"}}
	NetworkRole = Role{"MoorageNetwork", []string{"SDN.Use"}}
	DeviceRole  = Role{"MoorageDevice", []string{"Mapping.Use"}}
)

// The roles of the site's own tokens.
var (
	inventoryRole       = Role{"MoorageInventory", []string{"Datastore.Audit", "Pool.Audit", "SDN.Audit", "Sys.Audit", "VM.Audit"}}
	operatorUsersRole   = Role{"MoorageOperatorUsers", []string{"Realm.AllocateUser", "User.Modify"}}
	operatorPoolsRole   = Role{"MoorageOperatorPools", []string{"Permissions.Modify", "Pool.Allocate", "Pool.Audit"}}
	operatorStorageRole = Role{"MoorageOperatorStorage", []string{
		"Datastore.Allocate", "Datastore.AllocateSpace", "Datastore.AllocateTemplate", "Datastore.Audit", "Permissions.Modify",
	}}
	// This role replaces one inherited from /, so without SDN.Audit a token that also takes the inventory sees no bridge.
	operatorNetworkRole = Role{"MoorageOperatorNetwork", []string{"Permissions.Modify", "SDN.Audit"}}
	operatorDevicesRole = Role{"MoorageOperatorDevices", []string{"Permissions.Modify"}}
	operatorHARole      = Role{"MoorageOperatorHA", []string{"Sys.Console"}}
)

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
