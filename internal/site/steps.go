package site

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

// Step is one change in Proxmox, which can be shown before it is made or be left to an administrator.
type Step struct {
	Summary string
	// Command does the same on a host.
	Command string
	Do      func(context.Context) error
	// optional marks a step that only one feature needs, so that a site from before the feature stays Ready.
	optional bool
}

// Take makes the change.
func (s Step) Take(ctx context.Context) error {
	if err := s.Do(ctx); err != nil {
		return fmt.Errorf("cannot %s: %w", s.Summary, err)
	}
	return nil
}

// Take makes the changes in order. One that the token may not make is handed to the operator as a command.
func Take(ctx context.Context, steps []Step) error {
	for _, step := range steps {
		switch err := step.Take(ctx); {
		case err == nil:
		case !proxmox.Is(err, proxmox.Forbidden):
			return err
		case !step.optional:
			return condition.Blocked(MissingPrivilegeReason, "%v; run `moorage setup` with an administrator's token, or on a host: %s", err, step.Command).Polled()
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

func script(steps []Step) string {
	commands := make([]string, len(steps))
	for i, step := range steps {
		commands[i] = step.Command
	}
	return strings.Join(commands, " && ")
}

// MoveToPoolCommand puts a guest into a pool, out of any other.
func MoveToPoolCommand(pool string, vmid int) string {
	return Command("pveum", "pool", "modify", pool, "--vms", strconv.Itoa(vmid), "--allow-move", "1")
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
