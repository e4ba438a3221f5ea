package site

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

// TenantGroup holds the tenants' users, so that the operator's token may manage those and no other user.
const TenantGroup = "moorage-tenants"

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

// BridgesPath is the ACL path above all Linux bridges.
const BridgesPath = "/sdn/zones/localnetwork"

// DevicesPath is the ACL path above all PCI resource mappings.
const DevicesPath = "/mapping/pci"

// Right is a role on a path.
type Right struct {
	Path string
	Role Role
	// Exact keeps the right from the paths below.
	Exact bool
	// Optional marks a right that only one feature needs, which reports its lack.
	Optional bool
}

// OperatorRights are what the operator's token needs.
func OperatorRights(templates v1alpha1.SiteTemplates) []Right {
	return []Right{
		{Path: "/access/realm/pve", Role: operatorUsersRole},
		{Path: "/access/groups/" + TenantGroup, Role: operatorUsersRole},
		{Path: "/pool", Role: operatorPoolsRole},
		// An ACL on the template pool replaces the inherited one, so both roles stand there.
		{Path: "/pool/" + templates.Pool, Role: operatorPoolsRole},
		{Path: "/pool/" + templates.Pool, Role: GuestsRole},
		{Path: "/storage", Role: operatorStorageRole},
		{Path: BridgesPath, Role: operatorNetworkRole},
		{Path: DevicesPath, Role: operatorDevicesRole, Optional: true},
	}
}

// InventoryRights are what the read-only token needs.
func InventoryRights() []Right { return []Right{{Path: "/", Role: inventoryRole}} }

// CheckHA makes sure that the operator's token may write the HA configuration. Setup does not grant that, since the
// privilege is far wider than HA. It stands on / alone, so that it opens no host's console.
func (s *Site) CheckHA(ctx context.Context) error {
	if err := s.NeedOperator("Proxmox HA"); err != nil {
		return err
	}
	permissions, err := s.Operator.Permissions(ctx)
	if err != nil || permissions.Has("/", "Sys.Console") {
		return err
	}
	right := Right{Path: "/", Role: operatorHARole, Exact: true}
	return condition.Blocked(MissingPrivilegeReason, "Proxmox HA needs Sys.Console on / for token %s; to allow that, run on a host: %s",
		s.Operator.TokenID(), right.command(s.Operator.TokenID())).Polled()
}

// CheckRights asks Proxmox what a token may do, and names all that is missing.
func CheckRights(ctx context.Context, api *proxmox.Client, rights []Right) error {
	missing, lacks, err := missingRights(ctx, api, rights)
	if missing == nil {
		return err
	}
	return condition.Blocked(MissingPrivilegeReason, "token %s lacks %s; run `moorage setup` again, or on a host: %s",
		api.TokenID(), lacks, script(GrantSteps(api, nil, api.TokenID(), missing))).Polled()
}

// CheckGivenRights is CheckRights for a token that setup did not make, so that Moorage's roles may not exist either.
func CheckGivenRights(ctx context.Context, api *proxmox.Client, rights []Right) error {
	missing, lacks, err := missingRights(ctx, api, rights)
	if missing == nil {
		return err
	}
	var roles []Role
	for _, right := range missing {
		if !slices.ContainsFunc(roles, func(r Role) bool { return r.Name == right.Role.Name }) {
			roles = append(roles, right.Role)
		}
	}
	steps, err := roleSteps(ctx, api, roles)
	if err != nil {
		return err
	}
	return condition.Blocked(MissingPrivilegeReason, "token %s lacks %s; run on a host: %s",
		api.TokenID(), lacks, script(append(steps, GrantSteps(api, nil, api.TokenID(), missing)...))).Polled()
}

// missingRights returns the rights that a token does not fully have, and its lacks in words.
func missingRights(ctx context.Context, api *proxmox.Client, rights []Right) ([]Right, string, error) {
	permissions, err := api.Permissions(ctx)
	if err != nil {
		return nil, "", err
	}
	var missing []Right
	var lacks []string
	for _, right := range rights {
		// A right on / that does not propagate shows no guest, which must not pass for a cluster without any.
		whole := right.Path == "/" && !right.Exact
		privileges := slices.DeleteFunc(slices.Clone(right.Role.Privileges), func(p string) bool {
			return permissions.Has(right.Path, p) && (!whole || permissions["/"][p] == 1)
		})
		if len(privileges) > 0 && !right.Optional {
			missing, lacks = append(missing, right), append(lacks, strings.Join(privileges, ", ")+" on "+right.Path)
		}
	}
	return missing, strings.Join(lacks, "; "), nil
}

func script(steps []Step) string {
	commands := make([]string, len(steps))
	for i, step := range steps {
		commands[i] = step.Command
	}
	return strings.Join(commands, " && ")
}

func (r Right) command(tokenID string) string {
	user, _, _ := strings.Cut(tokenID, "!")
	words := []string{"pveum", "acl", "modify", r.Path, "--roles", r.Role.Name, "--users", user, "--tokens", tokenID}
	if r.Exact {
		words = append(words, "--propagate", "0")
	}
	return Command(words...)
}

// GrantSteps returns the steps that give a token the rights that acls lack.
func GrantSteps(api *proxmox.Client, acls []proxmox.ACL, tokenID string, rights []Right) []Step {
	user, _, _ := strings.Cut(tokenID, "!")
	var steps []Step
	for _, right := range rights {
		if slices.Contains(acls, right.ACL(user)) && slices.Contains(acls, right.ACL(tokenID)) {
			continue
		}
		steps = append(steps, Step{
			Summary: fmt.Sprintf("give %s the role %s on %s", user, right.Role.Name, right.Path),
			Command: right.command(tokenID),
			Do: func(ctx context.Context) error {
				return api.Grant(ctx, tokenID, right.Role.Name, right.Path, !right.Exact)
			},
		})
	}
	return steps
}

// ACL returns the entry that gives the right to a user or token.
func (r Right) ACL(holder string) proxmox.ACL {
	acl := proxmox.ACL{Path: r.Path, Role: r.Role.Name, Holder: holder, Propagate: 1}
	if r.Exact {
		acl.Propagate = 0
	}
	return acl
}
