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

func (r Right) command(tokenID string) string {
	words := []string{"pveum", "acl", "modify", r.Path, "--roles", r.Role.Name, "--users", proxmox.UserOf(tokenID), "--tokens", tokenID}
	if r.Exact {
		words = append(words, "--propagate", "0")
	}
	return Command(words...)
}

// GrantSteps returns the steps that give a token the rights that acls lack.
func GrantSteps(api *proxmox.Client, acls []proxmox.ACL, tokenID string, rights []Right) []Step {
	user := proxmox.UserOf(tokenID)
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
