package volume

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/poll"
)

// ChooseRestored keeps the volumes that only names by slot, claim or handle. With no names it keeps all.
func ChooseRestored(found []Restored, only []string) ([]Restored, error) {
	if len(only) == 0 {
		return found, nil
	}
	names := func(r Restored) []string {
		return slices.DeleteFunc([]string{r.Slot, r.Claim, r.Was}, func(name string) bool { return name == "" })
	}
	for _, name := range only {
		if !slices.ContainsFunc(found, func(r Restored) bool { return slices.Contains(names(r), name) }) {
			var all []string
			for _, r := range found {
				all = append(all, strings.Join(names(r), " "))
			}
			return nil, fmt.Errorf("the VM has no volume %q, only: %s", name, strings.Join(all, "; "))
		}
	}
	return slices.DeleteFunc(found, func(r Restored) bool {
		return !slices.ContainsFunc(names(r), func(name string) bool { return slices.Contains(only, name) })
	}), nil
}

// CopyRestored writes an entry, unless an earlier run has, and waits for its disk.
func CopyRestored(ctx context.Context, c client.Client, entry *v1alpha1.ProxmoxVolume, timeout time.Duration) error {
	if err := c.Create(ctx, entry); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	err := poll.Until(ctx, timeout, func() (bool, error) {
		if err := c.Get(ctx, client.ObjectKeyFromObject(entry), entry); err != nil {
			return false, err
		}
		problem := condition.Of(entry)
		if problem != nil && !problem.Progress && problem.Reason != NoSourceReason {
			return false, problem
		}
		return problem == nil, nil
	})
	if errors.Is(err, poll.ErrTimedOut) {
		err = fmt.Errorf("%w: %w", err, condition.Of(entry))
	}
	if err != nil {
		return fmt.Errorf("%s: %w; Moorage keeps trying, so run this again, or give up with `moorage volumes remove %[1]s -n %[3]s`", entry.Name, err, entry.Namespace)
	}
	return nil
}
